/* The build of one target, and what the builds of a run share. */
#pragma once

#include "build/variants.h"
#include "config/project.h"
#include "core/blocker.h"

struct build {
    const struct target *target; /* with what its kind and its build have added */
    const struct compiler *compiler;
    const char *folder; /* the root of its project, where it runs */
    struct strings sources;
    const struct c_program *parts; /* where fuzzgate compiles C itself; else NULL */
    struct strings manifests;      /* of the commands that made its programs */
    struct strings files_read; /* more that went into them, as listed by the kind's build tool */
    struct strings corpus;     /* folders of another tool's inputs, which are only read */

    /* What inputs are probed on, and what the native engine fuzzes. */
    size_t variant_count;
    struct variant variants[MAX_VARIANTS];
    size_t postponed; /* more variants follow those, and are made later from `as_configured` */
    const struct target *as_configured;
    struct variant externals[ENGINE_COUNT]; /* by external engine; unused ones have no name */

    struct declared_actions {
        struct declared_action {
            const char *name, *hold; /* the second may be NULL */
            uint64_t min_accepted;
        } *items;
        size_t count, capacity;
    } actions; /* of a model */

    unsigned wanted;           /* the engines that were asked for by name */
    unsigned possible;         /* those that this target can have */
    unsigned engines;          /* those that it gets */
    const char *engine_reason; /* why the native one is not possible */
    const char *prebuilt;      /* a program that is taken as it is */
    const void *own;           /* what only its kind reads; may be NULL */
    const char *record;        /* the file of coverage/code_record.h; may be NULL */
    const char *note;          /* for the receipt; may be NULL */
    bool has_companions;
    bool try_again; /* it failed, but `possible` has changed */

    struct blocker blocker;
    struct blocker assertions_off; /* it runs, but its assertions could not be kept on */
    size_t commands_run;           /* 0 if all of it was cached */
};

struct builder {
    struct project *project;
    struct toolchain toolchain;
    size_t jobs;
    unsigned engines;  /* override every target's */
    bool for_coverage; /* makes that one variant instead */
    bool for_base;     /* what each build reads has to be known */
    bool fuzzing;      /* without it, only what the probe needs is built */
    double limit;      /* seconds, for each `build_all` */
    double spent;      /* of that limit, on the first part of the same builds */
    double deadline;   /* of the current `build_all` */
    void (*progress)(void *context, size_t done, size_t all); /* may be NULL */
    void *context;
    struct memo {
        const char *key;
        const void *value;
    } *items; /* results that the kinds compute once and share between targets */
    size_t count, capacity;
};
