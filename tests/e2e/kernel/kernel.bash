# shellcheck shell=bash
# shellcheck disable=SC2034,SC2154 # helpers.bash and the tests share these variables
# What the tests of the kernel's providers share.

WORK=$FIXTURES/kernel_work

teardown() {
	common_teardown
	[[ ! ${data:-} ]] || rm -f "$data"
}

# Sets $data to a file of 64 pages on a disk.
make_data() {
	data=$(mktemp /var/tmp/sdttrace-data.XXXXXX)
	dd if=/dev/zero of="$data" bs="$(getconf PAGESIZE)" count=64 conv=fsync status=none
}

# neighbour WORK...: an untraced process that does that work over and over.
neighbour() {
	spawn "$WORK" "$@" again </dev/null >/dev/null
}

# count_probes SCRIPT WORK...: the script aggregates in @ by one key. Sets $output to its rows, in the order of the keys.
count_probes() {
	trace -q -x aggsortkey -o counts "${OPTIONS[@]}" -n "$1"' END { printa("%s %@d\n", @); }' -- "$WORK" "${@:2}"
	assert_status 0
	reply=$output
	output=$(<counts)
	rm counts
}
