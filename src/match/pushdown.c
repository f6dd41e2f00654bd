/* Finds the constants that predicates compare a key with, and where skipping the other firings cannot be noticed. */
#include "match/pushdown.h"

#include <inttypes.h>
#include <sdttrace/probe.h>

#include "lang/builtin.h"

enum {
	MAX_CONSTANTS = 256, /* for one site; beyond that most slots would be raised anyway */
	HASHED_BYTES = 4,    /* of an integer */
};

struct analysis {
	const struct site *site;
	uint64_t strsize;
	VECTOR(const struct node *) constants;
};

/* Whether evaluating it changes nothing, and cannot fault. */
static bool is_harmless(const struct analysis *analysis, const struct node *node)
{
	const struct site *site = analysis->site;

	switch (node->kind) {
	case NODE_INTEGER:
	case NODE_STRING:
		return true;
	case NODE_ARGUMENT:
		return node->value >= site->argument_count ||
		       site->arguments[node->value].operand.kind != ABI_OPERAND_UNREADABLE;
	case NODE_VARIABLE:
		return !node->arguments;
	case NODE_BUILTIN:
		return node->builtin->kind == BUILTIN_VARIABLE && !node->arguments;
	case NODE_UNARY:
		return is_harmless(analysis, node->left);
	case NODE_CAST:
		return node->type->kind == TYPE_INTEGER && is_harmless(analysis, node->left);
	case NODE_BINARY:
		return node->operation != OP_DIVIDE && node->operation != OP_REMAINDER && is_harmless(analysis, node->left) &&
		       is_harmless(analysis, node->right);
	default:
		return false;
	}
}

/* Whether it is the key's argument, under casts that keep as many bytes of it. */
static bool is_key_argument(const struct analysis *analysis, const struct node *node, uint32_t bytes)
{
	uint32_t argument = analysis->site->key->argument;
	const struct abi_operand *operand = &analysis->site->arguments[argument].operand;

	for (; node->kind == NODE_CAST; node = node->left) {
		const struct type *type = node->type;
		bool is_own_type = type->size == operand->size && type->is_signed == !!(operand->flags & ABI_OPERAND_SIGNED);

		if ((type->kind != TYPE_INTEGER && type->kind != TYPE_POINTER) || (type->size < bytes && !is_own_type))
			return false;
	}
	return node->kind == NODE_ARGUMENT && node->value == argument;
}

/* The pointer that copyinstr() or a cast makes a string of; or NULL. */
static const struct node *pointer_of_string(const struct node *node)
{
	if (node->kind == NODE_CAST && node->type->kind == TYPE_STRING)
		return node->left;
	if (node->kind == NODE_BUILTIN && strcmp(node->builtin->name, "copyinstr") == 0 && !node->arguments->next)
		return node->arguments;
	return NULL;
}

/* A constant as long as strsize equals every longer string that starts with it. */
static bool compares_key(const struct analysis *analysis, const struct node *key, const struct node *constant)
{
	if (!analysis->site->key->is_text)
		return constant->kind == NODE_INTEGER && is_key_argument(analysis, key, HASHED_BYTES);
	return constant->kind == NODE_STRING && strlen(constant->text) < analysis->strsize && pointer_of_string(key) &&
	       is_key_argument(analysis, pointer_of_string(key), sizeof(uint64_t));
}

/* Returns whether, for every key but the constants that it adds, the condition is false and has no effect. */
static bool collect(struct analysis *analysis, const struct node *node)
{
	size_t before = analysis->constants.count;

	if (!node || node->kind != NODE_BINARY)
		return false;
	if (node->operation == OP_LOGICAL_OR)
		return collect(analysis, node->left) && collect(analysis, node->right);
	if (node->operation == OP_LOGICAL_AND) {
		if (collect(analysis, node->left))
			return true;
		analysis->constants.count = before;
		return is_harmless(analysis, node->left) && collect(analysis, node->right);
	}
	if (node->operation == OP_EQUAL && compares_key(analysis, node->left, node->right))
		vector_push(&analysis->constants, node->right);
	else if (node->operation == OP_EQUAL && compares_key(analysis, node->right, node->left))
		vector_push(&analysis->constants, node->left);
	return analysis->constants.count > before;
}

