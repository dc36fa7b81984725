#include "kinds/model/http/server.h"

#include "base/files.h"
#include "base/text.h"
#include "base/units.h"

#include <stdio.h>
#include <unistd.h>

#define LOOPBACK "127.0.0.1"

enum { START_SECONDS = 60, IDLE_LOOKS = 3, LOOK_MICROSECONDS = 300 };
static const double least_pause = 0.002, most_pause = 0.05, pause_share = 0.03,
                    search_seconds = 0.1;
static const double status_seconds = 0.25, settle_seconds = 0.25, ending_seconds = 2;

static const char *with_address(struct arena *arena, const char *word, const char *port) {
    struct buffer text = {0};
    while (*word) {
        bool is_port = text_starts(word, "{port}"), is_host = text_starts(word, "{host}");
        buffer_add(&text, is_port   ? bytes_of(port)
                          : is_host ? bytes_of(LOOPBACK)
                                    : (struct bytes){word, 1});
        word += is_port || is_host ? strlen("{port}") : 1;
    }
    return or_empty(arena_keep(arena, &text).data);
}

bool server_start(struct server *server, struct side *side, struct strings writable,
                  struct error *error) {
    SCOPED(arena) arena = {0};
    server_release(server);
    if (!sandbox_open(&server->sandbox, side->root, writable, error) ||
        !port_claim(&server->port, error) || !log_reset(&side->log, error))
        return false;
    const char *port = arena_printf(&arena, "%d", server->port.number);
    struct launch launch = {.folder = server->sandbox.folder,
                            .fd_count = 2,
                            .fds = {{side->log.fd, STDOUT_FILENO}, {side->log.fd, STDERR_FILENO}}};
    FOR_EACH(word, side->command)
        strings_add(&arena, &launch.argv, with_address(&arena, *word, port));
    for (char **variable = environ; *variable; variable++)
        strings_add(&arena, &launch.environment, with_address(&arena, *variable, port));
    const char *own[] = {arena_printf(&arena, "PORT=%s", port), "HOST=" LOOPBACK,
                         arena_printf(&arena, "PWD=%s", launch.folder),
                         arena_printf(&arena, "TMPDIR=%s/tmp", server->sandbox.own)};
    for (size_t i = 0; i < LENGTH(own); i++)
        environment_set(&arena, &launch.environment, own[i]);
    side->requests_fd = side->replies_fd = -1;
    side->has_replied = false;
    side->worker = 0;
    return process_start(&launch, &side->pid, error);
}

static const char *not_listening(struct arena *arena, const struct server *server,
                                 const struct side *side) {
    uint16_t other = listener_any_port(side->pid);
    return other && other != server->port.number
               ? arena_printf(arena, "listens on port %d, and not on the one that it was given",
                              other)
               : "does not listen on the port that it was given";
}

struct last_look {
    uint64_t sockets;
    double time;
};

/* Another socket may close as ours opens, so an equal count only puts the search off. */
static bool is_listening(struct server *server, const struct side *side, struct last_look *last) {
    uint64_t sockets = sockets_in_use();
    if (sockets == last->sockets && now() < last->time + search_seconds)
        return false;
    *last = (struct last_look){sockets, now()};
    return listener_find(server->port.number, side->pid, &server->listener);
}

const char *server_await(struct server *server, struct side *side, struct arena *arena,
                         struct side_limits limits, char status[AWAITED_MAX_BYTES]) {
    double started = now(), next_status = started + status_seconds;
    for (struct last_look last = {0}; !is_listening(server, side, &last);) {
        side_watch(side, limits);
        if (!side->pid)
            return "used too much memory before it listened";
        if (side_has_ended(side))
            return arena_printf(arena, "%s before it listened",
                                describe_ending(arena, side->wait_status));
        if (now() > started + fmax(START_SECONDS, limits.seconds))
            return not_listening(arena, server, side);
        if (status && now() > next_status) {
            snprintf(status, AWAITED_MAX_BYTES, "the implementation %s %s", side->name,
                     not_listening(arena, server, side));
            next_status = now() + status_seconds;
        }
        usleep((useconds_t)(1e6 *
                            fmin(most_pause, fmax(least_pause, pause_share * (now() - started)))));
    }
    if (status)
        *status = '\0';
    side->worker = server->listener.owners[server->listener.count - 1];
    return NULL;
}

/* Waiting until it sleeps gives the same result on a busy machine, as a fixed pause would not. */
void server_settle(const struct server *server, struct side *side) {
    double started = now();
    for (int idle = 0; idle < IDLE_LOOKS && now() < started + settle_seconds;) {
        usleep(LOOK_MICROSECONDS);
        idle = listener_is_busy(&server->listener) ? 0 : idle + 1;
    }
    /* A script that started it ends a little later. */
    while (!side_has_ended(side) && !listener_is_alive(&server->listener) &&
           now() < started + ending_seconds)
        usleep(LOOK_MICROSECONDS);
}

void server_release(struct server *server) {
    sandbox_close(&server->sandbox);
    port_release(&server->port);
    *server = (struct server){0};
}
