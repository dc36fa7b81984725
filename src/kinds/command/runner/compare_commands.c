#include "kinds/command/runner/compare_commands.h"

#include "core/comparison.h"
#include "engine/basics.h"

#include <stdio.h>
#include <unistd.h>

enum { BLOCK_BYTES = 4096, SHOWN_BYTES = 200, SHOWN_BEFORE = 40, EXIT_CODES = 120 };

/* -1 if there is none. */
static off_t first_difference(int one, int other) {
    char a[BLOCK_BYTES], b[BLOCK_BYTES];
    for (off_t at = 0;; at += BLOCK_BYTES) {
        ssize_t size = pread(one, a, sizeof a, at), other_size = pread(other, b, sizeof b, at),
                same = 0;
        while (same < size && same < other_size && a[same] == b[same])
            same++;
        if (same != size || same != other_size)
            return at + same;
        if (size < BLOCK_BYTES)
            return -1;
    }
}

/* As a literal of C, inside a string of JSON. */
static void print_output(int output, off_t from) {
    unsigned char text[SHOWN_BYTES + 1];
    ssize_t size = pread(output, text, sizeof text, from);
    fputs(from ? "...\\\"" : "\\\"", stderr);
    for (ssize_t i = 0; i < size && i < SHOWN_BYTES; i++)
        if (text[i] == '\n')
            fputs("\\\\n", stderr);
        else
            fprintf(stderr,
                    text[i] >= ' ' && text[i] <= '~' && text[i] != '"' && text[i] != '\\'
                        ? "%c"
                        : "\\\\x%02x",
                    text[i]);
    fputs(size > SHOWN_BYTES ? "\\\"..." : "\\\"", stderr);
}

void answers_compare(const struct answer *answers, size_t count) {
    for (const struct answer *other = answers + 1; other < answers + count; other++) {
        off_t at = first_difference(answers->output, other->output);
        bool same_status = answers->status == other->status;
        char key[400];
        if (same_status && at < 0)
            continue;
        if (same_status)
            snprintf(key, sizeof key, "%s and %s exit with %d, but write different output",
                     answers->name, other->name, other->status);
        else
            snprintf(key, sizeof key, "%s exits with %d, and %s with %d", answers->name,
                     answers->status, other->name, other->status);
        fprintf(stderr,
                "\n" MODEL_TAG
                "{\"faults\": [{\"class\": \"divergence\", \"kind\": \"different-%s\", \"key\": "
                "\"%s\", \"detail\": \"%s\", \"comparison\": {\"sides\": [",
                same_status ? "output" : "status", key, key);
        for (const struct answer *one = answers; one < answers + count; one++) {
            fprintf(stderr, "%s{\"name\": \"%s\", \"status\": \"%d\", \"output\": \"",
                    one > answers ? ", " : "", one->name, one->status);
            print_output(one->output, at > SHOWN_BEFORE ? at - SHOWN_BEFORE : 0);
            fputs("\"}", stderr);
        }
        fputs("]}}]}\n", stderr);
        /* The fork server tells deaths without a stack apart by their status. */
        _exit(1 + (int)(hash_span((struct span){(const uint8_t *)key, strlen(key)}) % EXIT_CODES));
    }
}
