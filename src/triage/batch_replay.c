#include "triage/batch_replay.h"

#include "base/digest.h"
#include "base/files.h"
#include "base/text.h"
#include "base/units.h"
#include "corpus/folder.h"
#include "os/events.h"
#include "runner/kind_running.h"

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
static enum trial_result examine(const struct chunk *chunk, size_t variant, struct sequence inputs,
                                 const struct observation *seen) {
    SCOPED(arena) arena = {0};
    inputs.count = seen->passed < inputs.count ? seen->passed + 1 : inputs.count;
    struct engine_crash crash = crash_of_trial(&arena, variant, inputs, seen);
    return triage_examine(chunk->triage, &crash, chunk->deadline).result;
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
        if (trial_is_unfinished(seen.result))
            return false;
        size_t passed = seen.passed;
        for (size_t i = 0; i < passed; i++)
            *chunk->marks[first + i] |= probe_was_novel(&chunk->triage->probe, i) ? MARK_NOVEL : 0;
        enum trial_result result =
            seen.result == TRIAL_FAULT ? examine(chunk, variant, inputs, &seen) : TRIAL_CLEAN;
        if (passed < count)
            *chunk->marks[first + passed] |= result == TRIAL_FAULT ? MARK_FAULT : MARK_NOVEL;
        /* The process that died did not look for leaks. */
        if (passed && passed < count &&
            chunk->triage->build->variants[variant].sanitizers & SANITIZE_ADDRESS) {
            seen = run_slice(chunk, variant, slice(chunk, first, passed), false);
            if (seen.result == TRIAL_FAULT)
                examine(chunk, variant, slice(chunk, first, passed), &seen);
        }
        if (trial_is_unfinished(result))
            return false;
        stride = passed < count ? 2 * passed + STRIDE_AFTER_FAULT : 2 * count;
        first += passed < count ? passed + 1 : count;
    }
    return true;
}

/* The sanitized build is the slow one, so a second probe runs half of its inputs at the same time.
 * Unless all of those run clean, they are run again the usual way. */
static bool run_in_halves(const struct chunk *chunk, size_t variant) {
    struct probe *second = &chunk->triage->second;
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
    return going && (seen.result == TRIAL_CLEAN || run_range(chunk, variant, half, count));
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
static bool needs_own_process(const struct target *target, const char *path,
                              struct bytes contents) {
    return text_starts(path_name(path), "finding-") || is_sequence_file(contents) ||
           input_is_placeholder(target, contents);
}

static struct stats stats_of(const struct triage *triage) {
    struct stats stats = {0};
    for (size_t i = 0; i < triage->build->variant_count; i++) {
        const struct variant *variant = &triage->build->variants[i];
        const struct server_state *first = probe_stats(&triage->probe, i),
                                  *second = probe_stats(&triage->second, i);
        if (!first)
            continue;
        uint64_t executions = first->executions + (second ? second->executions : 0);
        stats.executions += executions;
        stats.sanitized_executions += variant->sanitizers ? executions : 0;
        stats.edges = variant->roles & ROLE_EXPLORE ? first->edges : stats.edges;
        stats.peak_rss_bytes = max_count(stats.peak_rss_bytes, first->peak_rss_bytes);
        stats.leaks_unchecked |= first->leaks_unchecked != 0;
    }
    return stats;
}

/* The SHA-1s of the inputs of findings. */
static struct map finding_inputs(struct finding_store *store) {
    struct error error;
    SCOPED(arena) arena = {0};
    struct findings findings;
    struct map set = {0};
    finding_store_note(store, finding_store_all(store, &arena, &findings, &error), &error);
    for (size_t i = 0; i < findings.count; i++)
        if (findings.items[i]->crash.input_sha1)
            map_add(&set, findings.items[i]->crash.input_sha1);
    FOR_EACH(entry, store->known)
        if (entry->input_sha1)
            map_add(&set, entry->input_sha1);
    return set;
}

static void run_alone(struct chunk *chunk, struct arena *arena, struct bytes contents,
                      uint8_t *mark) {
    struct triage *triage = chunk->triage;
    struct sequence sequence = sequence_decode(arena, contents);
    enum trial_result result =
        triage_examine(triage, &(struct engine_crash){.input = contents, .unseen = true},
                       chunk->deadline)
            .result;
    for (size_t i = 0; result == TRIAL_CLEAN && i < triage->build->variant_count; i++)
        if (triage->build->variants[i].roles & ROLE_EXPLORE &&
            triage->build->variants[i].engine == ENGINE_NATIVE)
            probe_run(&triage->probe,
                      (struct trial){.variant = i, .sequence = &sequence, .track_coverage = true},
                      chunk->deadline);
    *mark = result == TRIAL_FAULT   ? MARK_RAN | MARK_FAULT
            : result == TRIAL_CLEAN ? MARK_RAN | MARK_NOVEL
                                    : 0;
}

bool batch_replay_run(struct triage *triage, struct strings paths, enum aim aim, double deadline,
                      struct batch_replay *batch, struct error *error) {
    SCOPED(buffer) file = {0};
    SCOPED(map) wanted = finding_inputs(triage->store), met = {0};
    bool ok = true, going = true;
    *batch = (struct batch_replay){.marks = arena_take(&triage->arena, paths.count + 1)};
    for (size_t next = 0; ok && going && next < paths.count;) {
        SCOPED(arena) arena = {0};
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
            struct bytes contents = arena_bytes(&arena, buffer_view(&file));
            if (map_count(&wanted) && map_has(&wanted, digest_sha1(contents).hex))
                map_add(&met, digest_sha1(contents).hex);
            contents = input_cut(triage->build->target, contents);
            if (needs_own_process(triage->build->target, paths.items[next], contents)) {
                run_alone(chunk, &arena, contents, &batch->marks[next]);
            } else if (contents.size > INPUT_MAX_BYTES) {
                ok = refuse_large_input(error, paths.items[next]);
            } else {
                chunk->marks[chunk->inputs.count] = &batch->marks[next];
                *LIST_PUSH(&arena, &chunk->inputs) = contents;
                bytes += contents.size;
            }
        }
        for (size_t variant = 0; ok && going && variant < triage->build->variant_count; variant++)
            going = run_chunk(chunk, variant, aim);
        for (size_t i = 0; ok && going && i < chunk->inputs.count; i++)
            *chunk->marks[i] |= MARK_RAN;
    }
    for (size_t i = 0; i < paths.count; i++)
        batch->ran += (batch->marks[i] & MARK_RAN) != 0;
    batch->stats = stats_of(triage);
    triage_recheck(triage, &met);
    while (triage_step(triage, deadline))
        ;
    return ok;
}
