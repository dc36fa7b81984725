/* Finds out which files a build command really depends on, by preloading support/record_reads.c. */
#pragma once

#include "base/error.h"
#include "build/read_log.h"

/* The paths that a command used and did not make itself, each once. */
struct reads {
    struct read {
        const char *path; /* absolute, as the command spelt it; or the name of a program on PATH */
        enum read_use use;
    } *items;
    size_t count, capacity;
    bool complete;       /* false if some program ran unobserved */
    uint64_t started_ns; /* later than every change of a file before the command */
};

struct recorder {
    const char *library; /* a link, in a temporary folder */
    uint64_t started_ns;
};

/* Call just before the command starts. It adds the library to the command's `variables`. */
MUST_USE bool recorder_start(struct recorder *recorder, struct arena *arena,
                             const char *support_folder, struct strings *variables,
                             struct error *error);

/* The log of a command that has ended, until `recorder_finish`. */
struct bytes recorder_log(const struct recorder *recorder, struct arena *arena);

struct logged_use {
    char use; /* an `enum read_use` */
    const char *program, *path;
};

/* Takes the first record off a log. False at its end. */
bool recorder_next_use(struct bytes *log, struct logged_use *use);

/* Call after it has ended, whatever the outcome. What the program `ignored` used is left out; that
 * may be NULL. */
struct reads recorder_finish(const struct recorder *recorder, struct arena *arena,
                             const char *ignored);

/* Adds the name of each program that was looked for on PATH, which then stands for what PATH finds.
 * A change of PATH matters only if it changes that. */
void reads_add_programs(struct arena *arena, struct reads *reads);

/* Whether only the system's package manager writes there. */
bool path_is_system(const char *path);
