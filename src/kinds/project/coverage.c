#include "kinds/c/relevance.h"

const struct kind_measuring project_measuring = {
    .how_to_instrument = "let the project's build compile that code with $CC, and not take it from "
                         "an installed library: `configure` can turn on a bundled copy",
    .own_file = c_build_file,
    .relevance = c_relevance,
};
