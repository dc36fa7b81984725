/* Reads the crash reports of language runtimes. Each language's kind supplies the parser. */
#pragma once

#include "core/fault.h"

struct traceback_reader {
    struct arena *arena;
    const char *root;
    struct fault *fault;
};

/* A program of any kind may link or start code in another language, so all of these apply to
 * every target. Members other than the first two may be NULL. */
struct language_runtime {
    /* Each reader returns false, and leaves the fault as it was, if the log has no such report. */
    bool (*read_traceback)(const struct traceback_reader *reader, struct bytes log);
    const char *report_pattern; /* matches such a report, for `grep -E` */
    /* Tried only if no language finds a traceback. */
    bool (*read_test_failure)(const struct traceback_reader *reader, struct bytes log);
    /* Adds the reason for an abort whose stack a sanitizer or the engine has printed. */
    bool (*explain_abort)(struct arena *arena, struct bytes before_report, struct fault *fault);
    const char *const *library_sources; /* parts of its libraries' paths; ends in NULL */
    /* Patterns for the functions of its fuzzing libraries, which stacks leave out, and for those
     * that call a harness, at which stacks end. The lists end in NULL. */
    const char *const *engine_functions, *const *harness_callers;
    /* Code that coverage does not count as the project's. The lists end in NULL. */
    const char *const *foreign_paths; /* patterns, for its library and downloaded packages */
    const char *const *symbol_prefixes, *symbol_pattern; /* of its library's functions */
    const char *standard_library;    /* how the paths of its own sources start */
    const char *hash_comment_ending; /* of its source files, if their comments start with # */
    const char *stack_variable; /* NAME=value, with which a fatal signal prints the running stack */
    const char *cache_variable, *cache_name; /* moves the cache of its build tool */
};

/* The first for NULL, and NULL after the last. Later rows of the table of kinds come first, which
 * decides the report that counts where a log has several. */
const struct language_runtime *language_runtime_after(const struct language_runtime *previous);

#define FOR_EACH_RUNTIME(runtime)                                                                  \
    for (const struct language_runtime *(runtime) = language_runtime_after(NULL); runtime;         \
         (runtime) = language_runtime_after(runtime))

enum { MAX_FRAMES = 512 };

/* The first line of `text`, cut to the length of a summary. */
const char *short_copy(struct arena *arena, struct bytes text);
/* Its family is the kind too. */
void fault_set_kind(struct fault *fault, const char *kind, enum fault_class class);

/* Adds an empty stack to the reader's fault. */
struct frames *traceback_new_stack(const struct traceback_reader *reader, struct bytes title);
struct frame traceback_frame(const struct traceback_reader *reader, struct bytes function,
                             struct bytes file, uint64_t line);

/* False, and the fault is as it was, if the log has none. */
bool traceback_read(struct arena *arena, const char *root, struct bytes log, struct fault *fault);
