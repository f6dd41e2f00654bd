"""Random whole programs that are valid D, for every kind of probe. They may fault; they must load."""

import random
import re

DECLARATIONS = """
#pragma D option nspec=4
struct record { char tag; int bits : 5; unsigned more : 20; long values[4]; string name; };
struct summary { long total; string label; };
translator struct summary < long n > { total = n * 2; label = lltostr(n); };
inline long larger[long a, long b] = a > b ? a : b;
int g_int; uint8_t g_byte; long g_array[8]; string g_text; struct record g_record; long *g_pointer;
long by_number[long]; string by_pair[string, int]; struct record records[int];
self long t_long; self string t_text; self struct record t_record; self short t_table[string];
this uint64_t l_word; this string l_text; this struct record l_record; this struct summary l_summary;
"""

# Each <word> in a form is replaced by one of that word's forms. The first list is what ends the recursion.
GRAMMAR: dict[str, tuple[list[str], list[str]]] = {
    "place": (
        ["g_int", "g_byte", "self->t_long", "thread->t_long", "this->l_word", "<record>.bits", "<record>.more"],
        [
            "g_array[(<int> + g_int) & 15]",
            "by_number[<int>]",
            "self->t_table[<text>]",
            "<record>.values[<int> & 3]",
            "*g_pointer",
        ],
    ),
    "text_place": (["g_text", "self->t_text", "this->l_text", "<record>.name"], ["by_pair[<text>, <int>]"]),
    "record": (["g_record", "self->t_record", "this->l_record"], ["records[<int>]"]),
    "int": (
        "<place> <place> 0 1 -7 0x123456789 arg0 arg1 arg11 pid tid ppid uid cpu errno id timestamp walltimestamp "
        "vtimestamp rand() uregs[R_SP] ustackdepth".split(),
        [
            *(f"(<int> {name} <int>)" for name in "+ - * & | ^ << >> < == >= && || ^^".split()),
            *(f"(<int> {name} (<int> | g_int))" for name in "/%"),
            *(f"{name}(<int>)" for name in "- ~ ! (char) (uint32_t) htonl progenyof".split()),
            *(f"(<place> {name} <int>)" for name in "= += -= *= ^= >>=".split()),
            "(<place>)++",
            "(<int> ? <int> : <int>)",
            "(<text> < <text>)",
            "(<text> == NULL)",
            "strlen(<text>)",
            "index(<text>, <text>, <int>)",
            "rindex(<text>, <text>)",
            "strtoll(<text>)",
            "(<text>)[<int>]",
            "*(short *)<int>",
            "*(int *)copyin(<int>, 4)",
            "larger[<int>, <int>]",
            "xlate<struct summary *>(<int>)->total",
        ],
    ),
    "text": (
        ["<text_place>", '""', '"a/b.c"', "execname", "probefunc", "probeprov", "entity"],
        [
            *(f"{name}(<text>)" for name in ["toupper", "basename", "dirname", "cleanpath", "sqlshape"]),
            *(f"{name}(<text>, <text>)" for name in ["strjoin", "strstr", "strtok", "json"]),
            *(f"{name}(<int>)" for name in ["copyinstr", "lltostr", "stringof", "inet_ntoa", "inet_ntoa6"]),
            "copyinstr(<int>, <int>)",
            "substr(<text>, <int>, <int>)",
            "strchr(<text>, <int>)",
            "(<int> ? <text> : <text>)",
            "(<text_place> = <text>)",
        ],
    ),
    "statement": (
        ["<place> = <int>;", "<text_place> = <text>;", "trace(<int>);"],
        [
            "<record> = <record>;",
            "records[<int>] = 0; self->t_text = NULL;",
            "this->l_summary = xlate<struct summary>(<int>);",
            "g_pointer = (long *)alloca(<int> & 31);",
            "g_pointer = &g_array[<int> & 7];",
            "bcopy(<text>, alloca(16), <int> & 15);",
            'printf("%s %*d %x\\n", <text>, <int> & 7, <int>, <int>);',
            "trace(<record>);",
            "print(<record>);",
            "tracemem(<text>, 16, <int>);",
            "ustack(4);",
            "@count[<text>, (long)<int>] = count();",
            "@stacks[ustack(3), ufunc(<int>)] = sum(<int>);",
            "@min = min(<int>); @max[<text>] = max(<int>);",
            "@avg = avg(<int>); @stddev = stddev(<int>);",
            "@powers[<text>] = quantize(<int>, <int>);",
            "@linear = lquantize(<int>, -50, 50, 5); @log = llquantize(<int>, 10, 0, 6, 20);",
            "@total = count(); printa(@total); trunc(@total, <int>); clear(@total);",
            "discard(<int> & 3);",
            "if (<int>) { <statement> <statement> }",
            "if (<int>) { <statement> } else { <statement> }",
        ],
    ),
    "body": (
        ["<statement> <statement> <statement>"],
        [
            "<statement>",
            "<statement> <statement> <statement> <statement> <statement> <statement>",
            "<statement> <statement> <statement> <statement>",
            'speculate(speculation()); printf("%s", <text>);',
            "commit(<int> & 3);",
        ],
    ),
    "probe": (["BEGIN", "END", "ERROR", "tick-10ms", "profile-97", "syscall::write:", "typed$target:::"], []),
    "clause": ([], ["<probe> { <body> }", "<probe>, <probe> / <int> / { <body> }", "typed$target::: { <body> }"]),
}


def expand(chooser: random.Random, word: str, depth: int) -> str:
    leaves, branches = GRAMMAR[word]
    form = chooser.choice(leaves + branches * 2 if depth > 0 else leaves)
    return re.sub(r"<(\w+)>", lambda match: expand(chooser, match[1], depth - 1), form)


def generate(seed: int) -> str:
    """A script for `-c typed_probes`."""
    chooser = random.Random(seed)
    option = f"#pragma D option strsize={chooser.choice([2, 33, 256, 256, 4096])}"
    return "\n".join([option, DECLARATIONS, *(expand(chooser, "clause", 6) for _ in range(12))])
