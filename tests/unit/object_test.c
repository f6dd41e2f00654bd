/* Sites as they are read from real files, from the files that a process maps, and from damaged files. */
#include "unit.h"

#include <errno.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "process/process.h"
#include "process/scan_machine.h"
#include "util/file.h"

static const char *fixture_path(const char *name)
{
	static char path[PATH_MAX];
	const char *build = getenv("SDTTRACE_BUILD");

	snprintf(path, sizeof(path), "%s/fixtures/%s", build ? build : "build", name);
	return path;
}

static struct object *open_fixture(const char *name)
{
	struct error error;
	struct object *object = object_open(fixture_path(name), &error);

	if (!object)
		fail_msg("%s", error.text);
	return object;
}

static const struct site *find_in(const struct site *sites, size_t count, const char *name)
{
	size_t i = 0;

	while (i < count && strcmp(sites[i].name, name) != 0)
		i++;
	if (i == count)
		fail_msg("there is no site %s", name);
	return &sites[i];
}

#define FIND(vector, name) find_in((vector).items, (vector).count, name)

static uint64_t symbol_offset(struct object *object, const char *name)
{
	struct object_symbol symbol = {0};

	assert_true(object_find_symbol(object, name, &symbol));
	return symbol.offset;
}

static void test_sites(void **state)
{
	struct object *object = open_fixture("toolchains/gcc-O2");
	const struct site *site = FIND(object->sites, "local-to-thread");

	(void)state;
	assert_string_equal(object->name, "gcc-O2");
	assert_true(object->is_program);
	assert_false(object->has_shared_semaphore_page);
	assert_int_equal(object->sites.count, 9);
	assert_string_equal(site->provider, "operands");
	assert_string_equal(site->function, "by_symbol");
	assert_int_equal(site->semaphore_offset, symbol_offset(object, "operands_local__to__thread_semaphore"));
	assert_int_equal(FIND(object->sites, "twelve")->argument_count, 12);
	object_free(object);
}

static void test_discarded_sites(void **state)
{
	struct object *object = open_fixture("toolchains/gcc-collected-lld");

	(void)state;
	assert_int_equal(object->sites.count, 9);
	assert_int_equal(object->dead_sites.count, 2);
	assert_non_null(strstr(FIND(object->dead_sites, "unused")->problem, "discarded"));
	assert_int_equal(FIND(object->sites, "wide")->semaphore_offset, symbol_offset(object, "operands_wide_semaphore"));
	assert_true(object->has_shared_semaphore_page);
	object_free(object);
}

static void test_spare_instructions(void **state)
{
	struct object *object = open_fixture("toolchains/gcc-O2");

	(void)state;
	assert_int_equal(object_spare_instruction(object, 0), symbol_offset(object, "_start"));
	assert_int_equal(object_spare_instruction(object, 1), symbol_offset(object, "_init"));
	assert_int_equal(object_spare_instruction(object, 2), symbol_offset(object, "_fini"));
	assert_int_not_equal(object_spare_instruction(object, 3), 0);
	assert_int_equal(object_spare_instruction(object, 1000), 0);
	object_free(object);
}

#ifdef __x86_64__
static void test_odd_sites(void **state)
{
	struct object *object = open_fixture("odd_sites");

	(void)state;
	assert_int_equal(FIND(object->sites, "prelinked")->semaphore_offset, symbol_offset(object, "moved_gate"));
	assert_int_equal(FIND(object->sites, "before_nop5")->wide_nop_offset, 0);
	assert_int_equal(FIND(object->sites, "before_nop10")->wide_nop_offset, 0); /* it could be padding */
	assert_int_equal(object->dead_sites.count, 4);
	assert_non_null(strstr(FIND(object->dead_sites, "on_nop5")->problem, "5-byte nop"));
	assert_non_null(strstr(FIND(object->dead_sites, "on_code")->problem, "not a nop"));
	assert_non_null(strstr(FIND(object->dead_sites, "in_bss")->problem, "semaphore"));
	object_free(object);
}
#endif

