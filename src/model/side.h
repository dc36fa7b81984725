/* An implementation's process, and one exchange of lines with all of them at once. */
#ifndef FUZZGATE_MODEL_SIDE_H
#define FUZZGATE_MODEL_SIDE_H

#include "base/log.h"
#include "base/process.h"

enum { REPLY_MAX_BYTES = 1 << 24 };

enum silence { SILENCE_NONE, SILENCE_DEATH, SILENCE_STALL, SILENCE_MEMORY, SILENCE_ENDLESS };

struct side {
    const char *name;
    struct strings command;
    pid_t pid; /* 0 while it is not running */
    int requests_fd, replies_fd, wait_status;
    struct log log;
    bool has_replied; /* since it was started */
    uint64_t peak_rss_bytes;

    struct buffer request; /* the caller fills this */
    size_t sent, taken;
    struct buffer input;
    struct bytes line; /* the reply, until the next exchange */
    enum silence silence;
};

struct side_limits {
    double seconds; /* for a reply; the first one may take longer */
    uint64_t memory_bytes;
};

MUST_USE bool side_start(struct side *side, struct error *error);
void side_stop(struct side *side);
void side_close(struct side *side);

/* Gives each its line, or the reason for its silence. A silent one is stopped. */
void sides_exchange(struct side *sides, size_t count, struct side_limits limits);
/* Caps its log, and stops it if it uses too much memory. */
void side_watch(struct side *side, struct side_limits limits);

#endif
