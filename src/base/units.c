#include "base/units.h"

#include "base/text.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>
#include <time.h>
#include <unistd.h>

static const double largest_quantity = 1e15;

struct unit {
    const char *name;
    double factor;
};

double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static const char *skip_spaces(const char *text) {
    while (isspace((unsigned char)*text))
        text++;
    return text;
}

/* Reads digits with an optional fraction, and the unit after them; NULL if they are not that. */
static const struct unit *read_quantity(const char **text, const struct unit *units,
                                        double *value) {
    const char *at = *text;
    size_t digits = strspn(at, "0123456789");
    if (at[digits] == '.' && isdigit((unsigned char)at[digits + 1]))
        digits += 1 + strspn(at + digits + 1, "0123456789");
    char *end;
    *value = strtod(at, &end);
    if (digits == 0 || end != at + digits)
        return NULL;
    at = skip_spaces(end);
    size_t size = 0;
    while (isalpha((unsigned char)at[size]))
        size++;
    *text = skip_spaces(at + size);
    for (; units->name; units++)
        if (strlen(units->name) == size && strncasecmp(units->name, at, size) == 0)
            return units;
    return NULL;
}

bool parse_duration(const char *text, double *seconds, struct error *error) {
    static const struct unit units[] = {{"d", 86400}, {"h", 3600}, {"m", 60}, {"s", 1},
                                        {"ms", 1e-3}, {"", 1},     {NULL, 0}};
    const struct unit *last = NULL;
    const char *at = skip_spaces(text);
    double total = 0, value;
    while (*at) {
        const struct unit *unit = read_quantity(&at, units, &value);
        /* Units descend, and only a lone number may go without one. */
        if (!unit || (last && (unit <= last || !*unit->name))) {
            total = 0;
            break;
        }
        total += value * unit->factor;
        last = unit;
    }
    *seconds = total;
    if (total >= 1e-3 && total < largest_quantity)
        return true;
    return error_refuse(error, "write it like 90, 90s, 5m or 1h30m",
                        "'%s' is not a duration above zero", text);
}

bool parse_size(const char *text, uint64_t *bytes, struct error *error) {
    static const struct unit units[] = {{"", 1},      {"B", 1},        {"KB", 1e3}, {"KiB", 0x1p10},
                                        {"MB", 1e6},  {"MiB", 0x1p20}, {"GB", 1e9}, {"GiB", 0x1p30},
                                        {"TB", 1e12}, {"TiB", 0x1p40}, {NULL, 0}};
    const char *at = skip_spaces(text);
    double value;
    const struct unit *unit = read_quantity(&at, units, &value);
    if (unit && !*at && value * unit->factor >= 1 && value * unit->factor < largest_quantity) {
        *bytes = (uint64_t)(value * unit->factor);
        return true;
    }
    return error_refuse(error, "write it like 4096, 512MiB or 4GB",
                        "'%s' is not a size above zero and under a petabyte", text);
}

bool parse_count(const char *text, uint64_t least, uint64_t most, uint64_t *count,
                 struct error *error) {
    const char *at = skip_spaces(text);
    char *end;
    errno = 0;
    *count = strtoull(at, &end, 10);
    if (isdigit((unsigned char)*at) && !*skip_spaces(end) && !errno && *count >= least &&
        *count <= most)
        return true;
    return error_usage(error, "'%s' is not a whole number from %" PRIu64 " to %" PRIu64, text,
                       least, most);
}

bool check_date(const char *text, struct error *error) {
    struct tm date = {0};
    struct label again = {""};
    const char *end = strptime(text, "%Y-%m-%d", &date);
    if (end && timegm(&date) != -1)
        strftime(again.text, sizeof again.text, "%Y-%m-%d", &date);
    if (strlen(text) == strlen("YYYY-MM-DD") && strcmp(again.text, text) == 0)
        return true;
    return error_refuse(error, "write it as year-month-day, like 2027-03-01", "'%s' is not a date",
                        text);
}

PRINTF_LIKE(1) static struct label label(const char *format, ...) {
    struct label result;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(result.text, sizeof result.text, format, arguments);
    va_end(arguments);
    return result;
}

struct label label_duration(double seconds) {
    long whole = (long)(seconds + 0.5), tenths = (long)(seconds * 10 + 0.5);
    if (seconds > 0 && seconds < 0.095)
        return label("%.0fms", fmax(seconds * 1000, 1));
    if (tenths < 100 && tenths % 10)
        return label("%.1fs", seconds);
    if (whole < 60)
        return label("%lds", whole);
    if (whole < 3600)
        return whole % 60 ? label("%ldm%02lds", whole / 60, whole % 60) : label("%ldm", whole / 60);
    return label("%ldh%02ldm", whole / 3600, whole / 60 % 60);
}

struct label label_size(uint64_t bytes) {
    static const char *const names[] = {"KiB", "MiB", "GiB", "TiB"};
    if (bytes < 1024)
        return label("%" PRIu64 " byte%s", bytes, plural(bytes));
    double value = (double)bytes / 1024;
    size_t unit = 0;
    for (; value >= 1024 && unit + 1 < LENGTH(names); unit++)
        value /= 1024;
    return label(value < 100 ? "%.3g %s" : "%.0f %s", value, names[unit]);
}

struct label label_count(uint64_t count) {
    if (count < 10000)
        return label("%" PRIu64, count);
    double value = (double)count / 1000;
    const char *suffix = "kMGTPE";
    for (; value >= 999.5; suffix++)
        value /= 1000;
    return label("%.3g%c", value, *suffix);
}

struct label label_utc(const char *format) {
    struct label result = {""};
    struct tm parts;
    strftime(result.text, sizeof result.text, format, gmtime_r(&(time_t){time(NULL)}, &parts));
    return result;
}

uint32_t random_number(void) {
    uint32_t number;
    if (getentropy(&number, sizeof number) != 0)
        abort(); /* every supported kernel has the call */
    return number;
}

struct label label_real(double number) {
    int digits = 15;
    while (digits < 17 && strtod(label("%.*g", digits, number).text, NULL) != number)
        digits++;
    return label("%.*g", digits, number);
}
