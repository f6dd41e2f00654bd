/* Edges, flaws, clock offsets and critical paths, on graphs small enough to work out on paper. */
#include "unit.h"

#include <inttypes.h>

#include "tasks/report.h"

/* Each line is "TIME LANE ACTION KEY LABEL", for the task "t". A lane is a tid, or an entity and its thread: "e:7".
 * The action is m, s or r. A line of one word switches to the task of that name. */
static struct task_recording *record(struct task_set *set, const char *host, int64_t shift, const char *lines)
{
	struct task_recording *recording = task_set_add_recording(set, host, host);
	char *copy = memory_string(lines), *rest = copy;
	const char *task = "t";

	for (char *line; (line = strsep(&rest, ";"));) {
		char *words[5] = {0};

		for (size_t index = 0; index < ARRAY_SIZE(words); index++)
			words[index] = strsep(&line, " ");
		if (!words[1]) {
			task = words[0];
			continue;
		}

		char *thread = words[1];
		const char *entity = strchr(thread, ':') ? strsep(&thread, ":") : NULL;
		struct task_record event = {
			.kind = strcspn("msr", words[2]),
			.time = strtoll(words[0], NULL, 10) + shift,
			.pid = 1,
			.tid = strtol(thread, NULL, 10),
			.entity = entity,
			.task = task,
			.key = words[3],
			.label = words[4],
		};

		assert_true(task_set_add_event(set, recording, &event));
	}
	free(copy);
	return recording;
}

static void assert_path(const struct task *task, const char *expected)
{
	struct task_report report = {0};
	struct buffer path = {0};
	int64_t reached = 0;

	vector_each (step, &task->path) {
		assert_int_equal(step->start, reached);
		reached += step->duration;
		buffer_format(&path, "%s%s %s %" PRId64, path.size ? "; " : "", task_step_kind_name(step->kind),
		              task_describe_step(&report, step), step->duration);
	}
	assert_int_equal(reached, task->duration);
	assert_string_equal(buffer_text(&path), expected);
	buffer_free(&path);
	buffer_free(&report.phrase);
}

static void check(const char *lines, unsigned flaws, const char *path)
{
	struct task_set set = {0};

	record(&set, "a", 0, lines);
	task_set_analyse(&set);
	assert_int_equal(set.tasks.count, 1);
	assert_path(set.tasks.items[0], path);
	assert_int_equal(set.tasks.items[0]->flaws, flaws);
	task_set_free(&set);
}

static void path_takes_the_branch_that_the_join_waited_for(void **state)
{
	(void)state;
	check("0 1 s a ask;1 1 s b ask;3 2 r a slow;4 3 r b fast;6 3 s y fast;53 2 s x slow;55 1 r x join;56 1 r y join", 0,
	      "transit ask -> slow 3; work slow 50; transit slow -> join 2; work join 1");
}

static void time_in_a_queue_is_transit(void **state)
{
	(void)state;
	check("0 1 s a ask;90 2 r a serve;95 2 m - done", 0, "transit ask -> serve 90; work serve 5");
}

static void busy_receiver_keeps_the_path(void **state)
{
	(void)state;
	check("0 2 m - begin;1 2 s b ask;2 1 r b help;3 1 s a help;10 2 m - busy;90 2 r a got", 0,
	      "work begin 1; work ask 9; work busy 80");
}

static void interlude_is_a_step_and_work_resumes(void **state)
{
	(void)state;
	check("0 1 m - parse;5 1 m - (gc);25 1 m - ();27 1 m - done;900 1 m - (gc);950 1 m - ()", 0,
	      "work parse 5; work gc 20; work parse 2");
}

static void waiting_in_an_interlude_is_not_work(void **state)
{
	(void)state;
	check("0 1 s a ask;1 1 m - (read);2 2 r a serve;40 2 s b serve;42 1 m - ();43 1 m - (gc);50 1 m - ();51 1 r b got",
	      0, "transit ask -> serve 2; work serve 38; transit serve -> got 3; work gc 7; transit serve -> got 1");
}

