/* What the library that is preloaded into a command's processes tells run-command. */
#pragma once

#include <stdint.h>

/* Each holds a path, because a wrapper may close the descriptors that it does not know. */
#define WATCH_STDERR_VARIABLE "FUZZGATE_COMMAND_STDERR"
#define WATCH_ENDINGS_VARIABLE "FUZZGATE_COMMAND_ENDINGS"

#define EXPORTED __attribute__((visibility("default")))

enum { WATCH_PATH_BYTES = 64 };

enum ending_kind {
    ENDING_OF_CHILD,  /* a parent has waited for it; `status` is the wait status */
    ENDING_OF_SUBJECT /* a program that is not the system's has exited; `status` is its exit code */
};

/* Appended to the file of endings. */
struct ending {
    int32_t kind, status;
};
