/* TCP ports on loopback for the servers that we start, and which processes listen on them. */
#pragma once

#include "base/error.h"

#include <sys/types.h>

/* A zeroed one is released. */
struct port {
    uint16_t number;
    int claim_fd;
};

/* Takes a free port that no other process of fuzzgate takes until it is released. */
MUST_USE bool port_claim(struct port *port, struct error *error);
void port_release(struct port *port);

enum { LISTENER_MAX_OWNERS = 16 };

struct listener {
    uint16_t port;
    bool ipv6; /* it is at ::1, and 127.0.0.1 does not reach it */
    size_t count;
    pid_t owners[LISTENER_MAX_OWNERS];
};

/* True if something listens on loopback at `port`, and all that does belongs to the process group.
 */
bool listener_find(uint16_t port, pid_t group, struct listener *listener);
/* How many TCP sockets the machine has. It costs little, and `listener_find` milliseconds. */
uint64_t sockets_in_use(void);
/* Some port at which the process group listens; 0 if there is none. */
uint16_t listener_any_port(pid_t group);
/* Whether a thread of one of its owners is running, or is ready to. */
bool listener_is_busy(const struct listener *listener);
/* Whether one of its owners has not ended. */
bool listener_is_alive(const struct listener *listener);

/* Acknowledges what has arrived, for a peer that sends no more until then. */
void socket_acknowledge(int fd);
