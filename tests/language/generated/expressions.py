"""Random integer and string expressions, each with the value that D's documented rules give it."""

import operator
import random
from collections.abc import Callable
from dataclasses import dataclass

STRSIZE = 24
WORD = 2**64


@dataclass(frozen=True)
class IntegerType:
    bits: int
    is_signed: bool

    def __str__(self) -> str:
        return f"{'' if self.is_signed else 'u'}int{self.bits}_t"

    def narrow(self, value: int) -> int:
        value %= 1 << self.bits
        return value - (1 << self.bits) if self.is_signed and value >> (self.bits - 1) else value

    def read(self, value: int) -> int:
        """All 64 bits of a value, as an operator of this type sees them."""
        return IntegerType(64, self.is_signed).narrow(value)


INT = IntegerType(32, True)
TYPES = [IntegerType(bits, is_signed) for bits in (8, 16, 32, 64) for is_signed in (True, False)]


@dataclass(frozen=True)
class Integer:
    text: str
    type: IntegerType
    value: int


@dataclass(frozen=True)
class String:
    text: str
    value: str


def quotient(left: int, right: int) -> int:
    return abs(left) // abs(right) * (-1 if (left < 0) != (right < 0) else 1)


ARITHMETIC: dict[str, Callable[[int, int], int]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "&": operator.and_,
    "|": operator.or_,
    "^": operator.xor,
    "/": quotient,
    "%": lambda left, right: left - quotient(left, right) * right,
}
COMPARISONS = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "==": operator.eq,
    "!=": operator.ne,
}
LOGIC: dict[str, Callable[[bool, bool], bool]] = {"&&": operator.and_, "||": operator.or_, "^^": operator.xor}


def common_type(left: Integer, right: Integer) -> IntegerType:
    return max(left.type, right.type, key=lambda each: (each.bits, not each.is_signed))


def substring(text: str, start: int, length: int) -> str:
    start += len(text) if start < 0 else 0
    end = len(text) + length if length < 0 else start + length
    return text[max(start, 0) : max(end, 0)]


