/* PostgreSQL, configured with --enable-dtrace. Each connection has a process of its own. */

provider postgresql {
	probe "transaction-*"(uint32_t local_id);

	probe query__start(string query);
	probe query__done(string query);
	probe "query-parse-*"(string query);
	probe "query-rewrite-*"(string query);
	probe "query-plan-*"();
	probe "query-execute-*"();
	probe statement__status(string status);

	probe sort__start(int kind, uint8_t is_unique, int key_count, int work_kilobytes, uint8_t random_access,
	    int parallel_role);
	probe sort__done(uint8_t is_external, int64_t space_used);

	probe "lock-wait-*"(uint32_t tag1, uint32_t tag2, uint32_t tag3, uint32_t tag4, uint32_t lock_type, int mode);
	probe deadlock__found();
	probe "lwlock-*acquire*"(string tranche, int mode);
	probe "lwlock-wait-*"(string tranche, int mode);
	probe lwlock__release(string tranche);

	probe checkpoint__start(int flags);
	probe checkpoint__done(int buffers_written, int buffers, int wal_added, int wal_removed, int wal_recycled);
	probe "clog-checkpoint-*"(uint8_t is_checkpoint);
	probe "subtrans-checkpoint-*"(uint8_t is_checkpoint);
	probe "multixact-checkpoint-*"(uint8_t is_checkpoint);
	probe "twophase-checkpoint-*"();
	probe buffer__checkpoint__start(int flags);
	probe buffer__checkpoint__sync__start();
	probe buffer__checkpoint__done();
	probe buffer__sync__start(int buffers, int dirty);
	probe buffer__sync__written(int buffer);
	probe buffer__sync__done(int buffers, int written, int dirty);

	probe buffer__read__start(int fork, uint32_t block, uint32_t tablespace, uint32_t database, uint32_t relation,
	    int backend, uint8_t is_extension);
	probe buffer__read__done(int fork, uint32_t block, uint32_t tablespace, uint32_t database, uint32_t relation,
	    int backend, uint8_t is_extension, uint8_t was_cached);
	probe "buffer-flush-*"(int fork, uint32_t block, uint32_t tablespace, uint32_t database, uint32_t relation);
	probe "buffer-write-dirty-*"(int fork, uint32_t block, uint32_t tablespace, uint32_t database, uint32_t relation);
	probe "smgr-md-*-start"(int fork, uint32_t block, uint32_t tablespace, uint32_t database, uint32_t relation,
	    int backend);
	probe "smgr-md-*-done"(int fork, uint32_t block, uint32_t tablespace, uint32_t database, uint32_t relation,
	    int backend, int bytes, int bytes_wanted);

	probe wal__insert(uint8_t resource_manager, uint8_t info);
	probe wal__switch();
	probe "wal-buffer-write-dirty-*"();

	hint query__start, query__done
	    "backends fire it, not the postmaster (add --children), and only for the simple query protocol; "
	    "statement-status and query-execute-start see prepared statements too";

	missing "*" when object("postgres") && !probe("*")
	    "this PostgreSQL was built without probes; use the distribution's, or install systemtap-sdt-dev and build it "
	    "with ./configure --enable-dtrace";
};
