/* The optimal string alignment distance, three rows of its table at a time. */
#include "util/distance.h"

#include <ctype.h>
#include <stdbool.h>
#include <string.h>

enum {
	MAX_LENGTH = 127
};

static bool is_same(char left, char right)
{
	return tolower((unsigned char)left) == tolower((unsigned char)right);
}

static size_t least(size_t left, size_t right)
{
	return left < right ? left : right;
}

size_t edit_distance(const char *left, const char *right)
{
	size_t height = strnlen(left, MAX_LENGTH), width = strnlen(right, MAX_LENGTH);
	size_t rows[3][MAX_LENGTH + 1] = {0};

	for (size_t j = 0; j <= width; j++)
		rows[0][j] = j;
	for (size_t i = 1; i <= height; i++) {
		size_t *row = rows[i % 3];
		const size_t *above = rows[(i + 2) % 3], *two_above = rows[(i + 1) % 3];

		row[0] = i;
		for (size_t j = 1; j <= width; j++) {
			row[j] = least(least(above[j], row[j - 1]) + 1, above[j - 1] + !is_same(left[i - 1], right[j - 1]));
			if (i > 1 && j > 1 && is_same(left[i - 1], right[j - 2]) && is_same(left[i - 2], right[j - 1]))
				row[j] = least(row[j], two_above[j - 2] + 1);
		}
	}
	return rows[height % 3][width];
}