static int copy_to_memory(const char *name, const struct buffer *contents, size_t size)
{
	int descriptor = memfd_create(name, 0);

	assert_int_equal(write(descriptor, contents->bytes, size), size);
	return descriptor;
}

static void read_fixture(const char *name, struct buffer *contents)
{
	assert_int_equal(file_read_and_close(file_open("%s", fixture_path(name)), SIZE_MAX, contents), 0);
}

static void test_every_truncation_is_refused(void **state)
{
	struct buffer contents = {0};
	struct error error;

	(void)state;
	read_fixture("toolchains/gcc-O2", &contents);
	for (size_t size = 0; size < contents.size; size += 61) {
		assert_null(object_from_descriptor(copy_to_memory("cut", &contents, size), "cut", NULL, &error));
		assert_int_equal(error.code, ENOEXEC);
	}
	buffer_free(&contents);
}

static void test_file_rewritten_in_place_is_read_again(void **state)
{
	struct buffer before = {0}, after = {0};
	struct catalog catalog = {0};

	(void)state;
	read_fixture("toolchains/gcc-O2", &before);
	read_fixture("ticker", &after);

	int descriptor = copy_to_memory("program", &before, before.size);
	struct object *old = catalog_consider(&catalog, dup(descriptor), "program", NULL, &(struct object_list){0});

	assert_ptr_equal(catalog_consider(&catalog, dup(descriptor), "other name", NULL, &(struct object_list){0}), old);
	assert_int_equal(ftruncate(descriptor, 0), 0);
	assert_int_equal(pwrite(descriptor, after.bytes, after.size, 0), after.size);
	assert_string_equal(
		catalog_consider(&catalog, descriptor, "program", NULL, &(struct object_list){0})->sites.items->name, "tick");
	catalog_drop(&catalog, old);
	assert_int_equal(catalog.objects.count, 1);
	catalog_free(&catalog);
	buffer_free(&before);
	buffer_free(&after);
}

static bool lists_module(const struct object_list *list, const char *name)
{
	vector_each (object, &list->objects) {
		if (!strcmp((*object)->name, name))
			return true;
	}
	return false;
}

static void test_memfd_of_a_process(void **state)
{
	struct object_list list = {0};
	struct catalog catalog = {0};
	struct buffer contents = {0};
	struct error error;

	(void)state;
	read_fixture("ticker", &contents);

	int descriptor = copy_to_memory("made:at run time", &contents, contents.size);
	void *code = mmap(NULL, contents.size, PROT_READ | PROT_EXEC, MAP_PRIVATE, descriptor, 0);

	assert_int_equal(process_find_objects(&catalog, getpid(), &list, &error), 0);
	assert_true(lists_module(&list, "made_at run time"));
	assert_false(lists_module(&list, "object_test"));
	assert_string_equal(process_program(&catalog, getpid(), &error)->name, "object_test");
	assert_int_equal(process_find_objects(&catalog, INT32_MAX, &list, &error), -ESRCH);
	munmap(code, contents.size);
	close(descriptor);
	vector_free(&list.objects);
	catalog_free(&catalog);
	buffer_free(&contents);
}

static void test_search_of_the_machine(void **state)
{
	struct object_list list = {0};
	struct catalog catalog = {0};
	bool has_library = false;

	(void)state;
	setenv("PATH", fixture_path("toolchains"), 1);
	scan_machine(&catalog, &list);
	assert_true(lists_module(&list, "musl-static"));
	vector_each (object, &list.objects)
		has_library |= (*object)->soname && !strcmp((*object)->soname, "libstdc++.so.6");
	assert_true(has_library);
	vector_free(&list.objects);
	catalog_free(&catalog);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_sites),
		cmocka_unit_test(test_discarded_sites),
		cmocka_unit_test(test_spare_instructions),
#ifdef __x86_64__
		cmocka_unit_test(test_odd_sites),
#endif
		cmocka_unit_test(test_every_truncation_is_refused),
		cmocka_unit_test(test_file_rewritten_in_place_is_read_again),
		cmocka_unit_test(test_memfd_of_a_process),
		cmocka_unit_test(test_search_of_the_machine),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
