/* Requests to block devices, from their issue to their completion. Each belongs to the thread that submitted it. */

enum { B_ERROR = 0x4, B_PAGEIO = 0x10, B_PHYS = 0x20, B_READ = 0x40, B_WRITE = 0x100, B_ASYNC = 0x400 };

typedef struct bufinfo {
	int b_flags;
	size_t b_bcount, b_bufsize;
	uint64_t b_blkno, b_lblkno;
	uintptr_t b_addr;
	int b_error;
	uint32_t b_edev;
} bufinfo_t;

typedef struct devinfo {
	int dev_major, dev_minor, dev_instance;
	string dev_name, dev_statname, dev_pathname;
} devinfo_t;

inline int __operation[struct vmlinux`request *r] = r->cmd_flags & 0xff;
inline int __moves_data[struct vmlinux`request *r] = r->bio && r->__data_len && __operation[r] <= vmlinux`REQ_OP_WRITE;

/* A page of the page cache knows its file. A page of a program's own memory, as in direct I/O, has low bits set there. */
inline struct vmlinux`page *__page_of[struct vmlinux`bio *b] = b->bi_io_vec[b->bi_iter.bi_idx].bv_page;
inline uintptr_t __mapping_of[struct vmlinux`page *p] = (uintptr_t)((struct vmlinux`page *)
    (firstof(p->compound_head, 0) & 1 ? firstof(p->compound_head, 0) - 1 : (uintptr_t)p))->mapping;
inline struct vmlinux`inode *__host_of[uintptr_t mapping] =
    !mapping || mapping & 3 ? NULL : ((struct vmlinux`address_space *)mapping)->host;
inline uintptr_t __alias_of[struct vmlinux`inode *i] = i ? (uintptr_t)i->i_dentry.first : 0;
inline uintptr_t __dentry_of[uintptr_t alias] = !alias ? 0 : alias -
    (uintptr_t)firstof(&((struct vmlinux`dentry *)0)->d_u.d_alias, &((struct vmlinux`dentry *)0)->d_alias);
inline uintptr_t __file_in[struct vmlinux`request *r] =
    __dentry_of[__alias_of[__host_of[__mapping_of[__page_of[r->bio]]]]];

/* These read the probes' other arguments too. */
translator bufinfo_t < struct vmlinux`request *r > {
	b_flags = (__operation[r] == vmlinux`REQ_OP_READ ? B_READ : B_WRITE) | (arg2 ? B_PAGEIO : B_PHYS) | (arg3 ? B_ERROR : 0) |
	    (r->cmd_flags & 1 << vmlinux`__REQ_RAHEAD || __operation[r] != vmlinux`REQ_OP_READ && !(r->cmd_flags & 1 << vmlinux`__REQ_SYNC) ?
	    B_ASYNC : 0);
	b_bcount = r->__data_len;
	b_bufsize = r->__data_len;
	b_blkno = r->__sector;
	b_lblkno = r->__sector;
	b_addr = (uintptr_t)r;
	b_error = arg3 ? EIO : 0;
	b_edev = r->q->disk->major << 20 | r->q->disk->first_minor;
};

translator devinfo_t < struct vmlinux`gendisk *disk > {
	dev_major = disk->major;
	dev_minor = disk->first_minor;
	dev_instance = disk->first_minor;
	dev_name = stringof(disk->disk_name);
	dev_statname = stringof(disk->disk_name);
	dev_pathname = strjoin("/dev/", stringof(disk->disk_name));
};

/* A request does not know by which mount its file was opened, so the path starts at the root of the file system. */
translator fileinfo_t < struct vmlinux`dentry *d > {
	fi_name = d ? stringof(d->d_name.name) : "<none>";
	fi_dirname = d ? __path(d->d_parent, 0) : "<none>";
	fi_pathname = d ? __path(d, 0) : "<none>";
	fi_offset = -1;
	fi_fs = d ? stringof(d->d_sb->s_type->name) : "<none>";
	fi_mount = "<unknown>";
	fi_oflags = 0;
	fi_file = NULL;
};

provider io {
	track tracepoint "block/block_getrq"(struct vmlinux`bio *bio) does (__initiate(bio, curthread));
	track tracepoint "block/block_bio_frontmerge"(struct vmlinux`bio *bio) does (__initiate(bio, curthread));

	probe start(struct vmlinux`request *request, struct vmlinux`gendisk *disk, struct vmlinux`dentry *file, int status)
	    : (bufinfo_t *request, devinfo_t *disk, fileinfo_t *file)
	    on tracepoint "block/block_rq_issue"(struct vmlinux`request *r)
	    about (__initiator(r->bio)) when (__moves_data[r]) gives (r, r->q->disk, __file_in[r], 0);

	/* A driver may complete a request in parts. Only the last fires. */
	probe done(struct vmlinux`request *request, struct vmlinux`gendisk *disk, struct vmlinux`dentry *file, int status)
	    : (bufinfo_t *request, devinfo_t *disk, fileinfo_t *file)
	    on tracepoint "block/block_rq_complete"(struct vmlinux`request *r, uint8_t status, unsigned bytes)
	    about (__initiator(r->bio)) when (__moves_data[r] && bytes >= r->__data_len)
	    gives (r, r->q->disk, __file_in[r], status);
};