static void entities_keep_their_order_across_threads(void **state)
{
	(void)state;
	check("0 e:1 m - one;1 f:2 s k other;2 e:2 r k two;9 e:1 m - three", 0,
	      "untraced ? -> other 1; transit other -> two 1; work two 7");
}

static void entity_is_started_by_what_ran_on_its_thread(void **state)
{
	(void)state;
	check("0 p:1 m - parent;2 c:1 m - (one);3 d:1 m - (two);9 c:2 s a one;30 d:2 s b two;10 p:1 r a p;32 p:1 r b p", 0,
	      "work parent 3; work two 27; transit two -> p 2");
}

static void address_tells_equal_serials_apart(void **state)
{
	(void)state;
	check("0 1 s 0>1@x@9 a;1 1 s 0>1@y b;2 1 s 0>2 c;3 2 r 0>1@x@9 x;4 4 r 0>2@z@8 z;9 3 r 0>1@y@8 y", 0,
	      "work a 1; transit b -> y 8");
}

static void missing_ends_are_flagged(void **state)
{
	(void)state;
	check("0 1 s a ask;4 1 m - done", TASK_NO_RECEIVE, "work ask 4");
	check("0 1 m - begin;4 1 r a got", TASK_NO_SEND, "untraced ? -> got 4");
}

static void unseen_reply_is_inferred_and_flagged_only_if_in_doubt(void **state)
{
	(void)state;
	check("0 1 s 0>1@s call;2 2 r 0>1@s server;50 1 r 1>2@c caller", 0, "transit call -> server 2; work server 48");
	/* Two lanes have received a message 2, and the caller's own tells which one replies. */
	check("0 1 s 0>1@a fork;1 1 s 0>2@b fork;2 2 r 0>1@a a;3 2 s 1>2@s call;4 4 r 1>2@s server;5 3 r 0>2@b b;50 2 r "
	      "2>3@a a",
	      0, "transit fork -> a 2; work a 1; transit call -> server 1; work server 46");
	check("0 1 s 0>1@a fork;1 1 s 0>1@b fork;2 2 r 0>1@a a;3 3 r 0>1@b b;50 4 r 1>2@c c", TASK_NO_SEND,
	      "work fork 1; transit fork -> b 2; work b 47");
}

static void duplicates_are_paired_in_order_and_flagged(void **state)
{
	(void)state;
	check("0 1 s a one;1 2 r a first;5 1 s a two;9 2 r a second", TASK_DUPLICATE,
	      "work one 5; transit two -> second 4");
	check("0 1 s a one;0 1 s a one;3 2 r a got", TASK_DUPLICATE, "transit one -> got 3");
}

static void cycle_is_cut_and_flagged(void **state)
{
	(void)state;
	check("0 1 r b p;1 1 s a q;2 2 r a r;3 2 s b s", TASK_CYCLE, "work p 1; transit q -> r 1; work r 1");
	check("0 1 r a p;1 1 s a q", TASK_CYCLE, "work p 1");
}

static void losses_flag_the_tasks_of_that_recording(void **state)
{
	struct task_set set = {0};

	(void)state;
	record(&set, "a", 0, "hurt;0 1 m - x;2 1 m - y")->has_losses = true;
	record(&set, "b", 0, "whole;0 1 m - x;1 1 m - y");
	task_set_analyse(&set);
	assert_int_equal(set.tasks.items[0]->flaws, TASK_LOSSES);
	assert_int_equal(set.tasks.items[1]->flaws, 0);
	task_set_free(&set);
}

static int64_t ahead(const struct task_recording *recording)
{
	return recording->origin - recording->reference->origin - recording->offset;
}

