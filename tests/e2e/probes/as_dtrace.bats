#!/usr/bin/env bats
# -h and -G in builds that were written for SystemTap's dtrace: its options, its lax files, and what makefiles do next.
# bats file_tags=host-only

load ../helpers

STRICT=(-O2 -Wall -Wextra -Wpedantic -Wconversion -Wcast-qual -Werror)

# macros_of HEADER: each probe's macros, and how many arguments they take.
macros_of() {
	sed -n 's/^#define \(APP_[A-Z0-9_]*([^)]*)\).*/\1/p' "$1" | sed 's/arg[0-9]*/x/g' | sort -u
}

@test "a lax provider file gives the macros that SystemTap's dtrace gives, and probes with the right values" {
	cat >app.d <<-'EOF'
		#include <nowhere.h>
		#define SIZE \
			4
		#pragma D option quiet
		#pragma D depends_on library net.d
		typedef struct { guint count; } bag_t;
		struct pair { int left, right; };
		inline int LIMIT = 3;
		provider app {
			# file: src/app.c
			probe plain(int n) # it's here
			probe unknown(gint64 wide, const gchar *text, gdouble, struct pair *pair);
			probe reserved(const char *string, int self);
			probe 9p__read(bag_t *bag) : (baginfo_t *bag);
			probe plain(int n);
		}
	EOF
	cat >app.c <<-'EOF'
		#include "app.h"
		struct pair { int left, right; };
		int main(void)
		{
			struct pair pair = {3, 4};
			APP_PLAIN(1); APP_UNKNOWN(-(1L << 40), "text", 2.5, &pair); APP_RESERVED("word", 5); APP_9P_READ(&pair);
			return app_plain_semaphore != 1;
		}
	EOF
	/usr/bin/dtrace -h -s app.d -o theirs.h
	trace -h -s app.d
	assert_status 0
	assert_equal "$(macros_of app.h)" "$(macros_of theirs.h)"
	assert_equal "$(cut -d"'" -f2 <<<"$stderr")" "$(printf '%s\n' 'typedef struct { guint count; } bag_t;' \
		'inline int LIMIT = 3;' 'gint64 wide' 'const gchar *text' gdouble 'bag_t *bag' ': (baginfo_t *bag)' 'probe plain(int n)')"
	for compiler in gcc 'clang++ -xc++'; do
		$compiler "${STRICT[@]}" app.c -o app
		trace --strict -q 'app:::plain { printf("%d ", args[0]) } app:::reserved { printf("%s %d ", copyinstr(arg0), args[1]) }
			app:::unknown { printf("%d %s %.1f %d ", args[0], copyinstr(arg1), arg2, args[3]->right) }
			app:::9p-read { printf("%d", *(int *)args[0]) }' -- ./app
		assert_stderr ''
		assert_output '1 -1099511627776 text 2.5 4 word 5 3'
	done
}

@test "a file with no probe gives a header and an object that build" {
	local text
	for text in '' 'provider app { };' '/* all disabled */'; do
		printf %s "$text" >app.dtrace
		trace -DSTAP_SDT_V2 -h -s app.dtrace
		assert_stderr ''
		"$SDTTRACE" -G -s app.dtrace
		printf '#include "app.h"\nint main(void) { return 0; }\n' | gcc "${STRICT[@]}" -xc - -xnone app.o -o app
	done
}

@test "an argument may have any type, as libvirt's pointers do" {
	echo 'provider app { probe ping(int n, const char *text, void *cookie, unsigned long size); };' >app.d
	"$SDTTRACE" -h -s app.d
	cat >app.c <<-'EOF'
		#include "app.h"
		int main(void) { unsigned char text[] = "hi"; APP_PING((void *)(intptr_t)-7, text, 9, (void *)5); return 0; }
	EOF
	for compiler in gcc clang 'g++ -xc++' 'clang++ -xc++'; do
		$compiler "${STRICT[@]}" app.c -o app
		trace -q 'app:::ping { printf("%d %s %d %d", arg0, copyinstr(arg1), arg2, arg3) }' -- ./app
		assert_output '-7 hi 9 5'
	done
}

@test "the header survives what projects' makefiles do to it" {
	local macro enabled edit
	echo 'provider app { probe ping(char *text, const char *other, void *cookie); };' >app.d
	"$SDTTRACE" -h -C -s app.d -o app.tmp
	# Erlang's, PostgreSQL's and Ruby's, Python's and PHP's, Perl's, memcached's, and GLib's.
	while IFS='|' read -r macro enabled edit; do
		sed "$edit" app.tmp >app.h
		printf '#include "app.h"\nint main(void) { if (%s()) %s("a", "b", 0); return 0; }\n' "$macro$enabled" "$macro" >app.c
		gcc "${STRICT[@]}" app.c -o app
		trace -q 'app:::ping { printf("%s%s", copyinstr(arg0), stringof(args[1])) }' -- ./app
		assert_stderr ''
		assert_output ab
	done <<-'EOF'
		app_ping|_enabled|/^#define[ \t]*APP_[A-Z0-9_]*(.*)/s/.*/\L&/
		TRACE_APP_PING|_ENABLED|s/APP_/TRACE_APP_/g; s/( *char \*/(const char */g; s/, *char \*/, const char */g
		AppTrace_PING|_ENABLED|s/APP_/AppTrace_/
		APP_PING|_ENABLED|/const/!s/char \*/const char */g
		APP_PING|_ENABLED|s/void \*/const void */g; s/char \*/const char */g; s/\t/ /g
		APP_PING|_ENABLED|s/define _SDT_HAS_SEMAPHORES 1/undef _SDT_HAS_SEMAPHORES/
	EOF
}

@test "SystemTap's options are accepted, and CC and CFLAGS choose the object's machine" {
	echo 'provider app { probe ping(); };' >app.d
	"$SDTTRACE" -h -s app.d -o plain.h
	"$SDTTRACE" -k -fPIC -fpic -64 --no-pyparsing --types -x anything=1 -h -s app.d stray.o
	cmp app.h plain.h
	CFLAGS='-m32 -pedantic -Werror' "$SDTTRACE" -G -fPIC -s app.d
	assert_contains "$(readelf -h app.o)" 'Intel 80386'
	CC='clang --target=aarch64-linux-gnu' "$SDTTRACE" -G -s app.d
	assert_contains "$(readelf -h app.o)" AArch64
	CC=no-such-compiler trace -G -s app.d
	assert_status 1
	assert_contains "$stderr" no-such-compiler
}

@test "the loader as a command needs no -Z, and a rate needs no value" {
	trace -x switchrate -q 'ticker:::tick { @ = count() }' -- \
		"$(readelf -l "$FIXTURES/ticker" | sed -n 's/.*interpreter: \(.*\)]/\1/p')" "$FIXTURES/ticker" 3
	assert_fields $'fired 3\n3'
}
