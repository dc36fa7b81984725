/* The libraries that Rust harnesses are written with, and the harnesses of a crate. */
#pragma once

#include "kinds/rust/crate.h"

struct framework {
    const char *package;
    const char *mention;              /* in a source that uses it */
    const char *const *calls;         /* one of which makes a program a harness; ends in NULL */
    const char *cfg;                  /* that it needs beside `fuzzing`; may be NULL */
    bool has_own_loop;                /* it asks for each input, and is not called with it */
    const char *const *input_folders; /* its tool's, under the crate; * is the program's name */
};

struct rust_harness {
    const char *binary; /* the value of that key: a program, or `unit::module::test` */
    const struct crate_unit *unit;
    const char *test;   /* its path within the unit; NULL if main is the harness */
    const char *source; /* absolute */
    const struct framework *framework;
};

struct rust_harnesses {
    struct rust_harness *items;
    size_t count, capacity;
};

/* Whether the manifest names one of the libraries. It spares asking cargo about every crate. */
bool manifest_may_fuzz(const char *manifest);

/* Those that show in the crate's text. */
struct rust_harnesses harnesses_of_crate(struct arena *arena, const struct crate *crate);

/* The one that `binary` names, even if a macro hides it. It has no unit if there is none. */
struct rust_harness harness_named(struct arena *arena, const struct crate *crate,
                                  const char *binary);

/* Adds the features without which it does not build, or does not use its library. */
void harness_add_features(struct arena *arena, const struct crate *crate,
                          const struct rust_harness *harness, struct strings *features);

/* Adds the folders where its own tool keeps inputs, and inputs that crashed. */
void harness_add_folders(struct arena *arena, const struct crate *crate,
                         const struct rust_harness *harness, struct strings *corpus,
                         struct strings *crashes);
