#include "engine/rig.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/wait.h>

enum { DEFAULT_MAX_LEN = 4096, DEFAULT_MINIMIZE_SECONDS = 600, SINGLE_CUTS_MAX_BYTES = 64 };

struct figures {
    uint64_t started_ns, executions, edges, units, added, peak_rss_bytes;
};

static double seconds_since(uint64_t start_ns) {
    return (double)(clock_ns() - start_ns) / 1e9;
}

static void print_status(const struct figures *figures, const char *event) {
    fprintf(stderr,
            "#%" PRIu64 "\t%-6s cov: %" PRIu64 " corp: %" PRIu64 " exec/s: %.0f rss: %" PRIu64
            "Mb\n",
            figures->executions, event, figures->edges, figures->units + figures->added,
            (double)figures->executions / seconds_since(figures->started_ns),
            figures->peak_rss_bytes >> 20);
}

static void print_final(const struct flags *flags, const struct figures *figures) {
    if (flags->print_final_stats)
        fprintf(
            stderr,
            "stat::number_of_executed_units: %" PRIu64 "\nstat::average_exec_per_sec:     %.0f\n"
            "stat::new_units_added:          %" PRIu64 "\nstat::peak_rss_mb:              %" PRIu64
            "\n",
            figures->executions, (double)figures->executions / seconds_since(figures->started_ns),
            figures->added, figures->peak_rss_bytes >> 20);
}

static const char *save_artifact(const struct flags *flags, const char *kind, struct span input) {
    if (!flags->exact_artifact_path)
        return input_save(flags->artifact_prefix, kind, input);
    file_save(flags->exact_artifact_path, input);
    return flags->exact_artifact_path;
}

/* A leak shows only after some of the inputs, so the one to blame is found by halving. */
static struct span find_leaker(const struct flags *flags, const struct span *inputs, size_t count) {
    struct rig rig;
    rig_open(&rig, flags, ROLE_PROBE);
    rig_start(&rig, true);
    while (count > 1) {
        size_t half = count / 2;
        bool clean = rig_try(&rig, inputs, half).clean;
        inputs += clean ? half : 0;
        count = clean ? count - half : half;
    }
    rig_close(&rig);
    return *inputs;
}

/* Saves the input to blame among those that ran, and returns the exit status. */
static int report(const struct flags *flags, struct ending ending, const struct span *ran,
                  size_t count) {
    static const struct {
        const char *kind, *summary;
        int status;
    } rows[] = {[CAUSE_DEATH] = {"crash-", "deadly signal or sanitizer report", EXIT_CRASH},
                [CAUSE_EXIT] = {"crash-", "fuzz target exited", EXIT_CRASH},
                [CAUSE_LEAK] = {"leak-", "leak", EXIT_CRASH},
                [CAUSE_HANG] = {"timeout-", "timeout", EXIT_TIMEOUT},
                [CAUSE_MEMORY] = {"oom-", "out-of-memory", EXIT_MEMORY}};
    enum cause cause = ending.cause < LENGTH(rows) ? ending.cause : CAUSE_DEATH;
    fprintf(stderr, "SUMMARY: fuzzgate: %s\n", rows[cause].summary);
    if (count) {
        struct span input = cause == CAUSE_LEAK ? find_leaker(flags, ran, count) : ran[count - 1];
        fprintf(stderr, "artifact_prefix='%s'; Test unit written to %s\n", flags->artifact_prefix,
                save_artifact(flags, rows[cause].kind, input));
    }
    bool by_sanitizer =
        cause == CAUSE_DEATH && WIFEXITED(ending.wait_status) && WEXITSTATUS(ending.wait_status);
    return by_sanitizer ? WEXITSTATUS(ending.wait_status) : rows[cause].status;
}

static void start_probe(struct rig *rig, const struct flags *flags, const struct spans *inputs) {
    rig_open(rig, flags, ROLE_PROBE);
    for (size_t i = 0; i < inputs->count; i++)
        rig_add(rig, inputs->items[i], RECORD_CORPUS);
    rig_start(rig, false);
}

static int run_corpus(const struct flags *flags, const struct spans *inputs,
                      struct figures *figures) {
    struct rig rig;
    start_probe(&rig, flags, inputs);
    struct ending ending = rig_probe(&rig, 0, inputs->count, true);
    figures->executions = smaller(ending.at + 1, inputs->count);
    figures->edges = rig.member->edges;
    figures->units = inputs->count;
    figures->peak_rss_bytes = rig.member->peak_rss_bytes;
    rig_close(&rig);
    return ending.clean ? 0 : report(flags, ending, inputs->items, figures->executions);
}

