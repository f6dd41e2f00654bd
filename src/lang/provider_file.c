/* Cutting a provider file into declarations, probes and parameters, and keeping those that parse. */
#include "lang/provider_file.h"

#include <ctype.h>

#include "util/bom.h"

#define BLANKS " \t\n\r\f\v"

enum {
	QUOTED_LENGTH = 60
};

/* A piece of the text. */
struct span {
	const char *start, *end;
};

struct mender {
	struct parser *parser;
	const char *name;
	struct buffer *out;
	struct table probes; /* of the provider that is being read */
	bool needs_untyped;  /* the typedef PROVIDER_UNTYPED */
};

/* They start the members that only D has, in which a mistake is an error. */
static const char *const member_words[] = {"entity", "key",     "alias", "gate",    "launcher",
                                           "hazard", "warning", "hint",  "missing", NULL};
/* A parameter's name never comes straight after one of these. */
static const char *const type_prefixes[] = {"const", "volatile", "struct", "union", "enum", NULL};

static int length_of(struct span span)
{
	return (int)(span.end - span.start);
}

static bool starts_with_word(const char *text, const char *word)
{
	return lexer_word_length(text) == strlen(word) && !strncmp(text, word, strlen(word));
}

static bool starts_with_any(const char *text, const char *const *words)
{
	while (*words && !starts_with_word(text, *words))
		words++;
	return *words != NULL;
}

/* Goes past a word, a string, a directive or one character. */
static const char *skip_token(const char *at)
{
	if (*at == '#')
		return at + strcspn(at, "\r\n");
	if (*at != '"')
		return at + (lexer_word_length(at) ? lexer_word_length(at) : 1);
	for (at++; *at && !strchr("\"\n", *at);)
		at += *at == '\\' && at[1] ? 2 : 1;
	return at + (*at == '"');
}

static const char *skip_blanks(const char *at)
{
	while (*(at += strspn(at, BLANKS)) == '#')
		at = skip_token(at);
	return at;
}

static bool parses(struct mender *mender, const char *before, struct span span, const char *after)
{
	struct parser *parser = mender->parser;
	const char *text = arena_format(parser->arena, "%s%.*s\n%s", before, length_of(span), span.start, after);
	struct source source = {.file = {mender->name, text, strlen(text)}, .kind = SOURCE_DECLARATIONS};

	parser->node_count = 0;
	parser->checker->program->providers = NULL;
	if (setjmp(*parser->failure->escape) != 0)
		return false;
	parse_source(parser, &source);
	return true;
}

/* Whether it is a list of parameters that all fit in registers. */
static bool parses_as_parameters(struct mender *mender, struct span span, const char *suffix)
{
	const char *text = arena_format(mender->parser->arena, "%.*s%s", length_of(span), span.start, suffix);

	if (!parses(mender, "provider p { probe p(", (struct span){text, text + strlen(text)}, "); };"))
		return false;
	const struct probe_declaration *probe = mender->parser->checker->program->providers->probes;

	for (uint32_t i = 0; i < probe->parameter_count; i++) {
		const struct type *type = probe->parameters[i].type;

		if (type_is_record(type) || (type->kind == TYPE_FLOAT && type->size > sizeof(double)))
			return false;
	}
	return true;
}

static void keep(struct mender *mender, const char *start, const char *end)
{
	buffer_add(mender->out, start, (size_t)(end - start));
}

static void drop(struct mender *mender, struct span span, const char *consequence)
{
	const char *start = skip_blanks(span.start);
	int length = start < span.end ? (int)strcspn(start, "\r\n") : 0;

	length = start + length > span.end ? (int)(span.end - start) : length;
	if (length > 0 && *start != ';')
		diagnostics_notice(mender->parser->lexer.request->diagnostics, "%s: '%.*s' %s", mender->name,
		                   length < QUOTED_LENGTH ? length : QUOTED_LENGTH, start, consequence);
	for (const char *at = span.start; at < span.end; at = skip_token(at))
		if (strchr("#\r\n", *at))
			keep(mender, at, skip_token(at));
}

/* The first of `stops` that is outside all brackets, or the end of the text. */
static const char *find_outside(const char *at, const char *stops)
{
	for (size_t depth = 0; *at && (depth || !strchr(stops, *at)); at = skip_token(at))
		depth += *at == '(' || *at == '{' ? 1 : -(size_t)(depth && (*at == ')' || *at == '}'));
	return at;
}