class Generator:
    """Leaves are variables of every type and storage, or constants, so that both the kernel and folding compute."""

    def __init__(self, seed: int) -> None:
        self.random = random.Random(seed)
        self.declarations: list[str] = []
        self.assignments: list[str] = []
        self.integers = [self.store_integer(number, TYPES[number % len(TYPES)]) for number in range(24)]
        self.strings = [self.store_string(number) for number in range(6)]

    def declare(self, number: int, type_name: str, value: str) -> str:
        declaration, use = self.random.choice(
            [
                (f"{type_name} v{number}", f"v{number}"),
                (f"self {type_name} v{number}", f"self->v{number}"),
                (f"this {type_name} v{number}", f"this->v{number}"),
                (f"{type_name} v{number}[int, string]", f'v{number}[7, "key"]'),
                (f"struct {{ char pad; {type_name} member; }} v{number}", f"v{number}.member"),
            ]
        )
        self.declarations.append(f"{declaration};")
        self.assignments.append(f"{use} = {value};")
        return use

    def store_integer(self, number: int, integer_type: IntegerType) -> Integer:
        constant = self.constant()
        use = self.declare(number, str(integer_type), constant.text)
        return Integer(use, integer_type, integer_type.narrow(constant.value))

    def store_string(self, number: int) -> String:
        literal = self.literal()
        return String(self.declare(100 + number, "string", literal.text), literal.value)

    def constant(self) -> Integer:
        edge = (1 << self.random.choice([0, 7, 8, 15, 16, 31, 32, 63, 64])) + self.random.randint(-2, 1)
        value = self.random.choice([edge, self.random.randint(-9, 70), self.random.getrandbits(64)]) % WORD
        literal_type = next(each for each in TYPES[4:] if each.narrow(value) == value)
        return Integer(hex(value), literal_type, value)

    def literal(self) -> String:
        value = "".join(self.random.choices("abAB/1", k=self.random.choice([0, 1, 2, 5, 12, 20])))
        return String(f'"{value}"', value)

    def small(self, depth: int) -> Integer:
        operand = self.integer(depth)
        return Integer(f"(int)({operand.text} & 31) - 12", INT, (operand.value & 31) - 12)

    def arithmetic(self, depth: int) -> Integer:
        left, right = self.integer(depth), self.integer(depth)
        name = self.random.choice([name for name in ARITHMETIC if right.value % WORD or name not in "/%"])
        result = common_type(left, right)
        value = ARITHMETIC[name](result.read(left.value), result.read(right.value))
        return Integer(f"({left.text} {name} {right.text})", result, value % WORD)

    def shift(self, depth: int) -> Integer:
        left, right = self.integer(depth), self.integer(depth)
        name, compute = self.random.choice([("<<", operator.lshift), (">>", operator.rshift)])
        value = compute(left.type.read(left.value), right.value % 64)
        return Integer(f"({left.text} {name} {right.text})", left.type, value % WORD)

    def comparison(self, depth: int) -> Integer:
        return self.compare(self.integer(depth), self.integer(depth))

    def compare(self, left: Integer, right: Integer) -> Integer:
        name, common = self.random.choice(list(COMPARISONS)), common_type(left, right)
        holds = COMPARISONS[name](common.read(left.value), common.read(right.value))
        return Integer(f"({left.text} {name} {right.text})", INT, int(holds))

    def logic(self, depth: int) -> Integer:
        left, right = self.integer(depth), self.integer(depth)
        name = self.random.choice(list(LOGIC))
        return Integer(f"({left.text} {name} {right.text})", INT, int(LOGIC[name](bool(left.value), bool(right.value))))

    def unary(self, depth: int) -> Integer:
        operand, cast = self.integer(depth), self.random.choice(TYPES)
        is_unsigned_literal = operand.text.startswith("0x") and not operand.type.is_signed
        negated = operand.type.narrow(-operand.value) if is_unsigned_literal else -operand.value % WORD
        return self.random.choice(
            [
                Integer(f"(-{operand.text})", operand.type, negated),
                Integer(f"(~{operand.text})", operand.type, ~operand.value % WORD),
                Integer(f"(!{operand.text})", INT, int(not operand.value)),
                Integer(f"(({cast}){operand.text})", cast, cast.narrow(operand.value)),
            ]
        )

    def choice(self, depth: int) -> Integer:
        """The condition has a variable in it, since a constant one would leave the chosen side its own type."""
        condition = self.compare(self.random.choice(self.integers), self.integer(depth))
        left, right = self.integer(depth), self.integer(depth)
        value = left.value if condition.value else right.value
        return Integer(f"({condition.text} ? {left.text} : {right.text})", common_type(left, right), value)

    def of_strings(self, depth: int) -> Integer:
        left, right = self.string(depth), self.string(depth)
        name = self.random.choice(list(COMPARISONS))
        return self.random.choice(
            [
                Integer(f"strlen({left.text})", IntegerType(64, False), len(left.value)),
                Integer(f"index({left.text}, {right.text})", INT, left.value.find(right.value)),
                Integer(f"rindex({left.text}, {right.text})", INT, left.value.rfind(right.value)),
                Integer(f"({left.text} {name} {right.text})", INT, int(COMPARISONS[name](left.value, right.value))),
            ]
        )

    def integer(self, depth: int) -> Integer:
        if depth == 0 or self.random.random() < 0.1:
            return self.random.choice(self.integers) if self.random.random() < 0.6 else self.constant()
        forms = [self.arithmetic, self.shift, self.comparison, self.logic, self.unary, self.choice, self.of_strings]
        return self.random.choices(forms, weights=[8, 2, 1, 1, 4, 1, 1])[0](depth - 1)

    def search(self, text: String, wanted: String) -> String:
        call, start = self.random.choice(
            [
                (f"strstr({text.text}, {wanted.text})", text.value.find(wanted.value)),
                (f"strchr({text.text}, 'a')", text.value.find("a")),
                (f"strrchr({text.text}, '/')", text.value.rfind("/")),
            ]
        )
        return String(call, text.value[start:]) if start >= 0 else String(f'({call} == NULL ? "-" : "found")', "-")

    def string(self, depth: int) -> String:
        if depth == 0 or self.random.random() < 0.1:
            return self.random.choice(self.strings) if self.random.random() < 0.6 else self.literal()
        left, right = self.string(depth - 1), self.string(depth - 1)
        start, length, number = self.small(depth - 1), self.small(0), self.integer(depth - 1)
        return self.random.choice(
            [
                String(f"strjoin({left.text}, {right.text})", (left.value + right.value)[:STRSIZE]),
                String(
                    f"substr({left.text}, {start.text}, {length.text})",
                    substring(left.value, start.value, length.value),
                ),
                String(f"toupper({left.text})", left.value.upper()),
                String(f"tolower({left.text})", left.value.lower()),
                String(f"lltostr({number.text})", str(INT.read(number.value))),
                String(
                    f"({number.text} & 1 ? {left.text} : {right.text})", (left if number.value & 1 else right).value
                ),
                self.search(left, right),
            ]
        )


def generate(seed: int, count: int) -> tuple[str, list[tuple[str, str]]]:
    """A script that prints one line for each expression, and those expressions with their expected lines."""
    generator = Generator(seed)
    lines = [f"#pragma D option strsize={STRSIZE}", *generator.declarations, "BEGIN {", *generator.assignments]
    expected = []
    for number in range(count):
        if number % 10 == 0:
            lines.append("} BEGIN {")
        if number % 3:
            integer = generator.integer(4)
            lines.append(f'printf("%d\\n", {integer.text});')
            expected.append((integer.text, str(integer.type.narrow(integer.value))))
        else:
            string = generator.string(3)
            lines.append(f'printf("[%s]\\n", {string.text});')
            expected.append((string.text, f"[{string.value}]"))
    return "\n".join([*lines, "exit(0); }"]), expected