static int report_incident(const struct flags *flags, const struct rig *rig) {
    static struct span ran[HISTORY_RECORDS];
    const struct member *member = rig->member;
    const struct member_area *area = rig->crew->areas;
    uint64_t capacity = rig->crew->settings.history_bytes, end = member->executions;
    size_t count = 0;
    for (uint64_t at = end > HISTORY_RECORDS ? end - HISTORY_RECORDS : 0; at < end; at++) {
        struct history_record record = area->records[at % HISTORY_RECORDS];
        if (member->history_position - record.position <= capacity &&
            record.size <= INPUT_MAX_BYTES)
            ran[count++] =
                (struct span){area->history + (record.position & (capacity - 1)), record.size};
    }
    return report(flags, rig_ending(rig), ran, count);
}

static void start_fuzzing(struct rig *rig, const struct flags *flags, const struct spans *words,
                          const struct spans *inputs) {
    size_t longest = DEFAULT_MAX_LEN;
    rig_open(rig, flags, ROLE_EXPLORE | ROLE_SOLVE | ROLE_VERIFY);
    struct settings *settings = &rig->crew->settings;
    for (size_t i = 0; i < words->count; i++)
        rig_add(rig, words->items[i], RECORD_DICTIONARY);
    for (size_t i = 0; i < inputs->count; i++) {
        rig_add(rig, inputs->items[i], RECORD_SEED);
        longest = larger(longest, inputs->items[i].size);
    }
    settings->seed_records = settings->inherited_records = rig->pool->count;
    settings->max_len =
        (uint32_t)(flags->max_len ? smaller((size_t)flags->max_len, INPUT_MAX_BYTES) : longest);
    settings->history_bytes = history_bytes_for(larger(longest, settings->max_len));
    settings->counted = flags->runs >= 0;
    rig->crew->executions_left = flags->runs >= 0 ? (uint64_t)flags->runs - inputs->count : 0;
    rig->crew->command = COMMAND_RUN;
    rig_start(rig, false);
}

/* Returns whether there were any. */
static bool save_news(const struct rig *rig, uint32_t *cursor, struct figures *figures) {
    const struct flags *flags = rig->flags;
    uint64_t before = figures->added;
    for (struct record record; pool_get(rig->pool, *cursor, &record); ++*cursor) {
        if (record.kind != RECORD_EDGE && record.kind != RECORD_COUNT && record.kind != RECORD_GOAL)
            continue;
        figures->added++;
        if (flags->path_count)
            input_save(flags->paths[0], "/",
                       (struct span){rig->pool->data + record.offset, record.size});
    }
    return figures->added > before;
}

static int fuzz(const struct flags *flags, const struct spans *words, const struct spans *inputs,
                struct figures *figures) {
    struct rig rig;
    start_fuzzing(&rig, flags, words, inputs);
    const struct member *member = rig.member;
    uint32_t cursor = rig.crew->settings.inherited_records;
    uint64_t pulse = 1 << 10;
    for (bool over = false; !over && !member->incident && !rig_interrupted;) {
        rig_wait(&rig);
        over = member->drained ||
               (flags->runs >= 0 && !rig.crew->executions_left && !member->turn_started_ns);
        figures->executions = inputs->count + member->executions;
        figures->edges = larger(figures->edges, member->edges);
        figures->peak_rss_bytes = larger(figures->peak_rss_bytes, member->peak_rss_bytes);
        if (save_news(&rig, &cursor, figures) && !member->incident)
            print_status(figures, "NEW");
        else if (figures->executions >= pulse && !member->incident)
            print_status(figures, "pulse");
        while (pulse <= figures->executions)
            pulse *= 2;
        /* The drain includes the last look for leaks. */
        if (flags->max_total_time &&
            seconds_since(figures->started_ns) >= (double)flags->max_total_time) {
            rig.crew->command = COMMAND_DRAIN;
            member_wake(rig.member);
        }
    }
    int status = member->incident  ? report_incident(flags, &rig)
                 : rig_interrupted ? EXIT_INTERRUPT
                                   : 0;
    save_news(&rig, &cursor, figures);
    rig_close(&rig);
    return status;
}

static int run_folders(struct flags *flags) {
    static struct spans words, inputs; /* static, for the leak checker of the processes it forks */
    struct figures figures = {.started_ns = clock_ns()};
    flags->seed =
        flags->seed ? flags->seed : (long long)(mix(figures.started_ns, (uint64_t)getpid()) >> 33);
    if (flags->dict)
        dictionary_load(flags->dict, &words);
    for (size_t i = 0; i < flags->path_count; i++)
        files_load(flags->paths[i], &inputs);
    fprintf(stderr, "INFO: Seed: %lld\nINFO: seed corpus: files: %zu\n", flags->seed, inputs.count);
    int status = inputs.count ? run_corpus(flags, &inputs, &figures) : 0;
    if (!status)
        print_status(&figures, "INITED");
    if (!status && (flags->runs < 0 || (size_t)flags->runs > inputs.count))
        status = fuzz(flags, &words, &inputs, &figures);
    if (!status) {
        print_status(&figures, "DONE");
        fprintf(stderr, "Done %" PRIu64 " runs in %.0f second(s)\n", figures.executions,
                seconds_since(figures.started_ns));
    }
    print_final(flags, &figures);
    return status;
}

