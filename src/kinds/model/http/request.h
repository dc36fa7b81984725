/* Turns a step into the bytes of an HTTP request. The name of each param says where it goes:
 *
 *     id       into {id} of the path, if there is one; else as a plain name
 *     ?limit   into the query
 *     X-User:  into a header
 *     .id      into the body
 *     @        it is the whole body
 *     title    into the body; for GET, HEAD and DELETE, into the query
 */
#pragma once

#include "kinds/model/player/value.h"

struct request {
    const char *method;
    const char *target;     /* the path and the query: printable ASCII that starts with a slash */
    struct strings headers; /* whole lines, without control characters */
    struct bytes body;      /* has no data if there is none */
    bool leaves_route;      /* a value in the path has a slash, so another operation may answer */
};

/* Whether it is a method in capitals, a space, and a path that starts with a slash. */
bool request_is_name(struct bytes name);
/* Whether the method only reads. */
bool request_is_safe(struct bytes name);
/* Whether a plain name goes into the query. */
bool request_has_no_body(struct bytes name);
/* Whether a model may set it. The transport's own say where a request goes and where it ends. */
bool request_is_header(const char *name);
/* Whether it is sent with a Content-Length, which many servers ask of a POST without a body too. */
bool request_has_length(const struct request *request);

/* Returns NULL, or why it cannot be sent. `prefix` goes before the path, and may be NULL. */
const char *request_make(struct arena *arena, const char *prefix, struct bytes name,
                         const struct value *params, struct request *request);
