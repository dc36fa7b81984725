/* A first harness for a project that has none. */
#ifndef FUZZGATE_CATALOG_SCAFFOLD_H
#define FUZZGATE_CATALOG_SCAFFOLD_H

#include "catalog/discover.h"

/* Writes one in the project's language, and adds it to `harnesses`. It overwrites nothing.
 * `written` gets the paths, the harness's own last. */
MUST_USE bool scaffold_write(struct project *project, struct strings files,
                             struct harnesses *harnesses, struct strings *written,
                             struct error *error);

#endif
