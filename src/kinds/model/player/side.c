#include "kinds/model/player/side.h"

#include "base/text.h"
#include "base/units.h"
#include "os/cores.h"
#include "os/kernel.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

enum { QUICK_EXCHANGES = 20 }; /* in a period; slower ones gain more by working side by side */
static const double period_seconds = 0.1;

void pinning_release(struct cpu_pinning *pinning) {
    if (pinning->next)
        core_pin(0, ANY_CORE);
}

void pinning_update(struct cpu_pinning *pinning, const struct side *sides, size_t count) {
    pinning->exchanges++;
    if (now() < pinning->next)
        return;
    int core = ANY_CORE;
    pinning_release(pinning);
    if (!pinning->next || pinning->exchanges >= QUICK_EXCHANGES) {
        usleep(1); /* the system wakes it on the core that has the least to do */
        core = core_current();
    }
    core_pin(0, core);
    for (size_t i = 0; i < count; i++)
        if (sides[i].pid)
            core_pin(sides[i].pid, core);
    pinning->exchanges = 0;
    pinning->next = now() + period_seconds;
}

enum { LOOK_MS = 20, READ_BYTES = 1 << 16, FIRST_REPLY_SECONDS = 60 };

bool side_start(struct side *side, struct error *error) {
    int requests[2] = {-1, -1}, replies[2] = {-1, -1};
    bool ok =
        log_reset(&side->log, error) &&
        ((pipe_open(requests) && pipe_open(replies)) || error_system(error, "make", "a pipe")) &&
        process_start(&(struct launch){side->command, .fd_count = 3,
                                       .fds = {{requests[0], STDIN_FILENO},
                                               {replies[1], STDOUT_FILENO},
                                               {side->log.fd, STDERR_FILENO}}},
                      &side->pid, error);
    close(requests[0]);
    close(replies[1]);
    side->requests_fd = requests[1];
    side->replies_fd = replies[0];
    if (!ok) {
        close(requests[1]);
        close(replies[0]);
        return false;
    }
    fcntl(side->requests_fd, F_SETFL, O_NONBLOCK);
    fcntl(side->replies_fd, F_SETFL, O_NONBLOCK);
    side->has_replied = false;
    side->taken = 0;
    buffer_truncate(&side->input, 0);
    return true;
}

static void disconnect(struct side *side, enum silence silence) {
    close(side->requests_fd);
    close(side->replies_fd);
    side->pid = 0;
    side->silence = silence;
}

void side_end(struct side *side, enum silence silence) {
    process_kill(side->pid);
    disconnect(side, silence);
}

bool side_has_ended(struct side *side) {
    if (side->pid && process_ended(side->pid, &side->wait_status))
        disconnect(side, SILENCE_DEATH);
    return !side->pid;
}

void side_stop(struct side *side) {
    if (side->pid)
        side_end(side, SILENCE_NONE);
}

void side_close(struct side *side) {
    side_stop(side);
    log_close(&side->log);
    buffer_release(&side->request);
    buffer_release(&side->input);
}

void side_read_log(const struct side *side, size_t most, struct buffer *out) {
    log_tail(&side->log, log_size(&side->log) > most ? log_size(&side->log) - most : 0, out);
}

void side_watch(struct side *side, struct side_limits limits) {
    uint64_t rss = side->pid ? process_rss_bytes(side->worker ? side->worker : side->pid) : 0;
    side->peak_rss_bytes = max_count(rss, side->peak_rss_bytes);
    log_cap(&side->log);
    if (rss > limits.memory_bytes)
        side_end(side, SILENCE_MEMORY);
}

static void send_more(struct side *side) {
    ssize_t size =
        write(side->requests_fd, side->request.data + side->sent, side->request.size - side->sent);
    side->sent = size >= 0        ? side->sent + (size_t)size
                 : errno == EPIPE ? side->request.size
                                  : side->sent;
}

/* Blank lines are passed over. `from` is where a line break may first be. */
static void take_line(struct side *side, size_t from) {
    for (const char *stop; !side->line.data && (stop = memchr(buffer_text(&side->input) + from,
                                                              '\n', side->input.size - from));) {
        struct bytes line = {side->input.data + side->taken,
                             (size_t)(stop - side->input.data) - side->taken};
        from = side->taken += line.size + 1;
        if (bytes_trim(line).size)
            side->line = line;
    }
}

/* False at the end of its output. */
static bool receive(struct side *side) {
    size_t before = side->input.size;
    ssize_t size = read(side->replies_fd, buffer_reserve(&side->input, READ_BYTES), READ_BYTES);
    buffer_truncate(&side->input, before + (size > 0 ? (size_t)size : 0));
    take_line(side, before);
    if (!side->line.data && side->input.size > REPLY_MAX_BYTES)
        side_end(side, SILENCE_ENDLESS);
    return size != 0;
}

static void begin(struct side *side) {
    size_t rest = side->input.size - side->taken;
    if (rest)
        memmove(side->input.data, side->input.data + side->taken, rest);
    buffer_truncate(&side->input, rest);
    side->sent = side->taken = 0;
    side->line = (struct bytes){0};
    if (!side->pid)
        return;
    side->silence = SILENCE_NONE;
    send_more(side);
    take_line(side, 0);
}

static void look_at(struct side *side, struct side_limits limits, double waited) {
    if (process_ended(side->pid, &side->wait_status)) {
        receive(side); /* it may have replied just before it ended */
        if (side->pid)
            disconnect(side, SILENCE_DEATH);
    } else if (waited >
               (side->has_replied ? limits.seconds : fmax(limits.seconds, FIRST_REPLY_SECONDS))) {
        side_end(side, SILENCE_STALL);
    } else {
        side_watch(side, limits);
    }
}

void sides_exchange(struct side *sides, size_t count, struct side_limits limits) {
    bool closed[MAX_SIDES] = {0};
    double started = now(), looked = started;
    for (size_t i = 0; i < count; i++)
        begin(&sides[i]);
    for (;;) {
        struct pollfd polled[2 * MAX_SIDES];
        bool waiting = false, ending = false;
        for (size_t i = 0; i < count; i++) {
            bool due = sides[i].pid && !sides[i].line.data;
            polled[2 * i] =
                (struct pollfd){due && !closed[i] ? sides[i].replies_fd : -1, POLLIN, 0};
            polled[2 * i + 1] = (struct pollfd){
                due && sides[i].sent < sides[i].request.size ? sides[i].requests_fd : -1, POLLOUT,
                0};
            waiting |= due;
            ending |= due && closed[i];
        }
        if (!waiting)
            return;
        poll(polled, 2 * count, ending ? 1 : LOOK_MS);
        bool look = ending || now() > looked + LOOK_MS / 1e3;
        looked = look ? now() : looked;
        for (size_t i = 0; i < count; i++) {
            if (polled[2 * i + 1].revents)
                send_more(&sides[i]);
            if (polled[2 * i].revents)
                closed[i] = !receive(&sides[i]);
            if (look && sides[i].pid && !sides[i].line.data)
                look_at(&sides[i], limits, looked - started);
        }
    }
}
