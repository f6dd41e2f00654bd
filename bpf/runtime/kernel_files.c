/* Open files and their paths, from the kernel's own structs. */
#include "runtime.h"

/* The struct file behind one of the subject's descriptors, or 0. */
FUNCTION subject_file(u64 frame, u64 descriptor)
{
	u64 table = field_of(field_of(subject_of(frame), task_struct, files), files_struct, fdt);

	if (descriptor >= field_of(table, fdtable, max_fds))
		return 0;
	return kernel_read(field_of(table, fdtable, fd) + descriptor * sizeof(u64), sizeof(u64));
}

struct ascent {
	u64 dentry, mount; /* with no mount, the path ends at the root of the file system */
	u64 start, at;     /* the text grows backwards */
	u64 is_whole;
};

/* Moves to the parent folder, or out of a mount. Returns whether there is no more to do. */
FUNCTION path_ascend(struct ascent *path)
{
	if (!path)
		return true;

	const struct abi_kernel *offsets = &control()->kernel;
	u64 parent = member_of(path->dentry, dentry, d_parent, sizeof(u64)), name = path->dentry + offsets->dentry_d_name;

	if (path->mount && path->dentry == member_of(path->mount + offsets->mount_mnt, vfsmount, mnt_root, sizeof(u64))) {
		u64 mount = path->mount;

		path->dentry = member_of(mount, mount, mnt_mountpoint, sizeof(u64));
		path->mount = member_of(mount, mount, mnt_parent, sizeof(u64));
		return path->is_whole = path->mount == mount;
	}

	u64 length = member_of(name, qstr, len, sizeof(u32));

	path->is_whole = parent == path->dentry;
	if (path->is_whole || length >= path->at - path->start)
		return true;
	path->at -= length + 1;
	path->dentry = parent;
	byte_at(path->at) = '/';
	bpf_probe_read_kernel(at(path->at + 1), span(length), (void *)member_of(name, qstr, name, sizeof(u64)));
	return false;
}
DEFINE_LOOP(path_ascend, struct ascent, 16)

/* A path that is longer than strsize loses its first folders, and its leading slash with them. */
FUNCTION path_of_dentry(u64 to, u64 dentry, u64 vfsmount)
{
	const u64 most_mounts = 64;
	u64 end = to + linked(ABI_STRSIZE);
	struct ascent path = {dentry, vfsmount ? vfsmount - control()->kernel.mount_mnt : 0, to, end, false};

	byte_at(end) = 0;
	path_ascend_loop(&path, linked(ABI_STRSIZE) / 2 + most_mounts);
	if (!path.is_whole) {
		count(ABI_COUNT_CUT_STRING);
		path.at += path.at < end;
	} else if (path.at == end) {
		byte_at(--path.at) = '/';
	}
	return path.at;
}

EXPORTS(kernel_files, EXPORT(subject_file) EXPORT(path_of_dentry))
