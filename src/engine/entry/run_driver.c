/* The entry point for a program that has its own main. */
#include "engine/entry/start.h"
#include "engine/hooks.h"

WEAK const char fuzzgate_entry = 1;

// NOLINTNEXTLINE(readability-non-const-parameter): this is libFuzzer's signature
int LLVMFuzzerRunDriver(int *argc, char ***argv, harness_function *harness) {
    return engine_start(*argc, *argv, harness);
}
