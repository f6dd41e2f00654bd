/* Between numbers and text. A string's room is never under 80 bytes, so text is written whole and then cut. */
#include "runtime.h"

struct digits {
	u64 at, value, base;
};

INLINE bool skip_digit(struct digits *digits)
{
	digits->at++;
	digits->value /= digits->base;
	return digits->value == 0;
}
DEFINE_LOOP(skip_digit, struct digits, 4)

INLINE bool write_digit(struct digits *digits)
{
	u64 digit = digits->value % digits->base;

	byte_at(--digits->at) = digit < 10 ? '0' + digit : 'a' + digit - 10;
	digits->value /= digits->base;
	return digits->value == 0;
}
DEFINE_LOOP(write_digit, struct digits, 4)

/* Writes the digits and a NUL, and returns the address of the NUL. */
FUNCTION number_append(u64 to, u64 value, u64 base)
{
	struct digits digits = {to, value, base};

	skip_digit_loop(&digits, 64);

	u64 end = digits.at;

	byte_at(end) = 0;
	digits.value = value;
	write_digit_loop(&digits, 64);
	return end;
}

INLINE u64 append(u64 to, char character)
{
	byte_at(to) = character;
	return to + 1;
}

INLINE u64 finish(u64 start, u64 end)
{
	byte_at(smaller(end, start + linked(ABI_STRSIZE))) = 0;
	return start;
}

/* lltostr(): only a decimal has a sign, and octal and hexadecimal have C's prefixes. */
FUNCTION number_to_string(u64 frame, u64 to, s64 value, u64 base)
{
	u64 end = to, magnitude = value;

	if (base < 2 || base > 36)
		return fault(frame, ABI_FAULT_ILLEGAL_OPERATION, base);
	if (base == 10 && value < 0) {
		end = append(end, '-');
		magnitude = -magnitude;
	}
	if (base == 16 || (base == 8 && value))
		end = append(end, '0');
	if (base == 16)
		end = append(end, 'x');
	return finish(to, number_append(end, magnitude, base));
}

INLINE bool skip_blank(struct digits *digits)
{
	u8 character = byte_at(digits->at);

	if (character != ' ' && character != '\t')
		return true;
	digits->at++;
	return false;
}
DEFINE_LOOP(skip_blank, struct digits, 16)

INLINE bool read_digit(struct digits *digits)
{
	u64 character = byte_at(digits->at++), letter = (character | 0x20) - 'a';
	u64 digit = character - '0' < 10 ? character - '0' : letter < 26 ? letter + 10 : 36;

	if (digit >= digits->base)
		return true;
	digits->value = digits->value * digits->base + digit;
	return false;
}
DEFINE_LOOP(read_digit, struct digits, 16)

FUNCTION string_to_number(u64 frame, u64 string, u64 base)
{
	struct digits digits = {string, 0, base};

	if (base < 2 || base > 36)
		return fault(frame, ABI_FAULT_ILLEGAL_OPERATION, base);
	skip_blank_loop(&digits, linked(ABI_STRSIZE));

	u8 sign = byte_at(digits.at);

	digits.at += sign == '-' || sign == '+';
	if (base == 16 && byte_at(digits.at) == '0' && (byte_at(digits.at + 1) | 0x20) == 'x')
		digits.at += 2;
	read_digit_loop(&digits, linked(ABI_STRSIZE));
	return sign == '-' ? -digits.value : digits.value;
}

FUNCTION ipv4_append(u64 to, u64 address)
{
	for (int i = 0; i < 4; i++)
		to = append(number_append(to, address >> i * 8 & 0xff, 10), '.');
	return to - 1;
}

struct ipv6 {
	u64 bytes, to, index, end;
	u64 run, longest_run, longest_end; /* of zero groups */
};

INLINE u64 group_at(const struct ipv6 *address, u64 index)
{
	return __builtin_bswap16(*(u16 *)at(address->bytes + index * 2));
}

INLINE bool measure_group(struct ipv6 *address)
{
	address->run = group_at(address, address->index++) ? 0 : address->run + 1;
	if (address->run > address->longest_run && address->run > 1) {
		address->longest_run = address->run;
		address->longest_end = address->index;
	}
	return address->index == 8;
}
DEFINE_LOOP(measure_group, struct ipv6, 1)

INLINE bool write_group(struct ipv6 *address)
{
	if (address->longest_run && address->index == address->longest_end - address->longest_run) {
		if (address->index == 0)
			address->to = append(address->to, ':');
		address->index = address->longest_end;
	} else {
		address->to = number_append(address->to, group_at(address, address->index++), 16);
		if (address->index == 8)
			return true;
	}
	address->to = append(address->to, ':');
	return address->index >= address->end;
}
DEFINE_LOOP(write_group, struct ipv6, 1)

/* As RFC 5952 has it, with a dotted end for the addresses that carry an IPv4 one. */
FUNCTION ipv6_append(u64 to, u64 bytes)
{
	struct ipv6 address = {.bytes = bytes, .to = to, .end = 8};

	measure_group_loop(&address, 8);
	if (address.longest_run == address.longest_end &&
	    (address.longest_run == 6 || (address.longest_run == 5 && group_at(&address, 5) == 0xffff)))
		address.end = 6;
	address.index = 0;
	write_group_loop(&address, 8);
	return address.end == 8 ? address.to : ipv4_append(address.to, *(u32 *)at(bytes + 12));
}

FUNCTION address_to_string(u64 frame, u64 to, u64 family, u64 pointer)
{
	enum {
		INET = 2,
		INET6 = 10,
		PAST_THE_TEXT = 56
	};
	u64 bytes = to + PAST_THE_TEXT;

	if (family != INET && family != INET6)
		return fault(frame, ABI_FAULT_ILLEGAL_OPERATION, family);
	if (!pointer_read(frame, bytes, pointer, family == INET ? 4 : 16))
		return 0;
	return finish(to, family == INET ? ipv4_append(to, *(u32 *)at(bytes)) : ipv6_append(to, bytes));
}

FUNCTION number_random(void)
{
	return bpf_get_prandom_u32() >> 1;
}

EXPORTS(numbers, EXPORT(number_to_string) EXPORT(string_to_number) EXPORT(address_to_string) EXPORT(number_random))