static void result_ignores_clock_shift_and_file_order(void **state)
{
	(void)state;
	for (int64_t shift = -60000000000; shift <= 60000000000; shift += 60000000000) {
		for (int client_first = 0; client_first < 2; client_first++) {
			const char *client = "t;0 1 s a ask;100 1 r b got;u;200 1 s a ask;230 1 r b got";
			struct task_set set = {0};

			if (client_first)
				record(&set, "a", 0, client);

			const struct task_recording *server =
				record(&set, "b", shift, "t;30 1 r a do;90 1 s b do;u;210 1 r a do;220 1 s b do");

			if (!client_first)
				record(&set, "a", 0, client);
			task_set_analyse(&set);
			assert_int_equal(server->clock, TASK_CLOCK_BOUNDED);
			assert_int_equal(ahead(server), shift);
			assert_int_equal(server->uncertainty, 10);
			assert_path(set.tasks.items[0], "transit ask -> do 30; work do 60; transit do -> got 10");
			task_set_free(&set);
		}
	}
}

static void ring_of_one_way_links_bounds_every_clock(void **state)
{
	struct task_set set = {0};

	(void)state;
	record(&set, "a", 0, "0 1 s x a;30 1 r z a");

	const struct task_recording *second = record(&set, "b", 5000, "10 1 r x b;10 1 s y b");
	const struct task_recording *third = record(&set, "c", -7000, "20 1 r y c;20 1 s z c");

	task_set_analyse(&set);
	assert_int_equal(second->clock, TASK_CLOCK_BOUNDED);
	assert_int_equal(second->uncertainty, 15);
	assert_int_equal(ahead(second), 4995);
	assert_int_equal(ahead(third), -6995);
	assert_int_equal(set.tasks.items[0]->duration, 30);
	task_set_free(&set);
}

static void one_way_link_has_no_uncertainty_to_give(void **state)
{
	struct task_set set = {0};

	(void)state;
	record(&set, "a", 0, "t;0 1 s x a;u;100 1 s x a");

	const struct task_recording *sink = record(&set, "b", 999, "t;5 1 r x b;u;125 1 r x b");

	task_set_analyse(&set);
	assert_int_equal(sink->clock, TASK_CLOCK_ONE_WAY);
	assert_path(set.tasks.items[0], "transit a -> b 20");
	task_set_free(&set);
}

static void drift_leaves_durations_and_work_exact(void **state)
{
	struct task_set set = {0};

	(void)state;
	record(&set, "a", 0, "t;0 1 s a ask;100 1 r b got;u;9000 1 s a ask;9100 1 r b got");

	const struct task_recording *server =
		record(&set, "b", 0, "t;10 1 r a do;90 1 s b do;u;9510 1 r a do;9590 1 s b do");

	task_set_analyse(&set);
	assert_int_equal(server->clock, TASK_CLOCK_DRIFTING);
	vector_each (task, &set.tasks) {
		assert_int_equal((*task)->duration, 100);
		assert_int_equal((*task)->time_in[TASK_WORK], 80);
	}
	task_set_free(&set);
}

static void recordings_with_no_edge_are_never_compared(void **state)
{
	struct task_set set = {0};

	(void)state;
	record(&set, "a", 0, "0 1 m - x;5 1 m - y");
	record(&set, "b", 60000000000, "other;0 1 m - x;t;1000 1 m - p;1007 1 m - q");
	task_set_analyse(&set);
	assert_int_equal(set.tasks.items[0]->flaws, TASK_UNJOINED);
	assert_path(set.tasks.items[0], "work p 7");
	task_set_free(&set);
}

/* Each of 100 clients waits 1000 for the server to take its message, and then works for 10. */
static void assert_crowd(const char *client_prefix, const char *server_label, const char *expected)
{
	struct task_report report = {0};
	struct task_set set = {0};
	struct buffer text = {0};

	for (int i = 0; i < 100; i++)
		buffer_format(&text, "%st%d;0 c%d:1 m - %sc%d;10 c%d:1 s k %sc%d;1010 server:2 r k %s", i ? ";" : "", i, i,
		              client_prefix, i, i, client_prefix, i, server_label);
	record(&set, "a", 0, buffer_text(&text));
	task_set_analyse(&set);

	struct task_totals totals = task_add_up(set.tasks.items, set.tasks.count);

	text.size = 0;
	for (size_t i = 0; i < 2; i++)
		buffer_format(&text, "%s %.0f; ", task_describe_roles(&report, totals.steps.items[i].roles),
		              totals.steps.items[i].time);
	assert_string_equal(buffer_text(&text), expected);
	vector_free(&totals.steps);
	buffer_free(&text);
	buffer_free(&report.phrase);
	task_set_free(&set);
}

