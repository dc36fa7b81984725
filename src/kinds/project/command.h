/* Reads the command lines that a build gave to its compiler and its archiver. */
#pragma once

#include "config/sources.h"

enum tool { TOOL_CC, TOOL_CXX, TOOL_AR };
enum output_kind { OUTPUT_NONE, OUTPUT_OBJECT, OUTPUT_ARCHIVE, OUTPUT_SHARED, OUTPUT_PROGRAM };

/* All of its paths are absolute. */
struct command {
    enum output_kind makes;
    const char *folder;
    const char *output; /* NULL if it names none */
    struct command_sources {
        struct command_source {
            const char *path;
            enum language language;
        } *items;
        size_t count, capacity;
    } sources;
    /* What decides the meaning of the code. Warnings, optimisation and instrumentation are left
     * out, and each flag is one word. */
    struct strings flags;
    struct strings inputs; /* objects, libraries and the linker's flags, in their order */
};

/* `words` are the arguments after the tool's name. */
struct command command_parse(struct arena *arena, enum tool tool, const char *folder,
                             struct strings words);

/* Splits text into words as a shell does, and expands nothing. */
struct strings command_split(struct arena *arena, struct bytes text);

/* The path in one of `flags` that names a folder of headers or a header to read first; or NULL. */
const char *flag_path(const char *flag);
