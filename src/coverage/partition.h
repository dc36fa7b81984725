/* Divides a program and its shared libraries into parts, by their machine code and debug
 * information. */
#pragma once

#include "build/build.h"
#include "coverage/parts.h"

struct loaded_library;

struct harness_facts {
    const char *path;            /* its source file; empty if unknown, NULL if it was not sought */
    struct counter_list entries; /* of the program; every input raises one of them */
    bool opens_plugins;
};

/* Reads the first build, and gives the number of its counters. A program that is stripped, has no
 * inline counters or is not for x86-64 has no parts. */
struct parts partition_program(struct arena *arena, const struct build *build,
                               struct harness_facts *harness, size_t *counter_count);

/* Adds the parts of a library that the program has loaded. Its counters are numbered from `first`.
 */
void partition_library(struct arena *arena, const struct build *build,
                       const struct harness_facts *harness, const struct loaded_library *library,
                       uint32_t first, struct parts *parts);
