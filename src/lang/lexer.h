/* Turns D text into tokens, on demand: what a character means depends on where the parser stands. */
#pragma once

#include "lang/compile.h"
#include "lang/failure.h"

enum token_kind {
	TOKEN_END,
	TOKEN_IDENTIFIER,
	TOKEN_KEYWORD,
	TOKEN_PUNCTUATION,
	TOKEN_PREDICATE_END,
	TOKEN_AGGREGATION, /* the text has no @ */
	TOKEN_INTEGER,
	TOKEN_STRING,
};

struct token {
	enum token_kind kind;
	struct position position;
	const char *text;        /* of a string, with its escapes replaced */
	int64_t value;           /* of an integer */
	const struct type *type; /* likewise */
};

/* A provider or a variable that a pragma names. It may be declared further down, so it is looked up at the end. */
struct mention {
	struct mention *next;
	struct position position;
	const char *name;
	bool is_provider;
};

struct lexer {
	struct failure *failure;
	struct arena *arena;
	struct settings *settings;
	const struct compile_request *request;
	bool has_used_last_argument; /* of the macro arguments */
	bool is_trusted;             /* false in a binary's note, which may use no options or macros */
	bool in_predicate;
	unsigned pack_depth;        /* how many #pragma pack are in force */
	const char *sought_library; /* for source_depends_on(): no directive then has any other effect */
	bool has_found_library;
	struct mention *mentions;
	struct probe_pattern *optionals; /* the descriptions that this source has called optional */
	struct stability *stabilities;   /* the last one first */
	const char *source_name;         /* whatever line markers say */
	struct position position;        /* of the next character */
};

/* lexer.c. The text must have a NUL after it. */
void lexer_start(struct lexer *lexer, const struct source_file *file);
struct token lexer_next(struct lexer *lexer);
/* Skips blanks, comments and directives, and returns the text that follows. */
const char *lexer_skip_blanks(struct lexer *lexer);
void lexer_advance(struct lexer *lexer, size_t size);
/* The length of the probe description that starts `text`. */
size_t lexer_description_length(const char *text);
/* The length of the run of letters, digits and underscores that starts `text`. */
size_t lexer_word_length(const char *text);
bool lexer_is_keyword(const char *word);

static inline const char *lexer_rest(const struct lexer *lexer)
{
	return lexer->position.file->text + lexer->position.offset;
}

/* literal.c */
enum literal_status {
	LITERAL_VALID,
	LITERAL_MALFORMED,
	LITERAL_BAD_DIGIT,
	LITERAL_TOO_LARGE,
};

/* Makes `token` the integer that the whole of `text` spells. */
enum literal_status literal_parse_integer(const char *text, struct token *token);
/* Replaces escapes in place, and returns the new length. */
size_t literal_unescape(char *text);
void literal_read_number(struct lexer *lexer, struct token *token);
void literal_read_string(struct lexer *lexer, struct token *token);
void literal_read_character(struct lexer *lexer, struct token *token);

/* macro.c */
void macro_read(struct lexer *lexer, struct token *token);
/* The text, with each macro in it replaced by its value. */
char *macro_splice(struct lexer *lexer, struct position position, const char *text);

/* directive.c: acts on the line that starts with `#`, and skips it. */
void directive_read(struct lexer *lexer);
