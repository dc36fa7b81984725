#include "engine/standalone/standalone.h"

#include "engine/minimize.h"
#include "engine/standalone/files.h"
#include "engine/standalone/monitor.h"
#include "engine/standalone/replay.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/wait.h>

enum { DEFAULT_MAX_LEN = 4096, DEFAULT_MINIMIZE_SECONDS = 600, MINIMIZE_PATIENCE = 64 };

struct stats {
    uint64_t started_ns, executions, edges, units, added, peak_rss_bytes;
};

static double seconds_since(uint64_t start_ns) {
    return (double)(clock_ns() - start_ns) / 1e9;
}

static void print_status(const struct stats *stats, const char *event) {
    fprintf(
        stderr,
        "#%" PRIu64 "\t%-6s cov: %" PRIu64 " corp: %" PRIu64 " exec/s: %.0f rss: %" PRIu64 "Mb\n",
        stats->executions, event, stats->edges, stats->units + stats->added,
        (double)stats->executions / seconds_since(stats->started_ns), stats->peak_rss_bytes >> 20);
}

static void print_final(const struct flags *flags, const struct stats *stats) {
    if (flags->print_final_stats)
        fprintf(stderr,
                "stat::number_of_executed_units: %" PRIu64
                "\nstat::average_exec_per_sec:     %.0f\n"
                "stat::new_units_added:          %" PRIu64
                "\nstat::peak_rss_mb:              %" PRIu64 "\n",
                stats->executions, (double)stats->executions / seconds_since(stats->started_ns),
                stats->added, stats->peak_rss_bytes >> 20);
}

static const char *save_artifact(const struct flags *flags, const char *kind, struct span input) {
    if (!flags->exact_artifact_path)
        return input_save(flags->artifact_prefix, kind, input);
    file_save(flags->exact_artifact_path, input);
    return flags->exact_artifact_path;
}

/* A leak is detected only after several inputs, so the leaking one is found by bisection. */
static struct span find_leaking_input(const struct flags *flags, const struct span *inputs,
                                      size_t count) {
    struct monitor monitor;
    monitor_open(&monitor, flags, ROLE_PROBE);
    monitor_start(&monitor, true);
    while (count > 1) {
        size_t half = count / 2;
        bool clean = monitor_run_inputs(&monitor, inputs, half).clean;
        inputs += clean ? half : 0;
        count = clean ? count - half : half;
    }
    monitor_close(&monitor);
    return *inputs;
}

/* Saves the failing input among those that ran, and returns the exit status. */
static int report(const struct flags *flags, struct run_result result, const struct span *ran,
                  size_t count) {
    static const struct {
        const char *kind, *summary;
        int status;
    } rows[] = {[CAUSE_DEATH] = {"crash-", "deadly signal or sanitizer report", EXIT_CRASH},
                [CAUSE_EXIT] = {"crash-", "fuzz target exited", EXIT_CRASH},
                [CAUSE_LEAK] = {"leak-", "leak", EXIT_CRASH},
                [CAUSE_HANG] = {"timeout-", "timeout", EXIT_TIMEOUT},
                [CAUSE_MEMORY] = {"oom-", "out-of-memory", EXIT_MEMORY}};
    enum cause cause = result.cause < LENGTH(rows) ? result.cause : CAUSE_DEATH;
    fprintf(stderr, "SUMMARY: fuzzgate: %s\n", rows[cause].summary);
    if (count) {
        struct span input =
            cause == CAUSE_LEAK ? find_leaking_input(flags, ran, count) : ran[count - 1];
        fprintf(stderr, "artifact_prefix='%s'; Test unit written to %s\n", flags->artifact_prefix,
                save_artifact(flags, rows[cause].kind, input));
    }
    bool by_sanitizer =
        cause == CAUSE_DEATH && WIFEXITED(result.wait_status) && WEXITSTATUS(result.wait_status);
    return by_sanitizer ? WEXITSTATUS(result.wait_status) : rows[cause].status;
}

