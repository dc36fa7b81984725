/* Whether inputs ran the project's code, with coverage and the promised sanitizers. */
#pragma once

#include "coverage/partition.h"
#include "runner/libraries.h"
#include "runner/probe.h"

/* A target's first build, and what is known to have run in it. */
struct code_facts {
    const struct build *build;
    struct parts parts;
    uint8_t *marks; /* for each counter; whoever has run inputs may set them */
    size_t counter_count;
    struct loaded_libraries libraries; /* with marks of their own, which may be set likewise */
    /* Each library that has been divided into parts. Its counters follow those of the program. */
    struct counter_list library_starts;
    size_t library_counters;
    struct harness_facts harness;
    bool examined; /* false if finding the parts did not finish */
};

/* Finds the parts of the program. It runs no input. */
struct code_facts *seen_code_examine(struct arena *arena, const struct build *build,
                                     double deadline);

/* Adds the counters that were raised in the probe's trials that tracked coverage. */
void seen_code_take_marks(struct code_facts *facts, const struct probe *probe);

/* Whether the project's code was seen, if the marks are those of all inputs. */
bool seen_code_is_shown(struct code_facts *facts);

/* Runs as many of the input files as it takes to tell, and returns why they do not show the
 * project's code; no reason if they do. Running out of time is a reason. */
struct blocker seen_code_judge(struct arena *arena, struct code_facts *facts, struct strings inputs,
                               double deadline);

/* Examines and judges. */
struct blocker seen_code_lack(struct arena *arena, const struct build *build, struct strings inputs,
                              double deadline);
