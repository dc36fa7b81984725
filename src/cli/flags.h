/* Every flag. Parsing, help, the man page and the completions all come from these rows. */
#pragma once

#include "cli/cli.h"

enum flag_type {
    FLAG_SWITCH,
    FLAG_TEXT,
    FLAG_DURATION,
    FLAG_SIZE,
    FLAG_COUNT,
    FLAG_SHARD,
    FLAG_DATE
};

struct flag {
    const char *name, *value, *summary;
    enum flag_type type;
    size_t offset;
    uint64_t most;
    const char *const *choices; /* to offer; its command checks the value */
};

extern const struct flag flags[]; /* ends in a row without a name */

/* Without a command, whether all take it. */
bool command_takes(const struct subcommand *command, const struct flag *flag);
