#include <squirrel.h>
#include <stddef.h>
#include <stdint.h>

/* Compiles the input as a script; the result is not run. */
extern "C" int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    HSQUIRRELVM machine = sq_open(64);
    sq_compilebuffer(machine, reinterpret_cast<const SQChar *>(data), size, "input", SQFalse);
    sq_close(machine);
    return 0;
}
