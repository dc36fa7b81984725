#include "kinds/rust/toolchain.h"

#include "base/text.h"
#include "kinds/rust/crate.h"

#include <stdlib.h>

/* The compiler's identity is the whole output of `rustc -vV`. */
static const struct compiler *examine(struct toolchain *toolchain, const char *folder,
                                      const char *name) {
    struct arena *arena = toolchain->arena;
    struct compiler *rust = toolchain_program(toolchain, "cargo");
    struct launch launch = {.folder = folder};
    STRINGS_ADD(arena, &launch.argv, "rustc", "-vV");
    rust_variables(arena, name, &launch.environment);
    if (!rust || !(rust->identity = command_output(arena, launch)))
        return NULL;
    rust->name = name;
    rust->version = arena_copy(arena, bytes_trim(bytes_until(bytes_of(rust->identity), "(\n")));
    return rust;
}

bool rust_has_sanitizers(const struct compiler *rust) {
    return strstr(rust->version, "-nightly") || strstr(rust->version, "-dev");
}

/* Only one that is installed: naming another would make rustup download it. */
static const char *installed_nightly(struct arena *arena) {
    struct launch launch = {0};
    STRINGS_ADD(arena, &launch.argv, "rustup", "toolchain", "list");
    rust_variables(arena, NULL, &launch.environment);
    const char *list = command_output(arena, launch), *newest = NULL;
    for (struct bytes rest = bytes_of(or_empty(list)), line; bytes_next_line(&rest, &line);) {
        const char *name = arena_copy(arena, bytes_until(line, " "));
        if (text_starts(name, "nightly") && (!newest || strcmp(name, newest) > 0))
            newest = name;
    }
    return newest;
}

const struct compiler *rust_find(struct toolchain *toolchain, const char *folder, const char *wish,
                                 bool sanitized, struct blocker *blocker) {
    const struct compiler *rust = examine(toolchain, folder, wish), *nightly = NULL;
    if (!rust) {
        *blocker = (struct blocker){
            wish ? arena_printf(toolchain->arena, "the Rust toolchain '%s' is not installed", wish)
                 : "cargo and rustc are not installed",
            "install Rust with rustup, and put it on PATH", NULL, true};
        return NULL;
    }
    const char *name =
        sanitized && !wish && !getenv("RUSTUP_TOOLCHAIN") && !rust_has_sanitizers(rust)
            ? installed_nightly(toolchain->arena)
            : NULL;
    return name && (nightly = examine(toolchain, folder, name)) ? nightly : rust;
}

uint64_t rust_release(const struct compiler *rust) {
    return bytes_number(bytes_after(bytes_of(rust->version), "."), 10);
}

const char *rust_platform(struct arena *arena, const struct compiler *rust) {
    return arena_copy(arena, bytes_until(bytes_after(bytes_of(rust->identity), "host: "), "\n"));
}

void rust_report_tools(struct toolchain *toolchain, struct tool_reports *reports) {
    struct tool_report plain = {"rust", .engine = ENGINE_NATIVE}, sanitized = {"rust-asan"};
    const struct compiler *rust = rust_find(toolchain, ".", NULL, false, &plain.absence),
                          *nightly = rust_find(toolchain, ".", NULL, true, &sanitized.absence);
    plain.version = rust ? rust->version : NULL;
    if (nightly && rust_has_sanitizers(nightly))
        sanitized.version = nightly->version;
    else
        sanitized.absence = (struct blocker){
            "only nightly Rust has it", "for AddressSanitizer: rustup toolchain install nightly"};
    *LIST_PUSH(toolchain->arena, reports) = plain;
    *LIST_PUSH(toolchain->arena, reports) = sanitized;
}
