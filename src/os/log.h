/* What a process prints, in memory. Only its end is kept. */
#pragma once

#include "base/error.h"

struct log {
    int fd;
    bool open;
    uint64_t dropped; /* bytes at its start whose memory was freed */
    uint64_t read;    /* by `log_news` */
};

/* Opens it, or empties it if it is open. */
MUST_USE bool log_reset(struct log *log, struct error *error);
void log_close(struct log *log);

uint64_t log_size(const struct log *log);
/* Frees the memory of all but its end. Call it regularly. */
void log_cap(struct log *log);

/* Its end, with secrets masked, and with nothing from before the offset `start`. */
void log_tail(const struct log *log, uint64_t start, struct buffer *out);
/* The whole lines that have come since the last call. Not masked, so not to be shown. */
void log_news(struct log *log, struct buffer *out);
