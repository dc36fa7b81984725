/* How a kind of target is built, and the helpers that all kinds can use for it. */
#pragma once

#include "build/state.h"
#include "os/process.h"

enum { BUILD_SLOTS = MAX_VARIANTS + ENGINE_COUNT };

/* A line of `doctor` about the tools of a language. */
struct tool_report {
    const char *name, *version;
    struct blocker absence;
    enum engine engine;      /* works if this tool does; ENGINE_AUTO for none */
    const char *engine_need; /* what `doctor` says of that engine when no tool for it works */
};

struct tool_reports {
    struct tool_report *items;
    size_t count, capacity;
};

/* What one run of a project's own build shows. */
struct program_list {
    struct strings names;  /* an empty one stands for the target as it was given */
    bool is_hopeless;      /* the harness itself is at fault, so no other build will do better */
    bool compiles_nothing; /* it is no build of C or C++ after all */
    struct blocker blocker;
    const char *shortfall; /* what a build that succeeded asked for and did not get; may be NULL */
};

/* The callbacks from `verify` on may be NULL. */
struct kind_building {
    unsigned engines;
    const char *engine_reason;  /* if the native one is not among them */
    unsigned coverage_engines;  /* those besides the native one whose coverage can be measured */
    const char *coverage_fix;   /* for when it cannot be; NULL for the usual advice */
    bool uses_engine_compiler;  /* another engine's program is built with that engine's compiler */
    bool has_input_placeholder; /* its command says itself where `@@` goes */
    bool is_made_whole;         /* its variants share programs, so none is postponed */
    const char *error_mark;     /* in its compiler's error lines, if they lack the word "error" */

    /* Sets the compiler, or a blocker. */
    void (*prepare)(struct builder *builder, struct build *build);
    /* One of these two gives each slot its binary. */
    bool (*make_all)(struct builder *builder, struct build *const *builds, size_t count,
                     struct error *error);
    bool (*make_one)(struct builder *builder, struct build *build, struct variant *variant,
                     struct error *error);
    /* Examines the finished programs, and may set a blocker. */
    void (*verify)(struct arena *arena, struct build *build);

    /* Adapts the target of a base commit, whose checkout is the working directory. Returns whether
     * it would run that commit's code. By default, it does if fuzzgate builds its program. */
    bool (*prepare_base)(struct arena *arena, struct target *target, const struct build *head);
    /* Lets the head's build run beside that of the base commit, which may have a blocker. */
    void (*pair_with_base)(struct arena *arena, struct build *head, const struct build *base);
    /* For a bundle: finds out what only the project's own build can tell of a prepared target. */
    bool (*survey)(struct builder *builder, struct build *build, struct error *error);
    /* For `init`: runs the target's build once, and lists the fuzzers that it made. */
    bool (*list_programs)(struct builder *builder, const struct target *target,
                          struct program_list *list, struct error *error);
    /* For `check`: sets a blocker for a fault that shows without building or running it. */
    void (*check)(struct toolchain *toolchain, struct build *build);
    /* For a target of any kind that may start scripts in this kind's language: sets the variables
     * with which they run repeatably. */
    void (*set_script_variables)(struct builder *builder, struct build *build);
    /* For `doctor`. */
    void (*report_tools)(struct toolchain *toolchain, struct tool_reports *reports);
};

/* Slot `index`, of BUILD_SLOTS, if it waits for a binary; else NULL. */
struct variant *build_slot(struct build *build, size_t index);
/* The same, whether or not it is still to be made. */
struct variant *build_variant(struct build *build, size_t index);

/* Gives the build its own copy of its target, which the caller may change. */
struct target *build_amend(struct builder *builder, struct build *build);
/* Adds a variable, unless the target sets it itself. */
void build_set_variable(struct builder *builder, struct build *build, const char *variable);

const void *builder_recall(const struct builder *builder, const char *key);
void builder_remember(struct builder *builder, const char *key, const void *value);

/* A folder of the cache, absolute, that stands for `key`. It need not exist. */
const char *builder_folder(struct builder *builder, const char *key);

struct blocker blocker_of_error(struct arena *arena, const struct error *error, bool of_machine);
struct blocker blocker_of_deadline(const struct builder *builder);
/* For a failed build that printed `output`: its first error, and the lines from there on. */
struct blocker blocker_of_output(struct arena *arena, struct bytes output, const char *fix);
/* Takes `prefix` off the paths in its reason and its output. */
void blocker_shorten_paths(struct arena *arena, struct blocker *blocker, const char *prefix);

/* Runs a step of a build, and returns the end of what it printed. If it fails, the build gets an
 * blocker with `fix`. */
struct bytes build_run(struct builder *builder, struct build *build, struct launch launch,
                       const char *fix);

/* The symbols that a linker says it lacks, each once. */
struct strings undefined_symbols(struct arena *arena, struct bytes output);
