/* The locks of glibc and musl. sdttrace makes these probes itself, on libc's lock functions. */
provider plockstat {
	probe mutex__acquire(void *mutex, int recursive, int spins);
	probe mutex__release(void *mutex, int recursive);
	probe mutex__block(void *mutex);
	probe mutex__blocked(void *mutex, int successful);
	probe rw__acquire(void *lock, int writer);
	probe rw__release(void *lock, int writer);
	probe rw__block(void *lock, int writer);
	probe rw__blocked(void *lock, int writer, int successful);
};
