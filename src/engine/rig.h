/* A crew of one, which a fuzz binary that runs by itself starts and watches. */
#ifndef FUZZGATE_ENGINE_RIG_H
#define FUZZGATE_ENGINE_RIG_H

#include "engine/alone.h"

#include <signal.h>

struct rig {
    const struct flags *flags;
    struct crew *crew;
    struct member *member;
    struct pool *pool;
    int crew_fd, pool_fd, notices[2];
    pid_t keeper;
};

/* How a trial ended. */
struct ending {
    bool clean;
    enum cause cause;
    int wait_status;
    size_t at; /* the input that was running; the end if all ran */
};

/* Set by SIGINT and SIGTERM. */
extern volatile sig_atomic_t rig_interrupted;

void rig_open(struct rig *rig, const struct flags *flags, uint32_t roles);
void rig_add(struct rig *rig, struct span input, enum record_kind kind);
/* With `quiet`, what the harness prints is dropped. */
void rig_start(struct rig *rig, bool quiet);
/* Sleeps until there may be news. The program ends if the keeper has. */
void rig_wait(struct rig *rig);
void rig_close(struct rig *rig);

/* Of a rig that probes: runs the records from `first` to `end` in a new process. */
struct ending rig_probe(struct rig *rig, size_t first, size_t end, bool track_coverage);
/* Likewise for these inputs, which take the place of all records. */
struct ending rig_try(struct rig *rig, const struct span *inputs, size_t count);

struct ending rig_ending(const struct rig *rig);

#endif
