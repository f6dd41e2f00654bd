#!/usr/bin/env bats
# The distribution's PostgreSQL, in clusters that listen only on sockets in a folder of their own.

load ../helpers
load ../runtimes

AS_NOBODY=(setpriv --reuid=65534 --regid=65534 --clear-groups)

setup_file() {
	local versions=(/usr/lib/postgresql/*/bin)
	export POSTGRES_BIN=${versions[-1]}
	# The server refuses to run as root, and nobody else can enter bats' folders.
	CLUSTERS=$(mktemp -d /tmp/sdttrace-postgresql.XXXXXX)
	export CLUSTERS
	chown 65534:65534 "$CLUSTERS"
	cd "$CLUSTERS" || return
	"${AS_NOBODY[@]}" "$POSTGRES_BIN/initdb" --no-sync --no-locale -U tester -A trust -D template >initdb.log
}

teardown_file() {
	rm -rf "$CLUSTERS"
}

teardown() {
	# A postmaster that is killed leaves its shared memory behind.
	local pid
	for pid in "${postmasters[@]}"; do
		kill -QUIT "$pid" && reap "$pid"
	done
	common_teardown
}

# start_cluster [SERVER]: sets $cluster (its folder) and $postmaster.
start_cluster() {
	cluster=$CLUSTERS/$BATS_TEST_NUMBER-${#postmasters[@]}
	cp -a "$CLUSTERS/template" "$cluster"
	spawn env -C / "${AS_NOBODY[@]}" "${1:-$POSTGRES_BIN/postgres}" -D "$cluster" -k "$cluster" -h '' -F \
		-c shared_buffers=1000 -c autovacuum=off -c log_checkpoints=on 2>"$cluster.log"
	postmaster=$spawned
	postmasters+=("$postmaster")
	wait_for_text "$cluster.log" 'ready to accept connections'
}

# sql STATEMENT...: each on its own, in a new connection to the last cluster.
sql() {
	"$POSTGRES_BIN/psql" -XAtq -h "$cluster" -U tester -d postgres "${@/#/--command=}"
}

# A connection that stays open, as a target: see `query`. Sets $backend to its server process.
connect() {
	start_target "$POSTGRES_BIN/psql" -XAtq -h "$cluster" -U tester -d postgres -c 'select pg_backend_pid()' \
		-c '\echo ready' -f -
	backend=$reply
}

# query STATEMENT [PID]
query() {
	step "$1; \\echo ready" "${2:-$target}"
}

# Following children patches the server's file, so it is done on a copy whose provider has a name of its own.
copy_server_as() {
	objcopy --dump-section .note.stapsdt=notes "$POSTGRES_BIN/postgres" /dev/null
	LC_ALL=C sed -i "s/postgresql/$1/g" notes
	objcopy --update-section .note.stapsdt=notes "$POSTGRES_BIN/postgres" "$CLUSTERS/postgres"
}

@test "checkpoint-done has the values that the server logs" {
	start_cluster
	sql 'create table numbers as select generate_series(1, 10000)'
	start_tracer -p "$(sql "select pid from pg_stat_activity where backend_type = 'checkpointer'")" -qn '
		postgresql:::checkpoint-done { printf("%d of %d; %d %d %d\n", arg0, arg1, arg2, arg3, arg4); }'
	sql checkpoint
	stop_tracer
	local logged='wrote ([1-9][0-9]*) buffers [^;]*; ([0-9]+) WAL file.s. added, ([0-9]+) removed, ([0-9]+) recycled'
	assert_matches "$(<"$cluster.log")" "$logged"
	assert_output "${BASH_REMATCH[1]} of 1000; ${BASH_REMATCH[*]:2}"
}

@test "a backend's queries are printed as strings" {
	start_cluster
	connect
	start_tracer -p "$backend" -n 'postgresql:::query-start'
	query 'select 1'
	query 'select 2'
	stop_tracer
	assert_equal "$(arguments_of query-start)" "$(printf 'query="select %d;"\n' 1 2)"
}

@test "a query of 2 KB comes whole under a larger strsize" {
	local text
	text="select '$(seq -s , 600)'"
	start_cluster
	connect
	start_tracer -x strsize=4k -qp "$backend" -n 'postgresql:::query-start { printf("%s", copyinstr(arg0)); }'
	query "$text"
	stop_tracer
	assert_output "$text;"
}

@test "tracing the postmaster alone points to --children" {
	start_cluster
	start_tracer -p "$postmaster" -qn 'postgresql:::query-start { @ = count(); }'
	sql 'select 1'
	stop_tracer
	assert_output ''
	assert_contains "$stderr" --children
}

@test "--children counts every query of old and new backends, and none of another cluster" {
	copy_server_as privatesql
	start_cluster "$CLUSTERS/postgres"
	local other=$cluster
	start_cluster "$CLUSTERS/postgres"
	connect
	start_tracer -p "$postmaster" --children -qn 'privatesql:::query-start { @[copyinstr(arg0)] = count(); }'
	for _ in {1..10}; do
		query "select 'old'"
		sql "select 'new'" "select 'new'"
		cluster=$other sql "select 'other'"
	done
	stop_tracer
	assert_fields <<-EOF
		select 'old'; 10
		select 'new' 20
	EOF
}

@test "postgresql/latency" {
	start_cluster
	connect
	start_tracer -p "$backend" -s postgresql/latency
	for _ in {1..9}; do
		query 'select 1'
	done
	query 'select pg_sleep(0.3)'
	stop_tracer
	assert_equal "$(fields select | cut -d' ' -f2-)" $'1 select pg_sleep(?);\n9 select ?;'
	assert_equal "$(histogram_total)" 10
}

@test "postgresql/slow" {
	local statement
	statement="select pg_sleep(0.5), '$(printf 'x%.0s' {1..2000})'"
	start_cluster
	connect
	start_tracer -p "$backend" -s postgresql/slow 500
	query 'select 1'
	query "$statement"
	stop_tracer
	assert_equal "$(fields select | cut -d' ' -f2-)" "$backend $statement;"
}

someone_waits_for_a_lock() {
	[[ $(sql 'select count(*) from pg_locks where not granted') == 1 ]]
}

@test "postgresql/locks" {
	start_cluster
	sql 'create table wanted ()'
	connect
	local holder=$target blocker=$backend
	connect
	start_tracer -p "$backend" -p "$blocker" -s postgresql/locks
	query 'begin; lock wanted' "$holder"
	tell_target 'select from wanted; \echo ready'
	wait_until someone_waits_for_a_lock
	query commit "$holder"
	await_target
	stop_tracer
	assert_equal "$(top_row 2-)" '1 AccessShareLock select from wanted;'
	assert_equal "$(fields | tail -n 2 | cut -d' ' -f2-)" "$blocker select from wanted;"$'\nbegin; lock wanted; commit;'
}

@test "postgresql/locks: waits that time out, or have not ended" {
	start_cluster
	sql 'create table wanted ()'
	connect
	query 'begin; lock wanted'
	connect
	start_tracer -p "$backend" -s postgresql/locks
	query "set lock_timeout = 10; select 1 from wanted; reset lock_timeout" 2>/dev/null
	tell_target 'delete from wanted;'
	wait_until someone_waits_for_a_lock
	stop_tracer
	assert_equal "$(fields wanted | cut -d' ' -f2- | sort)" \
		$'1 AccessShareLock select ? from wanted;\n1 RowExclusiveLock (waiting) delete from wanted;'
}

@test "pgbench: latency, slow and locks see each protocol, and merge literals" {
	local protocol script
	copy_server_as privatesql
	start_cluster "$CLUSTERS/postgres"
	sql 'create table totals as select 0 total'
	cat >work.sql <<-'EOF'
		\set change random(-5000, 5000)
		begin;
		update totals set total = total + :change;
		select pg_sleep(0.1);
		end;
	EOF
	for script in latency slow locks; do
		"$SDTTRACE" --show "postgresql/$script" | sed s/postgresql:/privatesql:/ >"$script.d"
	done
	for protocol in simple extended prepared; do
		local tracers=() change='$1'
		[[ $protocol != simple ]] || change='?'
		for script in latency slow locks; do
			start_tracer --strict -p "$postmaster" --children -s "$script.d"
			tracers+=("$tracer")
		done
		"$POSTGRES_BIN/pgbench" -n -h "$cluster" -U tester -M "$protocol" -c 3 -j 3 -t 4 -f work.sql postgres >pgbench.log

		stop_tracer "${tracers[0]}"
		assert_equal "$(fields ';$' | cut -d' ' -f2- | sort)" \
			"$(printf '12 %s;\n' begin end 'select pg_sleep(?)' "update totals set total = total + $change")"
		stop_tracer "${tracers[1]}"
		assert_equal "$(fields pg_sleep | wc -l)" 12
		stop_tracer "${tracers[2]}"
		assert_matches "$(top_row 3-)" 'Lock update totals'
		assert_contains "$output" "<- begin; update totals set total = total + $change; select pg_sleep(?); end;"
	done
}

@test "buffer-read-done names the arguments of this version" {
	trace_command -lv -n postgresql:::buffer-read-done --file "$POSTGRES_BIN/postgres"
	assert_matches "$(fields '^args' | tail -n 1)" ' was_cached '
}

# bats test_tags=host-only
@test "postgresql/why tells a query that computes from one that waits for a lock, and one that waits for its CPU" {
	local holder client work='select count(*) from generate_series(1, 1000000)'
	start_cluster
	connect
	holder=$target
	query 'select pg_advisory_lock(1)'
	connect
	client=$target
	taskset -pc "$(process_field "$backend" 39)" "$backend" >/dev/null
	start_tracer -p "$backend" -s postgresql/why
	query "$work as alone"
	tell_target 'select pg_advisory_lock(1); \echo ready'
	is_waiting() { [[ $(sql 'select count(*) from pg_locks where not granted') == 1 ]]; }
	wait_until is_waiting
	query 'select pg_sleep(0.2), pg_advisory_unlock(1)' "$holder"
	await_target
	# The scheduler may share a CPU out by session, and a backend has its own.
	for _ in 1 2 3; do
		start_target setsid taskset -c "$(process_field "$backend" 39)" "$FIXTURES/kernel_work"
		tell_target 'spin 6000'
	done
	query "$work as crowded" "$client"
	stop_tracer
	assert_status 0
	echo "$output"
	# Other work on this machine can make the first one wait for its CPU too.
	assert_equal "$(awk '
		/alone/ && $2 > 10 * ($4 + $5 + $6) { print "CPU" }
		/advisory/ && $5 >= 200000 && $5 > 10 * ($2 + $4 + $6) { print "lock" }
		/crowded/ && $3 > $2 && $5 == 0 { print "neighbour" }' <<<"$output" | sort | xargs)" 'CPU lock neighbour'
}
