/* Reads the command line. */
#ifndef FUZZGATE_CLI_ARGUMENTS_H
#define FUZZGATE_CLI_ARGUMENTS_H

#include "cli/cli.h"

/* Fills in the call's options and arguments. `*command` is NULL where only help was asked for. */
MUST_USE bool arguments_parse(struct call *call, struct strings words,
                              const struct subcommand **command);

#endif
