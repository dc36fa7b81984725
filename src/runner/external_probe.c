#include "runner/external_probe.h"

#include "base/files.h"
#include "base/text.h"
#include "base/units.h"
#include "build/kind.h"
#include "runner/environment.h"
#include "runner/kind_running.h"
#include "runner/tracebacks.h"

#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <sys/wait.h>

enum { MAX_EXECUTIONS = 1 << 14 }; /* each is a word of the command */

static const double stack_seconds = 0.3; /* for a program that was told to abort to print its own */

static void add_libfuzzer_arguments(const struct external_probe *probe, struct arena *arena,
                                    struct strings *argv) {
    const struct target *target = probe->build->target;
    /* `watch` enforces the timeout. Some engines take 0 literally, so it is not turned off. */
    STRINGS_ADD(arena, argv, "-timeout=1000000",
                arena_printf(arena, "-artifact_prefix=%s/", probe->sandbox.files),
                arena_printf(arena, "-rss_limit_mb=%" PRIu64, (target->rss_limit >> 20) + 1),
                arena_printf(arena, "-detect_leaks=%d", target->leaks));
}

static const struct replayer libfuzzer_replayer = {add_libfuzzer_arguments};

static const char *input_path(struct arena *arena, const struct external_probe *probe,
                              size_t index) {
    return arena_printf(arena, "%s/%06zu", probe->inputs, index);
}

static bool write_inputs(struct external_probe *probe, struct arena *arena, struct error *error) {
    const struct sequence *sequence = probe->sequence;
    SCOPED(buffer) file = {0};
    size_t count = probe->placeholder              ? 0
                   : probe->replayer->reads_folder ? probe->asked
                                                   : sequence->count;
    bool ok = true;
    for (size_t i = 0; ok && i < count; i++) {
        input_encode(probe->build->target, sequence->items[i % sequence->count], &file);
        ok = file_replace_lazily(input_path(arena, probe, i), buffer_view(&file), error);
    }
    while (probe->written > count)
        unlink(input_path(arena, probe, --probe->written));
    probe->written = count;
    return ok;
}

static struct launch command_of(const struct external_probe *probe, struct arena *arena) {
    const struct target *target = probe->build->target;
    struct launch launch = {
        variant_command(arena, probe->variant), .folder = probe->folder, .fd_count = 2,
        .fds = {{probe->log.fd, STDOUT_FILENO}, {probe->log.fd, STDERR_FILENO}}};
    probe->replayer->add_arguments(probe, arena, &launch.argv);
    bool takes_paths = !probe->replayer->reads_folder && !probe->replayer->serves;
    for (size_t i = 0; takes_paths && i < probe->asked; i++)
        strings_add(arena, &launch.argv, input_path(arena, probe, i % probe->sequence->count));
    FOR_EACH_RUNTIME(runtime)
        if (runtime->stack_variable)
            strings_add(arena, &launch.environment, runtime->stack_variable);
    environment_whole(arena, target, PURPOSE_PROBE, &launch.environment);
    return launch;
}

static bool make_folders(struct external_probe *probe, struct error *error) {
    if (probe->inputs)
        return true;
    if (!sandbox_for_build(&probe->sandbox, probe->build, error))
        return false;
    probe->inputs = probe->sandbox.files;
    probe->begin_mark = arena_printf(&probe->arena, "Running: %s/", probe->inputs);
    probe->end_mark = arena_printf(&probe->arena, "Executed %s/", probe->inputs);
    probe->server.list = path_join(&probe->arena, probe->inputs, "list");
    probe->server.finish_mark = arena_printf(&probe->arena, "Finished %s", probe->server.list);
    return !probe->replayer->open || probe->replayer->open(probe, error);
}

static void close_requests(struct external_probe *probe) {
    if (probe->server.open)
        close(probe->server.fd);
    probe->server.open = false;
}

static bool launch_process(struct external_probe *probe, struct arena *arena, struct error *error) {
    struct launch launch = command_of(probe, arena);
    int ends[2] = {-1, -1};
    if (probe->replayer->serves && pipe2(ends, O_CLOEXEC) != 0)
        return error_system(error, "make", "a pipe");
    SCOPED_FD int theirs = ends[0];
    probe->server.open = probe->replayer->serves;
    probe->server.fd = ends[1];
    if (probe->server.open) {
        launch.fds[launch.fd_count].ours = theirs;
        launch.fds[launch.fd_count++].theirs = STDIN_FILENO;
        probe->launched = now();
    }
    return sandbox_prepare(&probe->sandbox, 0, arena, &launch, error) &&
           process_start(&launch, &probe->pid, error);
}

/* A process that has died does not read the request, and the next poll finds that. */
static bool send_request(struct external_probe *probe, struct arena *arena, struct error *error) {
    SCOPED(buffer) list = {0};
    for (size_t i = 0; i < probe->asked; i++)
        buffer_printf(&list, "%s\n", input_path(arena, probe, i % probe->sequence->count));
    if (!file_replace_lazily(probe->server.list, buffer_view(&list), error))
        return false;
    if (!write_all(probe->server.fd, bytes_of(arena_printf(arena, "%s\n", probe->server.list))))
        close_requests(probe);
    return true;
}

