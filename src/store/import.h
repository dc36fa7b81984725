/* Moves what a state.db of schema 1 or 2 holds into the state's files. All SQL is here. */
#pragma once

#include "base/error.h"

/* Does nothing if there is no such file. It is kept as state.db.imported, or as state.db.damaged if
 * not all of it could be read, and `*notice` then says so. */
MUST_USE bool import_database(const char *state, const char **notice, struct error *error);
