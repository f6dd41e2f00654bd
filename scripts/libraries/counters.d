/* What DTrace has as the counters of its virtual memory and of its system calls. */

provider vminfo {
	probe as_fault(int count, uintptr_t address) on fault "any"(uintptr_t address) gives (1, address);
	probe min_fault(int count, uintptr_t address) on fault "minor"(uintptr_t address) gives (1, address);
	probe maj_fault(int count, uintptr_t address) on fault "major"(uintptr_t address) gives (1, address);
};

provider sysinfo {
	probe readch(long bytes, int descriptor)
	    on return "read readv pread64 preadv preadv2"(long result, int descriptor)
	    when (result >= 0) gives (result, descriptor);

	probe writech(long bytes, int descriptor)
	    on return "write writev pwrite64 pwritev pwritev2"(long result, int descriptor)
	    when (result >= 0) gives (result, descriptor);
};
