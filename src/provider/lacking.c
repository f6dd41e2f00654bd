/* A table of what is lacking, in which the first row that fits counts. */
#include "provider/lacking.h"

#include <fnmatch.h>

#include "match/requests.h"

static const struct {
	const char *provider, *name; /* patterns for FNM_EXTMATCH */
	const char *instead;
} rows[] = {
	{"sched", "tick", "use profile-N"},
	{"sched", "@(surrender|remain-cpu)", "use sched:::preempt"},
	{"sched", "change-pri", "use rawtp:::sched_pi_setprio, or syscall::setpriority:entry"},
	{"sched", "*", "sdttrace -l -P sched lists those that there are"},
	{"proc", "fault", "use proc:::signal-send, or vminfo:::as_fault"},
	{"proc", "signal-@(discard|clear)", "use rawtp:::signal_generate, whose last argument tells the signal's fate"},
	{"proc", "*", "sdttrace -l -P proc lists those that there are"},
	{"io", "wait-*", "use sched:::sleep and sched:::on-cpu, with curthread->in_iowait"},
	{"io", "*", "there are io:::start and io:::done"},
	{"tcp", "accept-refused", "use rawtp:::tcp_send_reset"},
	{"tcp", "*", "sdttrace -l -P tcp lists those that there are"},
	{"vminfo", "*", "there are as_fault, min_fault and maj_fault; rawtp:vmscan:: and rawtp:filemap:: tell of paging"},
	{"sysinfo", "pswitch", "use sched:::off-cpu"},
	{"sysinfo", "*", "there are readch and writech; the syscall and sched providers have the rest"},
	{"cpc", "*", "use profile-N, or perf stat for the processor's counters"},
	{"fpuinfo", "*", "Linux emulates no floating point"},
	{"@(fsinfo|vfs)", "*", "use the syscall provider with fds[], or fbt::vfs_*:"},
	{"@(ip|udp|udplite|sctp|mib)", "*", "use rawtp:net::, or syscall::sendto: and syscall::recvfrom:"},
	{"lockstat", "*", "use rawtp:::contention_begin and rawtp:::contention_end"},
	{"@(nfsv3|nfsv4|iscsi)", "*", "the probes of kernel modules are not supported; use the syscall provider"},
	{"rawfbt", "*", "use fbt"},
	{"sdt", "*", "use rawtp, which has the kernel's tracepoints"},
};

bool providers_refuse(const struct description *description, struct error *error)
{
	struct probe_query query = query_of(description);

	for (size_t i = 0; i < ARRAY_SIZE(rows); i++) {
		if (fnmatch(rows[i].provider, match_query_provider(&query), FNM_EXTMATCH) != 0 ||
		    fnmatch(rows[i].name, description->name, FNM_EXTMATCH) != 0)
			continue;
		if (error)
			source_error(error, description->position, "D_PDESC_ZERO", "the kernel probe %s is not supported: %s",
			             description->text, rows[i].instead);
		return true;
	}
	return false;
}