static void load_inputs(const struct flags *flags, const char *path, struct spans *inputs) {
    size_t first = inputs->count;
    files_load(path, inputs);
    for (size_t i = first; i < inputs->count; i++)
        inputs->items[i].size = flags_cut(flags, inputs->items[i].size);
}

static void start_probe(struct monitor *monitor, const struct flags *flags,
                        const struct spans *inputs) {
    monitor_open(monitor, flags, ROLE_PROBE);
    for (size_t i = 0; i < inputs->count; i++)
        monitor_add_input(monitor, inputs->items[i], RECORD_CORPUS);
    monitor_start(monitor, false);
}

static int run_corpus(const struct flags *flags, const struct spans *inputs, struct stats *stats) {
    struct monitor monitor;
    start_probe(&monitor, flags, inputs);
    struct run_result result = monitor_probe(&monitor, 0, inputs->count, true);
    stats->executions = smaller(result.at + 1, inputs->count);
    stats->edges = monitor.build->edges;
    stats->units = inputs->count;
    stats->peak_rss_bytes = monitor.build->peak_rss_bytes;
    monitor_close(&monitor);
    return result.clean ? 0 : report(flags, result, inputs->items, stats->executions);
}

/* libFuzzer runs it before all others. A worker that fuzzes runs it by itself. */
static int run_empty_input(const struct flags *flags) {
    struct span empty = {(const uint8_t *)"", 0};
    return run_corpus(flags, &(struct spans){.items = &empty, .count = 1}, &(struct stats){0});
}

static int report_crash(const struct flags *flags, const struct monitor *monitor) {
    static struct span ran[HISTORY_RECORDS];
    const struct server_state *build = monitor->build;
    const struct server_area *area = monitor->shared->areas;
    uint64_t capacity = monitor->shared->settings.history_bytes, end = build->executions;
    size_t count = 0;
    for (uint64_t at = end > HISTORY_RECORDS ? end - HISTORY_RECORDS : 0; at < end; at++) {
        struct history_record record = area->records[at % HISTORY_RECORDS];
        if (build->history_position - record.position <= capacity && record.size <= INPUT_MAX_BYTES)
            ran[count++] =
                (struct span){area->history + (record.position & (capacity - 1)), record.size};
    }
    return report(flags, monitor_result(monitor), ran, count);
}

static void start_fuzzing(struct monitor *monitor, const struct flags *flags,
                          const struct spans *words, const struct spans *inputs) {
    size_t longest = DEFAULT_MAX_LEN;
    monitor_open(monitor, flags, ROLE_EXPLORE | ROLE_SOLVE | ROLE_VERIFY);
    struct settings *settings = &monitor->shared->settings;
    for (size_t i = 0; i < words->count; i++)
        monitor_add_input(monitor, words->items[i], RECORD_DICTIONARY);
    for (size_t i = 0; i < inputs->count; i++) {
        monitor_add_input(monitor, inputs->items[i], RECORD_SEED);
        longest = larger(longest, inputs->items[i].size);
    }
    settings->seed_records = settings->inherited_records = monitor->pool->count;
    settings->max_len =
        (uint32_t)(flags->max_len ? smaller((size_t)flags->max_len, INPUT_MAX_BYTES) : longest);
    settings->history_bytes = history_bytes_for(larger(longest, settings->max_len));
    settings->counted = flags->runs >= 0;
    monitor->shared->executions_left = flags->runs >= 0 ? (uint64_t)flags->runs - inputs->count : 0;
    monitor->shared->command = COMMAND_RUN;
    monitor_start(monitor, false);
}

/* Saves the inputs that were found since `cursor`. Returns whether there were any. */
static bool save_new_inputs(const struct monitor *monitor, uint32_t *cursor, struct stats *stats) {
    const struct flags *flags = monitor->flags;
    uint64_t before = stats->added;
    for (struct record record; pool_get(monitor->pool, *cursor, &record); ++*cursor) {
        if (record.kind != RECORD_EDGE && record.kind != RECORD_COUNT && record.kind != RECORD_GOAL)
            continue;
        stats->added++;
        if (flags->path_count)
            input_save(flags->paths[0], "/",
                       (struct span){monitor->pool->data + record.offset, record.size});
    }
    return stats->added > before;
}

