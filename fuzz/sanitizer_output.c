/* What a dying target prints: the reports of sanitizers, panics and tracebacks. */
#include "checks.h"

#include "triage/signature.h"

#include <signal.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    struct arena arena = {0};
    struct symbols symbols;
    struct buffer log = {0};
    symbols_open(&symbols, "/project");
    struct faults faults =
        diagnose(&arena, &symbols,
                 (struct death){(enum cause)(size % (CAUSE_SLOW + 1)), SIGABRT, INPUT, 1, true});
    FUZZGATE_CHECK("a-death-has-a-fault", faults.count > 0);
    for (struct fault *fault = faults.items; fault < faults.items + faults.count; fault++) {
        signature_assign(&arena, "/project", &(struct target){.name = "t"}, fault);
        FUZZGATE_CHECK("id", strspn(fault->id, "0123456789abcdef") == ID_DIGITS);
        FUZZGATE_CHECK("summary", *fault->class && *fault->summary);
    }
    symbolise_log(&symbols, INPUT, &log);
    buffer_release(&log);
    symbols_close(&symbols);
    arena_release(&arena);
    return 0;
}
