#include "os/events.h"

#include "base/units.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

static int wake_pipe[2] = {-1, -1};
static volatile sig_atomic_t interrupt;

static void on_signal(int number) {
    int saved = errno;
    if (number != SIGCHLD && number != SIGPIPE && number != SIGXFSZ && !interrupt)
        interrupt = number;
    ssize_t written = write(wake_pipe[1], "", 1);
    (void)written; /* a full pipe wakes the reader just as well */
    errno = saved;
}

bool events_start(struct error *error) {
    /* The last two are caught, not ignored, so that children get their default back. */
    static const int numbers[] = {SIGINT, SIGTERM, SIGHUP, SIGCHLD, SIGPIPE, SIGXFSZ};
    if (pipe2(wake_pipe, O_CLOEXEC | O_NONBLOCK) != 0)
        return error_system(error, "make", "a pipe");
    struct sigaction action = {.sa_handler = on_signal, .sa_flags = SA_RESTART | SA_NOCLDSTOP}, old;
    sigset_t none;
    for (size_t i = 0; i < LENGTH(numbers); i++)
        if (numbers[i] != SIGHUP ||
            (sigaction(SIGHUP, NULL, &old) == 0 && old.sa_handler != SIG_IGN))
            sigaction(numbers[i], &action, NULL);
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    return true;
}

int events_interrupt(void) {
    return interrupt;
}

int events_notify_fd(void) {
    return wake_pipe[1];
}

void events_wait(double deadline, const int *fds, size_t count) {
    struct pollfd *polled = memory_zeroed((count + 1) * sizeof *polled);
    for (size_t i = 0; i <= count; i++)
        polled[i] = (struct pollfd){.fd = i < count ? fds[i] : wake_pipe[0], .events = POLLIN};
    double seconds = fmin(fmax(deadline - now(), 0), 60);
    poll(polled, count + 1, (int)(seconds * 1000 + 0.999));
    char drained[4096];
    if (polled[count].revents && read(wake_pipe[0], drained, sizeof drained) < 0)
        errno = 0;
    free(polled);
}
