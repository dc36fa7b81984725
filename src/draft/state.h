/* A draft, and how far its proof has come. */
#pragma once

#include "draft/harness_text.h"
#include "draft/workspace.h"

/* Of the file of a harness that a model wrote, so that no build takes it up. */
#define UNREVIEWED_ENDING ".draft"

enum draft_state { DRAFT_UNPROVEN, DRAFT_PROVEN, DRAFT_DROPPED };

/* A failure of a draft that was then changed or dropped. It may be a defect of the library all the
 * same. */
struct setback {
    const char *summary;
    const char *text;   /* of the harness that showed it */
    struct bytes input; /* its data is NULL if there is none */
};

struct draft {
    const char *function;
    struct strings calls;
    struct recipe *recipe;           /* of C and C++, unless a model wrote it */
    const struct entry_point *entry; /* of a kind that drafts for itself */
    bool is_model_written;
    struct draft_layout layout;
    size_t version;             /* of those in the layout */
    struct harness_text source; /* of the recipe */
    const char *text, *trial_path;
    enum draft_state state;
    const char *reason;    /* for which it was dropped */
    struct strings corpus; /* folders and files of the workspace, with what its trials found */
    struct strings finds;  /* the summaries of the defects that it shows */
    struct strings finding_ids, finding_inputs;
    struct strings ids_set_aside; /* of finds that are among the setbacks */
    struct {
        struct setback *items;
        size_t count, capacity;
    } setbacks;

    /* Of one that is dropped; each may be NULL or false. */
    const char *build_output;
    const struct finding *failure;
    bool adds_little;

    /* Of one that is kept. */
    struct strings seeds;
    uint64_t lines; /* that it adds to those of the targets and of better drafts */
};

struct drafts {
    struct draft **items;
    size_t count, capacity;
};
