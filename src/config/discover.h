/* Finds the harnesses that a project has, of every kind. It builds nothing. */
#pragma once

#include "config/project.h"
#include "config/yaml_text.h"

enum { SEARCHED_MAX_BYTES = 1 << 22 };

struct harness {
    const struct target_kind *kind;
    const char *name;       /* for its target */
    const char *label;      /* says which it is, to a person */
    const char *place;      /* the value of its kind's key, or its own file */
    const char *binary;     /* its program or test, where a place has several */
    const char *source;     /* the C or C++ file that defines it, if known and not `place` */
    const char *definition; /* its target, as YAML on one line */
    bool is_last_resort;    /* of a build: it is tried only if no other has given a target */
    bool is_guess;          /* only its file is known; the project's own build may make it */
    const char *draft;      /* the text of `place`, which does not exist yet; may be NULL */
};

struct harnesses {
    struct harness *items;
    size_t count, capacity;
};

struct discovery {
    struct harnesses harnesses;
    /* Builds that may make fuzzers, best first. Only running one shows which it makes. One with a
     * `source` is for that harness alone, and those with the same `label` share their work. */
    struct harnesses builds;
    struct strings warnings;
};

/* What a kind's callbacks work on. */
struct search {
    struct project *project;
    struct arena *arena;
    struct strings files;
    struct strings own_files;       /* without vendored code, test data and fuzzgate's state */
    const struct target_kind *kind; /* the one that is being asked */
    struct discovery found;
    struct strings written;
    bool has_targets; /* for `draft`: others have been chosen */
};

/* How a kind's harnesses are found, and how a first one is written. A callback may be NULL. */
struct kind_discovery {
    void (*examine_file)(struct search *search, const char *path); /* for each of `own_files` */
    void (*examine_project)(struct search *search);                /* once, after those */
    /* The programs that one of `builds` makes, as far as its text shows them. */
    struct strings (*list_programs)(struct arena *arena, const char *place);
    /* Whether the target includes the harness at `place`. By default, the two places are equal. */
    bool (*covers)(struct arena *arena, const struct target *target, const char *place);

    /* Adds to `builds` the targets that may build a C or C++ harness which the tree lacks. */
    void (*propose_builds)(struct search *search, const char *harness);

    /* Adds a harness with a `draft`, from the description of an API: `named`, or one that it finds
     * if that is NULL. */
    bool (*draft)(struct search *search, const char *named, struct error *error);

    /* The kind with the highest score writes the first harness; of equals, the first in the table.
     * It is the number of files in its language, or SIZE_MAX if the root has its manifest. */
    size_t (*language_score)(struct strings files);
    /* Writes a harness that calls none of the project's code, so that a run is inconclusive until
     * its author completes it. */
    bool (*scaffold)(struct search *search, struct error *error);

    const struct kind_drafting *drafting; /* NULL if `draft` has no way of this kind's own */
};

struct discovery discover(struct project *project, struct strings files);
/* Asks each kind's `propose_builds`. Guesses come last. */
struct harnesses discover_builds_for(struct project *project, struct strings files,
                                     const char *harness);
/* Asks each kind's `draft`. It writes nothing. */
MUST_USE bool discover_drafts(struct project *project, struct strings files, const char *named,
                              bool has_targets, struct discovery *found, struct error *error);

/* Writes a first harness in the project's language, and overwrites nothing. `written` gets the
 * paths, the harness's own last. */
MUST_USE bool scaffold_write(struct project *project, struct strings files,
                             struct harnesses *harnesses, struct strings *written,
                             struct error *error);

/* Gives it a name that none of the others has, and its definition. */
void harnesses_add(struct arena *arena, struct harnesses *harnesses, struct harness harness);

/* For the callbacks: adds a harness of their kind, and writes a file that must not exist yet. */
void search_add(struct search *search, struct harness harness);
MUST_USE bool scaffold_file(struct search *search, const char *path, const char *text,
                            struct error *error);
