#include "build/variables.h"

#include "base/environment.h"
#include "base/text.h"
#include "os/process.h"

#include <unistd.h>

enum { MAX_NAMED = 4 };

void variables_for_build(struct arena *arena, const struct target *target,
                         struct strings *variables) {
    for (size_t i = 0; i < target->env.count; i++)
        if (!environment_value(*variables, target->env.items[i]))
            strings_add(arena, variables, target->env.items[i]);
    environment_for_build(arena, target->pass_env, variables);
}

struct digest variables_digest(struct strings variables) {
    /* These say where to find programs and put scratch files, and how to reach the network. */
    static const char *const neutral[] = {
        "PATH=",     "TMPDIR=",     "HTTP_PROXY=",  "HTTPS_PROXY=", "ALL_PROXY=",
        "NO_PROXY=", "http_proxy=", "https_proxy=", "all_proxy=",   "no_proxy=",
    };
    SCOPED(buffer) text = {0};
    for (size_t i = 0; i < variables.count; i++) {
        bool counts = true;
        for (size_t k = 0; k < LENGTH(neutral); k++)
            counts &= !text_starts(variables.items[i], neutral[k]);
        if (counts)
            buffer_add(&text, (struct bytes){variables.items[i], strlen(variables.items[i]) + 1});
    }
    return digest_sha256(buffer_view(&text));
}

static bool has_word(struct bytes text, const char *word) {
    for (struct bytes rest = text; (rest = bytes_after(rest, word)).data;)
        if (bytes_is_whole_word(text, rest.data - strlen(word), strlen(word)))
            return true;
    return false;
}

void variables_withheld(struct arena *arena, struct strings given, struct bytes text,
                        struct strings *names) {
    static const char *const set_by_shells[] = {"_",     "PWD",  "OLDPWD", "SHLVL",
                                                "SHELL", "TERM", NULL};
    for (char **variable = environ; *variable && names->count < MAX_NAMED; variable++) {
        const char *name = arena_copy(arena, bytes_until(bytes_of(*variable), "="));
        if (*name && !environment_value(given, name) && text_index(name, set_by_shells) < 0 &&
            !strings_contain(*names, name) && has_word(text, name))
            strings_add(arena, names, name);
    }
}

const char *variables_fix(struct arena *arena, struct strings names, const char *fix) {
    const char *list = strings_join(arena, names, ", ");
    return names.count ? arena_printf(arena,
                                      "it did not get your %s: if it needs %s, set `pass_env: "
                                      "[%s]`; otherwise %s",
                                      list, names.count == 1 ? "that" : "those", list, fix)
                       : fix;
}
