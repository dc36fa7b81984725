#include "gate/metrics.h"

#include "base/files.h"
#include "base/text.h"
#include "base/units.h"
#include "build/kind.h"
#include "fuzzgate.h"
#include "runner/kind_running.h"

#include <fcntl.h>
#include <inttypes.h>
#include <sys/mman.h>

enum { TABLE_BYTES = FUZZGATE_FIGURES * sizeof(struct fuzzgate_figure) };

/* A mark that is never reached writes nothing, so the names of marks are read from the program.
 * Returns whether the program uses the table of fuzzgate.h at all. */
static bool scan_program(struct arena *arena, const char *path, struct strings *marks) {
    SCOPED_FD int fd = path ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    off_t size = fd >= 0 ? lseek(fd, 0, SEEK_END) : 0;
    void *mapped = size > 0 ? mmap(NULL, (size_t)size, PROT_READ, MAP_PRIVATE, fd, 0) : MAP_FAILED;
    if (mapped == MAP_FAILED)
        return false;
    struct bytes rest = {mapped, (size_t)size};
    bool uses_table = bytes_contain(rest, FUZZGATE_FIGURES_VARIABLE);
    while (marks->count < FUZZGATE_FIGURES && (rest = bytes_after(rest, FUZZGATE_MARK_TAG)).data) {
        int most = rest.size < FUZZGATE_NAME_BYTES ? (int)rest.size : FUZZGATE_NAME_BYTES - 1;
        const char *name = arena_printf(arena, "%.*s", most, rest.data);
        if (*name)
            strings_add_once(arena, marks, name);
    }
    munmap(mapped, (size_t)size);
    return uses_table;
}

bool metrics_open(struct builder *builder, const char *folder, struct target_run *run,
                  struct error *error) {
    static const char blank[TABLE_BYTES];
    struct arena *arena = &builder->project->arena;
    struct build *build = &run->build;
    const struct target *target = build->target;
    if (run->falls_back || !running_of(target)->metrics_program)
        return true;
    strings_extend(arena, &run->marks, target->must_reach);
    const char *program = running_of(target)->metrics_program(arena, build);
    if (!scan_program(arena, program, &run->marks) && !run->marks.count && !target->metrics.count)
        return true;
    run->metrics_path =
        path_absolute(arena, arena_printf(arena, "%s/%s.figures", folder, target->name));
    build_set_variable(builder, build,
                       arena_printf(arena, FUZZGATE_FIGURES_VARIABLE "=%s", run->metrics_path));
    return file_replace_lazily(run->metrics_path, (struct bytes){blank, sizeof blank}, error);
}

static void add_actions(struct arena *arena, struct target_metrics *own,
                        const struct target_run *run) {
    const struct model_stats *stats = run->stats.model;
    for (size_t i = 0; i < run->build.actions.count; i++) {
        const struct declared_action *action = &run->build.actions.items[i];
        struct action_counts counts = stats ? stats->actions[i] : (struct action_counts){0};
        stat_add(arena, own,
                 (struct stat_row){action->name,
                                   {counts.sent, counts.accepted},
                                   true,
                                   {counts.misses, counts.misses_accepted},
                                   action->min_accepted,
                                   action->hold});
    }
}

static void add_entry(struct arena *arena, struct target_metrics *own,
                      const struct fuzzgate_figure *entry) {
    if (!entry->kind)
        return;
    const char *name = arena_printf(arena, "%.*s", FUZZGATE_NAME_BYTES - 1, entry->name);
    if (entry->kind == FUZZGATE_COUNTER)
        stat_add(arena, own, (struct stat_row){name, {entry->count, entry->accepted}});
    else if (entry->kind == FUZZGATE_MARK)
        mark_add(arena, own, (struct mark_row){name, entry->count});
    else if (entry->kind == FUZZGATE_METRIC)
        metric_add(
            arena, own,
            (struct metric_row){name, NAN, NAN, entry->count, entry->lowest, entry->highest});
}

struct target_metrics metrics_read(struct arena *arena, const struct target_run *run,
                                   enum mode mode) {
    const struct model_stats *stats = run->stats.model;
    struct target_metrics own = {0};
    if (stats)
        own = (struct target_metrics){
            .has_steps = true, stats->episodes, stats->steps, stats->requests, stats->transitions};
    if (mode == MODE_RUN)
        add_actions(arena, &own, run);
    FOR_EACH(name, run->marks)
        mark_add(arena, &own, (struct mark_row){*name});
    if (!run->metrics_path)
        return own;
    FOR_EACH(one, run->target->metrics)
        metric_add(arena, &own, (struct metric_row){one->name, one->min, one->max, 0, NAN, NAN});
    struct bytes table = file_contents(arena, run->metrics_path, TABLE_BYTES);
    struct fuzzgate_figure entry;
    for (size_t at = 0; at + sizeof entry <= table.size; at += sizeof entry)
        add_entry(arena, &own, memcpy(&entry, table.data + at, sizeof entry));
    return own;
}

static struct blocker never(struct arena *arena, const char *what, struct strings names,
                            const char *fix) {
    return (struct blocker){arena_printf(arena, "%s: %s", what, name_a_few(arena, names)), fix};
}

struct blocker metrics_blocker(struct arena *arena, const struct target_metrics *own,
                               enum mode mode, bool include_held) {
    struct strings names = {0};
    FOR_EACH(row, own->metrics)
        if (!row->reported)
            strings_add(arena, &names, row->name);
    if (names.count)
        return never(arena, "a metric was never reported", names,
                     "call fuzzgate_metric with that name, or give it a seed that gets there");
    if (mode != MODE_RUN)
        return (struct blocker){0};
    FOR_EACH(row, own->marks)
        if (!row->reached)
            strings_add(arena, &names, row->name);
    if (names.count)
        return never(arena, "a mark was never reached", names,
                     "give it a seed that gets there, or more time");
    FOR_EACH(row, own->stats)
        if (!row->counts.accepted && (include_held || !row->held))
            strings_add(arena, &names, row->name);
    if (names.count)
        return never(
            arena, "never accepted", names,
            own->has_steps
                ? "fix `when`, `by` or `args` in the model, or `hold` the action with a reason"
                : "give it a seed that is accepted, or more time");
    FOR_EACH(row, own->stats)
        if (row->counts.accepted < row->min_accepted && (include_held || !row->held))
            return (struct blocker){
                arena_printf(arena,
                             "%s was accepted %" PRIu64
                             " time%s, which is under its `min_accepted` of %" PRIu64,
                             row->name, row->counts.accepted, plural(row->counts.accepted),
                             row->min_accepted),
                "give it more time or a higher `weight`"};
    if (own->has_steps && !own->steps)
        return (struct blocker){
            "the model made no step",
            "leave an action that is not held, and that needs nothing in the state"};
    return (struct blocker){0};
}
