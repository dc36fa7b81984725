/* Writes the requests of an episode as a shell script of `curl` commands. */
#pragma once

#include "kinds/model/player/model.h"
#include "kinds/model/player/steps.h"

struct calls {
    struct sent_call {
        struct step step;           /* with names in the place of ids */
        const struct value *params; /* with the ids */
        const struct value *result; /* NULL if it was refused */
        bool has_location;          /* the result's `location` is from the header */
    } *items;
    size_t count, capacity;
};

/* An id that a reply supplied is read from that reply with jq, so the script works where ids are
 * random. */
const char *curl_script(struct arena *arena, const struct model *model, struct calls calls);
