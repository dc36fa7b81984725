/* The global symbols of an object, an archive or a shared library. */
#pragma once

#include "base/memory.h"

#define HARNESS_ENTRY "LLVMFuzzerTestOneInput"
#define HARNESS_DRIVER "LLVMFuzzerRunDriver"

struct symbols {
    struct strings strong, weak; /* those that it defines */
    struct strings undefined;
    bool has_constructor;
};

/* None for a file that is missing or is no ELF, such as a linker script. */
struct symbols symbols_read(struct arena *arena, const char *path);

/* Whether an engine, a sanitizer or their runtime provides it. */
bool symbol_is_engines(const char *name);

/* The identifier that a source file has for it: `parse` for `_ZN3lib5parseEv`. */
const char *symbol_identifier(struct arena *arena, const char *name);
