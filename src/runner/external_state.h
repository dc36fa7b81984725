/* The state of an external engine, and the callbacks that adapt each one. */
#pragma once

#include "base/map.h"
#include "os/log.h"
#include "os/process.h"
#include "os/sandbox.h"
#include "runner/driver.h"
#include "runner/progress.h"
#include "runner/sanitizer_options.h"

/* One process of the engine, on one core. */
struct lane {
    size_t index;
    const char *folder;
    const char *kept, *crashes, *hangs; /* the folders that it writes; `hangs` may be NULL */
    pid_t pid;                          /* 0 while it is not running */
    struct log log;
    struct sandbox sandbox;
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

struct external_run {
    struct arena arena;
    struct assignment assignment;
    const struct external_engine *engine;
    const struct variant *variant;
    const char *folder, *inputs, *news, *dictionary; /* the last is NULL without words */
    struct {
        struct lane *items;
        size_t count, capacity;
    } lanes;
    struct map seen;       /* the paths of the files that have been handled */
    struct stats ended;    /* of the processes that have ended */
    struct strings stacks; /* the tokens of the crashes that have been reported */
    bool every_crash;      /* has to be reported, whatever its stack */
    uint64_t inherited, starts;
    double hang_limit, next_scan;
    struct blocker blocker;
};

struct external_engine {
    int stop_signal;
    enum purpose purpose; /* of the sanitizers' options */
    bool ends_at_crash;
    bool reads_news; /* from their own folder, and not from that of the inputs */
    /* Makes the command, and may change the lane's folders. `arena` lasts until the start. */
    bool (*prepare)(struct external_run *external, struct lane *lane, struct arena *arena,
                    struct launch *launch, struct error *error);
    void (*read_line)(struct progress *progress, struct bytes line); /* may be NULL */
    /* Called while it runs, and once after; may be NULL. An input may take `patience`. */
    void (*watch)(const struct external_run *external, struct lane *lane, double patience);
    /* Fills in the cause and the wait status. False if the file is no input. */
    bool (*classify)(const char *name, struct bytes log, struct engine_crash *crash);
};

/* Shared by the engines that are built on libFuzzer. */
extern const struct external_engine libfuzzer_engine;
/* The same, for one that prints a token for the stack of each crash, and goes on past those that
 * --ignore lists. A known crash then costs it one start, and not one for each input. */
extern const struct external_engine ignoring_engine;
/* Likewise, inside a runtime that would open a debugger's port on SIGUSR1. */
extern const struct external_engine ignoring_engine_on_sigint;
