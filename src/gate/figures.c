#include "gate/figures.h"

#include "base/files.h"
#include "base/text.h"
#include "build/kind.h"
#include "fuzzgate.h"

#include <fcntl.h>
#include <inttypes.h>
#include <math.h>
#include <sys/mman.h>

enum { TABLE_BYTES = FUZZGATE_FIGURES * sizeof(struct fuzzgate_figure), MAX_NAMED = 6 };

/* A mark that is never reached says nothing, so its name is taken from the program. Returns whether
 * that has figures at all. */
static bool scan_program(struct arena *arena, const char *path, struct strings *marks) {
    int fd = path ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    off_t size = fd >= 0 ? lseek(fd, 0, SEEK_END) : 0;
    void *mapped = size > 0 ? mmap(NULL, (size_t)size, PROT_READ, MAP_PRIVATE, fd, 0) : MAP_FAILED;
    if (fd >= 0)
        close(fd);
    if (mapped == MAP_FAILED)
        return false;
    struct bytes rest = {mapped, (size_t)size};
    bool has_figures = bytes_contain(rest, FUZZGATE_FIGURES_VARIABLE);
    while (marks->count < FUZZGATE_FIGURES && (rest = bytes_after(rest, FUZZGATE_MARK_TAG)).data) {
        const char *name = arena_copy(
            arena, (struct bytes){rest.data, strnlen(rest.data, rest.size < FUZZGATE_NAME_BYTES
                                                                    ? rest.size
                                                                    : FUZZGATE_NAME_BYTES - 1)});
        if (*name && !strings_contain(*marks, name))
            strings_add(arena, marks, name);
    }
    munmap(mapped, (size_t)size);
    return has_figures;
}

bool figures_open(struct gate *gate, struct entrant *entrant, struct error *error) {
    static const char blank[TABLE_BYTES];
    struct arena *arena = &gate->project->arena;
    struct build *build = &entrant->build;
    const struct target *target = build->target;
    if (entrant->falls_back || target->kind == KIND_MODEL || target->kind == KIND_GO ||
        target->kind == KIND_PYTHON)
        return true;
    strings_extend(arena, &entrant->marks, target->must_reach);
    const char *program = target->kind == KIND_COMMAND
                              ? program_find(arena, target->command.items[0])
                          : build->prebuilt ? build->prebuilt
                                            : build->variants[build->variant_count - 1].binary;
    if (!scan_program(arena, program, &entrant->marks) && !entrant->marks.count &&
        !target->metrics.count)
        return true;
    entrant->figures_path =
        path_absolute(arena, arena_printf(arena, "%s/%s.figures", gate->folder, target->name));
    build_set_variable(&gate->builder, build,
                       arena_printf(arena, FUZZGATE_FIGURES_VARIABLE "=%s", entrant->figures_path));
    return file_replace_lazily(entrant->figures_path, (struct bytes){blank, sizeof blank}, error);
}

static json_t *add_row(json_t *figures, const char *key, const char *name) {
    json_t *row;
    if (!json_object_get(figures, key))
        json_object_set_new(figures, key, json_array());
    JSON_EACH(row, json_object_get(figures, key))
        if (json_text_is(row, "name", name))
            return row;
    json_array_append_new(json_object_get(figures, key), row = json_object());
    json_put_text(row, "name", name);
    return row;
}

static void put_counts(json_t *row, uint64_t sent, uint64_t accepted) {
    json_put_count(row, "sent", sent);
    json_put_count(row, "accepted", accepted);
    if (sent)
        json_put_real(row, "rate", (double)accepted / (double)sent);
}

static void put_finite(json_t *row, const char *key, double number) {
    if (isfinite(number))
        json_object_set_new(row, key, json_real(number));
}

static void put_actions(json_t *figures, const struct gate *gate, const struct entrant *entrant) {
    const struct model_tally *tally = entrant->tally.model;
    for (size_t i = 0; gate->request.mode == MODE_RUN && i < entrant->build.actions.count; i++) {
        const struct declared_action *action = &entrant->build.actions.items[i];
        struct action_counts counts = tally ? tally->actions[i] : (struct action_counts){0};
        json_t *row = add_row(figures, "stats", action->name), *misses = json_object();
        put_counts(row, counts.sent, counts.accepted);
        put_counts(misses, counts.misses, counts.misses_accepted);
        json_object_set_new(row, "misses", misses);
        if (action->min_accepted)
            json_put_count(row, "min_accepted", action->min_accepted);
        json_put_text(row, "held", action->hold);
    }
    if (tally) {
        json_put_count(figures, "episodes", tally->episodes);
        json_put_count(figures, "steps", tally->steps);
        json_put_count(figures, "transitions", tally->transitions);
    }
}

