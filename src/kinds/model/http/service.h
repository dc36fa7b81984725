/* The implementations of a model that speaks HTTP: what a session needs to play steps on them. */
#pragma once

#include "kinds/model/http/curl_script.h"
#include "kinds/model/http/judge.h"
#include "kinds/model/http/server.h"

/* It must stay where it is. */
struct service {
    struct openapi api;
    struct judge judge;
    struct server servers[MAX_SIDES];
    struct client client;
    struct strings writable; /* the target's */
    char *awaited;           /* says what is being waited for; may be NULL */

    struct arena episode;
    const struct value *header_fields[MAX_SIDES];
    struct calls calls; /* of this episode, unless it has too many */
    bool has_many_calls;
};

/* Reads the model's OpenAPI file, and starts nothing. Close it also if this fails. */
MUST_USE bool service_open(struct service *service, const struct model *model, struct side *sides,
                           size_t count, struct error *error);
/* Its sides have to be stopped first. */
void service_close(struct service *service);

/* What of the OpenAPI file a run leaves untested; NULL if nothing. */
const char *service_note(const struct service *service, struct arena *arena);

/* Starts the sides that are not running. Returns NULL once all listen, or else what went wrong with
 * the one at `index`. */
const char *service_start(struct service *service, struct arena *arena, struct side_limits limits,
                          size_t *index);
void service_new_episode(struct service *service);

/* Sends the step with each side's own `params`, and fills `views`. A side that gives no reply is
 * stopped: it has its `silence`, or else `malformed` says why. With `is_logged`, the step becomes a
 * part of the script. */
void service_exchange(struct service *service, struct arena *arena, struct step step,
                      const struct value *const *params, struct side_limits limits, bool is_logged,
                      struct view *views, const char **malformed);

/* The episode so far as a script of `curl` commands; NULL if it is too long. */
const char *service_script(const struct service *service, struct arena *arena);
