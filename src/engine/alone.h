/* A fuzz binary that runs by itself, with libFuzzer's flags and conventions. */
#ifndef FUZZGATE_ENGINE_ALONE_H
#define FUZZGATE_ENGINE_ALONE_H

#include "engine/basics.h"
#include "engine/protocol.h"

/* libFuzzer's. */
enum { EXIT_USAGE = 1, EXIT_TIMEOUT = 70, EXIT_MEMORY = 71, EXIT_INTERRUPT = 72, EXIT_CRASH = 77 };

struct flags {
    int argc;
    char **argv;
    long long runs, max_total_time, max_len, timeout, rss_limit_mb, seed, use_value_profile, merge,
        minimize_crash, print_final_stats, detect_leaks, help;
    const char *dict, *artifact_prefix, *exact_artifact_path;
    size_t path_count;
    char **paths;
};

int alone_main(int argc, char **argv);
_Noreturn void member_main(uint32_t index, int argc, char **argv);

/* alone_flags.c: warns of those that it does not know. */
struct flags flags_parse(int argc, char **argv);
void flags_help(const char *program);

/* alone_files.c. All of these end the program on a failure. */
struct spans {
    struct span *items;
    size_t count, capacity;
};
struct span file_load(const char *path);
/* Adds the files at and under `path`. */
void files_load(const char *path, struct spans *inputs);
void dictionary_load(const char *path, struct spans *words);
/* Writes it as `prefix`, `kind` and its SHA-1, and returns that path, which the next call replaces.
 */
const char *input_save(const char *prefix, const char *kind, struct span input);
void file_save(const char *path, struct span contents);
/* The inputs of one of fuzzgate's sequence files, or else the file itself. Returns the rounds. */
uint64_t sequence_split(struct span file, struct spans *inputs);

/* alone_replay.c: runs the files in this very process, as a debugger wants it. */
int replay_files(struct flags *flags);

/* sha1.c */
void sha1_hex(struct span bytes, char hex[41]);

#endif
