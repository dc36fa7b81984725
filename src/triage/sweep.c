#include "triage/sweep.h"

#include "base/digest.h"
#include "base/events.h"
#include "base/files.h"
#include "base/text.h"
#include "base/units.h"
#include "corpus/folder.h"
#include "corpus/go_input.h"

enum { CHUNK_FILES = 8192, CHUNK_BYTES = 1 << 23, STRIDE_AFTER_FAULT = 8, SPLIT_MIN_FILES = 1024 };

static const double look_seconds = 0.1;

struct chunk {
    struct triage *triage;
    struct sequence inputs;
    uint8_t *marks[CHUNK_FILES];
    double deadline;
};

static struct sequence slice(const struct chunk *chunk, size_t first, size_t count) {
    return (struct sequence){chunk->inputs.items + first, count, 0, 0};
}

static struct observation run_slice(const struct chunk *chunk, size_t variant,
                                    struct sequence inputs, bool track_coverage) {
    struct triage *triage = chunk->triage;
    return probe_run(&triage->probe,
                     (struct trial){variant, &inputs, triage->advice.hang_limit, track_coverage},
                     chunk->deadline);
}

/* A slow input is no fault yet: it gets the whole timeout on its own. */
static enum sight examine(const struct chunk *chunk, size_t variant, struct sequence inputs,
                          const struct observation *seen) {
    struct buffer input = {0};
    inputs.count = seen->passed < inputs.count ? seen->passed + 1 : inputs.count;
    sequence_encode(&(struct sequence){&inputs.items[inputs.count - 1], 1, 1, 0}, &input);
    struct incident incident = {variant,   seen->cause, seen->wait_status, buffer_view(&input),
                                seen->log, inputs,      seen->executions,  false};
    if (seen->cause == CAUSE_HANG)
        incident = (struct incident){.input = incident.input, .unseen = true};
    enum sight sight = triage_examine(chunk->triage, &incident, chunk->deadline).sight;
    buffer_release(&input);
    return sight;
}

/* False if it could not finish. */
static bool run_range(const struct chunk *chunk, size_t variant, size_t first, size_t end) {
    for (size_t stride = CHUNK_FILES; first < end;) {
        size_t count = 0;
        while (count < stride && first + count < end &&
               !(*chunk->marks[first + count] & MARK_FAULT))
            count++;
        if (count == 0) {
            first++;
            continue;
        }
        struct sequence inputs = slice(chunk, first, count);
        struct observation seen = run_slice(chunk, variant, inputs, true);
        if (seen.sight == SIGHT_LATE || seen.sight == SIGHT_BROKEN)
            return false;
        size_t passed = seen.passed;
        for (size_t i = 0; i < passed; i++)
            *chunk->marks[first + i] |= probe_was_novel(&chunk->triage->probe, i) ? MARK_NOVEL : 0;
        enum sight sight =
            seen.sight == SIGHT_FAULT ? examine(chunk, variant, inputs, &seen) : SIGHT_CLEAN;
        if (passed < count)
            *chunk->marks[first + passed] |= sight == SIGHT_FAULT ? MARK_FAULT : MARK_NOVEL;
        /* The process that died did not look for leaks. */
        if (passed && passed < count &&
            chunk->triage->build->variants[variant].sanitizers & SANITIZE_ADDRESS) {
            seen = run_slice(chunk, variant, slice(chunk, first, passed), false);
            if (seen.sight == SIGHT_FAULT)
                examine(chunk, variant, slice(chunk, first, passed), &seen);
        }
        if (sight == SIGHT_LATE || sight == SIGHT_BROKEN)
            return false;
        stride = passed < count ? 2 * passed + STRIDE_AFTER_FAULT : 2 * count;
        first += passed < count ? passed + 1 : count;
    }
    return true;
}

/* The sanitized build is the slow one, so a second probe runs half of its inputs at the same time.
 * Unless all of those run clean, they are run again the usual way. */
static bool run_in_halves(const struct chunk *chunk, size_t variant) {
    struct probe *second = &chunk->triage->solo;
    size_t count = chunk->inputs.count, half = count / 2;
    struct sequence rest = slice(chunk, half, count - half);
    struct observation seen;
    probe_start(second, (struct trial){variant, &rest, chunk->triage->advice.hang_limit, false});
    bool over = false;
    while (!second->asked && !(over = probe_poll(second, chunk->deadline, &seen)))
        events_wait(second->asked ? 0 : now() + look_seconds, NULL, 0);
    bool going = run_range(chunk, variant, 0, half);
    while (!over && !(over = probe_poll(second, going ? chunk->deadline : 0, &seen)))
        events_wait(now() + look_seconds, NULL, 0);
    return going && (seen.sight == SIGHT_CLEAN || run_range(chunk, variant, half, count));
}

static bool run_chunk(const struct chunk *chunk, size_t variant, enum aim aim) {
    unsigned roles = chunk->triage->build->variants[variant].roles;
    if (aim == AIM_FAULTS && roles == ROLE_SOLVE)
        return true;
    if (aim == AIM_FAULTS && roles == ROLE_VERIFY && chunk->triage->two_cores &&
        chunk->inputs.count >= SPLIT_MIN_FILES)
        return run_in_halves(chunk, variant);
    return run_range(chunk, variant, 0, chunk->inputs.count);
}

