/* What a kind of target provides, and what all kinds can use. */
#ifndef FUZZGATE_BUILD_KIND_H
#define FUZZGATE_BUILD_KIND_H

#include "base/process.h"
#include "build/build.h"

enum { BUILD_SLOTS = MAX_VARIANTS + ENGINE_COUNT };

struct build_kind {
    unsigned engines;
    const char *engine_reason; /* if the native one is not among them */
    /* Sets the compiler, or an obstacle. */
    void (*prepare)(struct builder *builder, struct build *build);
    /* One of these gives each slot its binary. */
    bool (*make_all)(struct builder *builder, struct build *const *builds, size_t count,
                     struct error *error);
    bool (*make_one)(struct builder *builder, struct build *build, struct variant *variant,
                     struct error *error);
};

extern const struct build_kind sources_kind, script_kind, prebuilt_kind, cargo_kind, go_kind,
    python_kind, command_kind, model_kind;

#define C_ENGINES                                                                                  \
    (ENGINE_BIT(ENGINE_NATIVE) | ENGINE_BIT(ENGINE_LIBFUZZER) | ENGINE_BIT(ENGINE_AFL) |           \
     ENGINE_BIT(ENGINE_HONGGFUZZ) | ENGINE_BIT(ENGINE_BLIND))

/* Slot `index`, of BUILD_SLOTS, if it waits for a binary; else NULL. */
struct variant *build_slot(struct build *build, size_t index);
/* The same, whether or not it is still to be made. */
struct variant *build_variant(struct build *build, size_t index);

/* The build's own copy of its target, to add to. */
struct target *build_amend(struct builder *builder, struct build *build);
/* Adds a variable, unless the target sets it itself. */
void build_set_variable(struct builder *builder, struct build *build, const char *variable);

const void *builder_recall(const struct builder *builder, const char *key);
void builder_remember(struct builder *builder, const char *key, const void *value);

/* A folder of the cache, absolute, that stands for `key`. It need not exist. */
const char *builder_folder(struct builder *builder, const char *key);

struct obstacle obstacle_of_error(struct arena *arena, const struct error *error, bool of_machine);
struct obstacle obstacle_of_deadline(const struct builder *builder);
/* For a failed build that printed `output`: its first error, and the lines from there on. */
struct obstacle obstacle_of_output(struct arena *arena, struct bytes output, const char *fix);

/* Runs a step of a build, and returns the end of what it printed. If it fails, the build gets an
 * obstacle with `fix`. */
struct bytes build_run(struct builder *builder, struct build *build, struct launch launch,
                       const char *fix);

/* After a failed link: if the output blames the engine, the next one is tried. */
void build_doubt_engine(struct builder *builder, struct build *build, const struct variant *variant,
                        struct bytes output);

/* engines.c: chooses the engines and lays out the slots; and, once those are built, what is
 * derived from them. */
void engines_plan(struct builder *builder, struct build *build);
void engines_settle(struct builder *builder, struct build *build);

/* prebuilt.c: the engine that is linked into a program; ENGINE_BLIND for none. */
enum engine engine_of_program(const char *path);
/* Takes the program as it is, for the engine that it has. */
void prebuilt_adopt(struct builder *builder, struct build *build, const char *path);

/* companions.c: takes up the seeds, dictionary and options that OSS-Fuzz keeps beside a program. */
MUST_USE bool companions_read(struct builder *builder, struct build *build, const char *program,
                              struct error *error);

/* command.c: gives the build an obstacle unless the program of `command` is there. */
const char *command_find(struct builder *builder, struct build *build, struct strings command);
/* For the programs of src/support: each as its name, the count of its words, and those. */
void implementation_words(struct arena *arena, struct implementations all, struct strings *words);

/* python.c: makes Python import the checkout, and behave the same each time. */
void python_set_variables(struct builder *builder, struct build *build);

/* sources.c: chooses the C compiler. */
void prepare_compiler(struct builder *builder, struct build *build);

#endif
