/* What the gate asks of an engine. */
#ifndef FUZZGATE_DRIVERS_DRIVER_H
#define FUZZGATE_DRIVERS_DRIVER_H

#include "build/build.h"
#include "corpus/sequence.h"
#include "engine/protocol.h"
#include "model/board.h"

/* An input that ended a worker. It is no finding until the probe has looked at it. */
struct incident {
    size_t variant;
    enum cause cause;
    int wait_status;
    struct bytes input, log; /* the input may be a sequence file */
    struct sequence history; /* the last inputs of that process, up to and with this one */
    uint64_t executions;     /* of that process */
    bool unseen;             /* nothing has ended: the input is only to be probed */
};

struct assignment {
    const struct build *build;
    struct dictionary dictionary;
    struct strings seeds; /* for a guest, the corpus too */
    const char *corpus_folder, *log_folder;
    uint64_t seed;
    uint64_t runs;            /* 0 to fuzz until it is told to stop */
    uint64_t episodes, steps; /* of a model: how many, or 0; and how long each is */
    bool include_held;
    size_t most_cores;    /* with `runs`, it has to get all of these to finish */
    double load_seconds;  /* the most that reading the corpus may take */
    bool shares;          /* another engine works on the same corpus */
    bool rest_by_exiting; /* there are too many targets to keep the processes of each */
    /* False if the incident has to wait; it is then offered again. */
    bool (*report)(void *context, const struct incident *incident);
    /* Told of each input that it has added to the corpus. */
    void (*kept)(void *context, struct bytes input);
    void *context;
};

/* What triage has learnt that makes fuzzing cheaper. */
struct advice {
    double hang_limit;
    bool leak_known;
};

struct model_tally {
    uint64_t episodes, steps, transitions;
    struct action_counts actions[MAX_ACTIONS];
};

struct tally {
    uint64_t executions, sanitized_executions, fuzzed, accepted, deaths, peak_rss_bytes;
    uint64_t edges, gains, behaviours, corpus;
    uint64_t seeds, seeds_replayed, inherited, inherited_replayed;
    uint64_t mean_executions[MEAN_COUNT], mean_kept[MEAN_COUNT];
    double seconds, sanitized_seconds;
    double first_execution; /* by `now`; 0 if it has not come */
    double stalled;         /* how long the longest of the present inputs has been running */
    bool leaks_unchecked;
    bool finished; /* it has made its `runs` */
    bool at_rest;  /* it has no core, and the sanitizers have seen all that it kept */
    const struct model_tally *model; /* may be NULL */
    const char *refutation;          /* the output of a property test that failed */
    struct obstacle obstacle;
};

struct driver {
    const char *name;
    /* It is another program. It replays no seeds for us, and rests only by ending. */
    bool guest;
    bool reviewed; /* it looks for no leaks, so the probe runs what it keeps */
    /* Sets `*fuzzer` even when it fails, for `close`. */
    bool (*open)(const struct assignment *assignment, void **fuzzer, struct error *error);
    /* Fuzzes on `cores`, or comes to rest if that is 0; reports incidents; saves what was kept. */
    bool (*poll)(void *fuzzer, size_t cores, struct advice advice, struct error *error);
    void (*tally)(const void *fuzzer, struct tally *tally);
    /* Ends the workers. An input that has been running for `patience` is reported as a hang. */
    bool (*stop)(void *fuzzer, double patience, struct error *error);
    void (*close)(void *fuzzer);
    /* Takes an input that another engine has kept. May be NULL. */
    void (*feed)(void *fuzzer, struct bytes input);
    /* Takes a word for its dictionary. May be NULL. */
    void (*teach)(void *fuzzer, struct bytes word);
};

extern const struct driver native_driver, blind_driver, libfuzzer_driver, atheris_driver,
    afl_driver, honggfuzz_driver, go_driver, model_driver, property_driver;

const struct driver *driver_for(enum engine engine);

#endif
