# Process churn under one tracer, for $SOAK_SECONDS: nothing may be lost, and nothing may pile up.

load ../e2e/helpers

# Prints the tracer's private KiB, its descriptors and the KiB of its maps.
usage_of() {
	local descriptors=(/proc/"$1"/fd/*)
	echo "$(awk '/^RssAnon:/ { print $2 }' "/proc/$1/status") ${#descriptors[@]}" \
		"$(cat /proc/"$1"/fdinfo/* 2>/dev/null | awk '/^memlock:/ { sum += $2 } END { print int(sum / 1024) }')"
}

# least COLUMN QUARTER: what is freed in batches comes and goes, but a leak raises the minimum.
least() {
	awk -v column="$1" -v from=$((($2 - 1) * rounds / 4)) -v to=$(($2 * rounds / 4)) \
		'NR > from && NR <= to { print $column }' usage | sort -n | head -n 1
}

# assert_flat NAME COLUMN MARGIN: the last quarter of the run against the second.
assert_flat() {
	local early late
	early=$(least "$2" 2) late=$(least "$2" 4)
	echo "# $1: $early, then $late" >&3
	((late <= early + $3)) || fail "$1 grew"
}

@test "memory and descriptors stay flat under process churn, and every firing is counted" {
	local fired=0 rounds=0 end=$((SECONDS + ${SOAK_SECONDS:-600}))
	cp "$FIXTURES/soak_churn" .
	start_target ./soak_churn
	start_tracer -q -p "$target" --children -n '
		soakchurn:::work { self->label = copyinstr(arg0); self->seen[self->label]++; @total = count(); }
		soakchurn:::work { @recent[pid, tid, self->label] = count(); }
		tick-100ms { trunc(@recent); }
		END { trunc(@recent); }'
	while ((SECONDS < end || rounds < 8)); do
		step
		fired=$((fired + reply)) rounds=$((rounds + 1))
		usage_of "$tracer" >>usage
	done
	echo "# $rounds rounds, $fired firings" >&3
	finish_target
	wait_tracer
	assert_status 0
	assert_fields "$fired"
	# Each fresh copy is a gap, and there is no other.
	assert_equal "$(grep -v 'fresh, which pid\|name the file with --file' <<<"$stderr")" ''
	assert_flat 'private KiB' 1 1024
	assert_flat descriptors 2 16
	assert_flat 'map KiB' 3 1024
}
