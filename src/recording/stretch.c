/* Reads a time in each of the ways that it can be given. */
#include "recording/stretch.h"

#include <errno.h>

#include "util/clock.h"
#include "util/quantity.h"

enum {
	HALF_A_DAY = 12 * 3600
};

/* Changes only the parts of `date` that the text has. */
static bool parse_clock_time(const char *text, struct tm *date, bool *has_day)
{
	static const char *const layouts[] = {"%T", "%R", "%F %T", "%F %R", "%FT%T", "%FT%R"};

	for (size_t i = 0; i < ARRAY_SIZE(layouts); i++) {
		struct tm parsed = *date;

		parsed.tm_sec = 0;

		const char *rest = strptime(text, layouts[i], &parsed);

		if (rest && !*rest) {
			*date = parsed;
			*has_day = layouts[i][1] == 'F';
			return true;
		}
	}
	return false;
}

bool stretch_is_time(const char *text)
{
	struct tm date = {0};
	uint64_t offset;
	bool has_day;

	return quantity_parse_time(text, "s", &offset) || parse_clock_time(text, &date, &has_day);
}

static uint64_t resolve(const char *text, const struct run_info *run)
{
	time_t start = (time_t)(((uint64_t)run->time_origin + run->start) / NANOSECONDS_PER_SECOND);
	struct tm date = {0};
	uint64_t offset;
	bool has_day = true;

	if (quantity_parse_time(text, "s", &offset))
		return offset ? run->start + offset : 0;
	localtime_r(&start, &date);
	parse_clock_time(text, &date, &has_day);
	date.tm_isdst = -1;
	/* 00:10 in a run that started at 23:50 is on the next day. */
	if (!has_day && mktime(&date) < start - HALF_A_DAY) {
		date.tm_mday++;
		date.tm_isdst = -1;
	}

	__int128_t time = (__int128_t)mktime(&date) * (int64_t)NANOSECONDS_PER_SECOND - run->time_origin;

	return time < 1 ? 1 : time > INT64_MAX ? INT64_MAX : (uint64_t)time;
}

int stretch_resolve(struct stretch *stretch, const char *from, const char *to, const struct run_info *run,
                    struct error *error)
{
	*stretch = (struct stretch){from ? resolve(from, run) : 0, to ? resolve(to, run) : UINT64_MAX};
	if (stretch->to > stretch->from || stretch->to == 1)
		return 0;
	return error_set(error, EINVAL, "the range is empty: --to %s is not after %s%s", to, from ? "--from " : "the start",
	                 from ? from : "");
}
