/* PHP, configured with --enable-dtrace. */

provider php {
	probe "function-*"(string name, string file, int line, string class_name, string scope);
	probe "execute-*"(string file, int line);
	probe "compile-file-*"(string path, string file);
	probe "request-*"(string file, string uri, string method);
	probe "exception-*"(string class_name);
	probe error(string message, string file, int line);

	warning "function-*", "execute-*", "compile-file-*", error when !environment("USE_ZEND_DTRACE=[1-9]*")
	    "PHP fires it only if started with USE_ZEND_DTRACE=1 in its environment";
	hint "function-*", "execute-*", "compile-file-*", error when !environment("USE_ZEND_DTRACE=[1-9]*")
	    "PHP fires it only if started with USE_ZEND_DTRACE=1 in its environment";

	missing "*" when object("php*") && !probe("*")
	    "this PHP was built without probes; use the distribution's, or install systemtap-sdt-dev and build it with "
	    "./configure --enable-dtrace";
};
