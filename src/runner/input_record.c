#include "runner/input_record.h"

#include "base/files.h"
#include "base/mask.h"
#include "base/text.h"
#include "build/kind.h"
#include "engine/basics.h"
#include "engine/input_record.h"
#include "engine/pool.h"
#include "os/scratch.h"
#include "runner/kind_running.h"

#include <stdlib.h>

enum { RECORD_MAX_BYTES = 1 << 28 };

bool input_record_is_needed(const struct target *target) {
    return running_of(target)->needs_input_record || target_is_program(target);
}

/* It holds output that is not masked, so it lies where nothing outlives this process. */
static const char *record_path(struct arena *arena, const struct target *target) {
    return arena_printf(arena, "%s/%s.inputs", scratch_path(), target->name);
}

bool input_record_open(struct builder *builder, struct build *build, struct strings seeds,
                       struct error *error) {
    if (!scratch_make(error))
        return false;
    struct arena *arena = &builder->project->arena;
    struct input_record *record =
        memory_zeroed(sizeof *record + seeds.count * sizeof *record->seeds);
    struct buffer seed = {0};
    size_t count = 0;
    /* The fix for a finding is often to refuse its input. */
    for (size_t i = 0; i < seeds.count; i++)
        if (!text_starts(path_name(seeds.items[i]), "finding-") &&
            !seed_is_housekeeping(seeds.items[i]) &&
            file_read(seeds.items[i], INPUT_MAX_BYTES, &seed, error))
            record->seeds[count++] =
                hash_span((struct span){(const uint8_t *)seed.data, seed.size});
    record->seed_count = count;
    qsort(record->seeds, count, sizeof *record->seeds, input_record_order);
    const char *path = record_path(arena, build->target);
    bool ok = file_replace_lazily(
        path, (struct bytes){(const char *)record, sizeof *record + count * sizeof *record->seeds},
        error);
    build_set_variable(builder, build, arena_printf(arena, INPUT_RECORD_VARIABLE "=%s", path));
    buffer_release(&seed);
    free(record);
    return ok;
}

/* NULL if it is empty. */
static const char *text_of(struct arena *arena, const char *field) {
    struct bytes text = bytes_trim((struct bytes){field, strnlen(field, INPUT_RECORD_TEXT_BYTES)});
    return text.size ? masked(arena, arena_copy(arena, text)) : NULL;
}

static struct blocker lack_in(struct arena *arena, const struct input_record *record,
                              const struct target *target, bool fuzzed) {
    const char *not_found = text_of(arena, record->not_found),
               *output = text_of(arena, record->refusal);
    const char *noun = target_is_program(target) ? "program" : "command";
    if (!record->opened)
        return (struct blocker){
            arena_printf(arena, "what the %s did with its inputs could not be recorded", noun),
            "check that $TMPDIR can be written, and is on a file "
            "system with shared mappings"};
    if (not_found || (record->failed_start && !record->started_all))
        return (struct blocker){
            arena_printf(arena, "a program of the command could not be started: %s",
                         not_found ? not_found : "a process exited with status 126 or 127"),
            "build or install it first; one in the project's root needs ./ before its name. A "
            "script can look for an optional one with `command -v`"};
    bool refused_seeds = record->refused_seed && !record->took_seed,
         refused_all = fuzzed && !record->took_input;
    /* A program has coverage whether it reads or not, so nothing else would show this. */
    bool unread = target_is_program(target) && record->started_all && !record->read_input;
    if (!unread && (target->allow_constant || !(refused_seeds || refused_all)))
        return (struct blocker){0};
    if (unread || !record->refusal_status)
        return (struct blocker){
            arena_printf(arena, "the %s never read an input and ran on to its end", noun),
            "put @@ where it takes a file; without that, the input is on its stdin", output};
    return (struct blocker){
        arena_printf(arena, "the %s refused %s, with status %d", noun,
                     refused_seeds ? "all of its seeds" : "every input", record->refusal_status),
        arena_printf(arena,
                     "check its arguments and the files that it needs, and commit an input that it "
                     "accepts under %s/; if it never exits with 0, set `allow_constant: true`",
                     target_seed_folder(arena, target)),
        output};
}

struct blocker input_record_judge(struct arena *arena, const struct target *target, bool fuzzed) {
    struct input_record record;
    const char *path = record_path(arena, target);
    struct bytes stored = file_contents(arena, path, RECORD_MAX_BYTES);

    path_remove(path);
    memset(&record, 0, sizeof record);
    if (stored.size >= sizeof record)
        memcpy(&record, stored.data, sizeof record);
    return lack_in(arena, &record, target, fuzzed);
}

void input_record_detach(struct arena *arena, struct target *target) {
    struct strings kept = {0};
    for (size_t i = 0; i < target->env.count; i++)
        if (!text_starts(target->env.items[i], INPUT_RECORD_VARIABLE "="))
            strings_add(arena, &kept, target->env.items[i]);
    target->env = kept;
}