static bool is_among(const struct request_list *list, const struct probe_request *request)
{
	vector_each (listed, &list->items)
		if (*listed == request)
			return true;
	return false;
}

/* A firing that ends an entity, or that tells other probes which one its thread runs, matters whatever its key. */
static bool steers_entities(const struct probe_requests *requests, const struct file_matches *matches,
                            const struct matched_site *matched)
{
	if (matched->entity_flags & (ABI_SITE_ENTITY_ENDS | ABI_SITE_ENTITY_LEAVES))
		return true;
	if (!(matched->entity_flags & ABI_SITE_ENTITY_RUNS))
		return false;
	vector_each (request, &requests->items)
		if ((request->clause->uses_self || requests->records_entities) && !request->fires_in_tracer &&
		    !is_among(&matched->requests, request))
			return true;
	return matches->needs.leaves;
}

static void add_semaphore(struct file_matches *matches, const struct site_key *key, uint64_t nop, uint64_t semaphore)
{
	struct key_semaphore added = {key->nops_offset + nop * key->nop_size, semaphore};

	vector_each (known, &matches->key_semaphores)
		if (known->nop_offset == added.nop_offset)
			return;
	vector_push(&matches->key_semaphores, added);
}

static void add_slot(struct file_matches *matches, const struct site_key *key, uint64_t slot)
{
	add_semaphore(matches, key, slot, key->slots_offset + slot * sizeof(uint16_t));
}

static void add_findings(struct file_matches *matches, const struct matched_site *matched, const char *keys)
{
	const struct site *site = &matched->site;
	const char *hint = arena_format(&matches->arena, "it fires only when arg%" PRIu32 " is%s, as the predicates ask",
	                                site->key->argument, keys);

	vector_each (request, &matched->requests.items)
		vector_push(&matches->findings, (struct finding){FINDING_HINT, *request, hint});
	vector_push(&matches->findings,
	            (struct finding){FINDING_DEBUG, matched->requests.items.items[0],
	                             arena_format(&matches->arena, "pushed down to %s:::%s in %s: arg%" PRIu32 " is%s",
	                                          site->provider, site->name, matches->subject.object->name,
	                                          site->key->argument, keys)});
}

static void push_down(struct file_matches *matches, struct matched_site *matched, const struct analysis *analysis)
{
	struct site *site = &matched->site;
	const struct site_key *key = site->key;
	struct buffer keys = {0};

	vector_each (constant, &analysis->constants) {
		buffer_add_string(&keys, constant > analysis->constants.items ? " or " : " ");
		if (key->is_text) {
			add_slot(matches, key, sdttrace_text_slot_((*constant)->text));
			buffer_format(&keys, "\"%s\"", (*constant)->text);
		} else {
			add_slot(matches, key, sdttrace_number_slot_((uint64_t)(*constant)->value));
			buffer_format(&keys, "%" PRId64, (*constant)->value);
		}
	}
	/* copyinstr(NULL) is a fault, which must still be reported. */
	if (key->is_text)
		add_slot(matches, key, sdttrace_text_slot_(NULL));
	add_semaphore(matches, key, KEY_SLOT_COUNT, key->keyed_offset);
	site->address = key->address;
	site->offset = key->offset;
	site->wide_nop_offset = key->wide_nop_offset;
	site->semaphore_offset = 0;
	add_findings(matches, matched, buffer_text(&keys));
	buffer_free(&keys);
}

void pushdown_apply(const struct probe_requests *requests, struct file_matches *matches)
{
	if (!requests->settings->pushdown || requests->purpose != MATCH_TO_ENABLE)
		return;
	vector_each (matched, &matches->sites) {
		struct analysis analysis = {.site = &matched->site, .strsize = requests->settings->strsize};
		bool is_narrow =
			matched->site.key && matched->requests.items.count && !steers_entities(requests, matches, matched);

		vector_each (request, &matched->requests.items)
			is_narrow = is_narrow && collect(&analysis, (*request)->clause->predicate);
		if (is_narrow && analysis.constants.count <= MAX_CONSTANTS)
			push_down(matches, matched, &analysis);
		vector_free(&analysis.constants);
	}
}
