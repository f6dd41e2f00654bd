/* Unwind rows against libdw's own reading of the same .eh_frame. */
#include "unit.h"

#include <dlfcn.h>
#include <dwarf.h>
#include <elfutils/libdw.h>

#include "elf/cfi.h"
#include "elf/object.h"

#ifdef __aarch64__
enum {
	DWARF_FP = 29,
	DWARF_SP = 31
};
#else
enum {
	DWARF_FP = 6,
	DWARF_SP = 7
};
#endif

/* libdw gives "saved at the CFA plus N" as call_frame_cfa, plus_uconst N. */
static void check_saved(Dwarf_Frame *frame, int reg, bool is_saved, int32_t offset)
{
	Dwarf_Op room[3], *operations;
	size_t count;

	assert_int_equal(dwarf_frame_register(frame, reg, room, &operations, &count), 0);
	assert_int_equal(count == 2 && operations[0].atom == DW_OP_call_frame_cfa, is_saved);
	if (is_saved)
		assert_int_equal((int32_t)operations[1].number, offset);
}

/* Returns whether the rule is a plain one. */
static bool check_rule(Dwarf_Frame *frame, const struct abi_rule *rule)
{
	Dwarf_Op *cfa;
	size_t count;

	assert_int_equal(dwarf_frame_cfa(frame, &cfa, &count), 0);
	if ((rule->kind != ABI_RULE_SP && rule->kind != ABI_RULE_FP) || cfa[0].atom != DW_OP_bregx)
		return false;
	assert_int_equal(cfa[0].number, rule->kind == ABI_RULE_SP ? DWARF_SP : DWARF_FP);
	assert_int_equal((int32_t)cfa[0].number2, rule->cfa_offset);
	check_saved(frame, DWARF_FP, rule->flags & ABI_RULE_SAVES_FP, rule->fp_offset);
	check_saved(frame, dwarf_frame_info(frame, NULL, NULL, NULL),
	            !(rule->flags & (ABI_RULE_RETURN_IN_LINK | ABI_RULE_RETURN_IN_REGISTER)), rule->return_offset);
	return true;
}

static bool check_address(Dwarf_CFI *reference, uint64_t address, const struct cfi_row *row)
{
	Dwarf_Frame *frame = NULL;

	assert_int_equal(dwarf_cfi_addrframe(reference, address, &frame) != 0, row->is_gap);

	bool is_plain = !row->is_gap && check_rule(frame, &row->rule);

	free(frame);
	return is_plain || row->is_gap;
}

static void test_every_row_of_libc(void **state)
{
	struct cfi_table table = {0};
	struct error error;
	size_t plain_count = 0;
	Dl_info libc;

	(void)state;
	assert_true(dladdr(dlsym(RTLD_DEFAULT, "gnu_get_libc_version"), &libc));

	struct object *object = object_open(libc.dli_fname, &error);
	Dwarf_CFI *reference = dwarf_getcfi_elf(object->file->elf);

	cfi_read(object->file, &table);
	assert_true(table.rows.count > 10000);
	for (size_t i = 0; i + 1 < table.rows.count; i++) {
		const struct cfi_row *row = &table.rows.items[i];

		plain_count += check_address(reference, row->address, row) && check_address(reference, row[1].address - 1, row);
	}
	assert_true(plain_count > table.rows.count * 99 / 100);
	dwarf_cfi_end(reference);
	vector_free(&table.rows);
	object_free(object);
}

int main(void)
{
	const struct CMUnitTest tests[] = {cmocka_unit_test(test_every_row_of_libc)};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
