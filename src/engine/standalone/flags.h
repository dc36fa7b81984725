/* libFuzzer's flags and exit codes. */
#pragma once

#include "engine/basics.h"

enum { EXIT_USAGE = 1, EXIT_TIMEOUT = 70, EXIT_MEMORY = 71, EXIT_INTERRUPT = 72, EXIT_CRASH = 77 };

struct flags {
    int argc;
    char **argv;
    long long runs, max_total_time, max_len, timeout, rss_limit_mb, seed, use_value_profile, merge,
        minimize_crash, print_final_stats, detect_leaks, close_fd_mask, only_ascii, help;
    const char *dict, *artifact_prefix, *exact_artifact_path;
    size_t path_count;
    char **paths;
};

/* Warns of flags that it does not know. */
struct flags flags_parse(int argc, char **argv);
void flags_help(const char *program);
/* How much of a file of this size runs. */
static inline size_t flags_cut(const struct flags *flags, size_t size) {
    return flags->max_len ? smaller(size, (size_t)flags->max_len) : size;
}
/* Sends stdout (1), stderr (2) or both (3) to /dev/null. Reports still reach the log. */
void silence_output(long long mask);
