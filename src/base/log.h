/* What a process prints, in memory. Only its end is kept. */
#ifndef FUZZGATE_BASE_LOG_H
#define FUZZGATE_BASE_LOG_H

#include "base/error.h"

struct log {
    int fd;
    bool open;
    uint64_t dropped; /* bytes at its start that were given back */
    uint64_t read;    /* by `log_news` */
};

/* Opens it, or empties it if it is open. */
MUST_USE bool log_reset(struct log *log, struct error *error);
void log_close(struct log *log);

uint64_t log_size(const struct log *log);
void log_cap(struct log *log);

/* Its end, from `start` on at the most. */
void log_tail(const struct log *log, uint64_t start, struct buffer *out);
/* The whole lines that have come since the last call. */
void log_news(struct log *log, struct buffer *out);

#endif
