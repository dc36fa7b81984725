#include "core/finding.h"

const char *const finding_status_names[] = {"new",      "unconfirmed", "flaky", "known",
                                            "rejected", "fixed",       NULL};
const char *const base_result_names[] = {"", "same", "different", "clean", "unknown", NULL};

struct finding *findings_find(struct findings findings, const char *id) {
    for (size_t i = 0; i < findings.count; i++)
        if (strcmp(findings.items[i]->crash.id, id) == 0)
            return findings.items[i];
    return NULL;
}

bool finding_has_input(const struct finding *finding) {
    return !finding->kind ||
           (strcmp(finding->kind, PROPERTY_KIND) != 0 && strcmp(finding->kind, SLOWDOWN_KIND) != 0);
}

static bool add_missing(struct arena *arena, struct strings *into, struct strings from,
                        size_t most) {
    size_t before = into->count;
    for (size_t i = 0; i < from.count && into->count < most; i++)
        if (!strings_contain(*into, from.items[i]))
            strings_add(arena, into, arena_text(arena, from.items[i]));
    return into->count > before;
}

bool finding_absorb(struct arena *arena, struct finding *into, const struct finding *from) {
    bool grown = add_missing(arena, &into->targets, from->targets, SIZE_MAX);
    grown |= add_missing(arena, &into->former_ids, from->former_ids, FINDING_MAX_LISTED);
    grown |= add_missing(arena, &into->callers, from->callers, FINDING_MAX_LISTED);
    grown |= add_missing(arena, &into->lines, from->lines, FINDING_MAX_LISTED);
    grown |= add_missing(arena, &into->seeds, from->seeds, FINDING_MAX_LISTED);
    return grown;
}

/* The same compiler, in the same version or a later one. They read "clang 19.1". */
static bool is_same_compiler(const char *then, const char *now) {
    if (!then || !now)
        return !then;
    size_t name = strcspn(then, "0123456789");
    return strncmp(then, now, name) == 0 && strverscmp(now, then) >= 0;
}

static bool is_as_tight(double then, double now) {
    return now > 0 && (!then || now <= then);
}

bool finding_would_show(const struct finding *finding, struct checks now) {
    struct checks then = finding->checks;
    if (finding->status == FINDING_FLAKY || then.sanitizers & ~now.sanitizers ||
        !is_same_compiler(then.compiler, now.compiler) ||
        (now.checks_off && (!then.checks_off || strcmp(now.checks_off, then.checks_off) != 0)))
        return false;
    switch (finding->class) {
    case CLASS_LEAK:
        return now.leaks;
    case CLASS_HANG:
        return is_as_tight(then.timeout, now.timeout);
    case CLASS_SLOW:
        return is_as_tight(then.slow, now.slow);
    case CLASS_OOM:
        return is_as_tight((double)then.rss_limit, (double)now.rss_limit);
    default:
        return true;
    }
}

bool finding_outweighs(const struct finding *a, const struct finding *b) {
    if (a->status != b->status)
        return a->status < b->status;
    if (a->input_bytes != b->input_bytes)
        return a->input_bytes < b->input_bytes;
    return strcmp(or_empty(a->crash.input_sha1), or_empty(b->crash.input_sha1)) <= 0;
}
