#include "kinds/c/relevance.h"

#include "build/state.h"
#include "config/sources.h"

const char *c_build_file(const struct target *target) {
    return target->place;
}

/* One build makes all of a project's fuzzers, and so reads the other harnesses too. */
enum relevance c_relevance(struct arena *arena, const struct build *build,
                           struct changed_input file) {
    (void)arena;
    if (strings_contain(build->sources, file.path))
        return RELEVANCE_CERTAIN;
    return source_language(file.path) != LANGUAGE_NONE && source_defines_harness(file.path)
               ? RELEVANCE_NONE
               : file.usual;
}
