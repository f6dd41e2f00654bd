/* Static probes that describe themselves, for C and C++ under gcc and clang. There is nothing to link.
 *
 *   SDTTRACE_PROBE(myapp, request__start, (uint64_t, id, request->id), (const char *, path, request->path));
 *
 *   if (SDTTRACE_ENABLED(myapp, request__start))
 *           ...
 *
 *   SDTTRACE_DECLARE(struct reply { int status; };)
 *   SDTTRACE_ENTITY(myapp, id runs request__start)
 *
 * A probe has up to 12 arguments, each an integer, a floating number or a pointer, written as (type, name, value). It
 * is an ordinary stapsdt note with a semaphore; its names and types go into a note of sdttrace's. The types must be
 * ones that D knows, or that SDTTRACE_DECLARE has told it, at file scope and in D.
 *
 * Except on Linux for x86 and arm64, probes compile to nothing. Names that end in an underscore are internal. */
#ifndef SDTTRACE_PROBE_H
#define SDTTRACE_PROBE_H

/* clang-format off */

/* Each `...` starts with the probe's name, so that it is never empty. */
#define SDTTRACE_PROBE(provider, ...) \
	do { \
		SDTTRACE_NOTE_("", "\"\",\"note\"", "1", "\"provider " #provider " { probe " SDTTRACE_NAME_(__VA_ARGS__, ) "(" \
		               SDTTRACE_EACH_(SDTTRACE_PARAMETER_, ", ", __VA_ARGS__) "); };\"", ""); \
		SDTTRACE_FIRE_(#provider, SDTTRACE_NAME_(__VA_ARGS__, ), __VA_ARGS__); \
	} while (0)

#define SDTTRACE_DECLARE(...) SDTTRACE_NOTE_("", "\"\",\"note\"", "0", SDTTRACE_TEXT_(#__VA_ARGS__), "");
#define SDTTRACE_ENTITY(provider, ...) \
	SDTTRACE_NOTE_("", "\"\",\"note\"", "2", "\"provider " #provider " { entity \"," SDTTRACE_TEXT_(#__VA_ARGS__) ",\"; };\"", "");

#ifdef __cplusplus
#define SDTTRACE_BOOL_ bool
#else
#define SDTTRACE_BOOL_ _Bool
#endif

#define SDTTRACE_TEXT_(...) #__VA_ARGS__
#define SDTTRACE_NAME_(name, ...) #name
#define SDTTRACE_PARAMETER_(label, separator, type, name, value) #type " " #name separator
#define SDTTRACE_LOCAL_(label, separator, type, name, value) type sdttrace_##label##_ = (value);

/* apply(label, separator, type, name, value) for each argument. The last one's separator is empty. */
#define SDTTRACE_EACH_(apply, separator, ...) \
	SDTTRACE_PICK_(__VA_ARGS__, SDTTRACE_12_, SDTTRACE_11_, SDTTRACE_10_, SDTTRACE_9_, SDTTRACE_8_, SDTTRACE_7_, \
	               SDTTRACE_6_, SDTTRACE_5_, SDTTRACE_4_, SDTTRACE_3_, SDTTRACE_2_, SDTTRACE_1_, SDTTRACE_0_, ) \
	(apply, separator, __VA_ARGS__)
#define SDTTRACE_PICK_(name, a, b, c, d, e, f, g, h, i, j, k, l, picked, ...) picked
#define SDTTRACE_OPEN_(type, name, ...) type, name, (__VA_ARGS__)
#define SDTTRACE_CALL_(apply, ...) apply(__VA_ARGS__)
#define SDTTRACE_ONE_(apply, label, separator, argument) SDTTRACE_CALL_(apply, label, separator, SDTTRACE_OPEN_ argument)
#define SDTTRACE_0_(m, s, n)
#define SDTTRACE_1_(m, s, n, a) SDTTRACE_ONE_(m, a1, "", a)
#define SDTTRACE_2_(m, s, n, a, ...) SDTTRACE_ONE_(m, a2, s, a) SDTTRACE_1_(m, s, n, __VA_ARGS__)
#define SDTTRACE_3_(m, s, n, a, ...) SDTTRACE_ONE_(m, a3, s, a) SDTTRACE_2_(m, s, n, __VA_ARGS__)
#define SDTTRACE_4_(m, s, n, a, ...) SDTTRACE_ONE_(m, a4, s, a) SDTTRACE_3_(m, s, n, __VA_ARGS__)
#define SDTTRACE_5_(m, s, n, a, ...) SDTTRACE_ONE_(m, a5, s, a) SDTTRACE_4_(m, s, n, __VA_ARGS__)
#define SDTTRACE_6_(m, s, n, a, ...) SDTTRACE_ONE_(m, a6, s, a) SDTTRACE_5_(m, s, n, __VA_ARGS__)
#define SDTTRACE_7_(m, s, n, a, ...) SDTTRACE_ONE_(m, a7, s, a) SDTTRACE_6_(m, s, n, __VA_ARGS__)
#define SDTTRACE_8_(m, s, n, a, ...) SDTTRACE_ONE_(m, a8, s, a) SDTTRACE_7_(m, s, n, __VA_ARGS__)
#define SDTTRACE_9_(m, s, n, a, ...) SDTTRACE_ONE_(m, a9, s, a) SDTTRACE_8_(m, s, n, __VA_ARGS__)
#define SDTTRACE_10_(m, s, n, a, ...) SDTTRACE_ONE_(m, a10, s, a) SDTTRACE_9_(m, s, n, __VA_ARGS__)
#define SDTTRACE_11_(m, s, n, a, ...) SDTTRACE_ONE_(m, a11, s, a) SDTTRACE_10_(m, s, n, __VA_ARGS__)
#define SDTTRACE_12_(m, s, n, a, ...) SDTTRACE_ONE_(m, a12, s, a) SDTTRACE_11_(m, s, n, __VA_ARGS__)

/* Operands are never a symbol's name, which stripping would make unreadable. A tracer can run a probe without a trap
 * on the 10-byte nop. The note points at the first nop, which every tracer knows, and the last one tells the long one
 * from an assembler's padding. */
#if defined(__linux__) && defined(__x86_64__) && defined(__LP64__)
#define SDTTRACE_SITE_ "nop\n.byte 0x66,0x2e,0x0f,0x1f,0x84,0,0,0,0,0,0x40,0x90\n"
#define SDTTRACE_PLACE_ "nr"
#define SDTTRACE_SPELLING_ "%"
#define SDTTRACE_ADDRESS_ ".8byte "
#define SDTTRACE_LOAD_(symbol) "movzwl " symbol "(%%rip),%k0"
#elif defined(__linux__) && defined(__i386__)
#define SDTTRACE_SITE_ "nop\n"
#define SDTTRACE_PLACE_ "m"
#define SDTTRACE_SPELLING_ "%"
#define SDTTRACE_ADDRESS_ ".4byte "
#define SDTTRACE_LOAD_(symbol) "call 991f\n991: pop %0\nmovzwl " symbol "-991b(%0),%0"
#elif defined(__linux__) && defined(__aarch64__)
#define SDTTRACE_SITE_ "nop\n"
#define SDTTRACE_PLACE_ "r"
#define SDTTRACE_SPELLING_ "%x"
#define SDTTRACE_ADDRESS_ ".8byte "
#define SDTTRACE_LOAD_(symbol) "adrp %0," symbol "\nldrh %w0,[%0,#:lo12:" symbol "]"
#endif

#ifdef SDTTRACE_SITE_

#define SDTTRACE_ENABLED(provider, name) SDTTRACE_TEST_(#provider "_" #name "_semaphore")
#define SDTTRACE_TEST_(symbol) \
	__builtin_expect(__extension__({ \
		unsigned long sdttrace_count_; \
		__asm__ __volatile__(SDTTRACE_SEMAPHORE_(symbol) SDTTRACE_LOAD_(symbol) : "=r"(sdttrace_count_)); \
		sdttrace_count_ != 0; \
	}), 0)

/* Each file that uses one of these symbols defines it, and the linker keeps one. */
#define SDTTRACE_ONCE_(symbol, section, flags, group, size) \
	".ifndef " symbol "\n.pushsection " section ",\"" flags "G\",\"progbits\"," group ",comdat\n.weak " symbol \
	"\n.hidden " symbol "\n.balign " size "\n" symbol ": .zero " size "\n.size " symbol "," size "\n.popsection\n.endif\n"
#define SDTTRACE_SEMAPHORE_(symbol) SDTTRACE_ONCE_(symbol, ".probes", "aw", symbol, "2")

#define SDTTRACE_ELF_NOTE_(section, owner, type, contents) \
	".pushsection " section "\n.balign 4\n.4byte 993f-992f,995f-994f," type "\n992: .asciz \"" owner \
	"\"\n993: .balign 4\n994: " contents "\n995: .balign 4\n.popsection\n"

/* A version byte, a byte for the order in which to read the notes of a file, and D. */
#define SDTTRACE_NOTE_(before, flags, order, strings, after) \
	__asm__(before SDTTRACE_ELF_NOTE_(".note.sdttrace," flags, "sdttrace", "1", ".byte 1," order "\n.ascii " strings) after)

/* An argument's kind is its size, plus 16 if it is signed or 32 if it is floating. */
#ifdef __CHAR_UNSIGNED__
#define SDTTRACE_CHAR_SIGN_ 0u
#else
#define SDTTRACE_CHAR_SIGN_ 16u
#endif
#ifdef __cplusplus
extern "C++" {
template <typename T> char (&sdttrace_kind_(T))[sizeof(T)];
char (&sdttrace_kind_(char))[1 + SDTTRACE_CHAR_SIGN_];
char (&sdttrace_kind_(signed char))[17];
char (&sdttrace_kind_(short))[18];
char (&sdttrace_kind_(int))[20];
char (&sdttrace_kind_(long))[16 + sizeof(long)];
char (&sdttrace_kind_(long long))[24];
char (&sdttrace_kind_(float))[36];
char (&sdttrace_kind_(double))[40];
}
#define SDTTRACE_KIND_(value) sizeof(sdttrace_kind_(value))
#else
#define SDTTRACE_KIND_(value) \
	(sizeof(__typeof__(value)) + __extension__ _Generic((value), char: SDTTRACE_CHAR_SIGN_, signed char: 16u, \
	 short: 16u, int: 16u, long: 16u, long long: 16u, float: 32u, double: 32u, default: 0u))
#endif

#define SDTTRACE_INPUT_(label, separator, type, name, value) \
	[label##_kind] "n"(SDTTRACE_KIND_(sdttrace_##label##_)), [label] SDTTRACE_PLACE_(sdttrace_##label##_),
#define SDTTRACE_OPERAND_(label, separator, type, name, value) \
	".if %c[" #label "_kind]&16\n.ascii \"-\"\n.endif\n.byte 48+(%c[" #label "_kind]&15)\n" \
	".if %c[" #label "_kind]&32\n.ascii \"f\"\n.endif\n.ascii \"@" SDTTRACE_SPELLING_ "[" #label "]" separator "\"\n"

/* The memory clobber makes the compiler finish its stores to whatever an argument points to. */
#define SDTTRACE_FIRE_(provider, name, ...) \
	do { \
		SDTTRACE_EACH_(SDTTRACE_LOCAL_, "", __VA_ARGS__) \
		__asm__ __volatile__("990: " SDTTRACE_SITE_ \
			SDTTRACE_ELF_NOTE_(".note.stapsdt,\"?\",\"note\"", "stapsdt", "3", \
				SDTTRACE_ADDRESS_ "990b,_.stapsdt.base," provider "_" name "_semaphore\n" \
				".asciz \"" provider "\"\n.asciz \"" name "\"\n" SDTTRACE_EACH_(SDTTRACE_OPERAND_, " ", __VA_ARGS__) ".byte 0") \
			SDTTRACE_SEMAPHORE_(provider "_" name "_semaphore") \
			SDTTRACE_ONCE_("_.stapsdt.base", ".stapsdt.base", "a", ".stapsdt.base", "1") \
			: : SDTTRACE_EACH_(SDTTRACE_INPUT_, "", __VA_ARGS__) "n"(0) : "memory"); \
	} while (0)

#else

#define SDTTRACE_ENABLED(provider, name) 0
#define SDTTRACE_NOTE_(before, flags, order, strings, after) struct sdttrace_unused_
#define SDTTRACE_UNUSED_(label, separator, type, name, value) (void)sdttrace_##label##_;
#define SDTTRACE_FIRE_(provider, name, ...) \
	do { SDTTRACE_EACH_(SDTTRACE_LOCAL_, "", __VA_ARGS__) SDTTRACE_EACH_(SDTTRACE_UNUSED_, "", __VA_ARGS__) } while (0)

#endif

/* clang-format on */

#endif
