/* A place for files that several machines reach: a folder, or whatever rclone does. */
#pragma once

#include "base/error.h"

struct remote {
    struct arena *arena;
    const char *place;
    double deadline;
};

/* As `name:path` or `:backend:path`. */
bool is_rclone_remote(const char *place);

/* Paths are relative to the place. One that does not exist has none. */
MUST_USE bool remote_list(const struct remote *remote, struct strings *paths, struct error *error);
/* Both copy `paths` between the place and a local folder. One that has gone is skipped. On a
 * failure some may have arrived. */
MUST_USE bool remote_send(const struct remote *remote, const char *folder, struct strings paths,
                          struct error *error);
MUST_USE bool remote_fetch(const struct remote *remote, const char *folder, struct strings paths,
                           struct error *error);

MUST_USE bool remote_remove(const struct remote *remote, struct strings paths, struct error *error);
