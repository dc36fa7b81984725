#include "kinds/c/relevance.h"

const struct kind_measuring script_measuring = {
    .how_to_instrument = "let the build compile that code with $CC and $CFLAGS; a Makefile that "
                         "sets its own needs `make CC=\"$CC\" CFLAGS=\"$CFLAGS\"`",
    .own_file = c_build_file,
    .relevance = c_relevance,
};
