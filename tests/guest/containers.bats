# Namespaces, overlays and reduced privilege.

load ../e2e/helpers
load ../e2e/lifecycle

@test "a target on an overlay, in its own mount and pid namespaces, has the tracer's pid" {
	mkdir lower upper work merged
	mv lifecycle lower/
	start_target unshare --mount --pid --fork --mount-proc sh -c \
		'mount -t overlay -o lowerdir=lower,upperdir=upper,workdir=work overlay merged && exec merged/lifecycle'
	local inner
	inner=$(xargs <"/proc/$target/task/$target/children")
	start_tracer -qp "$inner" -n 'lifecycle$target:::hit { @[pid, tid] = count(); }'
	step who
	assert_equal "$reply" 'pid 1 uid 0'
	step 'fire 4'
	finish_target
	wait_tracer
	assert_fields "$inner $inner 4"
}

@test "a tracer inside a pid namespace follows its command into a deeper one" {
	run unshare --pid --fork --mount-proc "$SDTTRACE" --children \
		-qn 'lifecycle:::hit { @[pid > $target && pid < 100, ppid == $target] = count(); }' -- \
		unshare --pid --fork ./lifecycle who fire=4
	assert_fields $'pid 1 uid 0\n1 1 4'
}

@test "--cgroup works from inside a cgroup namespace" {
	mkdir -p /sys/fs/cgroup/outer/box/app cgroups
	start_target ./lifecycle
	echo "$target" >/sys/fs/cgroup/outer/box/app/cgroup.procs
	cat >boxed <<-END
		#!/bin/sh
		echo \$\$ >/sys/fs/cgroup/outer/box/cgroup.procs
		exec unshare --cgroup --mount sh -c 'mount -t cgroup2 none cgroups && exec "\$@"' - "$SDTTRACE" "\$@"
	END
	chmod +x boxed
	SDTTRACE=./boxed start_tracer --cgroup cgroups/app -qn "$COUNT_HITS"
	step 'fire 4'
	stop_tracer
	assert_fields 4
}

@test "without uprobe_multi, results come before the slow detach, and the descriptor limit is raised" {
	start_target "$FIXTURES/many_sites"
	ulimit -Sn 128
	start_tracer -x uprobe_multi=off -qp "$target" -n 'many_sites::: { @ = count(); }'
	step
	kill -INT "$tracer"
	wait_for_text "$tracer_err" 'detaching: '
	assert_equal "$(xargs <"$tracer_out")" 256
	PATIENCE=600 wait_tracer
	assert_status 0
}
