/* Reads what a dying worker printed, and says what went wrong and where. */
#pragma once

#include "engine/protocol.h"
#include "runner/symbols.h"
#include "runner/tracebacks.h"

struct death {
    enum cause cause;
    int wait_status;
    struct bytes log;
    uint64_t executions; /* of the process */
    bool has_tracebacks; /* a language's runtime may have written the report */
};

/* At least one, in the order of their reports. A leak report can hold several. */
struct faults diagnose(struct arena *arena, struct symbols *symbols, struct death death);

/* The log, with names and lines in the place of addresses. */
void symbolise_log(struct symbols *symbols, struct bytes log, struct buffer *out);
