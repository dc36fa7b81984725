/* Reads Rust's panics. */
#include "base/files.h"
#include "base/text.h"
#include "engine/protocol.h"
#include "runner/tracebacks.h"

static const char panic_marker[] = " panicked at ";

/* "thread 'main' panicked at src/row.rs:91:5:", and the message on the next line. */
static bool explain_panic(struct arena *arena, struct bytes before_report, struct fault *fault) {
    struct bytes place = bytes_after_last(before_report, panic_marker);
    if (!place.data)
        return false;
    fault->kind = "panic";
    fault->detail = short_copy(arena, bytes_after(place, "\n"));
    fault->reported_file = path_name(arena_copy(arena, bytes_until(place, ":\n")));
    fault->reported_line = (unsigned)bytes_number(bytes_after(place, ":"), 10);
    return true;
}

/* Without an engine, all that a Rust program says is where it panicked. */
static bool read_panic(const struct traceback_reader *reader, struct bytes log) {
    struct bytes place = bytes_after_last(log, panic_marker);
    if (!place.data || bytes_contain(place, ENGINE_TAG))
        return false;
    struct bytes file = bytes_until(place, ":\n");
    struct frame frame =
        traceback_frame(reader, bytes_of(path_stem(reader->arena, arena_copy(reader->arena, file))),
                        file, bytes_number(bytes_after(place, ":"), 10));
    frame.own = true;
    fault_set_kind(reader->fault, "panic", CLASS_ABORT);
    reader->fault->detail = short_copy(reader->arena, bytes_after(place, "\n"));
    struct frames *frames = traceback_new_stack(reader, bytes_of("panic"));
    *LIST_PUSH(reader->arena, frames) = frame;
    return true;
}

static const char *const library_sources[] = {
    "/fuzzgate.rs",        "/rustc/", "/rustlib/src/", "/rust/deps/", "/libfuzzer-sys-",
    "/libfuzzer-sys/src/", "/afl-0.", "/honggfuzz-0.", "/bolero-0.",  NULL};

/* By name, because a vendored copy's path has no version. */
static const char *const engine_functions[] = {"libfuzzer_sys::*",
                                               "afl::*",
                                               "honggfuzz::*",
                                               "bolero::*",
                                               "bolero_afl::*",
                                               "bolero_engine::*",
                                               "bolero_generator::*",
                                               "__wrap__Unwind_RaiseException",
                                               NULL};

static const char *const harness_callers[] = {"*::rust_fuzzer_test_input",
                                              "__rust_begin_short_backtrace", NULL};

static const char *const foreign_paths[] = {
    "/rustc/*", "/rust/*", "*/lib/rustlib/*", "*/registry/src/*", "*/git/checkouts/*", NULL};

const struct language_runtime rust_runtime = {read_panic,
                                              "panicked at ",
                                              .explain_abort = explain_panic,
                                              .library_sources = library_sources,
                                              .engine_functions = engine_functions,
                                              .harness_callers = harness_callers,
                                              .foreign_paths = foreign_paths,
                                              .symbol_prefixes =
                                                  (const char *const[]){"_R", "rust_", NULL},
                                              .symbol_pattern = "_ZN*17h????????????????E*",
                                              .standard_library = "/rustc/",
                                              .cache_variable = "CARGO_TARGET_DIR",
                                              .cache_name = "cargo"};
