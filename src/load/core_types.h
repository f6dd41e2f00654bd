/* The kernel's types that a BPF object's CO-RE relocations need, as a small BTF file.
 *
 * For each type that relocations start from, libbpf searches all of the kernel's hundred thousand, which takes over a
 * millisecond. Here one search serves them all. Type ids are not kept, so bpf_core_type_id_kernel() cannot be used. */
#pragma once

#include <bpf/libbpf.h>

struct core_types {
	int descriptor; /* -1 if there is no file */
	char path[32];
};

/* Returns the object's btf_custom_path, which libbpf reads only as it loads. NULL leaves it the kernel's whole BTF. */
const char *core_types_open(struct core_types *types);
/* Fills the file for that object. Sets errno, and returns -1, if it fails. */
int core_types_fill(const struct core_types *types, const struct bpf_object *object);
void core_types_close(const struct core_types *types);
/* After the last object: frees the kernel's whole BTF. */
void core_types_forget_kernel(void);
