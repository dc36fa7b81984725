/* What a step can lead to: each side's reply, and perhaps a failure. */
#pragma once

#include "kinds/model/player/difference.h"

enum trouble {
    TROUBLE_NONE,
    TROUBLE_OUTCOME, /* one accepts what another refuses */
    TROUBLE_ERROR,
    TROUBLE_RESULT,
    TROUBLE_STATE,
    TROUBLE_INVARIANT,
    TROUBLE_SERVER_ERROR, /* of HTTP: a 5xx, or no whole reply */
    TROUBLE_SCHEMA,
    TROUBLE_MALFORMED,
    TROUBLE_CRASH,
    TROUBLE_STALL,
    TROUBLE_MEMORY,
};

/* What it points to lasts until the next step. */
struct failure {
    enum trouble trouble;
    size_t side;       /* the one at fault, or the first that differs from side 0 */
    unsigned accepted; /* a bit for each side */
    size_t invariant;
    const char *detail; /* may be NULL */
    struct difference difference;
    bool final; /* the episode cannot go on */
    /* If it is set, it is the finding's whole key, and `detail` is its whole summary. */
    const char *cause;
};

struct view {
    struct names names;
    const struct value *result, *error, *state; /* after the last step */
    struct bytes line;                          /* the last reply, or one that was malformed */
    int status;                                 /* of an HTTP reply; else 0 */
};
