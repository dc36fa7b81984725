/* The main of a fuzz binary that has none of its own. */
#include "engine/entry/start.h"
#include "engine/hooks.h"

WEAK const char fuzzgate_entry = 1;

int main(int argc, char **argv) {
    return engine_start(argc, argv, LLVMFuzzerTestOneInput);
}
