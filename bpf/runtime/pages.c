/* Reading pages of the traced process that are not mapped in, without waiting for the process itself. The thread that
 * would serve the page may be the one that fires, and every tracer on the machine waits for a sleeping probe. */
#include "pages.h"

#include <bpf/bpf_core_read.h>

enum {
	FUSE_DEVICE = 10 << 20 | 229, /* /dev/fuse, as the kernel's dev_t */
	FUSE_NAME = 'f' | 'u' << 8 | 's' << 16 | 'e' << 24,
	EARLY_DESCRIPTORS = 4096,
	NOT_MAPPED = -2, /* ENOENT */
};

struct mapping {
	u64 end, is_fuse;
};

/* Goes by name, since virtiofs has FUSE's magic number, and its server is outside of the machine. */
static long note_mapping(void *task __attribute__((unused)), struct vm_area_struct *area, struct mapping *mapping)
{
	u32 name = 0;

	bpf_probe_read_kernel(&name, sizeof(name), BPF_CORE_READ(area, vm_file, f_inode, i_sb, s_type, name));
	mapping->end = BPF_CORE_READ(area, vm_end);
	mapping->is_fuse = name == FUSE_NAME;
	return 0;
}

struct descriptor_search {
	struct file **files;
	u64 has_found;
};

static long look_for_fuse_device(u32 descriptor, struct descriptor_search *search)
{
	struct file *file = NULL;

	bpf_probe_read_kernel(&file, sizeof(u64), search->files + descriptor);
	if (!file || BPF_CORE_READ(file, f_inode, i_rdev) != FUSE_DEVICE)
		return 0;
	search->has_found = true;
	return 1;
}

/* Whether the bytes may lie in a file of a FUSE mount, while the process is a FUSE server. bpf_find_vma() fails while
 * another thread changes the mappings, and does not see past the first. */
INLINE bool may_be_own_fuse_file(u64 address, u64 size)
{
	struct mapping mapping = {0, false};

	if (bpf_find_vma(bpf_get_current_task_btf(), address, note_mapping, &mapping, 0) == NOT_MAPPED ||
	    (!mapping.is_fuse && address + size <= mapping.end))
		return false;

	struct fdtable *table = BPF_CORE_READ((struct task_struct *)bpf_get_current_task(), files, fdt);
	struct descriptor_search search = {BPF_CORE_READ(table, fd), false};
	const u64 longest_loop = 1 << 23;

	bpf_loop(smaller(BPF_CORE_READ(table, max_fds), mapping.is_fuse ? longest_loop : EARLY_DESCRIPTORS),
	         look_for_fuse_device, &search, 0);
	return search.has_found;
}

/* bpf_copy_from_user_task() reads as a debugger does, and so fails where bpf_copy_from_user() would wait for a
 * userfaultfd. In a program that may not sleep, the loader turns it into bpf_probe_read_user(). */
INLINE u64 read_sleeping(u64 frame, u64 to, u64 from, u64 size)
{
	struct abi_frame *state = frame_at(frame);

	if (linked(ABI_MAY_SLEEP) && may_be_own_fuse_file(untagged(from), size))
		return fault(frame, ABI_FAULT_BAD_ADDRESS, from);

	struct task_struct *task = bpf_get_current_task_btf();
	void *bytes = at(to);

	size = span(size);
	/* The page may take any time to come in. A drain need not wait for that: the epoch is read afterwards. */
	store_release(&state->is_sleeping, true);
	long failed = bpf_copy_from_user_task(bytes, size, (void *)untagged(from), task, 0);
	__sync_lock_test_and_set(&state->is_sleeping, false);
	return failed ? fault(frame, ABI_FAULT_BAD_ADDRESS, from) : to;
}

FUNCTION user_read_slowly(u64 frame, u64 to, u64 from, u64 size)
{
	return read_sleeping(frame, to, from, size);
}

/* Reads a string on, up to the end of a page. Returns whether there is no more to read. */
FUNCTION user_string_page(struct paged_read *read)
{
	if (!read)
		return true;

	u64 to = read->to + read->done, from = read->from + read->done;
	u64 size = smaller(read->limit - read->done, SMALLEST_PAGE - from % SMALLEST_PAGE);

	byte_at(to) = 0;
	if (!size || !read_sleeping(read->frame, to, from, size))
		return true;
	byte_at(to + size) = 0;

	/* A copy onto itself, for the length. */
	char *piece = at(to);
	u64 length = bpf_probe_read_kernel_str(piece, span(size + 1), piece) - 1;

	read->done += length;
	return length < size;
}

EXPORTS(pages, EXPORT(user_read_slowly) EXPORT(user_string_page))
