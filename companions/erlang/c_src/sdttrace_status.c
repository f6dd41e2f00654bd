/* The NIF of sdttrace_status: keeps a text in a memfd, which a tracer reads through /proc/PID/fd. */
#include <erl_nif.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
	STATUS_SIZE = 4096
};

/* The memfd's contents, padded with NULs. They stay for the life of the process, since a tracer may have it open. */
static char *status;

static ERL_NIF_TERM write_status(ErlNifEnv *env, int argc, const ERL_NIF_TERM argv[])
{
	ErlNifBinary text;

	(void)argc;
	if (!enif_inspect_iolist_as_binary(env, argv[0], &text) || text.size >= STATUS_SIZE)
		return enif_make_badarg(env);
	memcpy(status, text.data, text.size);
	memset(status + text.size, 0, STATUS_SIZE - text.size);
	return enif_make_atom(env, "ok");
}

static int load(ErlNifEnv *env, void **kept, ERL_NIF_TERM info)
{
	(void)env;
	(void)info;
	if (!status) {
		int memfd = memfd_create("sdttrace-status", MFD_CLOEXEC);
		void *mapping = MAP_FAILED;

		if (memfd < 0)
			return 1;
		if (ftruncate(memfd, STATUS_SIZE) == 0)
			mapping = mmap(NULL, STATUS_SIZE, PROT_READ | PROT_WRITE, MAP_SHARED, memfd, 0);
		if (mapping == MAP_FAILED) {
			close(memfd);
			return 1;
		}
		status = mapping;
	}
	*kept = status;
	return 0;
}

static int upgrade(ErlNifEnv *env, void **kept, void **old_status, ERL_NIF_TERM info)
{
	status = *old_status;
	return load(env, kept, info);
}

static ErlNifFunc functions[] = {
	{"write", 1, write_status, 0},
};

ERL_NIF_INIT(sdttrace_status, functions, load, NULL, upgrade, NULL)
