/* The HotSpot JVM. Its names have no terminating NUL: each comes as a pointer and a length. */

provider hotspot {
	launcher "java"; /* it loads libjvm.so by dlopen */

	probe vm__init__begin();
	probe vm__init__end();
	probe vm__shutdown();
	probe vmops__begin(string operation[length], int length, int mode);
	probe vmops__end(string operation[length], int length, int mode);
	probe vmops__request(string operation[length], int length, int mode);
	probe gc__begin(uint8_t is_full);
	probe gc__end();
	probe mem__pool__gc__begin(string manager[manager_length], int manager_length, string pool[pool_length],
	    int pool_length, uint64_t initial, uint64_t used, uint64_t committed, int64_t maximum);
	probe mem__pool__gc__end(string manager[manager_length], int manager_length, string pool[pool_length],
	    int pool_length, uint64_t initial, uint64_t used, uint64_t committed, int64_t maximum);

	probe "class-*loaded"(string class_name[length], int length, void *loader, uint8_t is_shared);
	probe class__initialization__required(string class_name[length], int length, void *loader, int thread_type);
	probe class__initialization__recursive(string class_name[length], int length, void *loader, int thread_type,
	    uint8_t waited);
	probe class__initialization__end(string class_name[length], int length, void *loader, int thread_type,
	    uint8_t waited);
	probe class__initialization__clinit(string class_name[length], int length, void *loader, int thread_type,
	    uint8_t waited);
	probe class__initialization__concurrent(string class_name[length], int length, void *loader, int thread_type,
	    uint8_t waited);
	probe class__initialization__erroneous(string class_name[length], int length, void *loader, int thread_type,
	    uint8_t waited);
	probe class__initialization__error(string class_name[length], int length, void *loader, int thread_type,
	    uint8_t waited);
	probe class__initialization__super__failed(string class_name[length], int length, void *loader, int thread_type,
	    uint8_t waited);

	probe method__compile__begin(string compiler[compiler_length], int compiler_length,
	    string class_name[class_length], int class_length, string method[method_length], int method_length,
	    string signature[signature_length], int signature_length);
	probe method__compile__end(string compiler[compiler_length], int compiler_length,
	    string class_name[class_length], int class_length, string method[method_length], int method_length,
	    string signature[signature_length], int signature_length, uint8_t succeeded);
	probe compiled__method__load(string class_name[class_length], int class_length, string method[method_length],
	    int method_length, string signature[signature_length], int signature_length, void *code, int code_size);
	probe compiled__method__unload(string class_name[class_length], int class_length, string method[method_length],
	    int method_length, string signature[signature_length], int signature_length);

	probe method__entry(int64_t thread_id, string class_name[class_length], int class_length,
	    string method[method_length], int method_length, string signature[signature_length], int signature_length);
	probe method__return(int64_t thread_id, string class_name[class_length], int class_length,
	    string method[method_length], int method_length, string signature[signature_length], int signature_length);
	probe object__alloc(int64_t thread_id, string class_name[length], int length, int size);

	probe monitor__contended__enter(int64_t thread_id, void *monitor, string class_name[length], int length);
	probe monitor__contended__entered(int64_t thread_id, void *monitor, string class_name[length], int length);
	probe monitor__contended__exit(int64_t thread_id, void *monitor, string class_name[length], int length);
	probe monitor__notify(int64_t thread_id, void *monitor, string class_name[length], int length);
	probe monitor__notifyAll(int64_t thread_id, void *monitor, string class_name[length], int length);
	probe monitor__wait(int64_t thread_id, void *monitor, string class_name[length], int length, int64_t milliseconds);
	probe monitor__waited(int64_t thread_id, void *monitor, string class_name[length], int length);

	probe thread__start(string name[length], int length, int64_t thread_id, uint64_t native_id, uint8_t is_daemon);
	probe thread__stop(string name[length], int length, int64_t thread_id, uint64_t native_id, uint8_t is_daemon);
	probe thread__sleep__begin(int64_t milliseconds);
	probe thread__sleep__end(int was_interrupted);
	probe thread__park__begin(void *parker, int is_absolute, int64_t time);
	probe thread__park__end(void *parker);
	probe thread__unpark(void *parker);
	probe thread__yield();

	warning method__entry, method__return
	    when !argument("-XX:+DTraceMethodProbes") && !argument("-XX:+ExtendedDTraceProbes") && !argument("@*") &&
	    !environment("*JAVA*_OPTIONS=*DTrace*Probes*")
	    "method-entry and method-return fire only if the JVM starts with -XX:+DTraceMethodProbes";
	warning object__alloc
	    when !argument("-XX:+DTraceAllocProbes") && !argument("-XX:+ExtendedDTraceProbes") && !argument("@*") &&
	    !environment("*JAVA*_OPTIONS=*DTrace*Probes*")
	    "object-alloc fires only if the JVM starts with -XX:+DTraceAllocProbes";
	warning "monitor-*"
	    when !argument("-XX:+DTraceMonitorProbes") && !argument("-XX:+ExtendedDTraceProbes") && !argument("@*") &&
	    !environment("*JAVA*_OPTIONS=*DTrace*Probes*")
	    "monitor probes fire only if the JVM starts with -XX:+DTraceMonitorProbes";

	hint method__entry, method__return when !argument("-XX:+DTraceMethodProbes")
	    "method-entry and method-return fire only if the JVM starts with -XX:+DTraceMethodProbes";
	hint object__alloc when !argument("-XX:+DTraceAllocProbes")
	    "object-alloc fires only if the JVM starts with -XX:+DTraceAllocProbes";
	hint "monitor-*" when !argument("-XX:+DTraceMonitorProbes")
	    "monitor probes fire only if the JVM starts with -XX:+DTraceMonitorProbes";

	missing "*" when object("libjvm.so") && !probe("*")
	    "this JVM was built without probes; use the distribution's OpenJDK, or install systemtap-sdt-dev and build it "
	    "with bash configure --enable-jvm-feature-dtrace";
};

/* Each JNI function has an entry and a return probe. These are the ones that take text. */
provider hotspot_jni {
	probe FindClass__entry(void *environment, string name);
	probe DefineClass__entry(void *environment, string name, void *loader, void *bytes, int length);
	probe "Get*ID-entry"(void *environment, void *java_class, string name, string signature);
	probe NewStringUTF__entry(void *environment, string text);
	probe ThrowNew__entry(void *environment, void *java_class, string message);
	probe FatalError__entry(void *environment, string message);
};
