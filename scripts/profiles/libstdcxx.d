/* The GNU C++ library. `type` is a std::type_info, whose second word points to the mangled name. */

provider libstdcxx {
	probe throw(void *exception, void *type);
	probe rethrow(void *exception, void *type);
	probe catch(void *exception, void *type);

	missing "*" when object("libstdc++*") && !probe("*")
	    "this libstdc++ was built without probes; GCC adds them when sys/sdt.h is installed as it is built";
};
