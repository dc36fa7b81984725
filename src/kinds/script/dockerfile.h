/* Reads what a Dockerfile for OSS-Fuzz puts into its image. Paths in the image are absolute. */
#pragma once

#include "base/memory.h"

struct image {
    const char *workdir; /* NULL if it sets none */
    struct image_copies {
        struct image_copy {
            const char *from; /* a pattern in Docker's context */
            const char *to;
            bool into_folder; /* a file keeps its name, below `to` */
        } *items;
        size_t count, capacity;
    } copies;
    struct image_fetches {
        struct image_fetch {
            const char *url, *to;
            bool is_clone;
        } *items;
        size_t count, capacity;
    } fetches;
    /* In their order, its variables and the commands that only work on the image's own files. */
    struct image_steps {
        struct image_step {
            enum { STEP_ARG, STEP_ENV, STEP_RUN } type;
            const char *text;   /* for the shell: NAME="value", or a command */
            const char *folder; /* of a command */
        } *items;
        size_t count, capacity;
    } steps;
    struct strings packages;
    struct strings left_out; /* instructions and commands that are in none of the lists above */
};

struct image dockerfile_read(struct arena *arena, struct bytes text);

/* The last part of a URL or path, without `.git`. */
const char *repository_name(struct arena *arena, const char *url);