static int by_size(const void *left, const void *right) {
    const struct span *a = left, *b = right;
    return a->size != b->size ? (a->size < b->size ? -1 : 1) : memcmp(a->data, b->data, a->size);
}

/* As with libFuzzer, an input that crashes is saved and left out, and the status is still 0. */
static int merge(struct flags *flags) {
    static struct spans inputs;
    struct rig rig;
    size_t added = 0;
    flags->detect_leaks = 0;
    files_load(flags->paths[0], &inputs);
    size_t present = inputs.count;
    for (size_t i = 1; i < flags->path_count; i++)
        files_load(flags->paths[i], &inputs);
    if (inputs.count > present)
        qsort(inputs.items + present, inputs.count - present, sizeof *inputs.items, by_size);
    start_probe(&rig, flags, &inputs);
    for (size_t first = 0; first < inputs.count; first++) {
        struct ending ending = rig_probe(&rig, first, inputs.count, true);
        first = ending.at;
        if (first < inputs.count)
            report(flags, ending, &inputs.items[first], 1);
    }
    for (size_t i = present; i < inputs.count; i++)
        if (rig.crew->areas[0].results[i] == PROBE_NOVEL) {
            input_save(flags->paths[0], "/", inputs.items[i]);
            added++;
        }
    fprintf(stderr, "MERGE-OUTER: %zu new files added; %" PRIu32 " coverage edges\n", added,
            rig.member->edges);
    rig_close(&rig);
    return 0;
}

static int minimize(const struct flags *flags) {
    static struct span best, cut;
    struct rig rig;
    uint64_t started = clock_ns(), tries = 0;
    double seconds =
        (double)(flags->max_total_time ? flags->max_total_time : DEFAULT_MINIMIZE_SECONDS);
    best = file_load(flags->paths[0]);
    cut = file_load(flags->paths[0]);
    rig_open(&rig, flags, ROLE_PROBE);
    rig_start(&rig, true);
    struct ending first =
        best.size <= INPUT_MAX_BYTES ? rig_try(&rig, &best, 1) : (struct ending){.clean = true};
    for (size_t before = SIZE_MAX; !first.clean && best.size < before;) {
        before = best.size;
        for (size_t piece = best.size; piece;
             piece = piece > SINGLE_CUTS_MAX_BYTES ? piece / 2 : piece - 1)
            for (size_t at = 0; at + piece <= best.size && seconds_since(started) < seconds &&
                                tries++ < (uint64_t)flags->runs;) {
                cut.size = best.size - piece;
                memcpy((uint8_t *)cut.data, best.data, at);
                memcpy((uint8_t *)cut.data + at, best.data + at + piece, cut.size - at);
                struct ending ending = rig_try(&rig, &cut, 1);
                if (!ending.clean && ending.cause == first.cause &&
                    ending.wait_status == first.wait_status)
                    memcpy((uint8_t *)best.data, cut.data, best.size = cut.size);
                else
                    at += piece;
            }
    }
    rig_close(&rig);
    if (first.clean)
        fprintf(stderr, "ERROR: the input %s did not crash\n", flags->paths[0]);
    else
        fprintf(stderr, "CRASH_MIN: %zu bytes written to %s\n", best.size,
                save_artifact(flags, "minimized-from-", best));
    return first.clean ? EXIT_USAGE : 0;
}

static bool is_folder(const char *path) {
    struct stat status;
    return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

static const char *misuse(const struct flags *flags) {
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

int alone_main(int argc, char **argv) {
    static struct flags flags;
    flags = flags_parse(argc, argv);
    if (flags.help) {
        flags_help(argv[0]);
        return 0;
    }
    if (misuse(&flags)) {
        fprintf(stderr, "ERROR: %s\n", misuse(&flags));
        return EXIT_USAGE;
    }
    if (!flags.merge && !flags.minimize_crash && flags.path_count && !is_folder(flags.paths[0]))
        return replay_files(&flags);
    /* The harness has not run in this process, so neither do its destructors. */
    _exit(flags.merge            ? merge(&flags)
          : flags.minimize_crash ? minimize(&flags)
                                 : run_folders(&flags));
}
