/* Copies the kernel's types that have the name of one of the object's, with the types of their members. */
#include "load/core_types.h"

#include <bpf/btf.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include "util/memory.h"
#include "util/table.h"

struct copying {
	const struct btf *from;
	struct btf *to;
	uint32_t *copies; /* by the kernel's id; 0 until made */
};

/* Reading it takes a tenth of a short run, so it is kept from one object to the next. */
static struct btf *kernel;

/* A limit on the size of files holds for this one too. */
const char *core_types_open(struct core_types *types)
{
	struct rlimit limit;
	bool is_unlimited = getrlimit(RLIMIT_FSIZE, &limit) == 0 && limit.rlim_cur == RLIM_INFINITY;

	types->descriptor = is_unlimited ? memfd_create("sdttrace-types", MFD_CLOEXEC) : -1;
	snprintf(types->path, sizeof(types->path), "/proc/self/fd/%d", types->descriptor);
	return types->descriptor < 0 ? NULL : types->path;
}

void core_types_close(const struct core_types *types)
{
	if (types->descriptor >= 0)
		close(types->descriptor);
}

/* To CO-RE all pointers are alike, so they point to void, and the copy ends there. */
static uint32_t copy_type(struct copying *copying, uint32_t id)
{
	int resolved = btf__resolve_type(copying->from, id);

	if (resolved <= 0 || copying->copies[resolved])
		return resolved <= 0 ? 0 : copying->copies[resolved];

	const struct btf_type *type = btf__type_by_id(copying->from, resolved);
	int added = btf_is_ptr(type) ? btf__add_ptr(copying->to, 0) : btf__add_type(copying->to, copying->from, type);

	if (added < 0)
		memory_exhausted();
	copying->copies[resolved] = added;
	/* Adding a type moves the others, so each is looked up only once its parts are there. */
	for (int i = 0; btf_is_composite(type) && i < btf_vlen(type); i++) {
		uint32_t member = copy_type(copying, btf_members(type)[i].type);

		btf_members(btf__type_by_id(copying->to, added))[i].type = member;
	}
	if (btf_is_array(type)) {
		struct btf_array array = *btf_array(type);

		array.type = copy_type(copying, array.type);
		array.index_type = copy_type(copying, array.index_type);
		*btf_array(btf__type_by_id(copying->to, added)) = array;
	}
	return added;
}

/* Of a struct, a union or an enum; else "". Three underscores start a suffix that CO-RE ignores. */
static const char *name_of(const struct btf *btf, uint32_t id, size_t *length)
{
	const struct btf_type *type = btf__type_by_id(btf, id);
	const char *name = btf_is_composite(type) || btf_is_any_enum(type) ? btf__name_by_offset(btf, type->name_off) : "";
	const char *suffix = *name ? strstr(name + 1, "___") : NULL;

	*length = suffix ? (size_t)(suffix - name) : strlen(name);
	return name;
}

static void copy_namesakes(struct copying *copying, const struct btf *own)
{
	struct table names = {0};
	size_t length;

	for (uint32_t id = 1; id < btf__type_cnt(own); id++) {
		const char *name = name_of(own, id, &length);

		table_put(&names, name, length);
	}
	for (uint32_t id = 1, count = btf__type_cnt(copying->from); id < count; id++) {
		const char *name = name_of(copying->from, id, &length);

		if (length && table_find(&names, name, length))
			copy_type(copying, id);
	}
	table_free(&names, NULL);
}

int core_types_fill(const struct core_types *types, const struct bpf_object *object)
{
	if (types->descriptor < 0)
		return 0;
	if (!kernel)
		kernel = btf__load_vmlinux_btf();
	if (!kernel)
		return -1;

	struct copying copying = {kernel, btf__new_empty(), memory_new(btf__type_cnt(kernel), sizeof(uint32_t))};
	uint32_t size;

	if (!copying.to)
		memory_exhausted();
	copy_namesakes(&copying, bpf_object__btf(object));

	const void *bytes = btf__raw_data(copying.to, &size);
	bool is_written = bytes && write(types->descriptor, bytes, size) == size;

	free(copying.copies);
	btf__free(copying.to);
	return is_written ? 0 : -1;
}

void core_types_forget_kernel(void)
{
	btf__free(kernel);
	kernel = NULL;
}
