/* Lines that start with `#`: pragmas, #error, and the line markers that cpp leaves. */
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "lang/lexer.h"

enum {
	MAX_WORDS = 8
};

struct directive {
	struct position position;
	const char *line;
	char **words; /* those not yet read, ending with NULL */
	size_t count;
};

typedef void directive_handler(struct lexer *lexer, const struct directive *directive);

static const char *const stabilities[] = {"Internal", "Private", "Obsolete", "External", "Unstable",
                                          "Evolving", "Stable",  "Standard", NULL};
static const char *const dependency_classes[] = {"Unknown", "CPU", "Platform", "Group", "ISA", "Common", NULL};
static const char *const components[] = {"provider", "module", "function", "name", "args", NULL};
static const char *const preprocessor_words[] = {"define", "undef", "include", "if",    "ifdef",
                                                 "ifndef", "elif",  "else",    "endif", NULL};
/* Names that `#pragma D depends_on` accepts without a file: DTrace's libraries that are built in here. */
static const char *const libraries[] = {"errno.d", "signal.d", "regs.d", "unistd.d", "procfs.d", NULL};

static bool is_among(const char *word, size_t length, const char *const *words)
{
	for (; *words; words++)
		if (strlen(*words) == length && strncasecmp(*words, word, length) == 0)
			return true;
	return false;
}

static void expect_form(struct lexer *lexer, const struct directive *directive, bool holds, const char *form)
{
	if (!holds)
		FAIL(lexer, directive->position, "D_PRAGMA_MALFORM", "malformed directive; write it as %s", form);
}

static void read_option(struct lexer *lexer, const struct directive *directive)
{
	struct error cause;

	expect_form(lexer, directive, directive->count == 1 && lexer->is_trusted, "#pragma D option NAME[=VALUE]");
	char *name = macro_splice(lexer, directive->position, directive->words[0]);
	char *value = strchr(name, '=');

	if (value)
		*value++ = '\0';

	struct settings before = *lexer->settings;

	if (settings_set(lexer->settings, name, value, &cause) < 0)
		FAIL(lexer, directive->position, "D_PRAGMA_OPTSET", "%s", cause.text);
	/* How much to show is for whoever runs the script to say. */
	if (before.aggrows != SETTINGS_UNSET)
		lexer->settings->aggrows = before.aggrows;
}

static void read_optional(struct lexer *lexer, const struct directive *directive)
{
	expect_form(lexer, directive, directive->count == 1 && lexer->is_trusted, "#pragma D optional DESCRIPTION");
	struct probe_pattern optional = {lexer->optionals, macro_splice(lexer, directive->position, directive->words[0])};

	lexer->optionals = arena_copy(lexer->arena, &optional, sizeof(optional));
}

static void mention(struct lexer *lexer, const struct directive *directive, bool is_provider)
{
	struct mention mention = {lexer->mentions, directive->position, directive->words[1], is_provider};

	if (lexer->is_trusted && !is_provider && lexer->request->find_builtin(mention.name))
		FAIL(lexer, directive->position, "D_PRAGMA_SCOPE",
		     "%s is built in; a pragma can be only about what the script declares", mention.name);
	if (lexer->is_trusted)
		lexer->mentions = arena_copy(lexer->arena, &mention, sizeof(mention));
}

/* Stability attributes and version bindings are checked, and restrict nothing. */
static void read_attributes(struct lexer *lexer, const struct directive *directive)
{
	const char *const *parts[] = {stabilities, stabilities, dependency_classes};

	expect_form(lexer, directive, directive->count >= 2, "#pragma D attributes NAME/DATA/CLASS IDENTIFIER");
	const char *text = directive->words[0];

	for (size_t i = 0; *text; i++) {
		size_t length = strcspn(text, "/");

		if (i == ARRAY_SIZE(parts) || !is_among(text, length, parts[i]))
			FAIL(lexer, directive->position, "D_PRAGMA_INVAL",
			     "invalid attributes %s; they look like Evolving/Evolving/Common", directive->words[0]);
		text += length + (text[length] == '/');
	}
	if (directive->count == 2)
		mention(lexer, directive, false);
	if (directive->count == 4 && strcmp(directive->words[1], "provider") == 0) {
		struct stability stability = {lexer->stabilities, directive->words[0], directive->words[2],
		                              directive->words[3]};

		if (!is_among(directive->words[3], strlen(directive->words[3]), components))
			FAIL(lexer, directive->position, "D_PRAGMA_INVAL",
			     "a provider has no part named %s; there are provider, module, function, name and args",
			     directive->words[3]);
		lexer->stabilities = arena_copy(lexer->arena, &stability, sizeof(stability));
	}
}