/* The last word, if it can only be a name; or else nothing. */
static struct span find_name(struct span parameter)
{
	struct span name = {parameter.end, parameter.end};
	bool has_type = false;

	for (const char *at = skip_blanks(parameter.start); at < parameter.end; at = skip_blanks(skip_token(at))) {
		name = (struct span){at, has_type && !isdigit((unsigned char)*at) ? at + lexer_word_length(at) : at};
		has_type |= !starts_with_any(at, type_prefixes);
	}
	return name;
}

static void mend_parameter(struct mender *mender, struct span parameter)
{
	struct span name = find_name(parameter);
	bool is_pointer = memchr(parameter.start, '*', (size_t)length_of(parameter)) ||
	                  memchr(parameter.start, '[', (size_t)length_of(parameter));
	bool is_reserved = lexer_is_keyword(arena_copy(mender->parser->arena, name.start, (size_t)length_of(name)));

	if (parses_as_parameters(mender, parameter, "")) {
		keep(mender, parameter.start, parameter.end);
	} else if (is_reserved && parses_as_parameters(mender, (struct span){parameter.start, name.end}, "_")) {
		keep(mender, parameter.start, name.end);
		buffer_add_char(mender->out, '_');
		keep(mender, name.end, parameter.end);
	} else {
		drop(mender, parameter, "is no type that D can pass, so scripts get that argument without one");
		buffer_format(mender->out, " %s%.*s%s", is_pointer ? "void *" : PROVIDER_UNTYPED " ", length_of(name),
		              name.start, is_reserved ? "_" : "");
		mender->needs_untyped |= !is_pointer;
	}
}

static void mend_parameters(struct mender *mender, struct span list)
{
	if (parses_as_parameters(mender, list, "")) {
		keep(mender, list.start, list.end);
		return;
	}
	for (const char *at = list.start, *end; at < list.end; at = end + 1) {
		end = find_outside(at, ",)");
		mend_parameter(mender, (struct span){at, end});
		buffer_add_string(mender->out, *end == ',' && skip_blanks(end + 1) < list.end ? "," : "");
	}
}

/* Of the parentheses at `open`; NULL if there are none, or they are never closed. */
static const char *find_close(const char *open)
{
	const char *close = *open == '(' ? find_outside(open + 1, ");") : "";

	return *close == ')' ? close : NULL;
}

/* "probe" name "(" parameters ")" (":" "(" parameters ")")? ";"?   Returns its end, or NULL if it is no such thing. */
static const char *mend_probe(struct mender *mender, const char *start)
{
	const char *name = skip_blanks(skip_token(start)), *name_end = *name ? skip_token(name) : name;
	const char *open = skip_blanks(name_end), *close = find_close(open);

	if (!close)
		return NULL;
	const char *colon = skip_blanks(close + 1), *translated = *colon == ':' ? find_close(skip_blanks(colon + 1)) : NULL;
	const char *end = (translated ? translated : close) + 1, *quote = isdigit((unsigned char)*name) ? "\"" : "";
	struct table_entry *seen = table_put(&mender->probes, name, (size_t)(name_end - name));

	if (seen->value) {
		drop(mender, (struct span){start, end}, "is left out: that probe has been declared already");
		return end;
	}
	seen->value = mender;
	keep(mender, start, name);
	buffer_format(mender->out, "%s%.*s%s", quote, (int)(name_end - name), name, quote);
	keep(mender, name_end, open + 1);
	mend_parameters(mender, (struct span){open + 1, close});
	buffer_add_char(mender->out, ')');
	if (translated && parses(mender, "provider p { probe p", (struct span){open, end}, "; };"))
		keep(mender, close + 1, end);
	else
		drop(mender, (struct span){close + 1, end}, "is left out: D cannot translate to these arguments");
	buffer_add_char(mender->out, ';');
	return end;
}

/* Returns the end of the provider's members, or the place from which they make no sense. */
static const char *mend_members(struct mender *mender, const char *at)
{
	for (const char *start, *end; *(start = skip_blanks(at)) && *start != '}'; at = end) {
		keep(mender, at, start);
		if (starts_with_word(start, "probe")) {
			end = mend_probe(mender, start);
			if (!end)
				return start;
		} else if (starts_with_any(start, member_words)) {
			end = find_outside(start, ";}");
			end += *end == ';';
			keep(mender, start, end);
		} else {
			for (end = start; *end && !strchr(";}", *end) && !starts_with_word(end, "probe");)
				end = *end == '{' && *find_outside(end + 1, "}") ? find_outside(end + 1, "}") + 1 : skip_token(end);
			end += *end == ';';
			drop(mender, (struct span){start, end}, "is left out: it declares no probe");
		}
	}
	return at;
}