/* A promoted finding gets the fresh process that it was confirmed in. */
static bool needs_own_process(const char *path, struct bytes contents) {
    return text_starts(path_name(path), "finding-") || is_sequence_file(contents) ||
           is_go_added_seeds(contents);
}

static void add_figures(const struct triage *triage, struct sweep *sweep) {
    for (size_t i = 0; i < triage->build->variant_count; i++) {
        const struct member *figures = probe_figures(&triage->probe, i);
        if (!figures)
            continue;
        const struct member *second = probe_figures(&triage->solo, i);
        uint64_t executions = figures->executions + (second ? second->executions : 0);
        sweep->executions += executions;
        sweep->sanitized_executions += triage->build->variants[i].sanitizers ? executions : 0;
        sweep->edges =
            triage->build->variants[i].roles & ROLE_EXPLORE ? figures->edges : sweep->edges;
        sweep->peak_rss_bytes = figures->peak_rss_bytes > sweep->peak_rss_bytes
                                    ? figures->peak_rss_bytes
                                    : sweep->peak_rss_bytes;
        sweep->leaks_unchecked |= figures->leaks_unchecked != 0;
    }
}

/* The SHA-1s of the inputs of findings, as keys. */
static json_t *finding_inputs(struct triage *triage) {
    struct error error;
    json_t *findings, *finding, *set = json_object();
    ledger_note(triage->ledger, ledger_all(triage->ledger, &findings, &error), &error);
    JSON_EACH(finding, findings)
        json_object_set_new(set, json_text(finding, "input_sha1"), json_true());
    json_decref(findings);
    return set;
}

static void run_alone(struct chunk *chunk, struct arena *arena, struct bytes contents,
                      uint8_t *mark) {
    struct triage *triage = chunk->triage;
    struct sequence sequence = sequence_decode(arena, contents);
    enum sight sight = triage_examine(triage, &(struct incident){.input = contents, .unseen = true},
                                      chunk->deadline)
                           .sight;
    for (size_t i = 0; sight == SIGHT_CLEAN && i < triage->build->variant_count; i++)
        if (triage->build->variants[i].roles & ROLE_EXPLORE &&
            triage->build->variants[i].engine == ENGINE_NATIVE)
            probe_run(&triage->probe,
                      (struct trial){.variant = i, .sequence = &sequence, .track_coverage = true},
                      chunk->deadline);
    *mark = sight == SIGHT_FAULT   ? MARK_RAN | MARK_FAULT
            : sight == SIGHT_CLEAN ? MARK_RAN | MARK_NOVEL
                                   : 0;
}

bool sweep_files(struct triage *triage, struct strings paths, enum aim aim, double deadline,
                 struct sweep *sweep, struct error *error) {
    struct buffer file = {0};
    json_t *wanted = finding_inputs(triage), *met = json_object();
    bool ok = true, going = true;
    *sweep = (struct sweep){.marks = arena_take(&triage->arena, paths.count + 1)};
    for (size_t next = 0; ok && going && next < paths.count;) {
        struct arena arena = {0};
        struct chunk *chunk = arena_take(&arena, sizeof *chunk);
        chunk->triage = triage;
        chunk->deadline = deadline;
        for (size_t bytes = 0;
             ok && next < paths.count && chunk->inputs.count < CHUNK_FILES && bytes < CHUNK_BYTES;
             next++) {
            if (!file_read(paths.items[next], FINDING_MAX_BYTES, &file, error)) {
                ok = !path_exists(paths.items[next]);
                continue;
            }
            struct bytes contents = {arena_copy(&arena, buffer_view(&file)), file.size};
            if (json_object_size(wanted) && json_object_get(wanted, digest_sha1(contents).hex))
                json_object_set_new(met, digest_sha1(contents).hex, json_true());
            if (needs_own_process(paths.items[next], contents)) {
                run_alone(chunk, &arena, contents, &sweep->marks[next]);
            } else if (contents.size > INPUT_MAX_BYTES) {
                ok = refuse_large_input(error, paths.items[next]);
            } else {
                chunk->marks[chunk->inputs.count] = &sweep->marks[next];
                *LIST_PUSH(&arena, &chunk->inputs) = contents;
                bytes += contents.size;
            }
        }
        for (size_t variant = 0; ok && going && variant < triage->build->variant_count; variant++)
            going = run_chunk(chunk, variant, aim);
        for (size_t i = 0; ok && going && i < chunk->inputs.count; i++)
            *chunk->marks[i] |= MARK_RAN;
        arena_release(&arena);
    }
    for (size_t i = 0; i < paths.count; i++)
        sweep->ran += (sweep->marks[i] & MARK_RAN) != 0;
    add_figures(triage, sweep);
    triage_recheck(triage, met);
    while (triage_step(triage, deadline))
        ;
    json_decref(wanted);
    json_decref(met);
    buffer_release(&file);
    return ok;
}
