#include "config/target.h"

#include "base/text.h"
#include "engine/means.h"

#include <ctype.h>

const char *const posture_names[] = {"required", "optional", "held", NULL};
const char *const sanitizer_names[] = {"address", "undefined", "thread", "memory", NULL};
const char *const engine_names[] = {"auto", "native",  "libfuzzer", "afl",    "honggfuzz", "blind",
                                    "go",   "atheris", "model",     "jazzer", "jazzer.js", NULL};
const char *const mean_names[] = {MEAN_NAMES, NULL};

const struct target *targets_find(const struct targets *targets, const char *name) {
    for (size_t i = 0; i < targets->count; i++)
        if (strcmp(targets->items[i]->name, name) == 0)
            return targets->items[i];
    return NULL;
}

bool target_name_is_valid(const char *name) {
    for (const char *at = name; *at; at++)
        if (!isalnum((unsigned char)*at) && *at != '_' && (at == name || !strchr("-.+", *at)))
            return false;
    return *name && strlen(name) <= TARGET_NAME_MAX_BYTES;
}

const char *target_name_from(struct arena *arena, const char *text) {
    char *name = arena_copy(arena, (struct bytes){text, strnlen(text, 64)});
    for (char *at = name; *at; at++)
        if (!isalnum((unsigned char)*at) && (*at != '-' || at == name))
            *at = '_';
    return name;
}

bool engines_check(unsigned *engines, struct error *error) {
    if (*engines & ENGINE_BIT(ENGINE_AUTO) && *engines != ENGINE_BIT(ENGINE_AUTO))
        return error_refuse(error, "name each engine, as in native,libfuzzer",
                            "`auto` cannot be combined with other engines");
    *engines &= ~ENGINE_BIT(ENGINE_AUTO);
    return true;
}

bool engines_parse(struct arena *arena, const char *text, unsigned *engines, struct error *error) {
    *engines = 0;
    for (struct bytes rest = bytes_of(text); rest.data; rest = bytes_after(rest, ",")) {
        const char *name = arena_copy(arena, bytes_trim(bytes_until(rest, ",")));
        int index = text_index(name, engine_names);
        if (index < 0) {
            error_usage(error, "'%s' is not known", name);
            return error_suggest(error, name, engine_names);
        }
        *engines |= ENGINE_BIT(index);
    }
    return engines_check(engines, error);
}

const char *engines_text(struct arena *arena, unsigned engines) {
    struct strings names = {0};
    for (size_t i = 0; i < ENGINE_COUNT; i++)
        if (engines & ENGINE_BIT(i))
            strings_add(arena, &names, engine_names[i]);
    return names.count ? strings_join(arena, names, ",") : engine_names[ENGINE_AUTO];
}
