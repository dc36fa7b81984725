/* An implementation's process, and one exchange of lines with all of them at once. */
#pragma once

#include "kinds/model/board.h"
#include "os/log.h"
#include "os/process.h"

enum { REPLY_MAX_BYTES = 1 << 24 };

enum silence { SILENCE_NONE, SILENCE_DEATH, SILENCE_STALL, SILENCE_MEMORY, SILENCE_ENDLESS };

/* The twin is a second process of the base, and follows it. Where they differ, chance decides. */
enum side_role { SIDE_OWN, SIDE_BASE, SIDE_TWIN };

struct side {
    const char *name;
    struct strings command;
    enum side_role role;
    const char *root; /* of the checkout that a server runs in */
    pid_t pid;        /* 0 while it is not running */
    pid_t worker;     /* the process that serves, where that is known; else 0 */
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
/* Whether it is not running any more. If it has just ended, that is its `silence`. */
bool side_has_ended(struct side *side);
/* Both end it, the first for being silent. */
void side_end(struct side *side, enum silence silence);
void side_stop(struct side *side);
void side_close(struct side *side);

/* Gives each its line, or the reason for its silence. A silent one is stopped. */
void sides_exchange(struct side *sides, size_t count, struct side_limits limits);
/* Reads at most the last `most` bytes that it wrote to stderr. */
void side_read_log(const struct side *side, size_t most, struct buffer *out);
/* Caps its log, and stops it if it uses too much memory. */
void side_watch(struct side *side, struct side_limits limits);

/* Keeps run-model and the main threads of quick implementations on one core. Left alone, each wakes
 * the next on an idle core, which on a virtual machine takes several times as long as a reply. */
struct cpu_pinning {
    double next; /* when the core is chosen again; 0 at first */
    size_t exchanges;
};

/* Call after each exchange. */
void pinning_update(struct cpu_pinning *pinning, const struct side *sides, size_t count);
/* Call before a process is started, which would inherit the one core. */
void pinning_release(struct cpu_pinning *pinning);
