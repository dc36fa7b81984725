/* A place outside the checkout where a project's own build runs, laid out as OSS-Fuzz's is.
 * Its paths have no spaces, because scripts use them without quotes. */
#ifndef FUZZGATE_BUILD_WORKSHOP_H
#define FUZZGATE_BUILD_WORKSHOP_H

#include "base/files.h"
#include "base/process.h"
#include "build/build.h"

/* What the debug information has in the place of the project's copy, and of the whole workshop. */
#define WORKSHOP_ROOT "/fuzzgate-project"
#define WORKSHOP_FOLDER "/fuzzgate-workshop"

struct workshop {
    const char *folder, *out;
    struct launch launch; /* runs the build */
};

/* For a path in the debug information of what was built there, that in the project. Any other is
 * returned as it is. */
static inline const char *workshop_source_path(const char *path) {
    /* A build in $WORK may name a source by a relative path, which no mapping catches. */
    const char *copied = path_relative(WORKSHOP_FOLDER "/src", path);
    return copied != path && strchr(copied, '/') ? strchr(copied, '/') + 1
                                                 : path_relative(WORKSHOP_ROOT, path);
}

/* The files that a build gets a copy of. */
struct strings workshop_files(struct project *project);

/* The folder under $SRC in which the script expects the project. */
const char *workshop_project_name(struct project *project, const char *script);

/* The variables that do not depend on the workshop's place. */
void workshop_variables(struct arena *arena, const struct build *build,
                        const struct variant *variant, struct strings *variables);

/* The caller removes the folder once it is set, even if this fails. */
MUST_USE bool workshop_open(struct workshop *workshop, struct builder *builder,
                            const struct build *build, const struct variant *variant,
                            struct strings files, struct error *error);

#endif