/* The brace of the provider that starts here, or NULL. */
static const char *find_provider_brace(const char *at)
{
	if (!starts_with_word(at, "provider"))
		return NULL;
	at = skip_blanks(skip_token(at));
	at = skip_blanks(at + lexer_word_length(at));
	return *at == '{' ? at : NULL;
}

static const char *mend_provider(struct mender *mender, const char *start, const char *brace)
{
	keep(mender, start, brace + 1);
	const char *rest = mend_members(mender, brace + 1), *end = skip_blanks(rest);

	end = *end == '}' ? end + 1 : end + strlen(end);
	keep(mender, rest, end);
	table_free(&mender->probes, NULL);
	return end;
}

/* Up to a semicolon outside braces, or the next provider. */
static const char *mend_declaration(struct mender *mender, const char *start)
{
	const char *end = start;

	for (long depth = 0; *end && (depth > 0 || *end != ';') && !find_provider_brace(end); end = skip_token(end))
		depth += (*end == '{') - (*end == '}');
	end += *end == ';';
	if (parses(mender, "", (struct span){start, end}, ""))
		keep(mender, start, end);
	else
		drop(mender, (struct span){start, end}, "is left out: a binary can declare only D's types, and providers");
	return end;
}

/* Line markers and stability attributes count. To SystemTap, any `#` starts a comment. */
static bool is_directive(struct mender *mender, struct span line)
{
	const char *word = line.start + 1 + strspn(line.start + 1, " \t");
	bool is_marker = starts_with_word(word, "line") || isdigit((unsigned char)*word);

	if (is_marker ? !memchr(word, '"', (size_t)(line.end - word)) : !starts_with_word(word, "pragma"))
		return false;
	return (is_marker || memmem(word, (size_t)(line.end - word), "attributes", strlen("attributes"))) &&
	       parses(mender, "", line, "");
}

/* Turns comments into spaces. Fails on one that is never closed. */
static bool blank_comments(struct mender *mender, char *text)
{
	bool starts_line = true;

	for (char *at = text, *end; *at; at = end) {
		bool is_comment = *at == '#' || !strncmp(at, "//", 2) || !strncmp(at, "/*", 2);

		if (!strncmp(at, "/*", 2)) {
			if (!(end = strstr(at + 2, "*/")))
				return false;
			end += 2;
		} else if (is_comment) {
			end = at + strcspn(at, "\r\n");
			char *comment = memmem(at, (size_t)(end - at), "/*", 2);

			if (*at == '#' && starts_line && is_directive(mender, (struct span){at, comment ? comment : end})) {
				end = comment ? comment : end;
				is_comment = false;
			}
			while (is_comment && *end && end[-1] == '\\') {
				end += 1 + !strncmp(end, "\r\n", 2);
				end += strcspn(end, "\r\n");
			}
		} else {
			end = (char *)skip_token(at);
			is_comment = *at == '\\' && strchr("\r\n", at[1]);
		}
		starts_line = strchr("\r\n", *at) || (starts_line && strchr(BLANKS, *at));
		for (; is_comment && at < end; at++)
			*at = strchr("\r\n", *at) ? *at : ' ';
	}
	return true;
}

void provider_file_mend(struct parser *parser, const struct source_file *file, struct buffer *out)
{
	struct buffer mended = {0};
	struct mender mender = {.parser = parser, .name = file->name, .out = &mended};
	char *text = arena_copy(parser->arena, file->text, file->size);
	const char *at = text + bom_length(text);

	if (strlen(text) != file->size || !blank_comments(&mender, text + bom_length(text))) {
		buffer_add(out, file->text, file->size);
		return;
	}
	for (const char *start, *brace; *(start = skip_blanks(at));) {
		keep(&mender, at, start);
		brace = find_provider_brace(start);
		at = brace ? mend_provider(&mender, start, brace) : mend_declaration(&mender, start);
	}
	keep(&mender, at, at + strlen(at));
	if (mender.needs_untyped)
		buffer_add_string(out, "typedef int64_t " PROVIDER_UNTYPED ";\n#line 1\n");
	buffer_add(out, mended.bytes, mended.size);
	buffer_free(&mended);
}
