/* How a kind of target is started, and how its inputs and its crashes read. */
#pragma once

#include "config/kind.h"
#include "core/fault.h"
#include "runner/driver.h"

struct death;
struct inputs;
struct launch;
struct recipe;
struct sandbox;
struct symbols;

/* The text before and after one string of a structured input. */
struct input_value {
    struct bytes before, after;
};

/* For a kind whose files are not the bytes that the native engine mutates. */
struct flat_form {
    /* False if the file is no input of this harness. */
    bool (*from_file)(const struct build *build, struct bytes file, struct buffer *flat);
    void (*to_file)(const struct build *build, struct bytes flat, struct buffer *file);
    /* Adds what the engine cannot find out itself: a first input, and the program's words. */
    void (*add_hints)(const struct build *build, struct inputs *inputs);
};

/* Any member but `reproduce` may be NULL or 0, which gives the behaviour of a libFuzzer harness. */
struct kind_running {
    /* Starting. */
    const struct driver *driver; /* an engine that only this kind has */
    /* How that engine's program runs given inputs. It confirms the native engine's crashes too. */
    const struct replayer *replayer;
    const struct language_runtime *runtime; /* what programs in its language print */
    void (*add_variables)(struct arena *arena, const struct target *target,
                          struct strings *variables);
    /* Completes the command of a worker of the native engine. */
    bool (*prepare_worker)(struct arena *arena, const struct build *build,
                           const struct sandbox *sandbox, struct launch *launch,
                           struct error *error);
    /* The program that may use fuzzgate.h's marks and metrics. NULL if the kind cannot. */
    const char *(*metrics_program)(struct arena *arena, const struct build *build);
    unsigned runtime_frames; /* that its runtime puts on top of the stack of every crash */
    bool built_by_script;
    bool runs_outside; /* the worker only waits for another process, so it cannot end an input */
    bool needs_input_record; /* it has no coverage, and runner/input_record.h stands in for that */

    /* Crashes. */
    bool has_tracebacks; /* a language's runtime reports them, where no sanitizer does */
    /* The faults in a report of the kind's own. If there are none, the log is read as usual. */
    struct faults (*read_report)(struct arena *arena, struct symbols *symbols,
                                 const struct target *target, const struct death *death);
    unsigned confirm_tries; /* fewer than usual, where each is expensive */
    bool warms_up;          /* the first inputs of a process take seconds, so none is suspect before
                               `timeout` */

    /* Inputs. */
    const char *placeholder; /* an input that stands for the seeds inside the harness's code */
    /* Converts plain bytes to the format of its files, and leaves such a file as it is. */
    void (*encode_input)(struct bytes input, struct buffer *out);
    const struct flat_form *flat_form;
    /* With these two, the minimiser shrinks each string of an input in turn. The first finds the
     * string at `index` and decodes it; the second writes the input with other bytes there. */
    bool (*read_value)(struct bytes input, size_t index, struct input_value *value,
                       struct buffer *bytes);
    void (*write_value)(const struct input_value *value, struct bytes bytes, struct buffer *out);
    bool shrinks_itself; /* inputs are traces, and each crash's report has the smallest */
    /* The input as the harness sees it, for a reader. NULL if the bytes say as much. */
    const char *(*describe_input)(struct arena *arena, const struct build *build,
                                  struct bytes input);
    const char *seed_runner; /* the language's own command that runs its seeds, which are text */

    /* Bundles. */
    void (*reproduce)(const struct recipe *recipe); /* writes the middle of reproduce.sh */
    void (*bundle_flags)(struct arena *arena, const struct build *build,
                         const struct variant *variant, struct strings *cflags,
                         struct strings *ldflags);
    const char *bundle_file; /* a file or a folder of the support folder, for reproduce.sh */
};

static inline const struct kind_running *running_of(const struct target *target) {
    return kind_of(target)->running;
}

/* A `metrics_program` for the kinds whose harness is linked with an engine. */
const char *harness_program(struct arena *arena, const struct build *build);

/* Sets `out` to the input in the format of the target's files. */
void input_encode(const struct target *target, struct bytes input, struct buffer *out);

/* Turn `input` into what the native engine runs, and back. `scratch` may hold the result. The first
 * is false if the file is no input of this harness. */
bool input_to_flat(const struct build *build, struct bytes *input, struct buffer *scratch);
struct bytes input_from_flat(const struct build *build, struct bytes flat, struct buffer *scratch);

/* A placeholder cannot be mutated or promoted, and needs a process of its own. */
bool input_is_placeholder(const struct target *target, struct bytes input);

/* What runs of a seed or a corpus file. A sequence is never cut. */
struct bytes input_cut(const struct target *target, struct bytes file);

const struct driver *driver_for(const struct target *target, enum engine engine);

/* Whether a receipt's engines, such as "native+afl", include the only one that a kind has. */
bool engines_are_of_a_kind(const char *engines);
