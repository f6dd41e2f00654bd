/* Perl 5, configured with -Dusedtrace, or any Perl that runs the companion, whose probes are in Sdttrace.so. */

provider perl {
	probe sub__entry(string name, string file, int line, string package);
	probe sub__return(string name, string file, int line, string package);
	probe phase__change(string new_phase, string old_phase);
	probe op__entry(string op);
	probe "load*-file"(string file);

	companion "Sdttrace.so" for "perl";

	/* Perl tests these semaphores, not the probes' own. */
	gate sub__return, loading__file, loaded__file by sub__entry when !object("Sdttrace.so");
	gate phase__change by op__entry;

	/* Behind sub-entry's semaphore, Perl takes a sub's first op for a statement. Without threads it then follows a
	 * wild pointer itself. With threads it only passes one as the file. */
	hazard "sub-*", "load*-file" when symbol("PL_curcop")
	    "enabling it can crash a Perl built without threads; build Perl with -Dusethreads";

	missing "*" when object("perl*") && !probe("*")
	    "this Perl was built without probes; the companion adds them: give a command --companion, or start it as\n"
	    "    PERL5LIB=$COMPANIONS/perl perl -MDevel::Sdttrace\n"
	    "  or install systemtap-sdt-dev and build Perl with sh Configure -des -Dusedtrace -Dusethreads";
	missing op__entry when object("Sdttrace.so")
	    "the companion does not have this probe; it needs a Perl built with -Dusedtrace";
};
