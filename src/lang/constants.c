/* The constants that every script can use, with this machine's values. */
#include <errno.h>
#include <fcntl.h>
#include <netinet/in.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "abi/machine.h"
#include "lang/definitions.h"

#define SYSTEM(name) \
	{                \
#name, name  \
	}

enum {
	LAST_ERRNO = 255
};

struct constant {
	const char *name;
	int64_t value;
};

static const struct constant constants[] = {
	{"NULL", 0},
	{"MILLISEC", 1000},
	{"MICROSEC", 1000000},
	{"NANOSEC", 1000000000},
	{"DTRACEFLT_UNKNOWN", 0},
	{"DTRACEFLT_BADADDR", 1},
	{"DTRACEFLT_BADALIGN", 2},
	{"DTRACEFLT_ILLOP", 3},
	{"DTRACEFLT_DIVZERO", 4},
	{"DTRACEFLT_NOSCRATCH", 5},
	{"DTRACEFLT_KPRIV", 6},
	{"DTRACEFLT_UPRIV", 7},
	{"DTRACEFLT_TUPOFLOW", 8},
	{"DTRACEFLT_BADSTACK", 9},
	{"DTRACEFLT_BADSIZE", 10},
	{"DTRACEFLT_BADINDEX", 11},
	{"DTRACEFLT_LIBRARY", 1000},
	/* The C library knows the other errors and signals by name. */
	SYSTEM(EWOULDBLOCK),
	SYSTEM(EDEADLOCK),
	SYSTEM(ENOTSUP),
	{"ERESTARTSYS", 512},
	{"ERESTARTNOINTR", 513},
	{"ERESTARTNOHAND", 514},
	{"ERESTART_RESTARTBLOCK", 516},
	SYSTEM(SIGIOT),
	SYSTEM(SIGCLD),
	SYSTEM(SIGIO),
	{"SIGRTMIN", 32},
	{"SIGRTMAX", 64},
	SYSTEM(AF_UNSPEC),
	SYSTEM(AF_UNIX),
	SYSTEM(AF_LOCAL),
	SYSTEM(AF_INET),
	SYSTEM(AF_INET6),
	SYSTEM(AF_NETLINK),
	SYSTEM(AF_PACKET),
	SYSTEM(SOCK_STREAM),
	SYSTEM(SOCK_DGRAM),
	SYSTEM(SOCK_RAW),
	SYSTEM(SOCK_SEQPACKET),
	SYSTEM(IPPROTO_IP),
	SYSTEM(IPPROTO_ICMP),
	SYSTEM(IPPROTO_TCP),
	SYSTEM(IPPROTO_UDP),
	SYSTEM(IPPROTO_IPV6),
	SYSTEM(IPPROTO_ICMPV6),
	SYSTEM(IPPROTO_SCTP),
	SYSTEM(IPPROTO_RAW),
	SYSTEM(O_ACCMODE),
	SYSTEM(O_RDONLY),
	SYSTEM(O_WRONLY),
	SYSTEM(O_RDWR),
	SYSTEM(O_CREAT),
	SYSTEM(O_EXCL),
	SYSTEM(O_NOCTTY),
	SYSTEM(O_TRUNC),
	SYSTEM(O_APPEND),
	SYSTEM(O_NONBLOCK),
	SYSTEM(O_NDELAY),
	SYSTEM(O_SYNC),
	SYSTEM(O_DSYNC),
	SYSTEM(O_RSYNC),
	SYSTEM(O_ASYNC),
	SYSTEM(O_DIRECT),
	SYSTEM(O_DIRECTORY),
	SYSTEM(O_NOFOLLOW),
	SYSTEM(O_NOATIME),
	SYSTEM(O_CLOEXEC),
	SYSTEM(O_PATH),
	SYSTEM(O_TMPFILE),
	SYSTEM(AT_FDCWD),
	SYSTEM(SYS_futex),
	SYSTEM(SYS_fsync),
	SYSTEM(SYS_fdatasync),
	SYSTEM(SYS_flock),
	SYSTEM(SYS_fcntl),
	SYSTEM(SYS_semop),
	SYSTEM(SYS_semtimedop),
	SYSTEM(SEEK_SET),
	SYSTEM(SEEK_CUR),
	SYSTEM(SEEK_END),
	SYSTEM(PROT_NONE),
	SYSTEM(PROT_READ),
	SYSTEM(PROT_WRITE),
	SYSTEM(PROT_EXEC),
	SYSTEM(MAP_SHARED),
	SYSTEM(MAP_PRIVATE),
	SYSTEM(MAP_FIXED),
	SYSTEM(MAP_ANONYMOUS),
};

/* Indexes of uregs[], which follow R_ or REG_: places, in words, in the kernel's struct pt_regs. */
static const struct constant registers[] = {ABI_REGISTER_NAMES};

static bool find_in(const struct constant *table, size_t count, const char *name, int64_t *value)
{
	for (size_t i = 0; i < count; i++) {
		if (strcmp(table[i].name, name) == 0) {
			*value = table[i].value;
			return true;
		}
	}
	return false;
}

static bool find_numbered(const char *(*name_of)(int), int last, const char *name, int64_t *value)
{
	for (int number = 1; number <= last; number++) {
		const char *candidate = name_of(number);

		if (candidate && strcmp(candidate, name) == 0) {
			*value = number;
			return true;
		}
	}
	return false;
}

bool constant_find(const char *name, int64_t *value)
{
	if (find_in(constants, ARRAY_SIZE(constants), name, value))
		return true;
	if (strcmp(name, "__PAGE_SIZE") == 0) {
		*value = getpagesize();
		return true;
	}
	if (strncmp(name, "R_", 2) == 0 || strncmp(name, "REG_", 4) == 0)
		return find_in(registers, ARRAY_SIZE(registers), strchr(name, '_') + 1, value);
	if (strncmp(name, "SIG", 3) == 0)
		return find_numbered(sigabbrev_np, NSIG - 1, name + 3, value);
	return name[0] == 'E' && find_numbered(strerrorname_np, LAST_ERRNO, name, value);
}
