/* Attaching uprobes: one uprobe_multi link for a file, or else a perf event for each site. */
#include "uprobe/link.h"

#include <bpf/bpf.h>
#include <errno.h>
#include <linux/perf_event.h>
#include <stdalign.h>
#include <stddef.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <unistd.h>

#include "load/kernel.h"
#include "load/prog.h"
#include "util/file.h"

#define UPROBE_PMU_TYPE "/sys/bus/event_source/devices/uprobe/type"
#define PERF_PARANOIA "/proc/sys/kernel/perf_event_paranoid"

enum {
	SEMAPHORE_CONFIG_SHIFT = 32, /* where the uprobe PMU takes ref_ctr_offset */
	RETURN_PROBE = 1,            /* in its config, and in a link's flags */
	PARANOIA_ADMIN_ONLY = 3,     /* Debian's and Ubuntu's addition */
};

static bool read_number(const char *path, long *number)
{
	char text[32];
	FILE *file = fopen(path, "re");

	if (!file)
		return false;
	bool is_read = fgets(text, sizeof(text), file) != NULL;
	fclose(file);
	if (is_read)
		*number = strtol(text, NULL, 10);
	return is_read;
}

int link_explain_perf_refusal(struct error *error)
{
	long paranoia;

	if (error->code != EACCES && error->code != EPERM)
		return -error->code;
	if (read_number(PERF_PARANOIA, &paranoia) && paranoia >= PARANOIA_ADMIN_ONLY)
		return error_append(error,
		                    "\n  kernel.perf_event_paranoid is %ld, which keeps perf events for CAP_SYS_ADMIN: "
		                    "grant that, or set it to 2",
		                    paranoia);
	return error_append(error, "\n  perf events need CAP_PERFMON, and a seccomp policy that allows perf_event_open");
}

static int uprobe_error(const struct link_request *request, struct error *error)
{
	error_from_errno(error, "cannot attach to %s", request->object->path);
	if (error->code == EINVAL)
		return error_append(error, "\n  another tracer may hold one of these sites with a different semaphore, or "
		                           "with none, which the kernel refuses: stop that tracer first");
	if (error->code == EMFILE)
		return error_append(error, "\n  %s takes a descriptor: raise the hard limit (ulimit -Hn), or name fewer probes",
		                    request->is_multi ? "each file" : "without uprobe_multi (Linux 6.6) each site");
	if (error->code != EACCES && error->code != EPERM)
		return -error->code;
	if (request->is_multi)
		return error_append(error, "\n  uprobes need CAP_BPF and CAP_PERFMON");
	error_append(error, "\n  without uprobe_multi (Linux 6.6), uprobes are perf events, which need CAP_SYS_ADMIN");
	return link_explain_perf_refusal(error);
}

/* Fails as a system call does if there is no descriptor to spare for a link. */
static int check_descriptors(const struct link_request *request)
{
	int next = dup(request->program);

	if (next < 0)
		return -1;
	close(next);
	errno = EMFILE;
	return file_may_keep(next) ? 0 : -1;
}

static int add_multi_link(struct links *links, const struct link_request *request, const struct uprobe *uprobes,
                          size_t count, struct error *error)
{
	uint64_t *columns = memory_new(count, 3 * sizeof(*columns));
	struct kernel_uprobe_multi attributes = {
		.program = request->program,
		.attach_type = KERNEL_TRACE_UPROBE_MULTI,
		.path = (uintptr_t)request->object->attach_path,
		.offsets = (uintptr_t)columns,
		.semaphore_offsets = (uintptr_t)(columns + count),
		.cookies = (uintptr_t)(columns + 2 * count),
		.count = count,
		.flags = request->is_return ? RETURN_PROBE : 0,
		.pid = request->pid,
	};

	for (size_t i = 0; i < count; i++) {
		columns[i] = uprobes[i].offset;
		columns[count + i] = uprobes[i].semaphore_offset;
		columns[2 * count + i] = uprobes[i].cookie;
	}
	int link =
		check_descriptors(request) < 0 ? -1 : (int)syscall(SYS_bpf, BPF_LINK_CREATE, &attributes, sizeof(attributes));
	int result = link < 0 ? uprobe_error(request, error) : 0;
	if (link >= 0)
		vector_push(&links->descriptors, link);
	free(columns);
	return result;
}

/* Takes over the event's descriptor. */
static int links_add_perf_event(struct links *links, int event, int program, uint64_t cookie, struct error *error)
{
	LIBBPF_OPTS(bpf_link_create_opts, options, .perf_event.bpf_cookie = cookie);
	int link = bpf_link_create(program, event, BPF_PERF_EVENT, &options);
	int result = link < 0 ? error_from_errno(error, "cannot attach a program to a perf event") : 0;

	if (link >= 0)
		vector_push(&links->descriptors, link);
	close(event); /* the link keeps it alive */
	return result;
}

