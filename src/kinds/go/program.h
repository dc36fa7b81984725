/* What a Go target's build finds out, and its other parts read. */
#pragma once

#include "build/build.h"
#include "config/dictionary.h"
#include "kinds/go/config.h"
#include "kinds/go/flat.h"

struct go_tools {
    const struct compiler *go;
    const char *root, *flags, *c_compiler; /* GOROOT, GOFLAGS and CC */
    bool is_downloaded;                    /* its root is in the module cache */
    const char *no_native;                 /* why the native engine cannot be linked, or NULL */
};

/* A package, and those that its tests need. */
struct go_packages {
    const char *name, *import_path;
    struct strings own, folders; /* the import paths of the project's, and where each is */
    struct strings files;        /* of all that are not Go's own */
    struct dictionary words;     /* the string literals of the project's */
    bool uses_cgo;
};

struct go_program {
    const struct go_tools *tools;
    struct go_harness harness;
    unsigned sanitizers_asked;
    const struct go_packages *packages;
    struct go_arguments arguments; /* none if the test did not reach f.Fuzz */
    const char *setup_output;      /* what it printed then */
    const char *owners; /* of the first build's counters, as overlay/owners.go lists them */
};

static inline struct go_program *go_program_of(const struct build *build) {
    return (struct go_program *)build->own;
}

/* The flag of the go command for a variant that has a sanitizer. */
static inline const char *go_sanitizer_flag(const struct variant *variant) {
    return variant->sanitizers & SANITIZE_THREAD ? "-race" : "-asan";
}
