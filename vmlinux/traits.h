/* How this kernel behaves under preemption, told by the types that came with each change. */
#pragma once

#include <bpf/bpf_core_read.h>

#include "vmlinux.h"

/* Linux 7.0 made tracepoints preemptible, by guarding them with SRCU-fast. That is a little older, so this errs on the
 * safe side. A raw tracepoint's program is then skipped on a CPU for as long as a preempted thread is inside it. */
#define kernel_may_preempt_tracepoints() bpf_core_type_exists(struct srcu_ctr)

/* The per-CPU lock bpf_task_storage_busy went when this field came, in Linux 7.0. */
#define kernel_has_reliable_task_storage() bpf_core_field_exists(((struct bpf_local_storage_elem *)0)->state)
