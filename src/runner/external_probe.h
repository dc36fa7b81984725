/* Runs given inputs on a program that is linked with an external engine. Each trial is one process,
 * which gets the inputs as files and prints which one it is running.
 *
 * A program that is slow to start can serve several trials instead. It reads lines from its stdin,
 * each the path of a file that lists inputs. It runs those up to the first that fails, and then
 * prints "Finished " and the list's path. It exits at the end of its stdin. */
#pragma once

#include "corpus/sequence.h"
#include "runner/worker.h"

struct external_probe {
    struct arena arena;
    const struct build *build;
    const struct variant *variant;
    struct sandbox sandbox;
    const struct replayer *replayer;
    const char *folder;                /* where the process runs; NULL for the project's root */
    const char *inputs;                /* the folder of the files */
    const char *begin_mark, *end_mark; /* what the process prints around each input */
    bool placeholder; /* the trial runs the harness's own seeds, whose number is not known */
    struct log log;
    pid_t pid;
    const struct sequence *sequence;
    size_t written, asked, begun, ended; /* files; executions */
    double hang_limit, last_progress, aborted;
    enum cause cause;
    int wait_status, failed_starts;
    bool clean;
    struct {
        bool open;
        int fd; /* its stdin */
        const char *list, *finish_mark;
        bool may_reuse, finished; /* of the trial */
    } server;
    double launched, start_seconds; /* the second is 0 unless the program serves */
    struct server_state totals;     /* of all trials */
    struct blocker blocker;
};

/* How a kind's own engine is told to run given inputs. Only `add_arguments` is required. */
struct replayer {
    void (*add_arguments)(const struct external_probe *probe, struct arena *arena,
                          struct strings *argv);
    /* Called once the sandbox is open. It may change the folders and the marks. */
    bool (*open)(struct external_probe *probe, struct error *error);
    /* For a program that enforces the time and memory limits itself: sets the cause or the blocker
     * of a trial that was not clean. */
    void (*read_failure)(struct external_probe *probe);
    const char *start_fix; /* for a program that ends before its first input */
    bool reads_folder;     /* it runs each file of the folder once, and takes no paths */
    bool serves;           /* it takes requests for trials, and no paths */
};

/* `sequence` has to last until the trial is over. A failure leaves a blocker. */
void external_probe_start(struct external_probe *probe, const struct build *build,
                          const struct variant *variant, const struct sequence *sequence,
                          double hang_limit, bool may_reuse);
/* True once it is over. The process of a program that serves may live on. */
bool external_probe_poll(struct external_probe *probe);
void external_probe_stop(struct external_probe *probe);
void external_probe_close(struct external_probe *probe);
