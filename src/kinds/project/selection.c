#include "kinds/project/selection.h"

void selection_release(struct selection *selection) {
    map_release(&selection->taken);
    map_release(&selection->defined);
    map_release(&selection->offered);
    map_release(&selection->offered_strongly);
}

static bool is_taken(const struct selection *selection, const struct unit *unit) {
    return !unit->object || map_has(&selection->taken, unit->object);
}

/* A file that is needed for its other functions may also hold a main, or another harness. */
static void rename_entries(const struct selection *selection, const struct unit *unit,
                           struct c_unit *part) {
    static const char *const entries[] = {"main", HARNESS_ENTRY, "LLVMFuzzerInitialize"};
    struct arena *arena = selection->planner->arena;
    for (size_t i = 0; i < LENGTH(entries); i++)
        if (strings_contain(unit->symbols.strong, entries[i]) &&
            (map_number(&selection->defined, entries[i]) || (i == 0 && !selection->keeps_main)))
            strings_add(arena, &part->flags,
                        arena_printf(arena, "-D%s=unused_%s_%zu", entries[i], entries[i],
                                     selection->chosen.count));
}

void selection_take(struct selection *selection, struct unit *unit) {
    struct arena *arena = selection->planner->arena;
    if (is_taken(selection, unit))
        return;
    struct c_unit part = planner_part(selection->planner, unit);
    selection->keeps_main |= strings_contain(unit->symbols.undefined, HARNESS_DRIVER);
    rename_entries(selection, unit, &part);
    map_add(&selection->taken, unit->object);
    *LIST_PUSH(arena, &selection->chosen) = unit;
    *LIST_PUSH(arena, &selection->parts) = part;
    FOR_EACH(symbol, unit->symbols.strong)
        map_put_number(&selection->defined, *symbol, 1);
    FOR_EACH(symbol, unit->symbols.weak)
        map_add(&selection->defined, *symbol);
}

static void offer_symbols(struct map *offered, struct strings symbols, const struct unit *unit) {
    FOR_EACH(symbol, symbols)
        if (!map_has(offered, *symbol))
            map_put(offered, *symbol, unit);
}

void selection_offer(struct selection *selection, struct units units) {
    planner_load(selection->planner, units);
    /* A program's own file may define what a library's file does too. */
    for (int with_main = 0; with_main < 2; with_main++)
        FOR_EACH(unit, units)
            if (strings_contain((*unit)->symbols.strong, "main") == with_main) {
                offer_symbols(&selection->offered_strongly, (*unit)->symbols.strong, *unit);
                offer_symbols(&selection->offered, (*unit)->symbols.weak, *unit);
            }
}

void selection_enter(struct selection *selection, struct artifact *artifact) {
    struct arena *arena = selection->planner->arena;
    size_t first = selection->entered.count;
    artifacts_add_closure(arena, &selection->entered, artifact);
    for (size_t i = first; i < selection->entered.count; i++) {
        selection_offer(selection, selection->entered.items[i]->members);
        FOR_EACH(word, selection->entered.items[i]->outside)
            strings_add_once(arena, &selection->parts.libraries, *word);
    }
}

static bool collides(const struct selection *selection, const struct unit *unit) {
    FOR_EACH(symbol, unit->symbols.strong)
        if (map_number(&selection->defined, *symbol))
            return true;
    return false;
}

void selection_call(struct selection *selection, const char *symbol) {
    struct unit *unit = map_get(&selection->offered_strongly, symbol);
    unit = unit ? unit : map_get(&selection->offered, symbol);
    if (unit && !map_has(&selection->defined, symbol))
        selection_take(selection, unit);
}

static void take_callees(struct selection *selection, const struct unit *unit) {
    FOR_EACH(symbol, unit->symbols.undefined)
        if (!symbol_is_engines(*symbol))
            selection_call(selection, *symbol);
    /* In the project's own link, a strong definition would replace a weak one. */
    FOR_EACH(symbol, unit->symbols.weak) {
        struct unit *strong = map_get(&selection->offered_strongly, *symbol);
        if (strong && !collides(selection, strong))
            selection_take(selection, strong);
    }
}

/* Nothing calls a file that registers itself from a constructor, yet a shared library has it. */
static void take_constructors(struct selection *selection) {
    FOR_EACH(artifact, selection->entered)
        FOR_EACH(unit, (*artifact)->members)
            if ((*artifact)->is_whole && (*unit)->symbols.has_constructor &&
                !collides(selection, *unit))
                selection_take(selection, *unit);
}

void selection_close(struct selection *selection) {
    for (size_t i = 0; i < selection->chosen.count; i++) {
        take_callees(selection, selection->chosen.items[i]);
        if (i + 1 == selection->chosen.count)
            take_constructors(selection);
    }
}
