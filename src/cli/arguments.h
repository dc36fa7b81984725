/* The command line, and the help that comes from the same tables. */
#ifndef FUZZGATE_CLI_ARGUMENTS_H
#define FUZZGATE_CLI_ARGUMENTS_H

#include "cli/cli.h"

/* Fills in the call's options and arguments. `*command` is NULL where only help was asked for. */
MUST_USE bool arguments_parse(struct call *call, struct strings words,
                              const struct subcommand **command);

/* Of one command, or of all if that is NULL. */
void arguments_help(struct page *page, const struct subcommand *command);

#endif