static void read_binding(struct lexer *lexer, const struct directive *directive)
{
	expect_form(lexer, directive, directive->count == 2 && directive->words[0][0] == '"',
	            "#pragma D binding \"VERSION\" IDENTIFIER");
	const char *version = directive->words[0] + 1;

	if (!isdigit((unsigned char)*version) || strcmp(version + strspn(version, "0123456789."), "\"") != 0)
		FAIL(lexer, directive->position, "D_PRAGMA_INVAL", "invalid version %s; it looks like \"1.0\"",
		     directive->words[0]);
	mention(lexer, directive, false);
}

static bool is_compiled(const struct compile_request *request, const char *library)
{
	for (size_t i = 0; i < request->source_count; i++)
		if (strcmp(basename(request->sources[i].file.name), library) == 0)
			return true;
	return false;
}

static void read_dependency(struct lexer *lexer, const struct directive *directive)
{
	expect_form(lexer, directive, directive->count == 2, "#pragma D depends_on provider|module|library NAME");
	const char *class = directive->words[0], *name = directive->words[1];
	const struct matcher *matcher = &lexer->request->matcher;
	bool is_library = strcmp(class, "library") == 0, is_provider = strcmp(class, "provider") == 0;

	if (!is_library && !is_provider && strcmp(class, "module") != 0)
		FAIL(lexer, directive->position, "D_PRAGMA_INVAL",
		     "a script can depend on a provider, a module or a library, but not on a %s", class);
	if (is_provider && !matcher->supplies(matcher->context, name))
		mention(lexer, directive, true);
	if (is_library ? is_among(name, strlen(name), libraries) || is_compiled(lexer->request, name)
	               : is_provider || strcmp(name, "vmlinux") == 0)
		return;
	FAIL(lexer, directive->position, "D_PRAGMA_DEPEND", "the script requires the %s %s, which is not available%s",
	     class, name, is_library ? "; name its folder with -L" : "");
}

static void read_error(struct lexer *lexer, const struct directive *directive)
{
	const char *text = strstr(directive->line, "error") + strlen("error");

	FAIL(lexer, directive->position, "D_PRAGERR", "#error: %s", text + strspn(text, " \t"));
}

static void read_line_marker(struct lexer *lexer, const struct directive *directive)
{
	expect_form(lexer, directive, directive->count >= 1 && isdigit((unsigned char)directive->words[0][0]),
	            "#line NUMBER [\"FILE\"]");
	const char *name = strchr(directive->line, '"');

	/* Less one, since the lexer will count the newline that ends this line marker. */
	lexer->position.line = (uint32_t)strtoul(directive->words[0], NULL, 10) - 1;
	if (!name)
		return;
	struct source_file file = *lexer->position.file;

	file.name = arena_copy(lexer->arena, name + 1, strcspn(name + 1, "\""));
	if (strcmp(file.name, "<stdin>") == 0)
		file.name = lexer->source_name;
	if (strcmp(file.name, lexer->position.file->name) != 0)
		lexer->position.file = arena_copy(lexer->arena, &file, sizeof(file));
}

/* Only to know which of a header's structs to skip. */
static void read_packing(struct lexer *lexer, const char *line)
{
	if (strstr(line, "push"))
		lexer->pack_depth++;
	else if (strpbrk(line, "0123456789"))
		lexer->pack_depth += !lexer->pack_depth;
	else
		lexer->pack_depth -= lexer->pack_depth > 0;
}

static const struct {
	const char *name;
	directive_handler *read; /* or NULL */
	bool is_ours;            /* it counts only after "#pragma D" */
} handlers[] = {
	{"attributes", read_attributes, true},
	{"binding", read_binding, true},
	{"depends_on", read_dependency, true},
	{"error", read_error, false},
	{"ident", NULL, false},
	{"line", read_line_marker, false},
	{"option", read_option, true},
	{"optional", read_optional, true},
};

