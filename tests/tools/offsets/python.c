/* Prints struct abi_python for the CPython whose headers it is compiled with. */
#define Py_BUILD_CORE 1
#include <Python.h>

#include <internal/pycore_interp.h>
#include <internal/pycore_runtime.h>
#if PY_MINOR_VERSION >= 14
#include <internal/pycore_interpframe.h>
#else
#include <internal/pycore_frame.h>
#endif

#include "row.h"

#define PUBLISHED(name, member) VALUE(published.name, offsetof(_PyRuntimeState, debug_offsets.member))

int main(void)
{
	VALUE(minor, PY_MINOR_VERSION);
#if PY_MINOR_VERSION >= 13
	VALUE(free_threaded, offsetof(_PyRuntimeState, debug_offsets.free_threaded));
	PUBLISHED(interpreters, runtime_state.interpreters_head);
	PUBLISHED(interpreter_next, interpreter_state.next);
	PUBLISHED(interpreter_threads, interpreter_state.threads_head);
	PUBLISHED(thread_next, thread_state.next);
	PUBLISHED(thread_id, thread_state.thread_id);
	PUBLISHED(thread_frame, thread_state.current_frame);
	PUBLISHED(frame_previous, interpreter_frame.previous);
	PUBLISHED(frame_code, interpreter_frame.executable);
	PUBLISHED(frame_instruction, interpreter_frame.instr_ptr);
	PUBLISHED(frame_owner, interpreter_frame.owner);
	PUBLISHED(object_type, pyobject.ob_type);
	PUBLISHED(object_size, bytes_object.ob_size);
	PUBLISHED(code_file, code_object.filename);
	PUBLISHED(code_name, code_object.qualname);
	PUBLISHED(code_lines, code_object.linetable);
	PUBLISHED(code_first_line, code_object.firstlineno);
	PUBLISHED(code_instructions, code_object.co_code_adaptive);
	PUBLISHED(bytes_data, bytes_object.ob_sval);
	PUBLISHED(text_length, unicode_object.length);
	PUBLISHED(text_state, unicode_object.state);
	PUBLISHED(text_ascii_data, unicode_object.asciiobject_size);
#else
	OFFSET(interpreters, _PyRuntimeState, interpreters.head);
	OFFSET(interpreter_next, PyInterpreterState, next);
	OFFSET(interpreter_threads, PyInterpreterState, threads.head);
	OFFSET(thread_next, PyThreadState, next);
	OFFSET(thread_id, PyThreadState, thread_id);
	OFFSET(thread_frame, PyThreadState, cframe);
	OFFSET(cframe_frame, _PyCFrame, current_frame);
	OFFSET(cframe_previous, _PyCFrame, previous);
	OFFSET(frame_previous, _PyInterpreterFrame, previous);
	OFFSET(frame_code, _PyInterpreterFrame, f_code);
	OFFSET(frame_instruction, _PyInterpreterFrame, prev_instr);
	OFFSET(frame_owner, _PyInterpreterFrame, owner);
	OFFSET(object_type, PyObject, ob_type);
	OFFSET(object_size, PyVarObject, ob_size);
	OFFSET(code_file, PyCodeObject, co_filename);
	OFFSET(code_name, PyCodeObject, co_qualname);
	OFFSET(code_lines, PyCodeObject, co_linetable);
	OFFSET(code_first_line, PyCodeObject, co_firstlineno);
	OFFSET(code_instructions, PyCodeObject, co_code_adaptive);
	OFFSET(bytes_data, PyBytesObject, ob_sval);
	OFFSET(text_length, PyASCIIObject, length);
	OFFSET(text_state, PyASCIIObject, state);
	CONSTANT(text_ascii_data, sizeof(PyASCIIObject));
#endif
	CONSTANT(text_compact_data, sizeof(PyCompactUnicodeObject));
#if PY_MINOR_VERSION == 11
	OFFSET(frame_is_entry, _PyInterpreterFrame, is_entry);
#else
	CONSTANT(first_c_owner, FRAME_OWNED_BY_FRAME_OBJECT + 1);
#endif
	return 0;
}
