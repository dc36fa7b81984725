/* What differs between the working tree and the commit where it left a base. */
#pragma once

#include "config/patch.h"
#include "config/project.h"

struct change {
    const char *base, *commit;  /* as typed; the merge base */
    struct changed_file *items; /* without those under `ignore_paths` */
    size_t count, capacity, ignored;
};

MUST_USE bool change_read(struct project *project, const char *base, struct change *change,
                          struct error *error);
