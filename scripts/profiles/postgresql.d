/* PostgreSQL, configured with --enable-dtrace. Each connection has a process of its own. */

/* From version 16 on, extending a relation has probes of its own, and a read lacks is_extension. */
provider postgresql {
	probe buffer__read__start(int fork, uint32_t block, uint32_t tablespace, uint32_t database, uint32_t relation,
	    int backend);
	probe buffer__read__done(int fork, uint32_t block, uint32_t tablespace, uint32_t database, uint32_t relation,
	    int backend, uint8_t was_cached);
	probe buffer__extend__start(int fork, uint32_t tablespace, uint32_t database, uint32_t relation, int backend,
	    uint32_t blocks);
	probe buffer__extend__done(int fork, uint32_t tablespace, uint32_t database, uint32_t relation, int backend,
	    uint32_t blocks, uint32_t first_block);
};

provider postgresql {
	probe transaction__start(uint32_t local_id);
	probe transaction__abort(uint32_t local_id);
	probe transaction__commit(uint32_t local_id);

	probe query__start(string query);
	probe query__done(string query);
	probe query__parse__start(string query);
	probe query__parse__done(string query);
	probe query__rewrite__start(string query);
	probe query__rewrite__done(string query);
	probe query__plan__start();
	probe query__plan__done();
	probe query__execute__start();
	probe query__execute__done();
	probe statement__status(string status);

	probe sort__start(int kind, uint8_t is_unique, int key_count, int work_kilobytes, uint8_t random_access,
	    int parallel_role);
	probe sort__done(uint8_t is_external, int64_t space_used);

	probe lock__wait__start(uint32_t tag1, uint32_t tag2, uint32_t tag3, uint32_t tag4, uint32_t lock_type,
	    int mode);
	probe lock__wait__done(uint32_t tag1, uint32_t tag2, uint32_t tag3, uint32_t tag4, uint32_t lock_type,
	    int mode);
	probe deadlock__found();
	probe lwlock__acquire(string tranche, int mode);
	probe lwlock__acquire__or__wait(string tranche, int mode);
	probe lwlock__acquire__or__wait__fail(string tranche, int mode);
	probe lwlock__condacquire(string tranche, int mode);
	probe lwlock__condacquire__fail(string tranche, int mode);
	probe lwlock__wait__start(string tranche, int mode);
	probe lwlock__wait__done(string tranche, int mode);
	probe lwlock__release(string tranche);

	probe checkpoint__start(int flags);
	probe checkpoint__done(int buffers_written, int buffers, int wal_added, int wal_removed, int wal_recycled);
	probe clog__checkpoint__start(uint8_t is_checkpoint);
	probe clog__checkpoint__done(uint8_t is_checkpoint);
	probe subtrans__checkpoint__start(uint8_t is_checkpoint);
	probe subtrans__checkpoint__done(uint8_t is_checkpoint);
	probe multixact__checkpoint__start(uint8_t is_checkpoint);
	probe multixact__checkpoint__done(uint8_t is_checkpoint);
	probe twophase__checkpoint__start();
	probe twophase__checkpoint__done();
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
	probe buffer__flush__start(int fork, uint32_t block, uint32_t tablespace, uint32_t database, uint32_t relation);
	probe buffer__flush__done(int fork, uint32_t block, uint32_t tablespace, uint32_t database, uint32_t relation);
	probe buffer__write__dirty__start(int fork, uint32_t block, uint32_t tablespace, uint32_t database,
	    uint32_t relation);
	probe buffer__write__dirty__done(int fork, uint32_t block, uint32_t tablespace, uint32_t database,
	    uint32_t relation);
	probe "smgr-md-*-start"(int fork, uint32_t block, uint32_t tablespace, uint32_t database, uint32_t relation,
	    int backend);
	probe "smgr-md-*-done"(int fork, uint32_t block, uint32_t tablespace, uint32_t database, uint32_t relation,
	    int backend, int bytes, int bytes_wanted);

	probe wal__insert(uint8_t resource_manager, uint8_t info);
	probe wal__switch();
	probe wal__buffer__write__dirty__start();
	probe wal__buffer__write__dirty__done();

	hint query__start, query__done
	    "query-start and query-done fire in backends, not in the postmaster (add --children), and only for the simple "
	    "query protocol; statement-status and query-execute-start see prepared statements too";

	missing "*" when object("postgres") && !probe("*")
	    "this PostgreSQL was built without probes; use the distribution's, or install systemtap-sdt-dev and build it "
	    "with ./configure --enable-dtrace";
};
