/* What one reply says, and what is wrong with it: an error of the server, or a broken schema. */
#pragma once

#include "kinds/model/http/client.h"
#include "kinds/model/http/schema_check.h"
#include "kinds/model/player/outcome.h"

/* A 5xx, or no whole reply. */
bool reply_is_server_error(const struct reply *reply);

/* Sets the view's status, and its result or its error. A result is a list or an object: {} for no
 * body, {text = ...} for one that is no JSON, {value = ...} for a bare scalar. `location` is the
 * last segment of that header. `operation` may be NULL. */
void reply_read(struct arena *arena, const struct reply *reply, const struct operation *operation,
                struct view *view);

/* "KeyError in close (app.py): del owners[name]", from a traceback in `log`; NULL without one. */
const char *traceback_cause(struct arena *arena, const char *root, struct bytes log);
/* The first words of an error's message, up to one that may vary with the request. */
const char *message_cause(struct arena *arena, const struct value *body,
                          const struct value *params);

struct violations reply_violations(struct arena *arena, const struct openapi *api,
                                   const struct operation *operation, const struct reply *reply);
