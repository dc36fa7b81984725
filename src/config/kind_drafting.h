/* How a kind's harnesses are drafted, where a harness is one call that gets the input. */
#pragma once

#include "base/memory.h"

/* A public function that takes bytes, a string or a reader. */
struct entry_point {
    const char *name;     /* as its users write it */
    const char *function; /* as its definition has it */
    const char *owner;    /* its type, or else its package */
    const char *file;
    uint64_t line, last_line;
    struct strings calls;   /* the names of all that its harness calls */
    struct strings folders; /* that hold all the code which it can call; none if that is unknown */
    size_t guesses;         /* how many of its arguments are not the input */
    bool may_refuse;        /* its documentation says that it panics on some inputs */
    const void *own;
};

struct entry_points {
    struct entry_point *items;
    size_t count, capacity;
};

/* The files and the target of one harness. */
struct draft_layout {
    const char *name; /* of its target, and of its program or test */
    const char *path;
    const char *place; /* the value of its kind's key */
    bool is_taken;     /* the project has another harness of that name */
    struct {
        struct harness_version {
            const char *text;
            bool guesses; /* it passes or calls more than it has to, so a failure may be its own */
        } *items;
        size_t count, capacity;
    } versions; /* each is tried if the one before fails */
    struct draft_manifest {
        const char *path;  /* of a file that has to list the harness; may be NULL */
        const char *start; /* of that file, if it is new */
        const char *entry;
    } manifest;
};

struct kind_drafting {
    const char *language;
    const char *const *hazards;    /* how calls start that reach other machines or processes */
    const char *const *not_inputs; /* patterns for test data that suits no other harness */
    /* `files` are the project's own, without its tests and examples. */
    struct entry_points (*list)(struct arena *arena, struct strings files);
    /* `words` name the harness, in lower case. */
    struct draft_layout (*lay_out)(struct arena *arena, const struct entry_point *entry,
                                   struct strings words);
};

/* Whether a string parameter of this name says where to look or what to run, and is no data. */
static inline bool parameter_is_place(const char *name) {
    static const char *const places[] = {"path", "file", "dir", "folder", "cmd", "command"};
    for (size_t i = 0; i < LENGTH(places); i++)
        if (strcasestr(name, places[i]))
            return true;
    return false;
}
