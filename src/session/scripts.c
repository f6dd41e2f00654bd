/* Finding and listing the built-in scripts. */
#include "session/scripts.h"

#include <string.h>

static const struct script scripts[] = {
#include "scripts.inc"
	{0},
};

const struct script *scripts_at(size_t index)
{
	return scripts[index].name ? &scripts[index] : NULL;
}

const struct script *scripts_find(const char *name)
{
	for (const struct script *script = scripts; script->name; script++) {
		size_t length = strlen(script->name);

		if (!strncmp(name, script->name, length) && (!name[length] || !strcmp(name + length, ".d")))
			return script;
	}
	return NULL;
}

const struct script *scripts_owning(const char *name)
{
	for (const struct script *script = scripts; script->name; script++)
		if (script->name == name)
			return script;
	return NULL;
}

bool script_is_profile(const struct script *script)
{
	return !strncmp(script->name, "profiles/", strlen("profiles/"));
}

static const char *find_summary(const struct script *script, int *length)
{
	const char *comment = strstr(script->text, "/*");
	const char *start = comment ? comment + strspn(comment, "/* \t\n") : "";
	const char *end = start + strcspn(start, "\n");
	const char *close = strstr(start, "*/");

	if (close && close < end)
		end = close;
	while (end > start && end[-1] == ' ')
		end--;
	*length = (int)(end - start);
	return start;
}

void scripts_list(FILE *out)
{
	for (const struct script *script = scripts; script->name; script++) {
		int length;
		const char *summary = find_summary(script, &length);

		if (!script_is_profile(script) && strncmp(script->name, "libraries/", strlen("libraries/")) != 0)
			fprintf(out, "%-22s %.*s\n", script->name, length, summary);
	}
}
