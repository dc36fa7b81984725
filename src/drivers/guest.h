/* Drives an engine that is a program of its own: a process on each core, whose log and folders are
 * read. Its exit status alone decides nothing. */
#ifndef FUZZGATE_DRIVERS_GUEST_H
#define FUZZGATE_DRIVERS_GUEST_H

#include "base/json.h"
#include "base/log.h"
#include "base/process.h"
#include "drivers/driver.h"
#include "drivers/progress.h"

struct lane {
    size_t index;
    const char *folder;
    const char *kept, *crashes, *hangs; /* where the engine writes inputs; `hangs` may be NULL */
    pid_t pid;                          /* 0 while it is not running */
    struct log log;
    struct progress progress;
    double started, asked_to_stop, next_start;
    int wait_status, failed_starts;
    bool unsettled; /* it has ended, and its crash is not reported yet */
    bool stuck;     /* we ended the input that was running */
    /* For an engine that does not watch its own worker. */
    pid_t worker;
    uint64_t pulse;
    double last_pulse;
};

struct guest {
    struct arena arena;
    struct assignment assignment;
    const struct guest_engine *engine;
    const struct variant *variant;
    const char *folder, *inputs, *news, *dictionary; /* the last is NULL without words */
    struct lane *lanes;
    json_t *seen;       /* paths */
    struct tally ended; /* of the processes that have */
    uint64_t inherited, starts;
    double hang_limit, next_scan;
    struct obstacle obstacle;
};

struct guest_engine {
    enum engine id;
    int stop_signal;
    bool ends_at_crash;
    bool reads_news; /* from their own folder, and not from that of the inputs */
    /* Makes the command, and sets the lane's folders. `arena` lasts only until the start. */
    bool (*prepare)(struct guest *guest, struct lane *lane, struct arena *arena,
                    struct launch *launch, struct error *error);
    void (*read_line)(struct progress *progress, struct bytes line); /* may be NULL */
    /* Called while it runs, and once after; may be NULL. An input may take `patience`. */
    void (*watch)(const struct guest *guest, struct lane *lane, double patience);
    /* Fills in the cause and the wait status. False if the file is no input. */
    bool (*classify)(const char *name, struct bytes log, struct incident *incident);
};

/* The executions that `--runs` leaves for the lane; 0 without. */
uint64_t guest_runs_left(const struct guest *guest);
/* Differs with each start, and is not 0. */
uint32_t guest_seed(const struct guest *guest);

MUST_USE bool guest_open(const struct guest_engine *engine, const struct assignment *assignment,
                         void **fuzzer, struct error *error);
MUST_USE bool guest_poll(void *fuzzer, size_t cores, struct advice advice, struct error *error);
void guest_tally(const void *fuzzer, struct tally *tally);
MUST_USE bool guest_stop(void *fuzzer, double patience, struct error *error);
void guest_close(void *fuzzer);
void guest_feed(void *fuzzer, struct bytes input);

#define GUEST_OPERATIONS                                                                           \
    .guest = true, .poll = guest_poll, .tally = guest_tally, .stop = guest_stop,                   \
    .close = guest_close, .feed = guest_feed

/* guest_files.c: fills the folder of inputs; saves what the engine kept; reports what crashed. The
 * last returns how many it reported, or -1 if some have to wait. */
MUST_USE bool guest_load(struct guest *guest, struct error *error);
MUST_USE bool guest_save_kept(struct guest *guest, const struct lane *lane, struct error *error);
int guest_report_crashes(struct guest *guest, struct lane *lane);

/* go.c: makes a folder under `scratch` that looks like a Go target's package, but has its own,
 * empty testdata/fuzz. */
MUST_USE bool go_mirror(struct arena *arena, const struct build *build, const char *scratch,
                        const char **package, const char **inputs, struct error *error);

#endif
