#!/usr/bin/env bats
# What was written against a release keeps working. replay.bats has the recordings.

# bats file_tags=host-only
load ../helpers

@test "a binary with the first release's note keeps its types, entities and semaphores" {
	gcc "$ROOT/tests/fixtures/released/noted.s" -o noted
	trace --strict -qn 'old:::begun { self->path = copyinstr(arg1); } old:::done { printf("%s %d", self->path, args[1]->status); }' \
		-- ./noted
	assert_status 0
	assert_output '/a 404'
}

@test "the first release's ready-made scripts compile under their names" {
	local name
	for name in any/{cpu,locks,syscalls} cxx/throws erlang/{gc,latency,mailboxes,messages,processes,scheduler,tasks} jvm/gc \
		perl/{calltime,cleanup,flame,phases,use} {php,python,ruby}/{calltime,flame} postgresql/{latency,locks,slow} \
		traceparent/tasks; do
		trace -eZ -x argref -s "$name" 1 2
		assert_status 0 || fail "for $name"
	done
}

@test "its options and tunables are all taken" {
	local option
	trace --help
	for option in -{n,f,m,P,i,s,p,c,Z,w,x,b,L,C,D,U,I,H,S,q,F,o,l,v,e,h,G,V} \
		--{cgroup,children,file,user,format,interval,duration,ready-file,expect,strict,scripts,show,tasks,task,check}; do
		assert_matches "$output" "[ ,]${option}[ ,]"
	done
	for option in {aggsize,bufsize,dynvarsize,scratchsize,specsize,unwindsize}=1m scope=target \
		{aggsortkeypos,aggsortpos,frames,maxentities,nspec,stackindent,strsize,ustackframes}=4 \
		aggsort{key,rev} argref defaultargs destructive errtags flowindent quiet rawbytes zdefs \
		{entities,sleepable,uprobe_multi,wide_nop}=off; do
		trace -e -x "$option" -n 'BEGIN { exit(0); }'
		assert_status 0 || fail "for $option"
	done
}
