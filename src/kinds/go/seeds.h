/* Asks a built test what it takes, and for the seeds that it gives to f.Add. */
#pragma once

#include "kinds/go/program.h"

/* Runs the test's setup in a sandbox. Sets the program's arguments, and adds a folder with a file
 * for each seed to the target's seeds. A setup that fails gives the build a blocker. */
MUST_USE bool go_seeds_list(struct builder *builder, struct build *build, struct error *error);

/* For a test that cannot be asked: adds one input that stands for all those seeds. */
MUST_USE bool go_seeds_add_placeholder(struct builder *builder, struct build *build,
                                       struct error *error);
