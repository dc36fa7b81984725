/* Splits the text of a Dockerfile's instruction into commands and words, as a shell would. */
#pragma once

#include "base/memory.h"

#define VARIABLE_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"

/* Stands for the `$` of a variable whose value is known only when the build runs. */
#define UNKNOWN_VARIABLE "\001"

struct shell_command {
    const char *text;
    struct strings words; /* with the paths of its redirections */
};

struct shell_commands {
    struct shell_command *items;
    size_t count, capacity;
    bool is_plain; /* only `&&` and `;` join them, and none is substituted into another */
};

/* `variables` holds NAME=value strings, of which the last of a name counts. */
struct strings shell_words(struct arena *arena, const char *text, struct strings variables);
struct shell_commands shell_commands(struct arena *arena, const char *text,
                                     struct strings variables);

/* A word in double quotes, in which only its unknown variables are expanded. */
const char *shell_word_quote(struct arena *arena, const char *word);
