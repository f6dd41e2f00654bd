/* Adds up the critical paths of many tasks, step by step. */
#include "tasks/report.h"

struct adder {
	struct task_totals totals;
	struct roles roles;
	struct table by_step; /* to an index in the totals */
	struct table by_lane; /* to the time of one step in one lane */
	struct arena arena;
};

static struct task_total *total_of(struct adder *adder, const struct task_step *step)
{
	struct step_roles roles = roles_of(&adder->roles, step);
	uintptr_t key[] = {step->kind, (uintptr_t)roles.from, (uintptr_t)roles.to};
	struct table_entry *entry = table_put(&adder->by_step, key, sizeof(key));

	if (!entry->value) {
		size_t number = adder->totals.steps.count;

		entry->value = arena_copy(&adder->arena, &number, sizeof(number));
		vector_push(&adder->totals.steps, (struct task_total){.roles = roles, .number = number});
	}
	return &adder->totals.steps.items[*(size_t *)entry->value];
}

static void add(struct adder *adder, const struct task *task, const struct task_step *step)
{
	struct task_total *total = total_of(adder, step);
	uintptr_t key[] = {total->number, (uintptr_t)task_step_lane(step)};
	struct table_entry *entry = table_put(&adder->by_lane, key, sizeof(key));

	if (!entry->value) {
		entry->value = arena_new(&adder->arena, sizeof(double));
		total->lane_count++;
	}

	double *time_in_lane = entry->value;

	*time_in_lane += (double)step->duration;
	if (*time_in_lane > total->heaviest_time) {
		total->heaviest_time = *time_in_lane;
		total->heaviest = step;
	}
	total->task_count += total->last_task != task;
	total->last_task = task;
	total->time += (double)step->duration;
	adder->totals.time += (double)step->duration;
}

static int compare_totals(const void *left_item, const void *right_item)
{
	const struct task_total *left = left_item, *right = right_item;

	if (left->time != right->time)
		return left->time > right->time ? -1 : 1;
	return (left->number > right->number) - (left->number < right->number);
}

struct task_totals task_add_up(struct task *const *tasks, size_t count)
{
	struct adder adder = {0};

	roles_init(&adder.roles, tasks, count);
	for (size_t index = 0; index < count; index++)
		vector_each (step, &tasks[index]->path)
			add(&adder, tasks[index], step);
	if (adder.totals.steps.count)
		qsort(adder.totals.steps.items, adder.totals.steps.count, sizeof(struct task_total), compare_totals);
	roles_free(&adder.roles);
	table_free(&adder.by_step, NULL);
	table_free(&adder.by_lane, NULL);
	arena_free(&adder.arena);
	return adder.totals;
}
