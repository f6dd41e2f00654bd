/* The provider `plockstat`, whose probes go on libc's lock functions, since neither glibc nor musl is usually built
 * with any. bpf/runtime/locks.c decides which of them a call fires. */
#include "abi/lock.h"
#include "provider/function_sites.h"
#include "provider/pid.h"
#include "provider/provider.h"
#include "uprobe/attachment_set.h"

static const struct {
	const char *name;
	uint32_t flags;
} lock_functions[] = {
	{"pthread_mutex_lock", 0},
	{"pthread_mutex_timedlock", 0},
	{"pthread_mutex_clocklock", 0},
	{"pthread_mutex_trylock", ABI_LOCK_TRIES},
	{"pthread_mutex_unlock", ABI_LOCK_RELEASED},
	{"pthread_rwlock_rdlock", ABI_LOCK_READS},
	{"pthread_rwlock_timedrdlock", ABI_LOCK_READS},
	{"pthread_rwlock_clockrdlock", ABI_LOCK_READS},
	{"pthread_rwlock_tryrdlock", ABI_LOCK_READS | ABI_LOCK_TRIES},
	{"pthread_rwlock_wrlock", ABI_LOCK_WRITES},
	{"pthread_rwlock_timedwrlock", ABI_LOCK_WRITES},
	{"pthread_rwlock_clockwrlock", ABI_LOCK_WRITES},
	{"pthread_rwlock_trywrlock", ABI_LOCK_WRITES | ABI_LOCK_TRIES},
	{"pthread_rwlock_unlock", ABI_LOCK_IS_RW | ABI_LOCK_RELEASED},
};

struct lock_probe {
	const char *name;
	uint32_t argument_count;
};

/* The kernel runs the uprobes of one address from the latest to the earliest, so those of a return stand reversed. */
static const struct role {
	uint32_t flag;
	enum site_kind kind;
	struct lock_probe mutex, read_write;
} roles[] = {
	{ABI_LOCK_RETURNED, SITE_RETURN, {"mutex-acquire", 3}, {"rw-acquire", 2}},
	{ABI_LOCK_WAITED, SITE_RETURN, {"mutex-blocked", 2}, {"rw-blocked", 3}},
	{ABI_LOCK_SLEPT, SITE_RETURN, {"mutex-block", 1}, {"rw-block", 2}},
	{ABI_LOCK_CALLED, SITE_ENTRY, {"mutex-block", 1}, {"rw-block", 2}},
	{ABI_LOCK_RELEASED, SITE_ENTRY, {"mutex-release", 2}, {"rw-release", 2}},
};

static bool has_role(uint32_t function_flags, uint32_t role)
{
	if (function_flags & ABI_LOCK_ROLE)
		return role == ABI_LOCK_RELEASED;
	if (function_flags & ABI_LOCK_TRIES)
		return role == ABI_LOCK_CALLED || role == ABI_LOCK_RETURNED;
	return role != ABI_LOCK_RELEASED;
}

static struct site_argument *make_arguments(struct arena *arena)
{
	enum {
		MOST_ARGUMENTS = 3
	};
	struct site_argument *arguments = arena_new(arena, MOST_ARGUMENTS * sizeof(*arguments));

	for (int i = 0; i < MOST_ARGUMENTS; i++)
		arguments[i] = (struct site_argument){
			.text = "",
			.operand = {.size = 8, .base = (uint8_t)(ABI_REGISTER_EXTRA + i), .index = ABI_REGISTER_ZERO},
		};
	return arguments;
}

/* The return site follows the entry. */
static void add_sites(struct site_list *list, const struct site *entry, uint32_t flags, uint32_t number)
{
	struct site site = {
		.provider = "plockstat",
		.function = lock_functions[number].name,
		.uretprobe_hazard = entry[1].uretprobe_hazard,
		.uretprobe_problem = entry[1].uretprobe_problem,
		.address = entry->address,
		.offset = entry->offset,
		.arguments = make_arguments(&list->arena),
	};

	for (size_t i = 0; i < ARRAY_SIZE(roles); i++) {
		const struct lock_probe *probe = flags & ABI_LOCK_IS_RW ? &roles[i].read_write : &roles[i].mutex;

		site.kind = roles[i].kind;
		site.name = probe->name;
		site.argument_count = probe->argument_count;
		site.flags = flags | roles[i].flag | number << ABI_LOCK_FUNCTION_SHIFT;
		site.keeps_state = roles[i].flag == ABI_LOCK_CALLED || roles[i].flag == ABI_LOCK_RETURNED;
		if (has_role(flags, roles[i].flag))
			vector_push(&list->sites, site);
	}
}

/* Other files that define these functions, as sanitizers do, pass the calls on to libc. */
static bool is_glibc(const struct object *object)
{
	if (object->soname)
		return !strcmp(object->soname, "libc.so.6") || !strcmp(object->soname, "libpthread.so.0");
	return object->is_program && !object->interpreter;
}

static void list_sites(struct object *object, struct site_list *list)
{
	struct site_list functions = {0};

	if (!object_find_symbol(object, "pthread_*_unlock", NULL))
		return;

	bool is_musl = object_find_symbol(object, "__dls3", NULL) || object_find_symbol(object, "__init_libc", NULL);
	uint32_t flags = (is_musl ? ABI_LOCK_MUSL : 0) | (object->pointer_size == 4 ? ABI_LOCK_32_BIT : 0);

	if (!is_musl && !is_glibc(object))
		return;
	pid_list_sites(object, &functions);
	for (uint32_t i = 0; i < ARRAY_SIZE(lock_functions); i++) {
		vector_each (site, &functions.sites) {
			if (site->kind == SITE_ENTRY && !site->problem && !strcmp(site->function, lock_functions[i].name))
				add_sites(list, site, flags | lock_functions[i].flags, i);
		}
	}
	site_list_free(&functions);
}

const struct provider_descriptor provider_plockstat = {
	.probes = {.name = "plockstat",
               .list_sites = list_sites,
               .place_site = function_sites_place,
               .program = &program_uprobe},
	.filters = {{FUNCTION_SITES_FILTER, "lock_filter"}},
};
