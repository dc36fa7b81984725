/* Decides whether a failure of a draft is its own misuse of the API, and mends the recipe if it
 * can. Nothing here starts a process or reads a file. */
#pragma once

#include "core/finding.h"
#include "draft/harness_text.h"

enum repair_kind {
    REPAIR_NONE,    /* the finding is a defect of the library */
    REPAIR_FREEING, /* a value is freed in another way */
    REPAIR_CAUTION, /* options become constants, or the input gets a NUL */
    REPAIR_REMOVAL, /* a call is left out */
    REPAIR_HOPELESS,
};

struct repair {
    enum repair_kind kind;
    struct step *step;
    struct value *value; /* that is freed wrongly */
};

struct failure {
    const char *path; /* of the harness */
    const struct finding *finding;
    struct bytes input;
    bool is_ordinary; /* the input is no rare case */
};

struct repair repair_for_finding(const struct recipe *recipe, const struct harness_text *source,
                                 struct failure failure);
/* `output` is what the compiler or the linker printed. */
struct repair repair_for_build(const struct recipe *recipe, const struct harness_text *source,
                               const char *path, const char *output);

/* For a harness that has no recipe. `guesses` is false if it only passes the input on. */
bool failure_is_misuse(struct failure failure, bool guesses, bool owns_memory);

void repair_apply(struct recipe *recipe, struct repair repair);
