#include "config/kind_setup.h"

#include "base/files.h"

bool target_need_path(const struct target *target, const char *path, struct error *error) {
    if (path_exists(path))
        return true;
    error_usage(error, "there is no '%s'", path);
    return error_hint(error,
                      "correct `%s` of target '%s'; paths are relative to the project's root",
                      kind_of(target)->name, target->name);
}

bool target_check_place(struct arena *arena, const struct target *target, struct error *error) {
    const struct kind_setup *setup = kind_of(target)->setup;
    return setup->check_place ? setup->check_place(arena, target, error)
                              : !target->place || target_need_path(target, target->place, error);
}

const char *identity_of_binary(struct arena *arena, const struct target *target) {
    return path_join(arena, target->place, target_binary(target));
}

void note_added(struct comparison *c, const char *key, struct strings before,
                struct strings after) {
    for (size_t i = 0; i < after.count; i++)
        if (!strings_contain(before, after.items[i]))
            NOTE_LOSS(c, "adds %s to `%s`", after.items[i], key);
}

void note_removed(struct comparison *c, const char *key, struct strings before,
                  struct strings after) {
    for (size_t i = 0; i < before.count; i++)
        if (!strings_contain(after, before.items[i]))
            NOTE_LOSS(c, "takes %s out of `%s`", before.items[i], key);
}

void note_replaced(struct comparison *c, const char *key, const char *before, const char *after) {
    if (before && after && strcmp(before, after) != 0)
        NOTE_LOSS(c, "replaces `%s` %s with %s", key, before, after);
}

void note_replaced_place(struct comparison *c) {
    note_replaced(c, kind_of(c->before)->name, c->before->place, c->after->place);
}
