/* The parts of a bundle that the kinds which compile C and C++ share. */
#pragma once

#include "kinds/c/plan.h"
#include "runner/recipe.h"

/* Sets $cc. */
void recipe_choose_compiler(const struct recipe *recipe);
/* Adds flags without which the optimiser may remove a fault that the fuzzed build had. */
void recipe_keep_faults(const struct recipe *recipe, struct strings *words);
/* Makes the library $work/main.a: of reproduce_main.c, or for a program of what the macros of AFL++
 * call. */
void recipe_compile_main(const struct recipe *recipe);

/* Compiles and runs the build's `parts`. In their paths the shell's word `place` stands for each of
 * `folders`, which ends in NULL. */
void recipe_run_parts(const struct recipe *recipe, const char *const *folders, const char *place);
/* Copies the checkout to where the plan has it, below $work. */
void recipe_copy_files(const struct recipe *recipe, const struct build_plan *plan);

void c_bundle_flags(struct arena *arena, const struct build *build, const struct variant *variant,
                    struct strings *cflags, struct strings *ldflags);

/* Builds as the plan says, in a directory that is laid out as ours was, and runs the program. */
void recipe_build_by_plan(const struct recipe *recipe, const struct build_plan *plan);
