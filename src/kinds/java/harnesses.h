/* Finds Jazzer's harnesses in a source file of Java or Kotlin, without compiling it. */
#pragma once

#include "base/memory.h"

#define JAVA_ENTRY_POINT "fuzzerTestOneInput"

struct java_harness {
    const char *class_name; /* as the JVM knows it: com.example.Outer$Inner */
    const char *simple_name, *method;
    bool is_junit, is_disabled;
};

struct java_harnesses {
    struct java_harness *items;
    size_t count, capacity;
};

bool java_is_source(const char *path);

/* `path` gives the language, and the class of Kotlin's functions that are in none. */
struct java_harnesses java_harnesses_in(struct arena *arena, const char *path, struct bytes text);

/* The package that the source declares, as a folder with a final slash; empty if there is none. */
const char *java_package_folder(struct arena *arena, struct bytes text);

/* The one of `files`, which lie under `root`, that the JVM calls `com/example/Parser.java`; NULL if
 * there is none. Kotlin's files need not lie in their package's folder. */
const char *java_find_source(struct arena *arena, const char *root, struct strings files,
                             const char *name);
