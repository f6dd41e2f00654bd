/* CPython: its offsets, and the names of its functions. */
#include "stacks/language.h"

#define KNOWN "CPython 3.11 to 3.15, with the GIL"

static const struct version {
	unsigned minor;
	struct abi_python offsets;
	/* From 3.13 on, _PyRuntime starts with offsets for debuggers. This says where each of those is. */
	struct abi_python published;
	uint32_t free_threaded;
} versions[] = {
#include "stacks/offsets_python.inc"
};

static bool read_offsets(const struct runtime_file *file, const struct version *version, struct abi_python *offsets)
{
	const uint32_t *places = (const uint32_t *)&version->published;
	uint64_t value = 0;

	*offsets = version->offsets;
	for (size_t i = 0; i < sizeof(*offsets) / sizeof(*places); i++) {
		if (!places[i])
			continue;
		if (!runtime_read(file, "_PyRuntime", places[i], &value, sizeof(value)))
			return false;
		((uint32_t *)offsets)[i] = (uint32_t)value;
	}
	return !version->free_threaded ||
	       (runtime_read(file, "_PyRuntime", version->free_threaded, &value, sizeof(value)) && !value);
}

static bool describe(const struct runtime_file *file, struct abi_runtime *runtime)
{
	const unsigned release_candidate = 0xc;
	uint32_t number;

	if (!runtime_read(file, "Py_Version", 0, &number, sizeof(number)))
		return runtime_refuse(file, KNOWN, "a Python older than 3.11");

	unsigned major = number >> 24, minor = number >> 16 & 0xff;

	if ((number >> 4 & 0xf) < release_candidate)
		return runtime_refuse(file, KNOWN, "an alpha or beta of Python %u.%u", major, minor);
	for (const struct version *version = versions; version < versions + ARRAY_SIZE(versions); version++) {
		if (major != 3 || version->minor != minor)
			continue;
		if (!read_offsets(file, version, &runtime->python))
			return runtime_refuse(file, KNOWN, "a free-threaded Python %u.%u", major, minor);
		runtime->language = ABI_LANGUAGE_PYTHON;
		runtime->roots[ABI_PYTHON_RUNTIME] = runtime_address(file, "_PyRuntime");
		runtime->roots[ABI_PYTHON_CODE_TYPE] = runtime_address(file, "PyCode_Type");
		return true;
	}
	return runtime_refuse(file, KNOWN, "Python %u.%u", major, minor);
}

static bool ends_with(const char *start, const char *end, const char *ending)
{
	return (size_t)(end - start) >= strlen(ending) && !memcmp(end - strlen(ending), ending, strlen(ending));
}

/* A code object knows its file and not its module, so that is named after the file, or after a package's folder. */
static void add_module(struct buffer *out, const char *file)
{
	static const char frozen[] = "<frozen ", package[] = "/__init__.py";
	const char *end = file + strlen(file), *start;

	if (!strncmp(file, frozen, strlen(frozen)) && end[-1] == '>') {
		start = file + strlen(frozen);
		end--;
	} else if (file[0] == '<') {
		return;
	} else {
		end -= ends_with(file, end, package) ? strlen(package) : ends_with(file, end, ".py") ? strlen(".py") : 0;
		start = memrchr(file, '/', (size_t)(end - file));
		start = start ? start + 1 : file;
	}
	buffer_add(out, start, (size_t)(end - start));
	if (end > start)
		buffer_add_char(out, '.');
}

static bool add_name(struct buffer *out, const struct function *function)
{
	const char *name = function->name, *end = name + strlen(name);

	add_module(out, function->file);
	buffer_add_string(out, name);
	return ends_with(name, end, "<lambda>") || ends_with(name, end, "<genexpr>") || ends_with(name, end, "comp>");
}

const struct language language_python = {"PyEval_EvalCode", "libpython", describe, add_name};
