#include "os/process.h"

#include "base/files.h"
#include "base/mask.h"
#include "base/text.h"
#include "base/units.h"
#include "os/events.h"
#include "os/kernel.h"

#include <ctype.h>
#include <errno.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/personality.h>
#include <sys/resource.h>
#include <sys/wait.h>

enum { MAX_STARTED = 1 << 14, END_ALL_ROUNDS = 100, END_ROUNDS = 200, ROUND_US = 10000 };
enum { SPARE_FD_BASE = 256, RESUME_MS = 50, MAX_RESUMES = 600 };
enum { ANSWER_SECONDS = 60, ANSWER_MAX_BYTES = 1 << 26 };

/* Children that some module waits for. All others are adopted orphans. */
static pid_t started[MAX_STARTED];
static size_t started_count;

static pid_t *find_started(pid_t pid) {
    for (size_t i = 0; i < started_count; i++)
        if (started[i] == pid)
            return &started[i];
    return NULL;
}

static void reap(pid_t pid, int *wait_status) {
    while (waitpid(pid, wait_status, 0) < 0 && errno == EINTR)
        ;
    pid_t *entry = find_started(pid);
    if (entry)
        *entry = started[--started_count];
}

void process_adopt_orphans(void) {
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) == 0 && files.rlim_cur < MAX_STARTED) {
        files.rlim_cur = files.rlim_max < MAX_STARTED ? files.rlim_max : MAX_STARTED;
        setrlimit(RLIMIT_NOFILE, &files);
    }
}

struct pids {
    pid_t *items;
    size_t count, capacity;
};

static struct pids process_list(struct arena *arena) {
    struct strings names = folder_list(arena, "/proc");
    struct pids pids = {0};
    for (size_t i = 0; i < names.count; i++)
        if (isdigit((unsigned char)*names.items[i]))
            *LIST_PUSH(arena, &pids) = (pid_t)strtol(names.items[i], NULL, 10);
    return pids;
}

void process_end_matching(bool (*end_one)(pid_t pid, const void *context), const void *context) {
    /* A process may fork and exit during a round, so two rounds in a row must find none. */
    for (int round = 0, quiet = 0; quiet < 2 && round < END_ROUNDS; round++) {
        SCOPED(arena) arena = {0};
        struct pids all = process_list(&arena);
        bool found = false;
        for (size_t i = 0; i < all.count; i++)
            found |= end_one(all.items[i], context);
        quiet = found ? 0 : quiet + 1;
        usleep(ROUND_US);
    }
}

static struct pids children_of(struct arena *arena, pid_t parent) {
    struct pids all = process_list(arena), children = {0};
    FOR_EACH(pid, all)
        if (process_figure(*pid, "status", "\nPPid:") == (uint64_t)parent)
            *LIST_PUSH(arena, &children) = *pid;
    return children;
}

/* A child cannot be replaced under its id until we reap it, so these ids are safe to signal. */
void process_end_all(void) {
    siginfo_t info;
    for (int round = 0;
         round < END_ALL_ROUNDS && waitid(P_ALL, 0, &info, WEXITED | WNOHANG | WNOWAIT) == 0;
         round++) {
        SCOPED(arena) arena = {0};
        struct pids children = children_of(&arena, getpid()), killed = {0};
        for (size_t i = 0; i < children.count; i++)
            if (kill(children.items[i], SIGKILL) == 0)
                *LIST_PUSH(&arena, &killed) = children.items[i];
        for (size_t i = 0; i < killed.count; i++)
            reap(killed.items[i], NULL);
    }
}

pid_t process_child_of(pid_t parent) {
    SCOPED(arena) arena = {0};
    struct pids children = children_of(&arena, parent);
    return children.count ? children.items[0] : 0;
}

uint64_t process_figure(pid_t pid, const char *file, const char *label) {
    SCOPED(arena) arena = {0};
    struct bytes text = file_contents(&arena, arena_printf(&arena, "/proc/%d/%s", (int)pid, file),
                                      OUTPUT_MAX_BYTES);
    return bytes_number(bytes_until(bytes_after(text, label), "\n"), 10);
}

uint64_t process_rss_bytes(pid_t pid) {
    return process_figure(pid, "status", "VmRSS:") << 10;
}

uint64_t process_read_calls(pid_t pid) {
    return process_figure(pid, "io", "syscr:");
}

void process_reap_orphans(void) {
    siginfo_t info = {0};
    while (waitid(P_ALL, 0, &info, WEXITED | WNOHANG | WNOWAIT) == 0 && info.si_pid &&
           !find_started(info.si_pid)) {
        reap(info.si_pid, NULL);
        info.si_pid = 0;
    }
}

/* Until the exec, our handlers would swallow the child's signals. */
static void restore_signals(const sigset_t *mask) {
    struct sigaction action;
    for (int number = 1; number <= SIGSYS; number++)
        if (sigaction(number, NULL, &action) == 0 && action.sa_handler != SIG_IGN)
            signal(number, SIG_DFL);
    sigprocmask(SIG_SETMASK, mask, NULL);
}

