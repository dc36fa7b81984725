/* Help, for the terminal and as a man page. */
#ifndef FUZZGATE_CLI_HELP_H
#define FUZZGATE_CLI_HELP_H

#include "cli/cli.h"

/* Of one command, or of all if that is NULL. */
void help_write(struct page *page, const struct subcommand *command);

#endif
