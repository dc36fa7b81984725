/* What differs between kinds of target in measuring coverage, in judging whether the project's code
 * ran, in selecting targets for a change, and in audits. Every member may be zero. */
#pragma once

#include "config/kind.h"

struct build;
struct code_facts;
struct coverage_run;

/* How likely a changed file is to affect a target, in rising order. */
enum relevance {
    RELEVANCE_NONE,
    RELEVANCE_POSSIBLE,    /* what the target uses is not known well enough */
    RELEVANCE_UNREACHABLE, /* it compiles the changed functions, but no call leads to them */
    RELEVANCE_CERTAIN,
};

/* A changed file that a target's debug information does not name. */
struct changed_input {
    const char *path;
    bool was_read;        /* by the build */
    enum relevance usual; /* the answer for a kind without a `relevance` callback */
};

struct kind_measuring {
    /* Runs the inputs, and adds what they reach to the coverage map. Without it, the native
     * engine's counters are read. */
    void (*measure)(struct coverage_run *run, struct strings paths, double deadline);

    /* Sets the harness up, runs the inputs, and replaces the parts and the marks. Returns false if
     * it did not finish. Without it, the parts come from the program's machine code. */
    bool (*find_parts)(struct arena *arena, struct code_facts *facts, struct strings inputs,
                       double deadline);
    const char *how_to_instrument; /* the fix for code that lacks coverage or a sanitizer */
    /* One compiler run builds all of the project's code with the same flags, and may inline it into
     * the harness. No file can lack a sanitizer, and code without counters is not the project's. */
    bool compiled_as_one;

    /* The file that the kind's own key names. A change to it always selects the target. */
    const char *(*own_file)(const struct target *target);
    enum relevance (*relevance)(struct arena *arena, const struct build *build,
                                struct changed_input file);

    /* Without it, or if it returns NULL, the harness is the file with LLVMFuzzerTestOneInput. */
    const char *(*harness_file)(struct arena *arena, const struct build *build);
    /* The text that starts the harness's entry point, if that is not "TestOneInput". */
    const char *(*entry_point)(struct arena *arena, const struct target *target);
    bool not_audited; /* a language model cannot write its inputs */
};

/* For a kind whose key names one file. */
const char *place_as_own_file(const struct target *target);
const char *place_as_harness_file(struct arena *arena, const struct build *build);
