/* The interface between the supervisor and an engine. */
#pragma once

#include "build/build.h"
#include "core/comparison.h"
#include "core/proofs.h"
#include "corpus/sequence.h"
#include "engine/protocol.h"

struct loaded_libraries;

struct triage;

/* An input that ended a worker. It is no finding until the probe has looked at it. */
struct engine_crash {
    size_t variant;
    enum cause cause;
    int wait_status;
    struct bytes input, log; /* the input may be a sequence file */
    struct sequence history; /* the last inputs of that process, up to and with this one */
    uint64_t executions;     /* of that process */
    bool unseen;             /* nothing has ended: the input is only to be probed */
    double hang_seconds;     /* how long a hang had run when it was ended; 0 if that is not known */
};

struct assignment {
    const struct driver *driver;
    const struct build *build;
    struct dictionary dictionary;
    struct strings seeds; /* for an external engine, the corpus too */
    const char *corpus_folder, *log_folder;
    uint64_t seed;
    uint64_t runs;            /* 0 to fuzz until it is told to stop */
    uint64_t episodes, steps; /* of a model: how many, or 0; and how long each is */
    bool include_held;
    size_t most_cores;    /* with `runs`, it has to get all of these to finish */
    double load_seconds;  /* the most that reading the corpus may take */
    bool shares;          /* another engine works on the same corpus */
    bool rest_by_exiting; /* there are too many targets to keep the processes of each */
    /* Hands a crash to `triage`. False if the crash has to wait; it is then offered again. */
    bool (*report)(struct triage *triage, const struct engine_crash *crash);
    struct triage *triage;
    /* Told of each input that it has added to the corpus. */
    void (*kept)(void *context, struct bytes input);
    void *context;
};

/* What triage has learnt that makes fuzzing cheaper. */
struct advice {
    double hang_limit;
    bool leak_known;
    bool keep_going;  /* what follows a sanitizer's report may count too */
    bool every_crash; /* a stack that was seen before excuses nothing: the base decides by input */
};

struct model_stats {
    uint64_t episodes, steps, requests, transitions;
    struct action_counts actions[MAX_ACTIONS];
};

struct stats {
    uint64_t executions, sanitized_executions, fuzzed, accepted, deaths, peak_rss_bytes;
    uint64_t edges, gains, behaviours, corpus;
    uint64_t seeds, seeds_replayed, inherited, inherited_replayed;
    uint64_t mean_executions[MEAN_COUNT], mean_kept[MEAN_COUNT];
    double seconds, sanitized_seconds;
    double first_execution; /* by `now`; 0 if it has not come */
    uint64_t duplicates;    /* deaths that were not reported, because one with the same stack was */
    struct build_stats {
        uint64_t fuzzed;
        double seconds, lost_seconds; /* the second went to dying and starting again */
    } builds[MAX_VARIANTS];           /* of the native engine, in the order of the variants */
    bool edges_are_sanitized; /* the fast build, which numbers them in another way, has not run yet
                               */
    bool leaks_unchecked;
    bool finished; /* it has made its `runs` */
    bool at_rest;  /* it has no core, and the sanitizers have seen all that it kept */
    const struct model_stats *model; /* may be NULL */
    const char *refutation;          /* the output of a property test that failed */
    struct blocker blocker;
};

struct driver {
    const char *name;
    enum engine id;
    enum feedback feedback;
    const struct external_engine *external; /* set with EXTERNAL_OPERATIONS */
    /* It is another program. It replays no seeds for us, and rests only by ending. */
    bool is_external;
    bool reviewed; /* it looks for no leaks, so the probe runs what it keeps */
    /* Sets `*fuzzer` even when it fails, for `close`. */
    bool (*open)(const struct assignment *assignment, void **fuzzer, struct error *error);
    /* Fuzzes on `cores`, or comes to rest if that is 0; reports crashes; saves what was kept. */
    bool (*poll)(void *fuzzer, size_t cores, struct advice advice, struct error *error);
    void (*stats)(const void *fuzzer, struct stats *stats);
    /* Ends the workers. An input that has been running for `patience` is reported as a hang. */
    bool (*stop)(void *fuzzer, double patience, struct error *error);
    void (*close)(void *fuzzer);
    /* Takes an input that another engine has kept. May be NULL. */
    void (*feed)(void *fuzzer, struct bytes input);
    /* Marks each counter of the first build that an input has raised, in its program and in its
     * libraries. May be NULL. */
    void (*reached)(const void *fuzzer, uint8_t *marks, size_t count,
                    struct loaded_libraries *libraries);
    /* Takes a word for its dictionary. May be NULL. */
    void (*teach)(void *fuzzer, struct bytes word);
};

extern const struct driver native_driver, blind_driver, libfuzzer_driver, afl_driver,
    honggfuzz_driver, property_driver;
