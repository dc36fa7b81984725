#include "gate/strictness.h"

#include "base/files.h"
#include "base/map.h"
#include "base/text.h"
#include "base/units.h"
#include "config/kind_setup.h"

#include <inttypes.h>

struct losses {
    struct arena *arena;
    struct loss {
        const char *text;
        struct strings targets;
    } *items;
    size_t count, capacity;
};

#define LOSE(losses, target, ...)                                                                  \
    add_loss(losses, target, arena_printf((losses)->arena, __VA_ARGS__))

/* `target` is NULL for a loss of the whole gate. */
static void add_loss(struct losses *losses, const char *target, const char *text) {
    struct loss *loss = NULL;
    for (size_t i = 0; target && !loss && i < losses->count; i++)
        loss = strcmp(losses->items[i].text, text) == 0 ? &losses->items[i] : NULL;
    if (!loss)
        *(loss = LIST_PUSH(losses->arena, losses)) = (struct loss){text};
    if (target)
        strings_add_once(losses->arena, &loss->targets, target);
}

static void compare_settings(struct losses *losses, const struct config *before,
                             const struct config *after) {
    if (after->flow && !text_equal(before->flow, after->flow))
        LOSE(losses, NULL, "sets `flow` to %s, so that the gate is skipped in other flows",
             after->flow);
    for (size_t i = 0; i < after->ignore_paths.count; i++)
        if (!strings_contain(before->ignore_paths, after->ignore_paths.items[i]))
            LOSE(losses, NULL, "adds %s to `ignore_paths`", after->ignore_paths.items[i]);
    if (after->time < before->time)
        LOSE(losses, NULL, "lowers `time` from %s to %s", label_duration(before->time).text,
             label_duration(after->time).text);
    if (after->flaky == FLAKY_WARN && before->flaky != FLAKY_WARN)
        LOSE(losses, NULL, "sets `flaky: warn`, so that a crash which does not reproduce passes");
    if (before->max_slowdown && !after->max_slowdown)
        LOSE(losses, NULL, "removes `max_slowdown`");
    else if (before->max_slowdown && after->max_slowdown > before->max_slowdown)
        LOSE(losses, NULL, "raises `max_slowdown` from %g to %g", before->max_slowdown,
             after->max_slowdown);
    if (after->min_changed_coverage < before->min_changed_coverage)
        LOSE(losses, NULL, "lowers `min_changed_coverage` from %g%% to %g%%",
             100 * before->min_changed_coverage, 100 * after->min_changed_coverage);
    if (after->max_coverage_loss > before->max_coverage_loss)
        LOSE(losses, NULL, "raises `max_coverage_loss` from %g%% to %g%%",
             100 * before->max_coverage_loss, 100 * after->max_coverage_loss);
}

/* An entry gets another id when it is brought to a newer version of signatures. */
static const struct known_entry *earlier_entry(const struct known *before,
                                               const struct known_entry *entry) {
    const struct known_entry *same_id = known_find(before, entry->id);
    for (const struct known_entry *old = before->items; !same_id && old < LIST_END(before); old++)
        if (old->signature_version < entry->signature_version && entry->input_base64 &&
            text_equal(old->input_base64, entry->input_base64) &&
            text_equal(old->target, entry->target))
            return old;
    return same_id;
}

static void compare_known(struct losses *losses, const struct known *before,
                          const struct known *after) {
    FOR_EACH(entry, *after) {
        const struct known_entry *old = earlier_entry(before, entry);
        if (!old)
            LOSE(losses, NULL, "adds %s to %s as %s: %s", entry->id, KNOWN_PATH,
                 decision_names[entry->status], entry->summary ? entry->summary : entry->reason);
        else if (old->until && (!entry->until || strcmp(entry->until, old->until) > 0))
            LOSE(losses, NULL, "prolongs the entry for %s in %s from %s to %s", entry->id,
                 KNOWN_PATH, old->until, entry->until ? entry->until : "no end");
        else if (old->status != entry->status || !text_equal(old->target, entry->target) ||
                 !text_equal(old->input_base64, entry->input_base64) ||
                 (old->signature_version >= entry->signature_version &&
                  !text_equal(old->signature, entry->signature)))
            LOSE(losses, NULL, "alters what the entry for %s in %s excuses", entry->id, KNOWN_PATH);
    }
}

