/* Prints struct abi_erlang for the OTP whose configured source it is compiled with. RELEASE is its number. */
#include "config.h"
#ifdef WITH_PROBES
#define USE_VM_PROBES 1
#else
#undef USE_VM_PROBES
#endif

#include "sys.h"

#include "global.h"

#include "beam_code.h"
#include "erl_bits.h"
#include "register.h"
#include "row.h"

SAME(_TAG_IMMED1_PID, 3);
SAME(_TAG_IMMED2_ATOM, 0xb);
SAME(_HEADER_ARITY_OFFS, 6);
SAME(INDEX_PAGE_SHIFT, 10);
SAME(LOC_FILE(1 << 24), 1);
SAME(ERTS_NUM_CODE_IX, 3);
SAME(offsetof(Process, common.id), 0);
SAME(offsetof(BeamCodeHeader, num_functions), 0);

int main(void)
{
	VALUE(release, RELEASE);
#ifdef BEAMASM
	VALUE(has_jit, 1);
#endif
	VALUE(process_size, sizeof(Process));
	OFFSET(scheduler_registers, ErtsSchedulerData, registers);
	OFFSET(scheduler_thread, ErtsSchedulerData, tid);
	OFFSET(scheduler_process, ErtsSchedulerData, current_process);
	OFFSET(scheduler_match_process, ErtsSchedulerData, match_pseudo_process);
	OFFSET(process_registration, Process, common.u.alive.reg);
	OFFSET(process_stack, Process, stop);
	OFFSET(process_stack_end, Process, hend);
	OFFSET(process_heap_size, Process, heap_sz);
	OFFSET(process_next_instruction, Process, i);
	OFFSET(process_dictionary, Process, dictionary);
	OFFSET(process_initial, Process, u.initial);
	OFFSET(process_current, Process, current);
	OFFSET(process_state, Process, state);
	OFFSET(process_scheduler, Process, scheduler_data);
	CONSTANT(state_gc, ERTS_PSFLG_GC);
#if RELEASE < 27
	OFFSET(process_queues[0], Process, sig_qs.len);
	OFFSET(process_queues[1], Process, sig_inq.len);
#else
	OFFSET(process_queues[0], Process, sig_qs.mq_len);
	OFFSET(process_queues[1], Process, sig_qs.mlenoffs);
	OFFSET(process_queues[2], Process, sig_inq.mlenoffs);
#endif
	OFFSET(registration_name, RegProc, name);
	OFFSET(dictionary_used, ProcDict, usedSlots);
	OFFSET(dictionary_slots, ProcDict, data);
	OFFSET(table_slots, ErtsPTab, r.o.tab);
	OFFSET(table_mask, ErtsPTab, r.o.pix_mask);
	OFFSET(table_line_mask, ErtsPTab, r.o.pix_cl_mask);
	OFFSET(table_line_shift, ErtsPTab, r.o.pix_cl_shift);
	OFFSET(table_index_mask, ErtsPTab, r.o.pix_cli_mask);
	OFFSET(table_index_shift, ErtsPTab, r.o.pix_cli_shift);
	CONSTANT(pid_number_bits, _PID_NUM_SIZE);
	CONSTANT(pid_has_index, _PID_DATA_SIZE == 28);
	OFFSET(atom_segments, IndexTable, seg_table);
	OFFSET(atom_length, Atom, len);
#if RELEASE < 28
	OFFSET(atom_text, Atom, name);
#else
	OFFSET(atom_text, Atom, u.bin);
	CONSTANT(heap_bits_tag, _TAG_HEADER_HEAP_BITS);
	OFFSET(heap_bits_data, ErlHeapBits, data);
	OFFSET(sub_bits_base, ErlSubBits, base_flags);
#endif
	OFFSET(module_lines, BeamCodeHeader, line_table);
	OFFSET(module_functions, BeamCodeHeader, functions);
	OFFSET(function_mfa, ErtsCodeInfo, mfa);
	OFFSET(lines_files, BeamCodeLineTab, fname_ptr);
	OFFSET(lines_width, BeamCodeLineTab, loc_size);
	OFFSET(lines_locations, BeamCodeLineTab, loc_tab);
	OFFSET(lines_functions, BeamCodeLineTab, func_tab);
	return 0;
}
