/* The frames of Erlang, Perl and Python: what the tracer tells the kernel of a process's runtime, and how the kernel
 * describes the functions that it meets there. All of it lies in the region of abi/unwind.h.
 *
 * The kernel copies a function's names when it first sees them, so no name depends on the process living on, or on an
 * address that the runtime may use again. */
#pragma once

#include <linux/types.h>

/* A language's frame has this top byte, then the place of its struct abi_function, then its line or 0. */
#define ABI_LANGUAGE_TAG 0x5eULL
#define ABI_LANGUAGE_TAG_SHIFT 56
#define ABI_LINE_BITS 24

/* In place of a function's place */
enum abi_marker {
	ABI_MARKER_UNKNOWN, /* its names could not be read, or found no room */
	ABI_MARKER_GC,
	ABI_MARKER_SKIPPED, /* the middle of a very deep stack */
	ABI_MARKER_COUNT,
};

enum abi_function_kind {
	ABI_FUNCTION_ERLANG,
	ABI_FUNCTION_PYTHON,
	ABI_FUNCTION_PERL,
	ABI_FUNCTION_PERL_MAIN, /* these four are code outside any sub, and have only a file */
	ABI_FUNCTION_PERL_EVAL,
	ABI_FUNCTION_PERL_REQUIRE,
	ABI_FUNCTION_PERL_SORT,
	ABI_FUNCTION_KIND_COUNT,
};

enum abi_part {
	ABI_PART_SCOPE, /* the module or package */
	ABI_PART_NAME,
	ABI_PART_FILE,
	ABI_PART_COUNT,
};

#define ABI_LONGEST_PART 512 /* bytes */

/* The parts follow, in order and with nothing between them. */
struct abi_function {
	__u64 hash; /* of all that follows */
	__u32 first_line;
	__u16 sizes[ABI_PART_COUNT];
	__u8 widths[ABI_PART_COUNT]; /* the bytes in each character; 0 for UTF-8 */
	__u8 kind;
	__u16 arity;
};

#define ABI_FUNCTION_SLOTS 262144
#define ABI_HINT_SLOTS 65536
#define ABI_FUNCTIONS_SHARE 4 /* functions get a part in so many of what the unwind tables have, on top of it */

struct abi_functions {
	__u64 next, end; /* the places between which there is room for more; `next` keeps rising when there is none */
	__u64 stack_count, too_deep_count, lost_count;
	__u32 index[ABI_FUNCTION_SLOTS]; /* places, by hash */
	__u64 hints[ABI_HINT_SLOTS];     /* see hint_get() */
};

/* jstack() works in so many bytes of its frame, and two words more for each native frame. */
#define ABI_JSTACK_STATE_SIZE 3584

enum abi_jstack_flag {
	ABI_JSTACK_NATIVE = 1,  /* native frames are wanted beside the language's */
	ABI_JSTACK_COUNTED = 2, /* the script has not asked for a short stack, so a cut one is news */
};

/* Offsets and constants of a runtime's own structs. tests/tools/offsets/NAME.c says what each one is. */
struct abi_python {
	__u32 interpreters, interpreter_next, interpreter_threads;
	__u32 thread_next, thread_id, thread_frame;
	__u32 cframe_frame, cframe_previous, frame_is_entry; /* 0 where the version has no such member */
	__u32 frame_previous, frame_code, frame_instruction, frame_owner, first_c_owner;
	__u32 object_type, object_size;
	__u32 code_file, code_name, code_lines, code_first_line, code_instructions;
	__u32 bytes_data, text_length, text_state, text_ascii_data, text_compact_data;
};

struct abi_perl {
	__u32 is_threaded, current_cop, current_stack;
	__u32 stack_contexts, stack_previous, stack_top;
	__u32 context_size, context_cop, context_return, context_sub, context_required;
	__u32 cop_line, cop_file, op_type, nextstate; /* the last is read from the binary; dbstate follows it */
	__u32 sub_stash, sub_start, sub_glob, sub_flags;
	__u32 glob_name, glob_stash, stash_name, stash_name_count;
};

struct abi_erlang {
	__u32 scheduler_registers, scheduler_thread, scheduler_process, scheduler_match_process;
	__u32 process_registration, process_stack, process_stack_end, process_heap_size, process_next_instruction;
	__u32 process_dictionary, process_initial, process_current, process_state, process_scheduler, state_gc;
	__u32 process_queues[3]; /* lengths that add up to the mailbox's; 0 for none */
	__u32 registration_name, dictionary_used, dictionary_slots;
	__u32 table_slots, table_mask, table_line_mask, table_line_shift, table_index_mask, table_index_shift;
	__u32 pid_number_bits, pid_has_index;
	__u32 atom_segments, atom_length, atom_text;
	__u32 heap_bits_tag, heap_bits_data, sub_bits_base; /* 0 where an atom's text is no binary */
	__u32 module_lines, module_functions, function_mfa;
	__u32 lines_files, lines_width, lines_locations, lines_functions;
};

enum abi_language {
	ABI_LANGUAGE_NONE,
	ABI_LANGUAGE_ERLANG,
	ABI_LANGUAGE_PERL,
	ABI_LANGUAGE_PYTHON,
};

/* Native functions that tell where a language's frames belong. */
enum abi_landmark {
	ABI_PERL_RUNOPS = 0,
	ABI_PERL_RUNOPS_DEBUG,
	ABI_PERL_RUN,
	ABI_PERL_PARSE,
	ABI_PERL_DESTRUCT,
	ABI_PERL_CALL_SV,
	ABI_PERL_EVAL_SV,
	ABI_PERL_OVERLOAD,
	ABI_PERL_FILE, /* all of the interpreter's code */
	ABI_LANDMARK_COUNT,

	ABI_ERLANG_DIRTY_MAIN = 0,
	ABI_ERLANG_SCHEDULE,
	ABI_ERLANG_CALL_NIF,
};

/* Addresses in the process. */
enum abi_root {
	ABI_PYTHON_RUNTIME = 0,
	ABI_PYTHON_CODE_TYPE,

	ABI_PERL_INTERPRETER = 0, /* with threads: PL_curinterp and PL_thr_key */
	ABI_PERL_THREAD_KEY,
	ABI_PERL_COP = 0, /* without: PL_curcop and PL_curstackinfo */
	ABI_PERL_STACK,

	ABI_ERLANG_PROCESSES = 0,
	ABI_ERLANG_ATOMS,
	ABI_ERLANG_CODE_INDEX,
	ABI_ERLANG_RANGES, /* 0 if frames cannot be walked */
	ABI_ROOT_COUNT,
};

/* It follows the ranges of a struct abi_space. */
struct abi_runtime {
	__u32 language;
	__u32 entity_space; /* as a site of the runtime's own provider has it */
	__s64 thread_keys;  /* from the thread pointer to glibc's table for pthread_getspecific(); 0 if unknown */
	__u64 roots[ABI_ROOT_COUNT];
	struct {
		__u64 start, size;
	} landmarks[ABI_LANDMARK_COUNT];
	union {
		struct abi_python python;
		struct abi_perl perl;
		struct abi_erlang erlang;
	};
};