static int fuzz(const struct flags *flags, const struct spans *words, const struct spans *inputs,
                struct stats *stats) {
    struct monitor monitor;
    start_fuzzing(&monitor, flags, words, inputs);
    const struct server_state *build = monitor.build;
    uint32_t cursor = monitor.shared->settings.inherited_records;
    uint64_t pulse = 1 << 10;
    for (bool over = false; !over && !build->crash && !monitor_interrupted;) {
        monitor_wait(&monitor);
        over = build->drained ||
               (flags->runs >= 0 && !monitor.shared->executions_left && !build->turn_started_ns);
        stats->executions = inputs->count + build->executions;
        stats->edges = larger(stats->edges, build->edges);
        stats->peak_rss_bytes = larger(stats->peak_rss_bytes, build->peak_rss_bytes);
        if (save_new_inputs(&monitor, &cursor, stats) && !build->crash)
            print_status(stats, "NEW");
        else if (stats->executions >= pulse && !build->crash)
            print_status(stats, "pulse");
        while (pulse <= stats->executions)
            pulse *= 2;
        /* The drain includes the final leak check. */
        if (flags->max_total_time &&
            seconds_since(stats->started_ns) >= (double)flags->max_total_time) {
            monitor.shared->command = COMMAND_DRAIN;
            server_wake(monitor.build);
        }
    }
    int status = build->crash          ? report_crash(flags, &monitor)
                 : monitor_interrupted ? EXIT_INTERRUPT
                                       : 0;
    save_new_inputs(&monitor, &cursor, stats);
    monitor_close(&monitor);
    return status;
}

static int run_folders(struct flags *flags) {
    static struct spans words, inputs; /* static, for the leak checker of the processes it forks */
    struct stats stats = {.started_ns = clock_ns()};
    flags->seed =
        flags->seed ? flags->seed : (long long)(mix(stats.started_ns, (uint64_t)getpid()) >> 33);
    if (flags->dict)
        dictionary_load(flags->dict, &words);
    for (size_t i = 0; i < flags->path_count; i++)
        load_inputs(flags, flags->paths[i], &inputs);
    fprintf(stderr, "INFO: Seed: %lld\nINFO: seed corpus: files: %zu\n", flags->seed, inputs.count);
    bool fuzzes = flags->runs < 0 || (size_t)flags->runs > inputs.count;
    int status = fuzzes ? 0 : run_empty_input(flags);
    if (!status && inputs.count)
        status = run_corpus(flags, &inputs, &stats);
    if (!status)
        print_status(&stats, "INITED");
    if (!status && fuzzes)
        status = fuzz(flags, &words, &inputs, &stats);
    if (!status) {
        print_status(&stats, "DONE");
        fprintf(stderr, "Done %" PRIu64 " runs in %.0f second(s)\n", stats.executions,
                seconds_since(stats.started_ns));
    }
    print_final(flags, &stats);
    return status;
}

static int by_size(const void *left, const void *right) {
    const struct span *a = left, *b = right;
    return a->size != b->size ? (a->size < b->size ? -1 : 1) : memcmp(a->data, b->data, a->size);
}

/* As with libFuzzer, an input that crashes is saved and left out, and the status is still 0. */
static int merge(struct flags *flags) {
    static struct spans inputs;
    struct monitor monitor;
    size_t added = 0;
    flags->detect_leaks = 0;
    load_inputs(flags, flags->paths[0], &inputs);
    size_t present = inputs.count;
    for (size_t i = 1; i < flags->path_count; i++)
        load_inputs(flags, flags->paths[i], &inputs);
    if (inputs.count > present)
        qsort(inputs.items + present, inputs.count - present, sizeof *inputs.items, by_size);
    start_probe(&monitor, flags, &inputs);
    for (size_t first = 0; first < inputs.count; first++) {
        struct run_result result = monitor_probe(&monitor, first, inputs.count, true);
        first = result.at;
        if (first < inputs.count)
            report(flags, result, &inputs.items[first], 1);
    }
    for (size_t i = present; i < inputs.count; i++)
        if (monitor.shared->areas[0].results[i] == PROBE_NOVEL) {
            input_save(flags->paths[0], "/", inputs.items[i]);
            added++;
        }
    fprintf(stderr, "MERGE-OUTER: %zu new files added; %" PRIu32 " coverage edges\n", added,
            monitor.build->edges);
    monitor_close(&monitor);
    return 0;
}

