/* The entry point of every fuzz binary. */
#include "engine/alone.h"
#include "engine/child.h"
#include "engine/hooks.h"
#include "engine/keeper.h"
#include "engine/stack.h"
#include "engine/text_hooks.h"

#include <stdlib.h>

/* Asking the linker for this name brings in this file even where a source has a main of its own.
 * Its value brings in our hooks, in the place of a sanitizer's empty ones. */
const char *const fuzzgate_main = &fuzzgate_text_hooks;

void member_main(uint32_t index, int argc, char **argv) {
    static struct worker worker;
    char **arguments = argv;
    if (!worker_attach(&worker, index))
        engine_fail("its shared memory is missing, or is from another release of fuzzgate");
    if (__lsan_disable)
        __lsan_disable(); /* what set-up keeps is no input's fault */
    if (LLVMFuzzerInitialize)
        LLVMFuzzerInitialize(&argc, &argv);
    stack_prepare();
    worker_prepare(&worker);
    if (getenv(CHILD_VARIABLE))
        child_run(&worker);
    keeper_run(&worker, arguments);
}

int main(int argc, char **argv) {
    if (__msan_scoped_disable_interceptor_checks)
        __msan_scoped_disable_interceptor_checks();
    const char *member = getenv(WORKER_VARIABLE);
    if (member)
        member_main((uint32_t)strtoul(member, NULL, 10), argc, argv);
    return alone_main(argc, argv);
}