static bool accept_word(struct directive *directive, const char *word)
{
	if (directive->count == 0 || strcmp(directive->words[0], word) != 0)
		return false;
	directive->words++;
	directive->count--;
	return true;
}

static void dispatch(struct lexer *lexer, struct directive *directive)
{
	bool is_pragma = accept_word(directive, "pragma");
	bool is_ours = is_pragma && accept_word(directive, "D");
	const char *word = directive->count ? directive->words[0] : "";

	if (!is_pragma && isdigit((unsigned char)*word)) {
		read_line_marker(lexer, directive);
		return;
	}
	for (size_t i = 0; i < ARRAY_SIZE(handlers); i++) {
		if ((is_ours || !handlers[i].is_ours) && accept_word(directive, handlers[i].name)) {
			if (handlers[i].read)
				handlers[i].read(lexer, directive);
			return;
		}
	}
	if (is_ours)
		FAIL(lexer, directive->position, "D_PRAGMA_INVAL",
		     "invalid D pragma '%s'; an option is set with #pragma D option NAME", word);
	if (is_pragma && !strncmp(word, "pack", 4) && lexer_word_length(word) == 4)
		read_packing(lexer, directive->line);
	/* As in C, a pragma that is meant for another compiler is ignored. */
	if (is_pragma || !*word)
		return;
	if (is_among(word, lexer_word_length(word), preprocessor_words))
		FAIL(lexer, directive->position, "D_PRAGCTL_INVAL", "#%s needs the C preprocessor; run with -C", word);
	FAIL(lexer, directive->position, "D_PRAGCTL_INVAL", "invalid control directive #%s; a comment is written /* so */",
	     word);
}

/* The length of the directive, up to the end of its line or a comment. */
static size_t measure(const char *text)
{
	size_t length = 0;

	for (bool is_quoted = false; text[length] && text[length] != '\n' && text[length] != '\r'; length++) {
		is_quoted ^= text[length] == '"';
		if (!is_quoted && text[length] == '/' && (text[length + 1] == '*' || text[length + 1] == '/'))
			break;
	}
	return length;
}

void directive_read(struct lexer *lexer)
{
	const char *text = lexer_rest(lexer);
	char *words[MAX_WORDS + 1] = {0};
	struct directive directive = {.position = lexer->position, .words = words};

	if (text[1] == '!') {
		lexer_advance(lexer, strcspn(text, "\r\n"));
		return;
	}
	size_t length = measure(text);
	char *rest = arena_copy(lexer->arena, text + 1, length - 1);

	directive.line = arena_string(lexer->arena, rest);
	lexer_advance(lexer, length);
	for (char *word; directive.count < MAX_WORDS && (word = strsep(&rest, " \t\f\v"));)
		if (*word)
			words[directive.count++] = word;
	if (!lexer->sought_library)
		dispatch(lexer, &directive);
	else if (accept_word(&directive, "pragma") && accept_word(&directive, "D") &&
	         accept_word(&directive, "depends_on") && accept_word(&directive, "library") &&
	         accept_word(&directive, lexer->sought_library))
		lexer->has_found_library = true;
}

static void pass_whole_text(struct lexer *lexer, const struct source_file *file)
{
	struct token string;

	if (setjmp(*lexer->failure->escape) != 0)
		return;
	lexer_start(lexer, file);
	for (const char *text; *(text = lexer_skip_blanks(lexer));) {
		if (*text == '"')
			literal_read_string(lexer, &string);
		else
			lexer_advance(lexer, strncmp(text, "'\"", 2) == 0 || strncmp(text, "\\\"", 2) == 0 ? 2 : 1);
	}
}

bool source_depends_on(const struct source_file *file, const char *library)
{
	struct arena arena = {0};
	struct error error;
	jmp_buf escape;
	struct lexer lexer = {.failure = &(struct failure){&error, &escape}, .arena = &arena, .sought_library = library};

	pass_whole_text(&lexer, file);
	arena_free(&arena);
	return lexer.has_found_library;
}
