/* The entry point of every fuzz binary. */
#include "engine/child.h"
#include "engine/execute.h"
#include "engine/hooks.h"
#include "engine/keeper.h"
#include "engine/stack.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

/* Asking the linker for this name brings in this file even where a source has a main of its own. */
const char fuzzgate_main = 1;

static int run_files(int count, char **names) {
    static uint8_t data[INPUT_MAX_BYTES];
    if (count == 0) {
        fprintf(stderr, "This program runs the files that it is given through its harness.\n"
                        "To fuzz the harness, use `fuzzgate run`.\n");
        return 2;
    }
    for (int i = 0; i < count; i++) {
        FILE *file = fopen(names[i], "rb");
        size_t size = file ? fread(data, 1, sizeof data, file) : 0;
        bool failed = !file || ferror(file);
        if (failed)
            fprintf(stderr, "cannot read %s: %s\n", names[i], strerror(errno));
        if (file)
            fclose(file);
        if (failed)
            return 2;
        harness_call((struct span){data, size});
    }
    return 0;
}

int main(int argc, char **argv) {
    static struct worker worker;
    char **arguments = argv;
    if (__msan_scoped_disable_interceptor_checks)
        __msan_scoped_disable_interceptor_checks();
    const char *member = getenv(WORKER_VARIABLE);
    if (member && !worker_attach(&worker, (uint32_t)strtoul(member, NULL, 10)))
        engine_fail("its shared memory is missing, or is from another release of fuzzgate");
    if (member && __lsan_disable)
        __lsan_disable(); /* what set-up keeps is no input's fault */
    if (LLVMFuzzerInitialize)
        LLVMFuzzerInitialize(&argc, &argv);
    if (!member)
        return run_files(argc - 1, argv + 1);
    stack_prepare();
    worker_prepare(&worker);
    if (getenv(CHILD_VARIABLE))
        child_run(&worker);
    keeper_run(&worker, arguments);
}
