/* The probes of the demo server. sdttrace -h turns this into shop.h, and it travels inside the binary. */

struct reply {
	int status;
	uint32_t bytes;
};

provider shop {
	/* The listener has read a request, and queues it. */
	probe request__start(uint64_t id, const char *path);
	/* A worker has taken it up. */
	probe request__work(uint64_t id, int worker);
	probe cache__miss(uint64_t id, const char *key);
	probe request__done(uint64_t id, const struct reply *reply);

	/* A request changes threads, so self-> follows its id. */
	entity id about request__start, request__work, cache__miss;
	entity id ends request__done;
};

#pragma D attributes Evolving/Evolving/Common provider shop name
#pragma D attributes Evolving/Evolving/Common provider shop args
