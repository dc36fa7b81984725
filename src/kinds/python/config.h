/* The key `python`: an Atheris harness. */
#pragma once

#include <stdbool.h>

/* A target's `own`. */
struct python_keys {
    bool build_extensions;
};
