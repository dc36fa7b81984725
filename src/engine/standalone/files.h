/* Reads and writes inputs and dictionaries. Every function exits on a failure. */
#pragma once

#include "engine/basics.h"

struct spans {
    struct span *items;
    size_t count, capacity;
};
struct span file_load(const char *path);
/* Adds the files at and under `path`. */
void files_load(const char *path, struct spans *inputs);
void dictionary_load(const char *path, struct spans *words);
/* Writes it as `prefix`, `kind` and its SHA-1. The returned path lasts until the next call. */
const char *input_save(const char *prefix, const char *kind, struct span input);
void file_save(const char *path, struct span contents);
/* The inputs of one of fuzzgate's sequence files, or else the file itself. Returns the rounds. */
uint64_t sequence_split(struct span file, struct spans *inputs);