static void compare_seeds(struct losses *losses, const char *name, const struct seed_blobs *before,
                          const struct seed_blobs *after) {
    struct strings lost = {0};
    SCOPED(map) kept = {0};
    for (size_t i = 0; i < after->count; i++)
        map_add(&kept, after->items[i].blob);
    FOR_EACH(seed, *before) {
        if (map_has(&kept, seed->blob))
            continue;
        if (text_starts(path_name(seed->path), "finding-"))
            LOSE(losses, name, "removes or rewrites the promoted finding %s", seed->path);
        else
            strings_add(losses->arena, &lost, seed->path);
    }
    if (lost.count)
        LOSE(losses, name, "removes or rewrites the seed%s %s", plural(lost.count),
             name_a_few(losses->arena, lost));
}

static struct strings missing_from(struct arena *arena, struct strings list, struct strings items) {
    struct strings missing = {0};
    for (size_t i = 0; i < items.count; i++)
        if (!strings_contain(list, items.items[i]))
            strings_add(arena, &missing, items.items[i]);
    return missing;
}

static void compare_target(struct losses *losses, const struct target_strictness *before,
                           const struct target_strictness *after) {
    struct arena *arena = losses->arena;
    const char *name = after->target->name;
    struct strings keys = target_keys_lost(arena, before->target, after->target),
                   sources = missing_from(arena, after->sources, before->sources),
                   rules = missing_from(arena, before->suppressions, after->suppressions);
    for (size_t i = 0; i < keys.count; i++)
        add_loss(losses, name, keys.items[i]);
    if (sources.count && after->target->sources.count)
        LOSE(losses, name, "takes %s out of `sources`", name_a_few(arena, sources));
    if (rules.count)
        LOSE(losses, name, "adds the suppression%s %s", plural(rules.count),
             name_a_few(arena, rules));
    compare_seeds(losses, name, &before->seeds, &after->seeds);
    bool of_seeds = after->baseline_seed_lines < before->baseline_seed_lines;
    if (of_seeds || after->baseline_corpus_lines < before->baseline_corpus_lines)
        LOSE(losses, name, "lowers the coverage baseline from %" PRIu64 " to %" PRIu64 " lines",
             of_seeds ? before->baseline_seed_lines : before->baseline_corpus_lines,
             of_seeds ? after->baseline_seed_lines : after->baseline_corpus_lines);
}

static const struct target_strictness *find_target(const struct strictness *gate,
                                                   const char *name) {
    FOR_EACH(one, *gate)
        if (strcmp(one->target->name, name) == 0)
            return one;
    return NULL;
}

static const char *identity_of(struct arena *arena, const struct target *target) {
    const struct kind_setup *setup = kind_of(target)->setup;
    return setup->identity ? setup->identity(arena, target) : target->place;
}

static bool tests_the_same(struct arena *arena, const struct target_strictness *old,
                           const struct target_strictness *newer) {
    return kind_of(old->target) == kind_of(newer->target) && !old->lost_sources &&
           !missing_from(arena, newer->sources, old->sources).count &&
           text_equal(identity_of(arena, old->target), identity_of(arena, newer->target));
}

/* The target of the same name, or a new one that tests the same. NULL if it is gone. */
static const struct target_strictness *successor(struct arena *arena,
                                                 const struct target_strictness *old,
                                                 const struct strictness *before,
                                                 const struct strictness *after) {
    const struct target_strictness *found = find_target(after, old->target->name);
    for (const struct target_strictness *newer = after->items; !found && newer < LIST_END(after);
         newer++)
        if (!find_target(before, newer->target->name) && tests_the_same(arena, old, newer))
            found = newer;
    return found;
}

struct strings strictness_lost(struct arena *arena, const struct strictness *before,
                               const struct strictness *after) {
    struct losses losses = {arena};
    struct strings sentences = {0};
    compare_settings(&losses, &before->config, &after->config);
    FOR_EACH(old, *before) {
        if (old->target->posture == POSTURE_HELD)
            continue;
        const struct target_strictness *newer = successor(arena, old, before, after);
        if (newer)
            compare_target(&losses, old, newer);
        else
            LOSE(&losses, NULL, "removes the target %s", old->target->name);
    }
    compare_known(&losses, &before->known, &after->known);
    FOR_EACH(loss, losses)
        strings_add(arena, &sentences,
                    loss->targets.count ? arena_printf(arena, "the change %s (target%s %s)",
                                                       loss->text, plural(loss->targets.count),
                                                       name_a_few(arena, loss->targets))
                                        : arena_printf(arena, "the change %s", loss->text));
    return sentences;
}
