/* Starts an implementation that serves HTTP, and waits until it listens. */
#pragma once

#include "kinds/model/player/side.h"
#include "os/ports.h"
#include "os/sandbox.h"

/* A zeroed one is released. */
struct server {
    struct sandbox sandbox;
    struct port port;
    struct listener listener;
};

/* Each start has a new port, working folder and $TMPDIR, so no file of the last one is left. */
MUST_USE bool server_start(struct server *server, struct side *side, struct strings writable,
                           struct error *error);
/* Returns NULL once it listens, or else what it did, such as "exited with status 1 before it
 * listened". Meanwhile `status`, which may be NULL, says what is being waited for. */
const char *server_await(struct server *server, struct side *side, struct arena *arena,
                         struct side_limits limits, char status[AWAITED_MAX_BYTES]);
/* Lets it finish what it does after a reply, such as logging an exception or ending. */
void server_settle(const struct server *server, struct side *side);
/* Its process has to be stopped first. */
void server_release(struct server *server);
