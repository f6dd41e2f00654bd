#!/usr/bin/env bats
# C headers under -C: their layouts are the compiler's, and what D cannot express is skipped.
# shellcheck disable=SC2001 # sed changes each line
# bats file_tags=host-only

load ../helpers

# same_as_c INCLUDES EXPRESSIONS FLAG...: both lists have an item on each line.
same_as_c() {
	{
		sed 's/.*/#include <&>/' <<<"$1"
		printf '#include <stddef.h>\n#include <stdio.h>\n#undef printf\n#ifdef __SDTTRACE__\nBEGIN {\n#else\nint main(void) {\n#endif\n'
		sed 's/.*/printf("%ld\\n", (long)(&));/' <<<"$2"
		printf '#ifdef __SDTTRACE__\nexit(0);\n#endif\n}\n'
	} >both.d
	gcc -O1 -D_GNU_SOURCE "${@:3}" -xc -o both both.d
	trace -q -C -D_GNU_SOURCE "${@:3}" -s both.d
	assert_status 0
	assert_fields "$(./both)"
}

@test "the system's headers, with packed and aligned structs and wide enums" {
	same_as_c "$(printf '%s\n' sys/epoll.h netdb.h signal.h stdlib.h math.h complex.h pthread.h sys/stat.h net/ethernet.h linux/bpf.h linux/io_uring.h)" \
		'sizeof (struct epoll_event)
		offsetof(struct epoll_event, data)
		EPOLLET
		sizeof (enum EPOLL_EVENTS)
		sizeof (struct addrinfo)
		sizeof (siginfo_t)
		sizeof (pthread_mutex_t)
		offsetof(struct stat, st_mtim)
		sizeof (struct ether_header)
		sizeof (union bpf_attr)
		BPF_F_CTXLEN_MASK
		sizeof (struct io_uring_sqe)'
}

@test "Perl's headers" {
	same_as_c $'EXTERN.h\nperl.h' $'sizeof (PerlInterpreter)\noffsetof(PerlInterpreter, Icurcop)\noffsetof(COP, cop_line)\nsizeof (PERL_CONTEXT)\nOP_ENTERSUB' \
		-D_REENTRANT -I"$(/usr/bin/perl -MConfig -e 'print $Config{archlibexp}')/CORE"
}

@test "PostgreSQL's headers" {
	same_as_c $'c.h\nlibpq/pqcomm.h\npqexpbuffer.h\nlibpq-fe.h' $'sizeof (SockAddr)\nsizeof (PGAlignedBlock)\nsizeof (int128)\noffsetof(PQExpBufferData, len)\nPGRES_FATAL_ERROR' \
		-I/usr/include/postgresql -I/usr/include/postgresql/internal
}

@test "what D cannot express fails only a script that uses it, and says why" {
	cat >odd.h <<-'END'
		typedef float lanes __attribute__((vector_size(16)));
		typedef struct tagged { lanes value; } holder, *holder_pointer;
		static const double limits[] = {1.5e3, '}'};
		inline int twice(int x) { return x * 2; }
		#pragma pack(push, 2)
		struct tight { char a; long b; };
		#pragma pack(pop)
		struct fine { holder *first; holder_pointer *second; char *string; int self; };
	END
	printf '#include "odd.h"\nBEGIN { trace(WHAT); exit(0); }\n' >odd.d
	trace -q -C -DWHAT='offsetof(struct fine, second) + sizeof (struct fine)' -s odd.d
	assert_fields 40
	for type in lanes holder 'struct tagged'; do
		trace -q -C -DWHAT="sizeof ($type)" -s odd.d
		assert_status 1
		assert_matches "$stderr" 'its declaration was skipped: .*odd.h:1:.*vector_size'
	done
	trace -q -C -DWHAT='sizeof (struct tight)' -s odd.d
	assert_contains "$stderr" '#pragma pack is not supported'
}

@test "a mistake in a header's own D is still an error" {
	for text in 'BEGIN { trace(; }' 'inline int n = ;' 'provider p { probe 1; };'; do
		echo "$text" >wrong.h
		echo '#include "wrong.h"
			BEGIN { exit(0); }' >wrong.d
		trace -q -C -s wrong.d
		assert_status 1
		assert_contains "$stderr" wrong.h:1:
	done
}