static void start(struct external_probe *probe) {
    SCOPED(arena) arena = {0};
    struct error error;
    if (probe->pid && process_ended(probe->pid, &probe->wait_status))
        probe->pid = 0;
    if (!probe->pid || !probe->server.may_reuse)
        external_probe_stop(probe);
    probe->begun = probe->ended = 0;
    probe->aborted = 0;
    probe->cause = CAUSE_DEATH;
    probe->clean = probe->server.finished = false;
    if (!make_folders(probe, &error) || !write_inputs(probe, &arena, &error) ||
        !log_reset(&probe->log, &error) ||
        (!probe->pid && !launch_process(probe, &arena, &error)) ||
        (probe->replayer->serves && !send_request(probe, &arena, &error))) {
        probe->blocker = blocker_of_error(&probe->arena, &error, false);
        external_probe_stop(probe);
    }
    probe->last_progress = now();
}

void external_probe_start(struct external_probe *probe, const struct build *build,
                          const struct variant *variant, const struct sequence *sequence,
                          double hang_limit, bool may_reuse) {
    uint64_t rounds = sequence->rounds > 1 ? sequence->rounds : 1;
    const struct replayer *own = running_of(build->target)->replayer;
    probe->replayer = own ? own : &libfuzzer_replayer;
    probe->placeholder = input_is_placeholder(build->target, sequence->items[0]);
    probe->build = build;
    probe->variant = variant;
    probe->sequence = sequence;
    probe->hang_limit = hang_limit;
    probe->failed_starts = 0;
    probe->server.may_reuse = may_reuse;
    probe->asked = rounds > MAX_EXECUTIONS / sequence->count && rounds > 1
                       ? MAX_EXECUTIONS
                       : rounds * sequence->count;
    start(probe);
}

/* A target's own output may leave the line unfinished, so the marks are looked for anywhere. */
static void read_progress(struct external_probe *probe) {
    SCOPED(buffer) news = {0};
    log_news(&probe->log, &news);
    log_cap(&probe->log);
    for (struct bytes rest = buffer_view(&news), line; bytes_next_line(&rest, &line);) {
        bool begun = bytes_contain(line, probe->begin_mark) &&
                     (probe->begun < probe->asked || probe->placeholder);
        probe->begun += begun;
        probe->totals.executions += begun;
        if (bytes_contain(line, probe->end_mark))
            probe->ended = probe->begun;
        probe->last_progress = begun ? now() : probe->last_progress;
        probe->server.finished |= bytes_contain(line, probe->server.finish_mark);
    }
    if (probe->begun && probe->launched) {
        probe->start_seconds = now() - probe->launched;
        probe->launched = 0;
    }
}

static void watch(struct external_probe *probe) {
    uint64_t rss = process_rss_bytes(probe->pid);
    probe->totals.peak_rss_bytes = max_count(probe->totals.peak_rss_bytes, rss);
    bool running = probe->begun > probe->ended;
    if (probe->aborted) {
        if (now() > probe->aborted + stack_seconds)
            kill(probe->pid, SIGKILL);
    } else if (rss > probe->build->target->rss_limit) {
        probe->cause = CAUSE_MEMORY;
        kill(probe->pid, SIGKILL);
    } else if (now() > probe->last_progress +
                           (running ? probe->hang_limit : fmax(START_SECONDS, probe->hang_limit))) {
        probe->cause = CAUSE_HANG;
        probe->aborted = now();
        kill(probe->pid, SIGABRT);
    }
}

static void fail_start(struct external_probe *probe) {
    probe->blocker =
        (struct blocker){arena_printf(&probe->arena, "it %s before its first input",
                                      probe->cause == CAUSE_HANG
                                          ? "hung"
                                          : describe_ending(&probe->arena, probe->wait_status)),
                         probe->replayer->start_fix ? probe->replayer->start_fix
                                                    : "fix its set-up, or provide what that needs",
                         log_excerpt(&probe->arena, &probe->log)};
}

/* Whether the trial is over and its process waits for the next. After a clean trial of its own, a
 * process has to exit, because its last steps can fail too. */
static bool ends_served_trial(struct external_probe *probe) {
    if (!probe->server.open || !probe->server.finished || probe->cause != CAUSE_DEATH)
        return false;
    bool clean = probe->ended == probe->asked;
    if (clean && !probe->server.may_reuse) {
        close_requests(probe);
        return false;
    }
    probe->clean = clean;
    probe->wait_status = W_EXITCODE(!clean, 0);
    return true;
}

bool external_probe_poll(struct external_probe *probe) {
    if (!probe->pid)
        return true;
    if (sandbox_is_full(&probe->sandbox)) {
        probe->blocker = blocker_of_full_sandbox(&probe->arena, &probe->sandbox);
        external_probe_stop(probe);
        return true;
    }
    bool over = process_ended(probe->pid, &probe->wait_status);
    read_progress(probe);
    if (!over && ends_served_trial(probe))
        return true;
    if (!over && !probe->replayer->read_failure)
        watch(probe);
    if (!over)
        return false;
    probe->pid = 0;
    probe->clean = probe->wait_status == 0 && (probe->placeholder ? probe->ended == probe->begun
                                                                  : probe->ended == probe->asked);
    if (!probe->clean && probe->replayer->read_failure)
        probe->replayer->read_failure(probe);
    if (probe->clean || probe->begun || probe->replayer->read_failure)
        return true;
    if (WIFSIGNALED(probe->wait_status) && probe->cause == CAUSE_DEATH &&
        ++probe->failed_starts < MAX_FAILED_STARTS)
        start(probe);
    else
        fail_start(probe);
    return !probe->pid;
}

void external_probe_stop(struct external_probe *probe) {
    if (probe->pid)
        process_kill(probe->pid);
    probe->pid = 0;
    close_requests(probe);
}

void external_probe_close(struct external_probe *probe) {
    external_probe_stop(probe);
    sandbox_close(&probe->sandbox);
    log_close(&probe->log);
    arena_release(&probe->arena);
    *probe = (struct external_probe){0};
}
