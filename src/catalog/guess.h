/* Guesses what a C or C++ harness is built with, where the project does not say. */
#ifndef FUZZGATE_CATALOG_GUESS_H
#define FUZZGATE_CATALOG_GUESS_H

#include "catalog/project.h"

struct guess {
    struct strings all;      /* every source file */
    struct strings library;  /* those that are no harness, program, test or example */
    struct strings includes; /* as flags */
};

struct guess guess_library(struct project *project, struct strings files);

/* The target for the harness at `path`, as YAML on one line. */
const char *guess_target(struct arena *arena, const struct guess *guess, const char *path);

#endif
