#include "engine/standalone/flags.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

/* As in libFuzzer, a negative limit is none, and a negative switch is on. */
#define LIMIT(name, summary) {#name, summary, offsetof(struct flags, name), false, 0}
#define NUMBER(name, summary) {#name, summary, offsetof(struct flags, name), false, -1}
#define TEXT(name, summary) {#name, summary, offsetof(struct flags, name), true}

static const struct flag {
    const char *name, *summary;
    size_t offset;
    bool is_text;
    long long if_negative;
} table[] = {
    NUMBER(runs, "stop after this many executions; 0 runs only the corpus"),
    LIMIT(max_total_time, "stop after this many seconds"),
    LIMIT(max_len, "the longest input that runs; longer files are cut"),
    NUMBER(only_ascii, "1 generates only printable ASCII and white space"),
    TEXT(dict, "a dictionary"),
    LIMIT(timeout, "seconds that one input may take (1200)"),
    LIMIT(rss_limit_mb, "memory that may be used (2048); 0 for any"),
    NUMBER(detect_leaks, "0 turns the leak checker off"),
    NUMBER(close_fd_mask, "drops the harness's stdout (1), stderr (2) or both (3)"),
    NUMBER(seed, "of the random choices; 0 for a new one"),
    NUMBER(use_value_profile, "1 keeps more inputs for the values that they show"),
    TEXT(artifact_prefix, "goes before the name of a crashing input"),
    TEXT(exact_artifact_path, "takes the place of that name"),
    NUMBER(merge, "1 adds to the first folder what the others have of new coverage"),
    NUMBER(minimize_crash, "1 makes the one given input smaller"),
    NUMBER(print_final_stats, "1 prints figures at the end"),
    NUMBER(help, "1 prints this"),
};

void flags_help(const char *program) {
    fprintf(stderr,
            "usage: %s [-FLAG=VALUE...] [FOLDER...]  fuzzes, and adds inputs to the first folder\n"
            "       %s [-FLAG=VALUE...] FILE...      runs the files\n",
            program, program);
    for (size_t i = 0; i < LENGTH(table); i++)
        fprintf(stderr, "  -%-20s %s\n", table[i].name, table[i].summary);
}

void silence_output(long long mask) {
    int null = mask ? open("/dev/null", O_WRONLY | O_CLOEXEC) : -1;
    for (int fd = STDOUT_FILENO; null >= 0 && fd <= STDERR_FILENO; fd++)
        if (mask & fd)
            dup2(null, fd);
}

static void take_flag(struct flags *flags, const char *word) {
    size_t size = strcspn(word + 1, "=");
    const struct flag *flag = table;
    while (flag < table + LENGTH(table) &&
           (strlen(flag->name) != size || strncmp(flag->name, word + 1, size) != 0))
        flag++;
    if (flag == table + LENGTH(table) || !word[1 + size]) {
        fprintf(stderr, "WARNING: %s is not supported, and is ignored; -help=1 lists the flags\n",
                word);
        return;
    }
    const char *value = word + size + 2;
    void *field = (char *)flags + flag->offset;
    char *end;
    if (flag->is_text) {
        *(const char **)field = value;
        return;
    }
    errno = 0;
    *(long long *)field = strtoll(value, &end, 10);
    if (errno || end == value || *end) {
        fprintf(stderr, "ERROR: %s needs a whole number\n", word);
        exit(EXIT_USAGE);
    }
    if (*(long long *)field < 0)
        *(long long *)field = flag->if_negative;
}

struct flags flags_parse(int argc, char **argv) {
    static char **paths; /* static, for the leak checker */
    paths = (char **)calloc((size_t)argc + 1, sizeof *paths);
    struct flags flags = {argc,
                          argv,
                          .runs = -1,
                          .timeout = 1200,
                          .rss_limit_mb = 2048,
                          .detect_leaks = 1,
                          .artifact_prefix = "./",
                          .paths = paths};
    for (int i = 1; paths && i < argc && strcmp(argv[i], "-ignore_remaining_args=1") != 0; i++) {
        /* Flags with two dashes are the harness's own. */
        if (argv[i][0] != '-')
            paths[flags.path_count++] = argv[i];
        else if (argv[i][1] != '-')
            take_flag(&flags, argv[i]);
        flags.help |= strcmp(argv[i], "--help") == 0;
    }
    return flags;
}
