#include "core/known.h"

#include <stdlib.h>

const char *const decision_names[] = {"accepted", "rejected", NULL};

static int by_id(const void *a, const void *b) {
    return strcmp((*(const struct known_entry *const *)a)->id,
                  (*(const struct known_entry *const *)b)->id);
}

void known_index(struct arena *arena, struct known *known) {
    known->by_id =
        (const struct known_entry **)arena_take(arena, (known->count + 1) * sizeof *known->by_id);
    for (size_t i = 0; i < known->count; i++)
        known->by_id[i] = &known->items[i];
    qsort((void *)known->by_id, known->count, sizeof *known->by_id, by_id);
}

const struct known_entry *known_find(const struct known *known, const char *id) {
    if (!id || !known->count)
        return NULL;
    const struct known_entry *key = &(struct known_entry){.id = id};
    const struct known_entry *const *found = (const struct known_entry *const *)bsearch(
        (const void *)&key, (const void *)known->by_id, known->count, sizeof key, by_id);
    return found ? *found : NULL;
}

static bool overlap(struct strings a, struct strings b) {
    for (size_t i = 0; i < a.count; i++)
        if (strings_contain(b, a.items[i]))
            return true;
    return false;
}

static enum cover cover_by(const struct known_entry *entry, struct occurrence crash) {
    if (!entry)
        return COVER_NO_ENTRY;
    if (entry->expired)
        return COVER_EXPIRED;
    if (entry->input_sha1 && crash.input_sha1 && strcmp(entry->input_sha1, crash.input_sha1) == 0)
        return COVER_HOLDS;
    if (crash.caller && entry->callers.count && !strings_contain(entry->callers, crash.caller))
        return COVER_OTHER_CALLER;
    if (crash.lines.count && entry->lines.count && !overlap(crash.lines, entry->lines))
        return COVER_OTHER_LINE;
    /* An entry of version 1 could not list its seeds. */
    if (crash.seed && entry->signature_version >= 2 && !strings_contain(entry->seeds, crash.seed))
        return COVER_OTHER_SEED;
    return COVER_HOLDS;
}

enum cover known_cover(const struct known *known, struct occurrence crash,
                       const struct known_entry **entry) {
    const struct known_entry *current = known_find(known, crash.id),
                             *former = known_find(known, crash.former_id);
    *entry = !current || cover_by(former, crash) == COVER_HOLDS ? former : current;
    return cover_by(*entry, crash);
}
