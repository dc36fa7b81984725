/* Writes a bundle's reproduce.sh. The target's kind writes the part that builds and runs. */
#pragma once

#include "build/build.h"
#include "corpus/sequence.h"

struct recipe {
    struct buffer *script;
    struct arena *arena;
    struct project *project;
    const struct build *build;
    const struct variant *variant;
    const struct sequence *sequence;
    const char *inputs; /* as words of the shell */
    double limit;
};

/* An `env` command with the target's variables, which goes before the program. */
const char *recipe_with_variables(const struct recipe *recipe);
/* Goes to a copy of the checkout, for tools that build beside the sources. $checkout is the
 * original. */
void recipe_enter_copy(const struct recipe *recipe);
/* Runs a program that has reproduce_main.c for its main. */
void recipe_run_linked(const struct recipe *recipe, const char *program);
/* Runs a program that takes libFuzzer's flags, and says when it has begun. */
void recipe_run_libfuzzer(const struct recipe *recipe, const char *program);
/* Such a program may refuse its input with any status; a defect shows as a signal or a report. */
void recipe_run_command(const struct recipe *recipe, const char *program, struct strings arguments);
/* Runs the `program` of the target, which is at `path`, with its arguments. */
void recipe_run_own_main(const struct recipe *recipe, const char *path);
/* Runs $program by the main that it has. */
void recipe_run_program(const struct recipe *recipe);

/* With `slow`, the target's limit of that name takes the place of its timeout. */
void recipe_write(struct buffer *script, struct arena *arena, struct project *project,
                  const struct build *build, const struct variant *variant,
                  const struct sequence *sequence, bool slow);
