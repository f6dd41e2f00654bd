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
	assert_equal "$(top_row 2-)" 'select pg_sleep(0.3);'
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
	local holder=$target
	query 'begin; lock wanted'
	connect
	start_tracer -p "$backend" -s postgresql/locks
	tell_target 'select from wanted; \echo ready'
	wait_until someone_waits_for_a_lock
	query commit "$holder"
	await_target
	stop_tracer
	assert_equal "$(top_row 2-)" '1 AccessShareLock select from wanted;'
}
