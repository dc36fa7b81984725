#include "kinds/c/config.h"

#include "base/text.h"
#include "config/yaml_text.h"

/* fuzzgate chooses these for each build; given here they would undo or duplicate its own. */
static const char *reserved_flag(struct strings flags) {
    for (size_t i = 0; i < flags.count; i++)
        if (text_starts(flags.items[i], "-fsanitize=") &&
            (strstr(flags.items[i], "fuzzer") || strstr(flags.items[i], "address") ||
             strstr(flags.items[i], "thread") || strstr(flags.items[i], "memory")))
            return flags.items[i];
    return NULL;
}

const char *c_keys_text(struct arena *arena, const struct target *target) {
    struct strings keys = {0};
    if (target->cflags.count)
        STRINGS_PRINTF(arena, &keys, ", cflags: %s", yaml_list(arena, target->cflags));
    if (target->ldflags.count)
        STRINGS_PRINTF(arena, &keys, ", ldflags: %s", yaml_list(arena, target->ldflags));
    if (target->compiler)
        STRINGS_PRINTF(arena, &keys, ", compiler: %s", yaml_word(arena, target->compiler));
    return strings_join(arena, keys, "");
}

bool c_check_flags(struct arena *arena, struct target *target, struct targets all,
                   struct error *error) {
    const char *flag = reserved_flag(target->cflags);
    (void)arena, (void)all;
    flag = flag ? flag : reserved_flag(target->ldflags);
    return !flag ||
           error_refuse(
               error,
               "remove it: fuzzgate links its own engine, and `sanitizers:` chooses the rest",
               "target '%s' has %s among its flags", target->name, flag);
}