static void put_figure(json_t *figures, struct fuzzgate_figure *figure) {
    figure->name[FUZZGATE_NAME_BYTES - 1] = '\0';
    if (figure->kind == FUZZGATE_COUNTER) {
        json_t *row = add_row(figures, "stats", figure->name);
        put_counts(row, json_count(row, "sent") + figure->count,
                   json_count(row, "accepted") + figure->accepted);
    } else if (figure->kind == FUZZGATE_MARK) {
        json_t *row = add_row(figures, "marks", figure->name);
        json_put_count(row, "reached", json_count(row, "reached") + figure->count);
    } else if (figure->kind == FUZZGATE_METRIC) {
        json_t *row = add_row(figures, "metrics", figure->name);
        json_put_count(row, "reported", json_count(row, "reported") + figure->count);
        if (!json_object_get(row, "lowest") || figure->lowest < json_seconds(row, "lowest"))
            put_finite(row, "lowest", figure->lowest);
        if (!json_object_get(row, "highest") || figure->highest > json_seconds(row, "highest"))
            put_finite(row, "highest", figure->highest);
    }
}

json_t *figures_read(const struct gate *gate, const struct entrant *entrant) {
    struct arena arena = {0};
    struct metrics metrics = entrant->figures_path ? entrant->target->metrics : (struct metrics){0};
    json_t *figures = json_object();
    put_actions(figures, gate, entrant);
    for (const struct metric *one = metrics.items; one < LIST_END(&metrics); one++) {
        json_t *row = add_row(figures, "metrics", one->name);
        put_finite(row, "min", one->min);
        put_finite(row, "max", one->max);
        json_put_count(row, "reported", 0);
    }
    for (size_t i = 0; i < entrant->marks.count; i++)
        json_put_count(add_row(figures, "marks", entrant->marks.items[i]), "reached", 0);
    struct bytes table = entrant->figures_path
                             ? file_contents(&arena, entrant->figures_path, TABLE_BYTES)
                             : (struct bytes){0};
    for (size_t at = 0; at + sizeof(struct fuzzgate_figure) <= table.size;
         at += sizeof(struct fuzzgate_figure)) {
        struct fuzzgate_figure figure;
        put_figure(figures, memcpy(&figure, table.data + at, sizeof figure));
    }
    arena_release(&arena);
    return figures;
}

/* The names of the rows whose `count` is 0; NULL if there are none. */
static const char *those_without(struct arena *arena, const json_t *rows, const char *count,
                                 bool held_too) {
    struct strings names = {0};
    const json_t *row;
    size_t all = 0;
    JSON_EACH(row, rows)
        if (!json_count(row, count) && (held_too || !json_object_get(row, "held")) &&
            all++ < MAX_NAMED)
            strings_add(arena, &names, json_text(row, "name"));
    const char *list = strings_join(arena, names, ", ");
    return !all                ? NULL
           : all > names.count ? arena_printf(arena, "%s and %zu more", list, all - names.count)
                               : list;
}

struct obstacle figures_lack(struct arena *arena, const struct gate *gate, const json_t *figures) {
    const json_t *stats = json_object_get(figures, "stats"), *row;
    bool held_too = gate->request.include_held;
    const char *names = those_without(arena, json_object_get(figures, "metrics"), "reported", true);
    if (names)
        return (struct obstacle){
            arena_printf(arena, "a metric was never reported: %s", names),
            "call fuzzgate_metric with that name, or give it a seed that gets there"};
    if (gate->request.mode != MODE_RUN)
        return (struct obstacle){0};
    if ((names = those_without(arena, json_object_get(figures, "marks"), "reached", true)))
        return (struct obstacle){arena_printf(arena, "a mark was never reached: %s", names),
                                 "give it a seed that gets there, or more time"};
    if ((names = those_without(arena, stats, "accepted", held_too)))
        return (struct obstacle){
            arena_printf(arena, "never accepted: %s", names),
            json_object_get(figures, "steps")
                ? "mend `when`, `by` or `args` in the model, or `hold` the action with a reason"
                : "give it a seed that is accepted, or more time"};
    JSON_EACH(row, stats)
        if (json_count(row, "accepted") < json_count(row, "min_accepted") &&
            (held_too || !json_object_get(row, "held")))
            return (struct obstacle){
                arena_printf(arena,
                             "%s was accepted %" PRIu64
                             " time%s, which is under its `min_accepted` of %" PRIu64,
                             json_text(row, "name"), json_count(row, "accepted"),
                             plural(json_count(row, "accepted")), json_count(row, "min_accepted")),
                "give it more time or a higher `weight`"};
    if (json_object_get(figures, "steps") && !json_count(figures, "steps"))
        return (struct obstacle){
            "the model made no step",
            "leave an action that is not held, and that needs nothing in the state"};
    return (struct obstacle){0};
}
