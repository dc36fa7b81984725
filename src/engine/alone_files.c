#include "engine/alone.h"

#include <ctype.h>
#include <dirent.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

enum { FILE_MAX_BYTES = 1 << 27, MAX_DEPTH = 32 };

_Noreturn static void fail(const char *action, const char *path, const char *reason) {
    fprintf(stderr, "ERROR: cannot %s %s: %s\n", action, path, reason);
    _exit(EXIT_USAGE);
}

static void push(struct spans *list, struct span span) {
    if (list->count == list->capacity) {
        list->capacity = 2 * list->capacity + 16;
        void *items = realloc(list->items, list->capacity * sizeof *list->items);
        if (!items)
            engine_fail("there is no memory for the inputs");
        list->items = items;
    }
    list->items[list->count++] = span;
}

/* A NUL follows the contents. */
struct span file_load(const char *path) {
    struct stat status;
    FILE *file = fopen(path, "rb");
    if (!file || fstat(fileno(file), &status) != 0)
        fail("read", path, strerror(errno));
    if (status.st_size > FILE_MAX_BYTES)
        fail("read", path, "it is larger than 128 MiB");
    size_t capacity = S_ISREG(status.st_mode) ? (size_t)status.st_size : INPUT_MAX_BYTES;
    uint8_t *data = calloc(capacity + 1, 1);
    size_t size = data ? fread(data, 1, capacity, file) : 0;
    if (!data || ferror(file))
        fail("read", path, strerror(errno));
    fclose(file);
    return (struct span){data, size};
}

uint64_t sequence_split(struct span file, struct spans *inputs) {
    static const char magic[] = "fuzzgate-sequence 1\n";
    const char *end = (const char *)file.data + file.size;
    char *at = (char *)file.data;
    size_t before = inputs->count;
    uint64_t rounds =
        strncmp(at, magic, strlen(magic)) == 0 ? strtoull(at + strlen(magic), &at, 10) : 0;
    while (rounds && at + 1 < end && *at == '\n') {
        uint64_t size = strtoull(at + 1, &at, 10);
        if (*at != '\n' || size >= (uint64_t)(end - at - 1))
            break;
        push(inputs, (struct span){(uint8_t *)at + 1, size});
        at += size + 1;
    }
    if (rounds && at + 1 == end && inputs->count > before)
        return rounds;
    inputs->count = before;
    push(inputs, file);
    return 1;
}

static void load(const char *path, size_t depth, struct spans *inputs) {
    struct dirent **names;
    int count = scandir(path, &names, NULL, alphasort);
    if (count < 0) {
        sequence_split(file_load(path), inputs);
        if (inputs->items[inputs->count - 1].size > INPUT_MAX_BYTES)
            fail("read", path, "it is larger than 16 MiB");
        return;
    }
    for (int i = 0; i < count; i++) {
        char child[PATH_MAX];
        snprintf(child, sizeof child, "%s/%s", path, names[i]->d_name);
        if (names[i]->d_name[0] != '.' && depth < MAX_DEPTH)
            load(child, depth + 1, inputs);
        free(names[i]);
    }
    free((void *)names);
}

void files_load(const char *path, struct spans *inputs) {
    load(path, 0, inputs);
}

/* Unescapes in place what lies between the first quote and the last. */
static bool read_word(char *line, struct span *word) {
    char *start = strchr(line, '"'), *end = strrchr(line, '"'), *out = start;
    if (!start || end <= start + 1)
        return false;
    for (const char *at = start + 1; at < end; at++) {
        if (*at != '\\') {
            *out++ = *at;
        } else if (at[1] == 'x' && at + 3 < end && isxdigit((unsigned char)at[2]) &&
                   isxdigit((unsigned char)at[3])) {
            *out++ = (char)strtoul((char[]){at[2], at[3], '\0'}, NULL, 16);
            at += 3;
        } else if (at + 1 < end && (at[1] == '\\' || at[1] == '"')) {
            *out++ = *++at;
        } else {
            return false;
        }
    }
    *word = (struct span){(uint8_t *)start, (size_t)(out - start)};
    return true;
}

void dictionary_load(const char *path, struct spans *words) {
    static char *text; /* the words point into it */
    char *rest = text = (char *)file_load(path).data;
    rest += strncmp(text, "\xef\xbb\xbf", 3) == 0 ? 3 : 0;
    for (size_t number = 1; rest; number++) {
        char *line = strsep(&rest, "\n");
        struct span word;
        line += strspn(line, " \t\r");
        if (!*line || *line == '#')
            continue;
        if (!read_word(line, &word)) {
            fprintf(stderr, "ERROR: %s:%zu: write \"token\" or name=\"token\"\n", path, number);
            _exit(EXIT_USAGE);
        }
        push(words, word);
    }
}

void file_save(const char *path, struct span contents) {
    FILE *file = fopen(path, "wb");
    if (!file || fwrite(contents.data, 1, contents.size, file) != contents.size ||
        fclose(file) != 0)
        fail("write", path, strerror(errno));
}

const char *input_save(const char *prefix, const char *kind, struct span input) {
    static char path[PATH_MAX];
    char name[41];
    sha1_hex(input, name);
    snprintf(path, sizeof path, "%s%s%s", prefix, kind, name);
    file_save(path, input);
    return path;
}
