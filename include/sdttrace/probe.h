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
 *   if (SDTTRACE_WANTED(myapp, event, kind))
 *           SDTTRACE_KEYED_PROBE(myapp, event, kind, (int, kind, kind), (const char *, detail, describe(kind)));
 *
 * A probe has up to 12 arguments, each an integer, a floating number or a pointer, written as (type, name, value). It
 * is an ordinary stapsdt note with a semaphore; its names and types go into a note of sdttrace's. The types must be
 * ones that D knows, or that SDTTRACE_DECLARE has told it, at file scope and in D.
 *
 * A keyed probe names one of its arguments, an integer or a string, as its key. While tracers want only some keys, it
 * passes over the others with no trap. Every site of such a probe must be keyed on the same argument.
 *
 * Except on Linux for x86 and arm64, probes compile to nothing. Names that end in an underscore are internal. */
#ifndef SDTTRACE_PROBE_H
#define SDTTRACE_PROBE_H

/* clang-format off */

/* Each `...` starts with the probe's name, so that it is never empty. */
#define SDTTRACE_PROBE(provider, ...) \
	do { \
		SDTTRACE_DESCRIBE_(#provider, SDTTRACE_NAME_(__VA_ARGS__, ), __VA_ARGS__); \
		SDTTRACE_FIRE_(#provider, SDTTRACE_NAME_(__VA_ARGS__, ), __VA_ARGS__); \
	} while (0)

#define SDTTRACE_KEYED_PROBE(provider, name, key, ...) \
	do { \
		SDTTRACE_DESCRIBE_(#provider, #name, _, __VA_ARGS__); \
		SDTTRACE_FIRE_KEYED_(#provider, #name, #provider "_" #name, key, _, __VA_ARGS__); \
	} while (0)

#define SDTTRACE_ENABLED(provider, name) SDTTRACE_ANY_(#provider "_" #name "_semaphore", #provider "_" #name)
#define SDTTRACE_WANTED(provider, name, key) SDTTRACE_WANTS_(#provider "_" #name "_semaphore", #provider "_" #name, key)

#define SDTTRACE_DESCRIBE_(provider, name, ...) \
	SDTTRACE_NOTE_("", "\"\",\"note\"", "1", "\"provider " provider " { probe " name "(" \
	               SDTTRACE_EACH_(SDTTRACE_PARAMETER_, ", ", __VA_ARGS__) "); };\"", "")

#define SDTTRACE_DECLARE(...) SDTTRACE_NOTE_("", "\"\",\"note\"", "0", SDTTRACE_TEXT_(#__VA_ARGS__), "");
#define SDTTRACE_ENTITY(provider, ...) \
	SDTTRACE_NOTE_("", "\"\",\"note\"", "2", "\"provider " #provider " { entity \"," SDTTRACE_TEXT_(#__VA_ARGS__) ",\"; };\"", "");

#ifdef __cplusplus
#define SDTTRACE_BOOL_ bool
#define SDTTRACE_AS_(type, value) static_cast<type>(value)
#else
#define SDTTRACE_BOOL_ _Bool
#define SDTTRACE_AS_(type, value) ((type)(value))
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
#define SDTTRACE_LOAD_SLOT_(symbol) "lea " symbol "(%%rip),%0\nmovzwl (%0,%1,2),%k0"
#elif defined(__linux__) && defined(__i386__)
#define SDTTRACE_SITE_ "nop\n"
#define SDTTRACE_PLACE_ "m"
#define SDTTRACE_SPELLING_ "%"
#define SDTTRACE_ADDRESS_ ".4byte "
#define SDTTRACE_LOAD_(symbol) "call 991f\n991: pop %0\nmovzwl " symbol "-991b(%0),%0"
#define SDTTRACE_LOAD_SLOT_(symbol) "call 991f\n991: pop %0\nmovzwl " symbol "-991b(%0,%1,2),%0"
#elif defined(__linux__) && defined(__aarch64__)
#define SDTTRACE_SITE_ "nop\n"
#define SDTTRACE_PLACE_ "r"
#define SDTTRACE_SPELLING_ "%x"
#define SDTTRACE_ADDRESS_ ".8byte "
#define SDTTRACE_LOAD_(symbol) "adrp %0," symbol "\nldrh %w0,[%0,#:lo12:" symbol "]"
#define SDTTRACE_LOAD_SLOT_(symbol) "adrp %0," symbol "\nadd %0,%0,#:lo12:" symbol "\nldrh %w0,[%0,%1,lsl #1]"
#endif

#ifdef SDTTRACE_SITE_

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

/* Keys. A tracer that wants only some leaves the probe's semaphore alone. It raises KEYS_keyed, and in the table
 * KEYS_slots the semaphore of each key's hash. The kernel raises one semaphore for each instruction that has a uprobe, so
 * KEYS_nops has a nop that never runs for each slot, and one more. The references between those two keep a linker from
 * dropping or folding the nops. */
#define SDTTRACE_TABLE_(keys) \
	SDTTRACE_SEMAPHORE_(keys "_keyed") ".ifndef " keys "_slots\n" \
	".pushsection .probes,\"awG\",\"progbits\"," keys "_slots,comdat\n.weak " keys "_slots\n.hidden " keys "_slots\n" \
	".balign 4\n" keys "_slots: .zero 2048\n.4byte " keys "_nops-.\n.popsection\n" \
	".pushsection .text.sdttrace,\"axG\",\"progbits\"," keys "_slots,comdat\n.weak " keys "_nops\n.hidden " keys "_nops\n" \
	".balign 4\n.4byte 0xcccccccc," keys "_slots-.\n" keys "_nops: .rept 1025\nnop\n.endr\n.popsection\n.endif\n"

/* Of the low 32 bits. Keys below 1,024 have a slot each. */
static __inline__ unsigned long sdttrace_number_slot_(unsigned long long sdttrace_key_)
{
	return (sdttrace_key_ ^ sdttrace_key_ >> 10 ^ sdttrace_key_ >> 20 ^ (sdttrace_key_ >> 30 & 3)) & 1023;
}

/* Of the first 64 bytes. NULL has slot 0. Pointers are spelled oddly here, to escape the sed edits of makefiles. */
static __inline__ unsigned long sdttrace_text_slot_(char const* sdttrace_key_)
{
	unsigned long long sdttrace_hash_ = 0;
	int sdttrace_i_;

	for (sdttrace_i_ = 0; sdttrace_key_ && sdttrace_i_ < 64 && sdttrace_key_[sdttrace_i_]; sdttrace_i_++)
		sdttrace_hash_ = sdttrace_hash_ * 33 + (0xffu & SDTTRACE_AS_(unsigned, sdttrace_key_[sdttrace_i_]));
	return sdttrace_number_slot_(sdttrace_hash_);
}

#ifdef __cplusplus
extern "C++" {
template <typename T> static inline unsigned long sdttrace_slot_(T key) { return sdttrace_number_slot_(static_cast<unsigned long long>(key)); }
static inline unsigned long sdttrace_slot_(char const* key) { return sdttrace_text_slot_(key); }
static inline unsigned long sdttrace_slot_(__typeof__(char)* key) { return sdttrace_text_slot_(key); }
}
#define SDTTRACE_SLOT_(key) sdttrace_slot_(key)
#define SDTTRACE_IS_TEXT_(key) (__builtin_classify_type(key) == 5)
#else
#define SDTTRACE_BY_TYPE_(key, text, number) (__extension__ _Generic((key), __typeof__(char)*: text, char const*: text, default: number))
#define SDTTRACE_SLOT_(key) \
	SDTTRACE_BY_TYPE_(key, sdttrace_text_slot_, sdttrace_number_slot_) \
	(SDTTRACE_BY_TYPE_(key, (key), (unsigned long long)(__UINTPTR_TYPE__)(key)))
#define SDTTRACE_IS_TEXT_(key) SDTTRACE_BY_TYPE_(key, 1, 0)
#endif

#define SDTTRACE_ANY_(semaphore, keys) (SDTTRACE_TEST_(semaphore) || SDTTRACE_TEST_(keys "_keyed"))
#define SDTTRACE_WANTS_(semaphore, keys, key) (SDTTRACE_TEST_(semaphore) || SDTTRACE_KEY_RAISED_(keys, key))
#define SDTTRACE_KEY_RAISED_(keys, key) \
	(SDTTRACE_TEST_(keys "_keyed") && __extension__({ \
		unsigned long sdttrace_raised_; \
		__asm__ __volatile__(SDTTRACE_TABLE_(keys) SDTTRACE_LOAD_SLOT_(keys "_slots") \
		                     : "=&r"(sdttrace_raised_) : "r"(SDTTRACE_SLOT_(key))); \
		__builtin_expect(sdttrace_raised_ != 0, 0); \
	}))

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
#define SDTTRACE_ASM_(before, after, index, is_text, provider, name, ...) \
	__asm__ __volatile__(before "990: " SDTTRACE_SITE_ \
		SDTTRACE_ELF_NOTE_(".note.stapsdt,\"?\",\"note\"", "stapsdt", "3", \
			SDTTRACE_ADDRESS_ "990b,_.stapsdt.base," provider "_" name "_semaphore\n" \
			".asciz \"" provider "\"\n.asciz \"" name "\"\n" SDTTRACE_EACH_(SDTTRACE_OPERAND_, " ", __VA_ARGS__) ".byte 0") \
		SDTTRACE_SEMAPHORE_(provider "_" name "_semaphore") \
		SDTTRACE_ONCE_("_.stapsdt.base", ".stapsdt.base", "a", ".stapsdt.base", "1") after \
		: : SDTTRACE_EACH_(SDTTRACE_INPUT_, "", __VA_ARGS__) [key] "n"(2 * (index) + (is_text)) : "memory")

#define SDTTRACE_FIRE_(provider, name, ...) \
	do { \
		SDTTRACE_EACH_(SDTTRACE_LOCAL_, "", __VA_ARGS__) \
		SDTTRACE_ASM_("", "", 0, 0, provider, name, __VA_ARGS__); \
	} while (0)

#define SDTTRACE_INDEX_(label, separator, type, name, value) sdttrace_index_##name,
#define SDTTRACE_COPY_(label, separator, type, name, value) __attribute__((unused)) type sdttrace_copy_##name = sdttrace_##label##_;

/* All uprobes at one address must share a semaphore, so a tracer that raises none has a site of its own. Its note holds
 * both sites, the three symbols, and twice the key's argument number, plus 1 for a string. */
#define SDTTRACE_FIRE_KEYED_(provider, name, keys, key, ...) \
	do { \
		enum { SDTTRACE_EACH_(SDTTRACE_INDEX_, "", __VA_ARGS__) sdttrace_count_of_arguments_ }; \
		SDTTRACE_EACH_(SDTTRACE_LOCAL_, "", __VA_ARGS__) \
		SDTTRACE_EACH_(SDTTRACE_COPY_, "", __VA_ARGS__) \
		if (SDTTRACE_WANTS_(provider "_" name "_semaphore", keys, sdttrace_copy_##key)) \
			SDTTRACE_ASM_("989: " SDTTRACE_SITE_, \
				SDTTRACE_TABLE_(keys) SDTTRACE_ELF_NOTE_(".note.sdttrace.keys,\"?\",\"note\"", "sdttrace", "2", \
					SDTTRACE_ADDRESS_ "990b,989b," keys "_keyed," keys "_slots," keys "_nops\n.byte %c[key]"), \
				sdttrace_index_##key, SDTTRACE_IS_TEXT_(sdttrace_copy_##key), provider, name, __VA_ARGS__); \
	} while (0)

#else

#define SDTTRACE_TEST_(symbol) 0
#define SDTTRACE_ANY_(semaphore, keys) 0
#define SDTTRACE_WANTS_(semaphore, keys, key) 0
#define SDTTRACE_FIRE_KEYED_(provider, name, keys, key, ...) SDTTRACE_FIRE_(provider, name, __VA_ARGS__)
#define SDTTRACE_NOTE_(before, flags, order, strings, after) struct sdttrace_unused_
#define SDTTRACE_UNUSED_(label, separator, type, name, value) (void)sdttrace_##label##_;
#define SDTTRACE_FIRE_(provider, name, ...) \
	do { SDTTRACE_EACH_(SDTTRACE_LOCAL_, "", __VA_ARGS__) SDTTRACE_EACH_(SDTTRACE_UNUSED_, "", __VA_ARGS__) } while (0)

#endif

/* clang-format on */

#endif
