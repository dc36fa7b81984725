#include "draft/ranking.h"

#include "draft/names.h"

/* Files are slower than bytes in memory, and a string cannot hold every byte. */
static const double form_factors[] = {
    [ROLE_BYTES] = 1,    [ROLE_SPAN] = 1,   [ROLE_CONTAINER] = 1, [ROLE_TEXT] = 0.8,
    [ROLE_STREAM] = 0.7, [ROLE_FILE] = 0.6, [ROLE_PATH] = 0.5};
/* A setter or a lookup may mention much of a library, and run little of it. */
static const double other_factor = 0.4, setter_factor = 0.04;

/* Of two that reach the same, the one with less to guess comes first. */
static double factor_of(const char *name, size_t parameters) {
    bool feeds = name_has(name, "set") && name_has(name, "buffer source src memory mem bytes");
    double factor = name_reads(name) || feeds ? 1
                    : name_has(name, "set get add new find lookup insert append remove")
                        ? setter_factor
                        : other_factor;
    return factor * (1 - (double)parameters / 100);
}

/* A function that is given a pattern or a query compiles it, whatever its own name. */
static bool takes_language(const struct step *entry) {
    for (size_t i = 0; i < entry->function->parameters.count; i++)
        if (role_is_input(entry->arguments[i].role))
            return name_has(entry->function->parameters.items[i].name,
                            "pattern regex* expr* sql query script rules");
    return false;
}

/* So does one that makes an object out of bytes. */
static bool makes_from_bytes(const struct recipe *recipe) {
    const struct step *entry = recipe->entry;
    return (recipe->input == ROLE_BYTES || recipe->input == ROLE_SPAN) && entry->result &&
           entry->result->is_object && name_has(entry->function->name, "new create");
}

static int by_score(const void *left, const void *right) {
    const struct entry *a = left, *b = right;
    return a->score != b->score ? (a->score < b->score) - (a->score > b->score)
                                : (a->position > b->position) - (a->position < b->position);
}

static void add_entry(struct arena *arena, struct library *library, const struct map *reached,
                      struct entry entry, struct entries *all) {
    entry.lines = call_graph_weight(&library->graph, entry.calls, reached);
    entry.score *= (double)entry.lines;
    entry.position = all->count;
    *LIST_PUSH(arena, all) = entry;
}

static bool is_reached(const struct coverage_map *covered, const struct entry_point *point) {
    for (uint64_t line = point->line; line <= point->last_line; line++)
        if (coverage_map_reached(covered, point->file, line))
            return true;
    return false;
}

/* Adds a kind's entry points first. Many of its types have a `parse`, so the names that were
 * reached say nothing there. */
static struct entries best_of(struct arena *arena, struct library *library, struct entries all) {
    struct entries best = {0};
    SCOPED(map) names = {0};
    FOR_EACH(point, library->points) {
        /* A constructor that takes the input is how a reader is made. */
        bool is_maker = name_has(point->function, "new") && point->calls.count > 1;
        double factor = factor_of(is_maker ? "read" : point->function, point->guesses);
        add_entry(arena, library, &(struct map){0},
                  (struct entry){point->name, point->calls, .point = point,
                                 .score = point->may_refuse || is_reached(library->covered, point)
                                              ? 0
                                              : factor},
                  &all);
    }
    LIST_SORT(all, by_score);
    FOR_EACH(entry, all)
        if (map_add(&names, entry->name))
            *LIST_PUSH(arena, &best) = *entry;
    return best;
}

struct entries entries_rank(struct arena *arena, struct library *library,
                            const struct map *reached) {
    struct entries all = {0};
    FOR_EACH(function, library->api) {
        struct recipe *recipe = recipe_for(arena, library, function, reached);
        if (recipe)
            add_entry(arena, library, reached,
                      (struct entry){api_name(arena, function), recipe_calls(arena, recipe), recipe,
                                     .score = factor_of(takes_language(recipe->entry) ||
                                                                makes_from_bytes(recipe)
                                                            ? "read"
                                                            : function->name,
                                                        function->parameters.count) *
                                              form_factors[recipe->input]},
                      &all);
    }
    return best_of(arena, library, all);
}

struct entries entries_rank_all(struct arena *arena, struct library *library,
                                const struct map *reached) {
    struct entries all = {0};
    FOR_EACH(function, library->api) {
        struct entry entry = {api_name(arena, function),
                              .score = name_reads(function->name) ? 1 : other_factor};
        strings_add(arena, &entry.calls, function->name);
        add_entry(arena, library, reached, entry, &all);
    }
    return best_of(arena, library, all);
}
