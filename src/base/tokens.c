#include "base/tokens.h"

#include "base/text.h"

#include <stdlib.h>
#include <unistd.h>

enum { LEAST_SECRET_BYTES = 8 }; /* a shorter one could be in any variable by chance */

#define GITHUB_NAMES "GITHUB_TOKEN", "GH_TOKEN", "GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN"
#define GITLAB_NAMES "GITLAB_TOKEN", "GL_TOKEN"
static const char *const withheld[] = {GITHUB_NAMES,
                                       GITLAB_NAMES,
                                       "CI_JOB_TOKEN",
                                       "ACTIONS_RUNTIME_TOKEN",
                                       "ACTIONS_ID_TOKEN_REQUEST_TOKEN",
                                       NULL};

static const char *first_set(struct arena *arena, const char *const *names) {
    for (; *names; names++) {
        const char *value = getenv(*names);
        if (value && bytes_trim(bytes_of(value)).size)
            return arena_copy(arena, bytes_trim(bytes_of(value)));
    }
    return NULL;
}

static void withdraw(struct arena *arena, const char *const *names) {
    struct strings secrets = {0};
    for (size_t i = 0; names[i]; i++) {
        const char *secret = first_set(arena, (const char *[]){names[i], NULL});
        if (secret && strlen(secret) >= LEAST_SECRET_BYTES)
            strings_add(arena, &secrets, secret);
    }
    char **kept = environ;
    for (char **variable = environ; *variable; variable++) {
        bool secret =
            text_index(arena_copy(arena, bytes_until(bytes_of(*variable), "=")), names) >= 0;
        for (size_t i = 0; i < secrets.count; i++)
            secret |= strstr(*variable, secrets.items[i]) != NULL;
        if (secret)
            explicit_bzero(*variable, strlen(*variable));
        else
            *kept++ = *variable;
    }
    *kept = NULL;
}

struct tokens tokens_take(struct arena *arena) {
    struct tokens tokens = {first_set(arena, (const char *[]){GITHUB_NAMES, NULL}),
                            first_set(arena, (const char *[]){GITLAB_NAMES, NULL})};
    withdraw(arena, withheld);
    return tokens;
}

bool token_is_withheld(const char *name) {
    return text_index(name, withheld) >= 0;
}

const char *token_take(struct arena *arena, const char *name) {
    const char *token = first_set(arena, (const char *[]){name, NULL});
    withdraw(arena, (const char *[]){name, NULL});
    return token;
}
