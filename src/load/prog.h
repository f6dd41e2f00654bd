/* The one way by which a BPF program enters the kernel, which keeps it off the kernel's per-CPU stack.
 *
 * Since Linux 6.13 the JIT gives a function that has 64 bytes of stack or more a "private stack", one for each CPU
 * (bpf_enable_priv_stack in kernel/bpf/verifier.c). A uprobe's program can be preempted or can sleep, so the next
 * thread on that CPU overwrites its spilled pointers, and the kernel crashes. A program with a tail call anywhere keeps
 * the thread's own stack, so each of ours starts with one that is never reached. The verifier then allows a chain of
 * calls 512 bytes of stack in all, as older kernels do. */
#pragma once

#include <bpf/bpf.h>
#include <bpf/libbpf.h>

/* As bpf_prog_load(), under the GPL. Line info is left out. `options` may be NULL. */
int prog_load(enum bpf_prog_type type, const char *name, const struct bpf_insn *instructions, size_t count,
              const struct bpf_prog_load_opts *options);

/* Has libbpf do the same, in the objects that are opened from now on, to each program in SEC("guarded/raw_tp"),
 * SEC("guarded/tp") and SEC("guarded/uprobe"). bpf_program__set_type() would undo that. */
void prog_register_sections(void);
/* The same for one program, from another section's prog_prepare_load_fn. */
int prog_guard(struct bpf_program *program, struct bpf_prog_load_opts *options);
