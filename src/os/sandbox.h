/* What a process that runs inputs gets: a working folder with the project's files, a temporary
 * folder, and no right to write elsewhere. Processes that run one at a time may share a sandbox. */
#pragma once

#include "os/process.h"
#include "os/scratch.h"

/* A zeroed one is closed. */
struct sandbox {
    struct arena arena;
    const char *root;    /* the project's, as a real path */
    const char *folder;  /* the working folder: a mirror, or `root` if that is writable */
    const char *sources; /* where the links in that lead: `root`, or a copy of it */
    const char *files;   /* for files exchanged with the engine; NULL while it is closed */
    const char *own;     /* holds $TMPDIR and what is written to /tmp */
    struct strings writable;
    struct scratch_use limit;
    double opened, next_measure;
    struct scratch_use most_free; /* on its file system, since it was last measured */
    bool full;
};

/* `writable` has paths, relative to `root`, that are opened as they are. One that is missing is
 * made as a folder. Close the sandbox after a failure too. */
MUST_USE bool sandbox_open(struct sandbox *sandbox, const char *root, struct strings writable,
                           struct error *error);
/* Removes all that was written. End its processes first. */
void sandbox_close(struct sandbox *sandbox);

/* Opens one more existing path, which an engine needs. */
void sandbox_allow(struct sandbox *sandbox, const char *path);

/* Makes `launch` start in the sandbox; call it once the command and the environment are complete.
 * Processes that are alive at the same time need different values of `slot`. */
MUST_USE bool sandbox_prepare(struct sandbox *sandbox, size_t slot, struct arena *arena,
                              struct launch *launch, struct error *error);

/* Call often while a process runs, and end that once this is true. It is cheap. */
bool sandbox_is_full(struct sandbox *sandbox);

/* Prepares and runs a task. One that fills the sandbox ends as at the deadline. */
MUST_USE bool sandbox_run(struct sandbox *sandbox, struct task *task, struct launch launch,
                          double deadline, struct error *error);
