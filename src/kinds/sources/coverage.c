#include "coverage/kind_measuring.h"

static enum relevance relevance(struct arena *arena, const struct build *build,
                                struct changed_input file) {
    (void)arena, (void)build;
    return file.was_read ? RELEVANCE_CERTAIN : file.usual;
}

const struct kind_measuring sources_measuring = {
    .how_to_instrument =
        "list that code's files in `sources`, and not its library in `ldflags`, or make this a "
        "`build` target; remove flags that turn coverage or sanitizers off",
    .relevance = relevance,
};
