/* Shrinks a trace of HTTP requests, where a fresh start may take seconds. The tries then run on
 * servers that are not restarted, and a result is kept only if it shows the failure on new ones. */
#pragma once

#include "kinds/model/player/shrinker.h"

struct shrinking {
    struct steps steps;     /* the last of them has just shown `failure` */
    struct failure failure; /* afterwards, the one that the shrunk steps show */
    bool shown;             /* the session is as the shrunk steps have left it, and they failed */
    bool is_noise;          /* the replies differed by chance, so it is no failure */
};

MUST_USE bool shrink_on_servers(struct session *session, struct arena *arena,
                                struct likeness *wanted, struct shrinking *shrinking);
