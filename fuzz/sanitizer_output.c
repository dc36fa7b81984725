/* What a dying target prints: the reports of sanitizers, panics and tracebacks. */
#include "checks.h"

#include "kinds/java/crash.h"
#include "kinds/javascript/crash.h"
#include "runner/kind_running.h"
#include "triage/signature.h"

#include <signal.h>

/* A table of kinds with only their parsers, so that the rest of the program need not be linked. */
extern const struct language_runtime rust_runtime, go_runtime, python_runtime;
#define ROW(language)                                                                              \
    &(const struct target_kind) {                                                                  \
        .running = &(const struct kind_running) {                                                  \
            .runtime = &(language)                                                                 \
        }                                                                                          \
    }
const struct target_kind *const target_kinds[] = {ROW(rust_runtime), ROW(go_runtime),
                                                  ROW(python_runtime), NULL};

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    struct arena arena = {0};
    struct symbols symbols;
    struct buffer log = {0};
    symbols_open(&symbols, "/project");
    struct death death = {(enum cause)(size % (CAUSE_SLOW + 1)), SIGABRT, INPUT, 1, true};
    struct faults faults = java_read_report(&arena, &symbols, NULL, &death);
    if (!faults.count)
        faults = javascript_read_report(&arena, &symbols, NULL, &death);
    if (!faults.count)
        faults = diagnose(&arena, &symbols, death);
    FUZZGATE_CHECK("a-death-has-a-fault", faults.count > 0);
    for (struct fault *fault = faults.items; fault < faults.items + faults.count; fault++) {
        signature_assign(&arena, "/project", &(struct target){.name = "t"}, fault);
        FUZZGATE_CHECK("id", strspn(fault->id, "0123456789abcdef") == ID_DIGITS);
        FUZZGATE_CHECK("summary", fault->class < CLASS_UNKNOWN && *fault->summary);
    }
    symbolise_log(&symbols, INPUT, &log);
    buffer_release(&log);
    symbols_close(&symbols);
    arena_release(&arena);
    return 0;
}
