/* Finds the crowds among the labels. Labels are interned, so the tables' keys are addresses. */
#include "tasks/roles.h"

enum {
	LARGEST_FEW = 8,  /* more labels than this are a crowd */
	NOTABLE_PART = 10 /* an entity with a tenth of all time stands out from it */
};

static const char unnamed_role[] = "(unnamed)", many_role[] = "(many)";

static double *number_for(struct roles *roles, struct table *table, const char *label)
{
	struct table_entry *entry = table_put(table, &label, sizeof(label));

	return entry->value ? entry->value : (entry->value = arena_new(&roles->arena, sizeof(double)));
}

static bool is_unnamed(const struct task_event *event)
{
	return event && event->activity == event->lane->entity;
}

static const char *role_of(const struct roles *roles, const struct task_event *event)
{
	if (!is_unnamed(event) || roles->unnamed.count <= LARGEST_FEW)
		return event ? event->activity : NULL;

	const double *time = table_get(&roles->unnamed, &event->activity, sizeof(event->activity));

	return *time * NOTABLE_PART >= roles->time ? event->activity : unnamed_role;
}

/* A step's time is charged to the lane that waits, or else to the one at work. */
static void weigh(struct roles *roles, const struct task_step *step)
{
	roles->time += (double)step->duration;
	if (is_unnamed(step->from))
		*number_for(roles, &roles->unnamed, step->from->activity) += step->to ? 0 : (double)step->duration;
	if (is_unnamed(step->to))
		*number_for(roles, &roles->unnamed, step->to->activity) += (double)step->duration;
}

static void count_sender(struct roles *roles, struct table *pairs, const struct task_step *step)
{
	struct step_roles pair = {role_of(roles, step->from), role_of(roles, step->to)};
	size_t known = pairs->count;

	table_put(pairs, &pair, sizeof(pair));
	if (pairs->count > known)
		++*number_for(roles, &roles->senders, pair.to);
}

void roles_init(struct roles *roles, struct task *const *tasks, size_t count)
{
	struct table pairs = {0};

	*roles = (struct roles){0};
	for (size_t index = 0; index < count; index++)
		vector_each (step, &tasks[index]->path)
			weigh(roles, step);
	for (size_t index = 0; index < count; index++)
		vector_each (step, &tasks[index]->path)
			if (step->kind == TASK_TRANSIT)
				count_sender(roles, &pairs, step);
	table_free(&pairs, NULL);
}

void roles_free(struct roles *roles)
{
	table_free(&roles->unnamed, NULL);
	table_free(&roles->senders, NULL);
	arena_free(&roles->arena);
}

struct step_roles roles_of(const struct roles *roles, const struct task_step *step)
{
	struct step_roles ends = {role_of(roles, step->from), role_of(roles, step->to)};

	if (step->kind == TASK_TRANSIT &&
	    *(const double *)table_get(&roles->senders, &ends.to, sizeof(ends.to)) > LARGEST_FEW)
		ends.from = many_role;
	return ends;
}