struct minimization {
    struct monitor monitor;
    struct run_result first;
    uint64_t started_ns, runs;
};

static size_t run_candidate(void *context, const struct span *candidate, size_t count, bool *same) {
    struct minimization *job = context;
    struct run_result result = monitor_run_inputs(&job->monitor, candidate, count);
    job->runs++;
    *same = !result.clean && result.cause == job->first.cause &&
            result.wait_status == job->first.wait_status;
    return result.clean ? count : 0;
}

static bool is_over(void *context) {
    const struct minimization *job = context;
    const struct flags *flags = job->monitor.flags;
    long long seconds = flags->max_total_time ? flags->max_total_time : DEFAULT_MINIMIZE_SECONDS;
    return seconds_since(job->started_ns) >= (double)seconds || job->runs >= (uint64_t)flags->runs;
}

static int minimize(const struct flags *flags) {
    static struct span best;
    struct minimization job = {.first.clean = true, .started_ns = clock_ns()};
    struct minimizer minimizer = {run_candidate, is_over, &job, MINIMIZE_PATIENCE, true};
    best = file_load(flags->paths[0]);
    monitor_open(&job.monitor, flags, ROLE_PROBE);
    monitor_start(&job.monitor, true);
    if (best.size <= INPUT_MAX_BYTES)
        job.first = monitor_run_inputs(&job.monitor, &best, 1);
    if (!job.first.clean)
        best.size = minimizer_run(&minimizer, (uint8_t *)best.data, best.size);
    monitor_close(&job.monitor);
    if (job.first.clean)
        fprintf(stderr, "ERROR: the input %s did not crash\n", flags->paths[0]);
    else
        fprintf(stderr, "CRASH_MIN: %zu bytes written to %s\n", best.size,
                save_artifact(flags, "minimized-from-", best));
    return job.first.clean ? EXIT_USAGE : 0;
}

static bool is_folder(const char *path) {
    struct stat status;
    return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

static const char *usage_error(const struct flags *flags) {
    char folder[PATH_MAX];
    snprintf(folder, sizeof folder, "%s",
             flags->exact_artifact_path ? flags->exact_artifact_path : flags->artifact_prefix);
    char *slash = strrchr(folder, '/');
    if (slash)
        slash[1] = '\0';
    if (slash && !is_folder(folder))
        return "the folder for artifacts does not exist";
    if (flags->merge && (flags->path_count < 2 || !is_folder(flags->paths[0])))
        return "-merge=1 needs a folder to add to, and one or more to take from";
    if (flags->minimize_crash && (flags->path_count != 1 || is_folder(flags->paths[0])))
        return "-minimize_crash=1 needs one file";
    return NULL;
}

int standalone_main(int argc, char **argv) {
    static struct flags flags;
    flags = flags_parse(argc, argv);
    if (flags.help) {
        flags_help(argv[0]);
        return 0;
    }
    if (usage_error(&flags)) {
        fprintf(stderr, "ERROR: %s\n", usage_error(&flags));
        return EXIT_USAGE;
    }
    if (!flags.merge && !flags.minimize_crash && flags.path_count && !is_folder(flags.paths[0]))
        exit(replay_files(&flags));
    /* The harness has not run in this process, so its destructors must not run either. */
    _exit(flags.merge            ? merge(&flags)
          : flags.minimize_crash ? minimize(&flags)
                                 : run_folders(&flags));
}