static struct launch_confinement usual_confinement;
static bool (*added_confinement)(void);

void process_confine_all(struct launch_confinement otherwise, bool (*always)(void)) {
    usual_confinement = otherwise;
    added_confinement = always;
}

static bool confine(const struct launch *launch) {
    struct launch_confinement own =
        launch->confinement.enter ? launch->confinement : usual_confinement;
    return (!own.enter || own.enter(own.context)) && (!added_confinement || added_confinement());
}

/* Returns only on a failure, with errno set. */
static void set_up_and_exec(const struct launch *launch, const char *program, pid_t parent) {
    setpgid(0, 0);
    signal_on_parent_death(SIGKILL);
    if (getppid() != parent || !confine(launch) || (launch->folder && chdir(launch->folder) != 0))
        return;
    int spare[LAUNCH_MAX_FDS], null = open("/dev/null", O_RDWR | O_CLOEXEC);
    for (size_t i = 0; i < launch->fd_count; i++)
        spare[i] = fcntl(launch->fds[i].ours, F_DUPFD_CLOEXEC, SPARE_FD_BASE);
    for (int fd = 0; null >= 0 && fd <= STDERR_FILENO; fd++)
        dup2(null, fd);
    for (size_t i = 0; i < launch->fd_count; i++)
        if (dup2(spare[i], launch->fds[i].theirs) < 0)
            return;
    if (launch->for_target) {
        personality((unsigned long)personality(0xffffffff) | ADDR_NO_RANDOMIZE);
        /* The kernel ignores a limit of 0 when cores are piped to a handler, but honours 1. */
        if (setrlimit(RLIMIT_CORE, &(struct rlimit){1, 1}) != 0)
            setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    }
    execve(program, (char *const *)launch->argv.items,
           launch->environment.count ? (char *const *)launch->environment.items : environ);
}

/* Returns 0 once the exec has closed `report`, or else the errno that the child wrote to it. A
 * child that someone has stopped is resumed. */
static int await_exec(pid_t pid, int report) {
    for (int resumes = 0; resumes < MAX_RESUMES; resumes++) {
        int reason = 0;
        if (poll(&(struct pollfd){.fd = report, .events = POLLIN}, 1, RESUME_MS) > 0)
            return read(report, &reason, sizeof reason) < 0 ? errno : reason;
        kill(pid, SIGCONT);
    }
    return ETIMEDOUT;
}

/* Returns the child's id, or -1 with errno set and no child left. posix_spawn cannot confine a
 * child or end it with us, and waits forever for one that is stopped before its exec. */
static pid_t spawn(const struct launch *launch, const char *program) {
    int report[2];
    sigset_t all, mask;
    if (!pipe_open(report))
        return -1;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, &mask);
    pid_t parent = getpid(), pid = fork();
    if (pid == 0) {
        int spare = fcntl(report[1], F_DUPFD_CLOEXEC, SPARE_FD_BASE);
        restore_signals(&mask);
        set_up_and_exec(launch, program, parent);
        _exit(write(spare, &errno, sizeof errno) < 0 ? 126 : 127);
    }
    close(report[1]);
    int reason = pid < 0 ? errno : await_exec(pid, report[0]);
    if (reason && pid > 0) {
        kill(pid, SIGKILL);
        waitpid(pid, NULL, 0);
    }
    close(report[0]);
    sigprocmask(SIG_SETMASK, &mask, NULL);
    errno = reason;
    return reason ? -1 : pid;
}

bool process_start(const struct launch *launch, pid_t *pid, struct error *error) {
    SCOPED(arena) arena = {0};
    const char *name = launch->argv.items[0];
    const char *program = strchr(name, '/') ? name : program_find(&arena, name);
    errno = program ? EAGAIN : ENOENT;
    pid_t child = program && started_count < MAX_STARTED ? spawn(launch, program) : -1;
    *pid = child > 0 ? child : 0;
    if (*pid)
        process_keep(child);
    return *pid || error_system(error, "run", name);
}

void process_keep(pid_t pid) {
    started[started_count++] = pid;
}

int process_await(pid_t pid) {
    for (int status;;) {
        if (waitpid(pid, &status, WUNTRACED) < 0) {
            if (errno != EINTR)
                return -1;
        } else if (WIFSTOPPED(status)) {
            kill(pid, SIGCONT);
        } else {
            return status;
        }
    }
}

bool process_ended(pid_t pid, int *wait_status) {
    siginfo_t info = {0};
    if (waitid(P_PID, (id_t)pid, &info, WEXITED | WNOHANG | WNOWAIT) != 0 || info.si_pid == 0)
        return false;
    kill(-pid, SIGKILL);
    reap(pid, wait_status);
    return true;
}

void process_kill(pid_t pid) {
    kill(-pid, SIGKILL);
    kill(pid, SIGKILL);
    reap(pid, NULL);
}

