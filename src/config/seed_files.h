/* Finds the files that a target has as seeds. */
#pragma once

#include "config/config.h"

#define SEEDS_FOLDER "fuzz/seeds"

/* Why a seed cannot run. */
enum seed_fault {
    SEED_BROKEN_LINK,
    SEED_UNREADABLE,
    SEED_NOT_A_FILE,
    SEED_LFS_POINTER,
    SEED_LINK_AS_TEXT,
    SEED_NOT_CHECKED_OUT,
    SEED_IN_MISSING_SUBMODULE
};

struct seed_listing {
    struct strings files;
    struct strings link_targets; /* the absolute paths that links among them lead to */
    struct faulty_seeds {
        struct faulty_seed {
            const char *path;
            enum seed_fault fault;
        } *items;
        size_t count, capacity;
    } faulty;
};

/* Where findings are promoted to. */
const char *target_seed_folder(struct arena *arena, const struct target *target);

/* A place is a file, a folder or a pattern. These are the target's own folders and its `seeds`. */
struct strings target_seed_places(struct arena *arena, const struct target *target);

/* Lists the files at and under `places`, dot files included. Follows links, and enters each folder
 * once. A place that does not exist has no files. */
struct seed_listing seed_places_list(struct arena *arena, struct strings places);

/* Whether `path` is at or under `place`, by their names alone. Both are absolute. */
bool seed_place_covers(const char *place, const char *path);

/* Whether `place` is an archive whose name says that it holds seeds, such as corpus.zip. Any other
 * archive is one seed. */
bool seed_place_is_archive(const char *place);

/* The folders of `place` up to its first wildcard; all of it if it has none. */
const char *seed_place_top(struct arena *arena, const char *place);

/* Whether the file's name shows that it is no input, such as .gitkeep or README.md. */
bool seed_is_housekeeping(const char *path);
