/* How a kind of target is configured. A callback may be NULL. */
#pragma once

#include "config/kind.h"
#include "config/schema.h"

enum { KIND_OWN_MAX_BYTES = 64 };

/* A defining key whose value is one path or command, which goes to the target's `place`. */
#define PLACE_KEY(name) {name, KEY_TEXT, offsetof(struct target, place)}

/* The value of `own_defaults`: a `struct type` with the given initializers. */
#define OWN_DEFAULTS(type, ...)                                                                    \
    {(const char *)&(const struct type){__VA_ARGS__}, sizeof(struct {                              \
         struct type own;                                                                          \
         _Static_assert(sizeof(struct type) <= KIND_OWN_MAX_BYTES, "raise KIND_OWN_MAX_BYTES");    \
     })}

/* Collects what a change to the keys of a target makes weaker. */
struct comparison {
    struct arena *arena;
    const struct target *before, *after;
    struct strings lost; /* each is the rest of a sentence that starts with "the change" */
};

#define NOTE_LOSS(c, ...) strings_add((c)->arena, &(c)->lost, arena_printf((c)->arena, __VA_ARGS__))

/* Each notes a loss for every such difference between the two values of `key`. */
void note_added(struct comparison *c, const char *key, struct strings before, struct strings after);
void note_removed(struct comparison *c, const char *key, struct strings before,
                  struct strings after);
void note_replaced(struct comparison *c, const char *key, const char *before, const char *after);

/* Notes a change of the target's `place`. */
void note_replaced_place(struct comparison *c);

struct kind_setup {
    /* The key that makes a target one of this kind: a text or a list, named as the kind is. The one
     * kind without such a key gets the targets that have only `binary`. */
    struct key key;
    const struct key *keys;         /* further keys, which fill fields of `struct target` */
    const struct key *own_keys;     /* those that fill the kind's own struct, `target->own` */
    struct bytes own_defaults;      /* that struct, before any key is read */
    const char *const *unused_keys; /* common keys that mean nothing for it; ends in NULL */

    const char *const *code_endings; /* of its sources and headers; ends in NULL */
    const char *const *build_files;  /* patterns for the files that name paths; ends in NULL */

    bool builds_program; /* false if its programs are made elsewhere, from unknown sources */
    bool hides_harness;  /* a target names only its program, and not the source of its harness */
    const struct kind_discovery *discovery; /* NULL if `init` cannot find such targets */

    /* Checks the keys and fills in what follows from them, once `all` targets are read. */
    bool (*complete)(struct arena *arena, struct target *target, struct targets all,
                     struct error *error);
    /* Checks that the files which define the target are there. By default, `place` has to exist. */
    bool (*check_place)(struct arena *arena, const struct target *target, struct error *error);

    /* A folder where the language's own tools keep seeds. Findings are promoted to it. */
    const char *(*seed_folder)(struct arena *arena, const struct target *target);
    /* A folder where they keep the inputs that crashed. The build adds it to the seeds. */
    const char *(*artifact_folder)(struct arena *arena, const struct target *target);
    /* Adds the seeds under a target's `place` whose harness no longer exists. */
    void (*add_orphaned_seeds)(struct arena *arena, const char *place, struct strings *paths);

    /* Notes what a change to the kind's keys loses. Both targets are of this kind. */
    void (*compare)(struct comparison *comparison);
    /* A text that stays equal when a target is only renamed. By default, its `place`. */
    const char *(*identity)(struct arena *arena, const struct target *target);
};

static inline bool target_is_built_here(const struct target *target) {
    return kind_of(target)->setup->builds_program;
}

/* Checks that the files or folders which define a target are there. */
MUST_USE bool target_check_place(struct arena *arena, const struct target *target,
                                 struct error *error);
/* For `check_place`: fails unless `path`, which the target's defining key implies, exists. */
MUST_USE bool target_need_path(const struct target *target, const char *path, struct error *error);

/* An `identity` for a kind with several programs or tests in one `place`. */
const char *identity_of_binary(struct arena *arena, const struct target *target);