bool task_start(struct task *task, struct launch launch, struct error *error) {
    int output[2];
    if (!pipe_open(output))
        return error_system(error, "make", "a pipe");
    for (int fd = STDOUT_FILENO; fd <= (task->stdout_only ? STDOUT_FILENO : STDERR_FILENO); fd++) {
        launch.fds[launch.fd_count].ours = output[1];
        launch.fds[launch.fd_count++].theirs = fd;
    }
    bool ok = process_start(&launch, &task->pid, error);
    close(output[1]);
    task->output_fd = output[0];
    task->timed_out = false;
    buffer_truncate(&task->output, 0);
    if (ok)
        fcntl(output[0], F_SETFL, O_NONBLOCK);
    else
        close(output[0]);
    return ok;
}

static void collect(struct task *task) {
    size_t most = task->most ? task->most : OUTPUT_MAX_BYTES;
    char chunk[OUTPUT_MAX_BYTES / 2];
    for (int reads = 0; reads < 32 && task->output_fd >= 0; reads++) {
        ssize_t size = read(task->output_fd, chunk, sizeof chunk);
        size_t room = most - task->output.size;
        if (size == 0) {
            close(task->output_fd);
            task->output_fd = -1;
        }
        if (size <= 0)
            return;
        if (task->keep_end && (size_t)size > room) {
            size_t kept = task->output.size / 2;
            memmove(task->output.data, task->output.data + task->output.size - kept, kept);
            buffer_truncate(&task->output, kept);
            room = most - kept;
        }
        buffer_add(&task->output, (struct bytes){chunk, (size_t)size < room ? (size_t)size : room});
    }
}

bool task_poll(struct task *task, double deadline) {
    bool ended = process_ended(task->pid, &task->wait_status);
    collect(task);
    task->timed_out = !ended && (now() >= deadline || events_interrupt());
    if (task->timed_out)
        process_kill(task->pid);
    if (!ended && !task->timed_out)
        return false;
    if (task->output_fd >= 0)
        close(task->output_fd);
    if (!task->stdout_only && !task->verbatim)
        mask_secrets(&task->output);
    return true;
}

bool task_run(struct task *task, struct launch launch, double deadline, struct error *error) {
    if (!task_start(task, launch, error))
        return false;
    task_wait(task, deadline);
    return true;
}

bool task_start_fed(struct task *task, struct launch launch, struct bytes input,
                    struct error *error) {
    SCOPED_FD int fd = memory_file_open("fuzzgate-stdin");
    launch.fds[launch.fd_count].ours = fd;
    launch.fds[launch.fd_count++].theirs = STDIN_FILENO;
    return ((fd >= 0 && write_all(fd, input) && lseek(fd, 0, SEEK_SET) == 0) ||
            error_system(error, "make", "a file in memory")) &&
           task_start(task, launch, error);
}

void task_wait(struct task *task, double deadline) {
    while (!task_poll(task, deadline))
        events_wait(deadline, &task->output_fd, 1);
}

const char *command_output(struct arena *arena, struct launch launch) {
    SCOPED(task) task = {.stdout_only = true, .most = ANSWER_MAX_BYTES};
    struct error ignored;
    bool ok = task_run(&task, launch, now() + ANSWER_SECONDS, &ignored) && task_succeeded(&task);
    return ok ? arena_copy(arena, bytes_trim(buffer_view(&task.output))) : NULL;
}

const char *describe_ending(struct arena *arena, int wait_status) {
    if (!WIFSIGNALED(wait_status))
        return arena_printf(arena, "exited with status %d", WEXITSTATUS(wait_status));
    const char *name = signal_name(WTERMSIG(wait_status));
    return name ? arena_printf(arena, "was killed by SIG%s", name)
                : arena_printf(arena, "was killed by signal %d", WTERMSIG(wait_status));
}

const char *program_find(struct arena *arena, const char *name) {
    const char *search = strchr(name, '/') ? "." : getenv("PATH");
    for (search = search ? search : "/usr/bin:/bin"; *search; search += *search == ':') {
        struct bytes folder = bytes_until(bytes_of(search), ":");
        const char *path = path_join(arena, folder.size ? arena_copy(arena, folder) : ".", name);
        if (access(path, X_OK) == 0 && !path_is_folder(path))
            return path_absolute(arena, path);
        search += folder.size;
    }
    return NULL;
}

const char *program_own_path(struct arena *arena) {
    char path[PATH_MAX];
    executable_path(path);
    return arena_copy(arena, bytes_of(path));
}

size_t usable_cores(void) {
    cpu_set_t allowed;
    size_t cores =
        sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? (size_t)CPU_COUNT(&allowed) : 1;
    SCOPED(arena) arena = {0};
    struct bytes quota = file_contents(&arena, "/sys/fs/cgroup/cpu.max", 4096);
    size_t time = bytes_number(quota, 10), period = bytes_number(bytes_after(quota, " "), 10);
    size_t granted = time && period ? (time + period - 1) / period : cores;
    return granted < cores ? granted : cores;
}
