#include "base/process.h"

#include "base/events.h"
#include "base/files.h"
#include "base/spawn.h"
#include "base/text.h"
#include "base/units.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MAX_STARTED = 1 << 14, END_ALL_ROUNDS = 100 };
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

static bool is_child(struct arena *arena, const char *pid, pid_t parent) {
    struct buffer status = {0};
    struct error ignored;
    bool ours = file_read(arena_printf(arena, "/proc/%s/stat", pid), 4096, &status, &ignored);
    const char *name_end = ours ? strrchr(status.data, ')') : NULL;
    ours = name_end && strlen(name_end) > 4 && strtol(name_end + 4, NULL, 10) == parent;
    buffer_release(&status);
    return ours;
}

/* A child cannot be replaced under its id until we reap it, so these ids are safe to signal. */
void process_end_all(void) {
    siginfo_t info;
    for (int round = 0;
         round < END_ALL_ROUNDS && waitid(P_ALL, 0, &info, WEXITED | WNOHANG | WNOWAIT) == 0;
         round++) {
        struct arena arena = {0};
        struct strings names = {0}, children = {0};
        struct error ignored;
        if (!folder_names(&arena, "/proc", &names, &ignored))
            round = END_ALL_ROUNDS;
        for (size_t i = 0; i < names.count; i++) {
            pid_t pid = (pid_t)strtol(names.items[i], NULL, 10);
            if (pid > 0 && is_child(&arena, names.items[i], getpid()) && kill(pid, SIGKILL) == 0)
                strings_add(&arena, &children, names.items[i]);
        }
        for (size_t i = 0; i < children.count; i++)
            reap((pid_t)strtol(children.items[i], NULL, 10), NULL);
        arena_release(&arena);
    }
}

pid_t process_child_of(pid_t parent) {
    struct arena arena = {0};
    struct strings names = {0};
    pid_t child = 0;
    bool listed = folder_names(&arena, "/proc", &names, &(struct error){0});
    for (size_t i = 0; listed && !child && i < names.count; i++)
        if (is_child(&arena, names.items[i], parent))
            child = (pid_t)strtol(names.items[i], NULL, 10);
    arena_release(&arena);
    return child;
}

uint64_t process_figure(pid_t pid, const char *file, const char *label) {
    struct arena arena = {0};
    struct bytes text = file_contents(&arena, arena_printf(&arena, "/proc/%d/%s", (int)pid, file),
                                      OUTPUT_MAX_BYTES);
    uint64_t figure = bytes_number(bytes_until(bytes_after(text, label), "\n"), 10);
    arena_release(&arena);
    return figure;
}

void process_reap_orphans(void) {
    siginfo_t info = {0};
    while (waitid(P_ALL, 0, &info, WEXITED | WNOHANG | WNOWAIT) == 0 && info.si_pid &&
           !find_started(info.si_pid)) {
        reap(info.si_pid, NULL);
        info.si_pid = 0;
    }
}

bool process_start(const struct launch *launch, pid_t *pid, struct error *error) {
    struct arena arena = {0};
    const char *name = launch->argv.items[0];
    const char *program = strchr(name, '/') ? name : program_find(&arena, name);
    errno = program ? EAGAIN : ENOENT;
    *pid = program && started_count < MAX_STARTED ? spawn(launch, program) : -1;
    bool ok = *pid > 0 || error_system(error, "run", name);
    if (ok)
        started[started_count++] = *pid;
    else
        *pid = 0;
    arena_release(&arena);
    return ok;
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
    if (pipe2(output, O_CLOEXEC) != 0)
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
    if ((ended || task->timed_out) && task->output_fd >= 0)
        close(task->output_fd);
    return ended || task->timed_out;
}

bool task_run(struct task *task, struct launch launch, double deadline, struct error *error) {
    if (!task_start(task, launch, error))
        return false;
    task_wait(task, deadline);
    return true;
}

bool task_start_fed(struct task *task, struct launch launch, struct bytes input,
                    struct error *error) {
    int fd = memfd_create("fuzzgate-stdin", MFD_CLOEXEC);
    launch.fds[launch.fd_count].ours = fd;
    launch.fds[launch.fd_count++].theirs = STDIN_FILENO;
    bool ok = ((fd >= 0 && write_all(fd, input) && lseek(fd, 0, SEEK_SET) == 0) ||
               error_system(error, "make", "a file in memory")) &&
              task_start(task, launch, error);
    if (fd >= 0)
        close(fd);
    return ok;
}

void task_wait(struct task *task, double deadline) {
    while (!task_poll(task, deadline))
        events_wait(deadline, &task->output_fd, 1);
}

const char *command_output(struct arena *arena, struct launch launch) {
    struct task task = {.stdout_only = true, .most = ANSWER_MAX_BYTES};
    struct error ignored;
    bool ok = task_run(&task, launch, now() + ANSWER_SECONDS, &ignored) && task_succeeded(&task);
    const char *output = ok ? arena_copy(arena, bytes_trim(buffer_view(&task.output))) : NULL;
    buffer_release(&task.output);
    return output;
}

const char *environment_value(struct strings variables, const char *name) {
    size_t size = strcspn(name, "=");
    for (size_t i = 0; i < variables.count; i++)
        if (strncmp(variables.items[i], name, size) == 0 && variables.items[i][size] == '=')
            return variables.items[i] + size + 1;
    return NULL;
}

void environment_inherit(struct arena *arena, struct strings *variables) {
    size_t own = variables->count;
    for (char **variable = environ; *variable; variable++)
        if (!text_starts(*variable, "FUZZGATE_") &&
            !environment_value((struct strings){variables->items, own, 0}, *variable))
            strings_add(arena, variables, *variable);
}

const char *describe_ending(struct arena *arena, int wait_status) {
    if (!WIFSIGNALED(wait_status))
        return arena_printf(arena, "exited with status %d", WEXITSTATUS(wait_status));
    const char *name = sigabbrev_np(WTERMSIG(wait_status));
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
    ssize_t size = readlink("/proc/self/exe", path, sizeof path);
    return arena_copy(arena, (struct bytes){path, size > 0 ? (size_t)size : 0});
}

size_t usable_cores(void) {
    cpu_set_t allowed;
    size_t cores =
        sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? (size_t)CPU_COUNT(&allowed) : 1;
    struct buffer quota = {0};
    struct error ignored;
    if (file_read("/sys/fs/cgroup/cpu.max", 4096, &quota, &ignored)) {
        char *end;
        size_t time = strtoul(quota.data, &end, 10), period = strtoul(end, NULL, 10);
        if (time && period && (time + period - 1) / period < cores)
            cores = (time + period - 1) / period;
    }
    buffer_release(&quota);
    return cores;
}
