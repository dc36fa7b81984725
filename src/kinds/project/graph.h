/* What a project's build compiles, and the libraries and programs that it makes of that. */
#pragma once

#include "kinds/project/command.h"
#include "kinds/project/symbols.h"

/* A folder of the overlay, for headers that lead from an installed name to the project's file. */
#define FORWARDED_FOLDER "_forwarded"

/* One compile. */
struct unit {
    const char *source; /* NULL for an object that another tool made */
    enum language language;
    struct strings flags;
    const char *output;     /* where the build put its object; may be NULL */
    const char *object;     /* an object of it without instrumentation, once there is one */
    const char *failure;    /* what the compiler printed, if there can be none */
    struct symbols symbols; /* of `object` */
    bool is_loaded, is_in_library;
    bool is_guess; /* the build does not compile it */
};

struct units {
    struct unit **items;
    size_t count, capacity;
};

struct artifacts {
    struct artifact **items;
    size_t count, capacity;
};

/* An archive, a shared library or a program. */
struct artifact {
    enum output_kind kind;
    const char *path;
    struct units members;
    struct artifacts needs; /* the build's own libraries that it is linked with */
    struct strings outside; /* all other libraries, and the linker's flags */
    bool is_whole;          /* each member is linked, whether or not it is called */
};

struct graph {
    const char *root;     /* the folder in which the sources and the generated files lie */
    const char *objects;  /* has the build's objects at the same relative paths; may be NULL */
    const char *copy;     /* what `root` was called while the build ran; may be NULL */
    struct strings files; /* relative to `root` */

    bool is_connected; /* the rest is filled in */
    struct units units;
    struct artifacts artifacts;
    /* What the build system says a user of its libraries needs. */
    struct strings c_flags, cxx_flags, libraries;
    const char *failure; /* what a part of the build printed that failed; may be NULL */
};

struct commands {
    struct command *items;
    size_t count, capacity;
};

/* Fills in the units and the artifacts. Of two compiles to one object, the later counts. */
void graph_connect(struct arena *arena, struct graph *graph, struct commands commands);

/* The first that compiles that file, or NULL. */
struct unit *units_find(struct units units, const char *source);

/* The artifact and all that it needs, each once. */
void artifacts_add_closure(struct arena *arena, struct artifacts *all, struct artifact *artifact);

/* Whether it is the project's own code, by its path: no test, example or harness's helper. */
bool unit_is_product(const struct graph *graph, const struct unit *unit);
struct units graph_product_units(struct arena *arena, const struct graph *graph);

/* Whether the loaded unit has the entry point of a harness, or starts the engine itself. */
bool unit_is_harness(const struct unit *unit);
