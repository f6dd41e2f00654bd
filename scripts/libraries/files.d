/* The open files of the thread that a firing is about. */

typedef struct fileinfo {
	string fi_name, fi_dirname, fi_pathname;
	int64_t fi_offset;
	string fi_fs, fi_mount;
	int fi_oflags;
	struct vmlinux`file *fi_file;
} fileinfo_t;

inline string __path_of[struct vmlinux`path *p] = __path(p->dentry, p->mnt);

/* A pipe, a socket or the like is in no folder. */
inline int __is_nameless[struct vmlinux`dentry *d] = d == d->d_parent && d != d->d_sb->s_root;

/* The numbers are SOCKFS_MAGIC and PIPEFS_MAGIC. */
inline string __special_name[struct vmlinux`dentry *d] =
    d->d_sb->s_magic != 0x534f434b && d->d_sb->s_magic != 0x50495045 ? stringof(d->d_name.name) :
    strjoin(d->d_sb->s_magic == 0x534f434b ? "socket:[" : "pipe:[", strjoin(lltostr(d->d_inode->i_ino), "]"));

translator fileinfo_t < struct vmlinux`file *f > {
	fi_name = !f ? "<none>" : __is_nameless[f->f_path.dentry] ? __special_name[f->f_path.dentry] :
	    stringof(f->f_path.dentry->d_name.name);
	fi_dirname = !f || __is_nameless[f->f_path.dentry] ? "<none>" : dirname(__path_of[&f->f_path]);
	fi_pathname = !f ? "<none>" : __is_nameless[f->f_path.dentry] ? __special_name[f->f_path.dentry] :
	    __path_of[&f->f_path];
	fi_offset = f ? f->f_pos : 0;
	fi_fs = f ? stringof(f->f_path.mnt->mnt_sb->s_type->name) : "<none>";
	fi_mount = !f || __is_nameless[f->f_path.dentry] ? "<none>" : __path(f->f_path.mnt->mnt_root, f->f_path.mnt);
	fi_oflags = f ? f->f_flags : 0;
	fi_file = f;
};

inline fileinfo_t fds[int descriptor] = xlate<fileinfo_t>((struct vmlinux`file *)__file(descriptor));

inline string cwd = curthread->fs ? __path_of[&curthread->fs->pwd] : "<none>";
inline string root = curthread->fs ? __path_of[&curthread->fs->root] : "<none>";
