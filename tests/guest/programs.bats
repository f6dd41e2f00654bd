# Every BPF program that sdttrace loads must have the tail call that keeps it off the per-CPU stack: see src/load/prog.c.
# bats file_tags=needs-newest
# shellcheck disable=SC2016 # D has its own $names

load ../e2e/helpers

TAIL_CALL='code=BPF_JMP|BPF_K|BPF_CALL, dst_reg=BPF_REG_0, src_reg=BPF_REG_0, off=0, imm=0xc}'

# loads_guarded ARGUMENT...: runs sdttrace, and adds the names of its programs to the file `loaded`.
# libbpf's own trial programs have a few instructions, and are never attached.
loads_guarded() {
	strace -f -b execve -qq -v -e trace=bpf -e signal=none -o calls "$SDTTRACE" -qo /dev/null "$@"
	assert_equal "$(grep -F BPF_PROG_LOAD calls | grep -vF "$TAIL_CALL" |
		grep -oE 'insn_cnt=[0-9]{2,},|prog_name="sdt[^"]*"')" ''
	grep -F "$TAIL_CALL" calls | grep -oE 'prog_name="\w+"' >>loaded
}

@test "every program has the tail call, whatever is traced and however" {
	local name all='syscall::getppid: { self->began = vtimestamp; } profile-97, tick-1s { @[ustack()] = count(); }
		ERROR, END { trace(1); } BEGIN { exit(0); }'
	mkdir /sys/fs/cgroup/programs
	start_target "$FIXTURES/ticker"

	loads_guarded -n "$all" -n 'ticker:::tick, pid$target:a.out:main:' --children -p "$target"
	loads_guarded -n 'perl:::phase-change' -- "$PERL" -e 1
	loads_guarded -n "$all" -n 'ticker:::tick' -x uprobe_multi=off -x sleepable=off -x tracefs=off \
		-x task_storage=off -- "$FIXTURES/ticker" 1
	loads_guarded -n 'syscall::getppid:entry { trace(1); } BEGIN { exit(0); }' --cgroup /sys/fs/cgroup/programs
	for name in probe profile sys_enter sys_exit vtimestamp idle direct fork exit load_wait load_stop thread_free; do
		assert_contains "$(<loaded)" "\"sdt_$name\""
	done
}
