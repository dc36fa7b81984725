/* The items in the text of Rust sources. Macros are not expanded, and no `cfg` is judged. A module
 * is named by its path, which is empty or ends in `::`. */
#pragma once

#include "base/memory.h"

struct rust_impl {
    const char *type, *trait; /* the second may be NULL */
    struct strings head;      /* the tokens between `impl` and its brace */
};

struct rust_function {
    const char *path; /* with its modules, as the test runner names it */
    const char *name, *module, *file;
    uint64_t line, last_line;
    const struct rust_impl *impl; /* may be NULL */
    bool is_test;
    bool is_callable; /* public, documented, and neither unsafe nor async */
    bool checks;      /* it calls bolero's check!, or a function of its file that does */
    struct bytes documentation;
    struct strings signature; /* the tokens between its name and its body */
    struct strings words;     /* those of its body */
};

struct outline {
    struct rust_function *items;
    size_t count, capacity;
    struct strings public_modules; /* that other crates can name, besides the root */
    struct {
        struct rust_type {
            const char *name, *module;
            bool derives_default;
        } *items;
        size_t count, capacity;
    } types; /* the public ones */
    struct {
        const struct rust_impl **items;
        size_t count, capacity;
    } impls;
    struct {
        struct rust_export {
            const char *module;
            struct strings words; /* the tokens of a `pub use`, without its colons */
        } *items;
        size_t count, capacity;
    } exports;
};

/* Follows `mod` from a unit's first source. */
struct outline outline_of_unit(struct arena *arena, const char *source);
