/* A project: where it and its state lie, and its targets. Opening one makes its root the working
 * directory, and paths under the root are kept relative to it. */
#pragma once

#include "config/config.h"
#include "config/dictionary.h"
#include "config/seed_files.h"

#define CONFIG_NAME "fuzzgate.yaml"
/* Among the names of targets, it parts source files from the arguments of their program. */
#define PROGRAM_ARGUMENTS_MARK "--"

/* As given on the command line; NULL where they were not. */
struct project_options {
    const char *program; /* how fuzzgate was called */
    const char *folder, *config, *state, *cache, *compiler;
};

struct project {
    struct arena arena;
    const char *start; /* what paths on the command line are relative to */
    const char *root, *state, *cache;
    const char *working_root; /* the user's root, if this is a checkout of another commit */
    const char *config_path;  /* NULL if the project has no file */
    const char *compiler;     /* overrides every target's */
    struct config config;
    const char *notice; /* of damage to the state that was repaired; may be NULL */
    struct faulty_seeds *checkout_faults; /* files that git has left out; NULL until it is asked */
    struct strings prefix; /* the words that bring another command to this same project */
};

MUST_USE bool project_open(struct project *project, const struct project_options *options,
                           struct error *error);
void project_close(struct project *project);

/* Makes the state folder, which tells git to ignore it. */
MUST_USE bool project_make_state(struct project *project, struct error *error);

/* A path from the command line, as seen from the root. */
const char *project_path(struct project *project, const char *typed);

/* The targets with these names, or all if there are none. Source files in the place of names
 * define a target, which is written to the state if `remember` is set, for later commands. */
MUST_USE bool project_select(struct project *project, struct strings names, bool remember,
                             struct targets *selected, struct error *error);

/* A shell command that works from where this one was typed. `words` ends in NULL. */
const char *project_command(struct arena *arena, const struct project *project,
                            const char *const *words);

const char *project_corpus_folder(struct project *project, const struct target *target);
/* The files in the target's seed folder and under its `seeds`. */
MUST_USE bool project_seed_files(struct arena *arena, const struct target *target,
                                 struct strings *paths, struct error *error);

/* Reads the dictionary, and checks that the other files which the target names are there. */
MUST_USE bool project_load_files(struct project *project, const struct target *target,
                                 struct dictionary *dictionary, struct error *error);
