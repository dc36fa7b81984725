/* Tells what a command did with one input, from what its processes left behind. */
#pragma once

#include "engine/basics.h"
#include "kinds/command/runner/watch_command.h"

struct command_traces {
    struct span input, printed; /* the second is the end of stderr */
    int wait_status;
    const struct ending *endings;
    size_t ending_count;
};

/* From the best to the worst. */
enum command_outcome { COMMAND_TOOK, COMMAND_REFUSED, COMMAND_NOT_STARTED, COMMAND_CRASHED };

struct command_result {
    enum command_outcome outcome;
    int code;              /* the exit code that shows the outcome */
    int signal;            /* of a crash; 0 if it ended with a report and a code */
    struct span not_found; /* the line of `printed` that says a program is missing; may be empty */
};

struct command_result command_judge(const struct command_traces *traces);
