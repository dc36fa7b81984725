#include "base/tokens.h"

#include "base/text.h"

#include <stdlib.h>
#include <unistd.h>

enum { LEAST_SECRET_BYTES = 8 }; /* a shorter one could be in any variable by chance */

static const char *first_set(struct arena *arena, const char *const *names) {
    for (; *names; names++) {
        const char *value = getenv(*names);
        if (value && bytes_trim(bytes_of(value)).size)
            return arena_copy(arena, bytes_trim(bytes_of(value)));
    }
    return NULL;
}

static void withdraw(struct arena *arena, struct strings names) {
    struct strings secrets = {0};
    for (size_t i = 0; i < names.count; i++) {
        const char *secret = first_set(arena, (const char *[]){names.items[i], NULL});
        if (secret && strlen(secret) >= LEAST_SECRET_BYTES)
            strings_add(arena, &secrets, secret);
    }
    char **kept = environ;
    for (char **variable = environ; *variable; variable++) {
        bool secret =
            strings_contain(names, arena_copy(arena, bytes_until(bytes_of(*variable), "=")));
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
    static const char *const github[] = {"GITHUB_TOKEN", "GH_TOKEN", "GH_ENTERPRISE_TOKEN",
                                         "GITHUB_ENTERPRISE_TOKEN", NULL};
    static const char *const gitlab[] = {"GITLAB_TOKEN", "GL_TOKEN", NULL};
    static const char *const others[] = {"CI_JOB_TOKEN", "ACTIONS_RUNTIME_TOKEN",
                                         "ACTIONS_ID_TOKEN_REQUEST_TOKEN", NULL};
    struct tokens tokens = {first_set(arena, github), first_set(arena, gitlab)};
    struct strings names = {0};
    strings_add_array(arena, &names, github);
    strings_add_array(arena, &names, gitlab);
    strings_add_array(arena, &names, others);
    withdraw(arena, names);
    return tokens;
}

const char *token_take(struct arena *arena, const char *name) {
    const char *token = first_set(arena, (const char *[]){name, NULL});
    withdraw(arena, (struct strings){&name, 1, 0});
    return token;
}
