/* CRuby, configured with --enable-dtrace. The probes are in libruby where there is one. */

provider ruby {
	probe method__entry(string class_name, string method, string file, int line);
	probe method__return(string class_name, string method, string file, int line);
	probe cmethod__entry(string class_name, string method, string file, int line);
	probe cmethod__return(string class_name, string method, string file, int line);
	probe require__entry(string feature, string file, int line);
	probe require__return(string feature, string file, int line);
	probe find__require__entry(string feature, string file, int line);
	probe find__require__return(string feature, string file, int line);
	probe load__entry(string loaded, string file, int line);
	probe load__return(string loaded, string file, int line);
	probe parse__begin(string file, int line);
	probe parse__end(string file, int line);
	probe raise(string class_name, string file, int line);
	probe object__create(string class_name, string file, int line);
	probe array__create(int64_t length, string file, int line);
	probe hash__create(int64_t length, string file, int line);
	probe string__create(int64_t length, string file, int line);
	probe symbol__create(string name, string file, int line);
	probe gc__mark__begin();
	probe gc__mark__end();
	probe gc__sweep__begin();
	probe gc__sweep__end();

	hint "method-*" "Ruby fires method probes only once the program has run TracePoint.new {}.enable";

	missing "*" when object("libruby*") && !probe("*")
	    "this Ruby was built without probes, as Debian's is from 13 on; install systemtap-sdt-dev and build it with "
	    "./configure --enable-dtrace\n  any/cpu, any/syscalls and the pid provider need no probes";
};