static int add_perf_events(struct links *links, const struct link_request *request, const struct uprobe *uprobes,
                           size_t count, struct error *error)
{
	long type;

	if (!read_number(UPROBE_PMU_TYPE, &type))
		return error_from_errno(error, "uprobes need CONFIG_UPROBE_EVENTS and a mounted /sys: " UPROBE_PMU_TYPE);
	for (size_t i = 0; i < count; i++) {
		struct perf_event_attr attributes = {
			.type = type,
			.size = sizeof(attributes),
			.config = uprobes[i].semaphore_offset << SEMAPHORE_CONFIG_SHIFT | (request->is_return ? RETURN_PROBE : 0),
			.uprobe_path = (uintptr_t)request->object->attach_path,
			.probe_offset = uprobes[i].offset,
		};
		if (check_descriptors(request) < 0)
			return uprobe_error(request, error);
		/* The program runs on every CPU and thread, whichever one the event is for. */
		int event = (int)syscall(SYS_perf_event_open, &attributes, request->pid ? request->pid : -1,
		                         request->pid ? -1 : 0, -1, PERF_FLAG_FD_CLOEXEC);
		if (event < 0)
			return uprobe_error(request, error);
		int result = links_add_perf_event(links, event, request->program, uprobes[i].cookie, error);
		if (result < 0)
			return result;
	}
	return 0;
}

int links_add_uprobes(struct links *links, const struct link_request *request, const struct uprobe *uprobes,
                      size_t count, struct error *error)
{
	if (!count)
		return 0;
	return (request->is_multi ? add_multi_link : add_perf_events)(links, request, uprobes, count, error);
}

void links_move(struct links *to, struct links *from)
{
	vector_each (descriptor, &from->descriptors)
		vector_push(&to->descriptors, *descriptor);
	vector_free(&from->descriptors);
}

void links_close(struct links *links)
{
	vector_each (descriptor, &links->descriptors)
		close(*descriptor);
	vector_free(&links->descriptors);
}

/* Runs can follow each other faster than the kernel closes their links, which hold maps, and places at tracepoints.
 * So each socket that waits to be collected has one of a few abstract names, which is free again once it has been. */
static bool take_place_in_backlog(int socket)
{
	enum {
		MAX_BACKLOG = 16
	};

	for (int place = 0; place < MAX_BACKLOG; place++) {
		struct sockaddr_un address = {.sun_family = AF_UNIX};
		int length = snprintf(address.sun_path + 1, sizeof(address.sun_path) - 1, "sdttrace-closing-%d", place);

		if (bind(socket, (struct sockaddr *)&address, offsetof(struct sockaddr_un, sun_path) + 1 + length) == 0)
			return true;
	}
	return false;
}

/* Sends the descriptors by SCM_RIGHTS to a socket, along with that socket's own, and closes both ends. The AF_UNIX
 * garbage collector then finds the cycle and closes them, from Linux 6.9 on in a kernel thread. That spares the tracer
 * about 130 ms for each classic tracepoint and 30 ms for uprobes, of a one-shot run that otherwise takes 100. */
void links_abandon(struct links *links)
{
	enum {
		MAX_ABANDONED = 8
	}; /* it closes them one by one */
	size_t size = links->descriptors.count * sizeof(int);
	alignas(struct cmsghdr) char control[CMSG_SPACE((MAX_ABANDONED + 1) * sizeof(int))] = {0};
	struct msghdr message = {.msg_control = control, .msg_controllen = CMSG_SPACE(size + sizeof(int))};
	struct cmsghdr *rights = (struct cmsghdr *)control;
	int ends[2];

	if (!size || links->descriptors.count > MAX_ABANDONED ||
	    socketpair(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0, ends) < 0)
		return;
	*rights =
		(struct cmsghdr){.cmsg_len = CMSG_LEN(size + sizeof(int)), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
	memcpy(CMSG_DATA(rights), links->descriptors.items, size);
	memcpy(CMSG_DATA(rights) + size, &ends[1], sizeof(int));
	if (take_place_in_backlog(ends[1]) && sendmsg(ends[0], &message, 0) == 0)
		links_close(links);
	close(ends[1]);
	close(ends[0]); /* any socket's release starts a collection */
}

int link_load_idle_program(bool is_multi, struct error *error)
{
	static const struct bpf_insn return_zero[] = {{.code = BPF_ALU64 | BPF_MOV | BPF_K}, {.code = BPF_JMP | BPF_EXIT}};
	LIBBPF_OPTS(bpf_prog_load_opts, options,
	            .expected_attach_type = is_multi ? (enum bpf_attach_type)KERNEL_TRACE_UPROBE_MULTI : 0);
	int program = prog_load(BPF_PROG_TYPE_KPROBE, "sdt_idle", return_zero, ARRAY_SIZE(return_zero), &options);

	return program < 0 ? error_from_errno(error, "cannot load the program that raises semaphores") : program;
}