static void a_crowd_of_clients_is_one_row(void **state)
{
	(void)state;
	assert_crowd("", "pricing", "(unnamed) -> pricing 100000; (unnamed) 1000; ");
	assert_crowd("", "server", "(unnamed) -> server 100000; (unnamed) 1000; ");
	assert_crowd("user-", "pricing", "(many) -> pricing 100000; user-c0 10; ");
}

static void totals_name_the_step_and_its_heaviest_lane(void **state)
{
	struct task_set set = {0};

	(void)state;
	record(&set, "a", 0, "t;0 1 m - db;10 1 m - x;12 1 m - end;u;0 2 m - db;30 2 m - x;31 2 m - end");
	task_set_analyse(&set);

	struct task_totals totals = task_add_up(set.tasks.items, set.tasks.count);
	const struct task_total *top = totals.steps.items;

	assert_int_equal(totals.steps.count, 2);
	assert_string_equal(top->heaviest->from->activity, "db");
	assert_int_equal(top->time, 40);
	assert_int_equal(top->task_count, 2);
	assert_int_equal(task_step_lane(top->heaviest)->tid, 2);
	vector_free(&totals.steps);
	task_set_free(&set);
}

static void long_chain_needs_no_deep_stack(void **state)
{
	enum {
		HOPS = 50000
	};
	struct task_set set = {0};
	struct buffer lines = {0};

	(void)state;
	for (int hop = 0; hop < HOPS; hop++)
		buffer_format(&lines, "%d %d s %d x;%d %d r %d x;", hop, hop, hop, hop + 1, hop + 1, hop);
	record(&set, "a", 0, buffer_text(&lines));
	task_set_analyse(&set);
	assert_int_equal(set.tasks.items[0]->time_in[TASK_TRANSIT], HOPS);

	struct task_report report = {.set = &set, .tasks = {set.tasks.items, 1}};
	struct error error;

	assert_int_equal(task_report_write(&report, task_write_tree, "/dev/null", &error), 0);
	buffer_free(&lines);
	task_set_free(&set);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(path_takes_the_branch_that_the_join_waited_for),
		cmocka_unit_test(time_in_a_queue_is_transit),
		cmocka_unit_test(busy_receiver_keeps_the_path),
		cmocka_unit_test(interlude_is_a_step_and_work_resumes),
		cmocka_unit_test(waiting_in_an_interlude_is_not_work),
		cmocka_unit_test(entities_keep_their_order_across_threads),
		cmocka_unit_test(entity_is_started_by_what_ran_on_its_thread),
		cmocka_unit_test(address_tells_equal_serials_apart),
		cmocka_unit_test(missing_ends_are_flagged),
		cmocka_unit_test(unseen_reply_is_inferred_and_flagged_only_if_in_doubt),
		cmocka_unit_test(duplicates_are_paired_in_order_and_flagged),
		cmocka_unit_test(cycle_is_cut_and_flagged),
		cmocka_unit_test(losses_flag_the_tasks_of_that_recording),
		cmocka_unit_test(result_ignores_clock_shift_and_file_order),
		cmocka_unit_test(ring_of_one_way_links_bounds_every_clock),
		cmocka_unit_test(one_way_link_has_no_uncertainty_to_give),
		cmocka_unit_test(drift_leaves_durations_and_work_exact),
		cmocka_unit_test(recordings_with_no_edge_are_never_compared),
		cmocka_unit_test(a_crowd_of_clients_is_one_row),
		cmocka_unit_test(totals_name_the_step_and_its_heaviest_lane),
		cmocka_unit_test(long_chain_needs_no_deep_stack),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
