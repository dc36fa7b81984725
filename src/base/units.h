/* Time, and numbers as people write them. */
#pragma once

#include "base/error.h"

#include <math.h>

/* Seconds from some fixed moment; it never goes back. */
double now(void);

/* Differs from one call, and one process, to the next. */
uint32_t random_number(void);

/* `90`, `1.5s`, `250ms`, `5m`, `1h30m`, `7d`. More than zero. */
MUST_USE bool parse_duration(const char *text, double *seconds, struct error *error);
/* `4096`, `512MiB`, `4GB`. More than zero. */
MUST_USE bool parse_size(const char *text, uint64_t *bytes, struct error *error);
MUST_USE bool parse_count(const char *text, uint64_t least, uint64_t most, uint64_t *count,
                          struct error *error);
/* YYYY-MM-DD. Such dates compare as strings. */
MUST_USE bool check_date(const char *text, struct error *error);

/* Short enough to be returned by value and used within one expression. */
struct label {
    char text[32];
};

struct label label_duration(double seconds); /* 0.4s, 12s, 4m58s, 1h05m */
struct label label_size(uint64_t bytes);     /* 70 MiB */
struct label label_count(uint64_t count);    /* 912, 14.3k, 91.2M */
struct label label_real(double number);      /* the fewest digits that read back as it */
struct label label_utc(const char *format);  /* the present time, by strftime */
