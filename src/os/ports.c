#include "os/ports.h"

#include "base/files.h"
#include "base/text.h"

#include <errno.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <stdio.h>
#include <sys/random.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

/* These lie below the ports that the system hands out by itself, so no client takes one while its
 * server is starting. */
enum { FIRST_PORT = 20000, PORT_COUNT = 12000, CLAIM_TRIES = 1000 };
enum { LINE_BYTES = 512, STATUS_BYTES = 4096 };

static bool is_free(uint16_t number) {
    SCOPED_FD int fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    struct sockaddr_in address = {AF_INET, htons(number), {htonl(INADDR_LOOPBACK)}};
    return fd >= 0 && bind(fd, (struct sockaddr *)&address, sizeof address) == 0;
}

/* The claim is an abstract socket's name, which ends with its process and needs no file. */
bool port_claim(struct port *port, struct error *error) {
    for (int tries = 0; tries < CLAIM_TRIES; tries++) {
        struct sockaddr_un name = {AF_UNIX};
        uint32_t drawn = 0;
        int fd = getrandom(&drawn, sizeof drawn, 0) > 0
                     ? socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0)
                     : -1;
        if (fd < 0)
            break;
        *port = (struct port){(uint16_t)(FIRST_PORT + drawn % PORT_COUNT), fd};
        snprintf(name.sun_path + 1, sizeof name.sun_path - 1, "fuzzgate-port-%d", port->number);
        if (bind(fd, (struct sockaddr *)&name, sizeof name) == 0 && is_free(port->number))
            return true;
        int reason = errno;
        port_release(port);
        errno = reason;
    }
    return error_system(error, "find", "a free port on loopback");
}

void port_release(struct port *port) {
    if (port->number)
        close(port->claim_fd);
    *port = (struct port){0};
}

struct sockets {
    struct listening {
        const char *link; /* what a descriptor of it reads as */
        uint16_t port;
        bool ipv6, owned;
    } *items;
    size_t count, capacity;
};

/* The kernel prints each 32 bits of an address as a number of this machine. */
static bool reaches_loopback(const char *digits, bool *ipv6) {
    uint32_t words[4] = {0};
    size_t count = strlen(digits) / 8;
    for (size_t i = 0; i < count && i < LENGTH(words); i++)
        words[i] = ntohl((uint32_t)bytes_number((struct bytes){digits + 8 * i, 8}, 16));
    uint32_t last = words[count == 1 ? 0 : 3];
    bool zeros = count == 1 || (!words[0] && !words[1]);
    *ipv6 = count == 4 && zeros && !words[2] && last == 1;
    return *ipv6 || (zeros && (!last || last == INADDR_LOOPBACK));
}

/* Listening sockets come first in the table, and the rest can be long. */
static void read_table(struct arena *arena, const char *path, uint16_t port,
                       struct sockets *sockets) {
    FILE *table = fopen(path, "re");
    char line[LINE_BYTES];
    for (size_t row = 0; table && fgets(line, sizeof line, table); row++) {
        enum { LOCAL = 1, STATE = 3, INODE = 9 };
        struct strings columns = bytes_split(arena, bytes_of(line), " \n");
        struct listening one = {0};
        if (!row || columns.count <= INODE)
            continue;
        if (bytes_number(bytes_of(columns.items[STATE]), 16) != TCP_LISTEN)
            break;
        struct bytes local = bytes_of(columns.items[LOCAL]);
        one.port = (uint16_t)bytes_number(bytes_after(local, ":"), 16);
        one.link = arena_printf(arena, "socket:[%s]", columns.items[INODE]);
        if ((!port || one.port == port) &&
            reaches_loopback(arena_copy(arena, bytes_until(local, ":")), &one.ipv6))
            *LIST_PUSH(arena, sockets) = one;
    }
    if (table)
        fclose(table);
}

static bool mark_owned(struct arena *arena, pid_t pid, struct sockets sockets) {
    const char *folder = arena_printf(arena, "/proc/%d/fd", (int)pid);
    struct strings names = folder_list(arena, folder);
    bool any = false;
    FOR_EACH(name, names) {
        char link[LINE_BYTES] = "";
        if (readlink(path_join(arena, folder, *name), link, sizeof link - 1) < 0)
            continue;
        FOR_EACH(one, sockets)
            if (strcmp(one->link, link) == 0)
                any = one->owned = true;
    }
    return any;
}

/* Those at `port`, or at any if that is 0. */
static struct sockets find_sockets(struct arena *arena, uint16_t port, pid_t group,
                                   struct listener *listener) {
    struct sockets sockets = {0};
    read_table(arena, "/proc/net/tcp", port, &sockets);
    read_table(arena, "/proc/net/tcp6", port, &sockets);
    struct strings names = sockets.count ? folder_list(arena, "/proc") : (struct strings){0};
    *listener = (struct listener){port};
    FOR_EACH(name, names) {
        pid_t pid = (pid_t)bytes_number(bytes_of(*name), 10);
        if (pid && getpgid(pid) == group && mark_owned(arena, pid, sockets) &&
            listener->count < LISTENER_MAX_OWNERS)
            listener->owners[listener->count++] = pid;
    }
    return sockets;
}

bool listener_find(uint16_t port, pid_t group, struct listener *listener) {
    SCOPED(arena) arena = {0};
    struct sockets sockets = find_sockets(&arena, port, group, listener);
    bool all = sockets.count > 0;
    listener->ipv6 = true;
    FOR_EACH(one, sockets) {
        all &= one->owned;
        listener->ipv6 &= one->ipv6;
    }
    return all;
}

uint64_t sockets_in_use(void) {
    SCOPED(arena) arena = {0};
    struct bytes first = file_contents(&arena, "/proc/net/sockstat", STATUS_BYTES),
                 second = file_contents(&arena, "/proc/net/sockstat6", STATUS_BYTES);
    return bytes_number(bytes_after(first, "TCP: inuse"), 10) +
           bytes_number(bytes_after(second, "TCP6: inuse"), 10);
}

uint16_t listener_any_port(pid_t group) {
    SCOPED(arena) arena = {0};
    struct sockets sockets = find_sockets(&arena, 0, group, &(struct listener){0});
    FOR_EACH(one, sockets)
        if (one->owned)
            return one->port;
    return 0;
}

/* Whether some thread is in one of these states, as `ps` spells them. */
static bool has_thread(const struct listener *listener, const char *states) {
    SCOPED(arena) arena = {0};
    for (size_t i = 0; i < listener->count; i++) {
        const char *folder = arena_printf(&arena, "/proc/%d/task", (int)listener->owners[i]);
        struct strings threads = folder_list(&arena, folder);
        FOR_EACH(thread, threads) {
            struct bytes state = bytes_after_last(
                file_contents(&arena, arena_printf(&arena, "%s/%s/stat", folder, *thread),
                              STATUS_BYTES),
                ") ");
            if (state.size && strchr(states, *state.data))
                return true;
        }
    }
    return false;
}

bool listener_is_busy(const struct listener *listener) {
    return has_thread(listener, "RD");
}

bool listener_is_alive(const struct listener *listener) {
    return has_thread(listener, "RDSTt");
}

void socket_acknowledge(int fd) {
    setsockopt(fd, IPPROTO_TCP, TCP_QUICKACK, &(int){1}, sizeof(int));
}
