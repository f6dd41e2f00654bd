/* PHP, configured with --enable-dtrace. */

provider php {
	probe function__entry(string name, string file, int line, string class_name, string scope);
	probe function__return(string name, string file, int line, string class_name, string scope);
	probe execute__entry(string file, int line);
	probe execute__return(string file, int line);
	/* For an include, the path is not known yet, and PHP passes 24. So scripts get the file in its place. */
	probe compile__file__entry(void *path, string file) : (string file, string file);
	probe compile__file__return(string path, string file);
	probe request__shutdown(string file, string uri, string method);
	probe request__startup(string file, string uri, string method);
	probe exception__thrown(string class_name);
	/* PHP passes the whole zend_string here. Its text is at offset 24. */
	probe exception__caught(void *class_name);
	probe error(string message, string file, int line);

	warning "function-*", "execute-*", "compile-file-*" when !environment("USE_ZEND_DTRACE=[1-9]*")
	    "function, execute and compile probes fire only if PHP starts with USE_ZEND_DTRACE=1 in its environment";
	hint "function-*", "execute-*", "compile-file-*" when !environment("USE_ZEND_DTRACE=[1-9]*")
	    "function, execute and compile probes fire only if PHP starts with USE_ZEND_DTRACE=1 in its environment";
	hint error "PHP 8.2 has this probe but does not fire it, even with USE_ZEND_DTRACE=1";

	missing "*" when object("php*") && !probe("*")
	    "this PHP was built without probes, as Debian's is from 13 on; install systemtap-sdt-dev and build it with "
	    "./configure --enable-dtrace\n  any/cpu, any/syscalls and the pid provider need no probes";
};
