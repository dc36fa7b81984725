#include "engine/standalone/files.h"

#include "engine/dictionary.h"
#include "engine/protocol.h"
#include "engine/standalone/flags.h"

#include <ctype.h>
#include <dirent.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

enum { FILE_MAX_BYTES = 1 << 27, MAX_DEPTH = 32, BLOCK_BYTES = 64, ROUNDS = 80 };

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

void dictionary_load(const char *path, struct spans *words) {
    static char *text; /* the words point into it */
    char *rest = text = (char *)file_load(path).data;
    rest += strncmp(text, "\xef\xbb\xbf", 3) == 0 ? 3 : 0;
    for (size_t number = 1; rest; number++) {
        char *line = strsep(&rest, "\n");
        line += strspn(line, " \t\r");
        struct span word = {(uint8_t *)line, strlen(line)};
        const uint8_t *escape;
        while (word.size && isspace(word.data[word.size - 1]))
            word.size--;
        if (!*line || *line == '#')
            continue;
        if (!dictionary_read_token(word, (uint8_t *)line, &word.size, &escape) || !word.size) {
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

static uint32_t rotate(uint32_t word, unsigned bits) {
    return word << bits | word >> (32 - bits);
}

static void sha1_block(uint32_t state[5], const uint8_t *block) {
    static const uint32_t constants[] = {0x5a827999, 0x6ed9eba1, 0x8f1bbcdc, 0xca62c1d6};
    uint32_t words[ROUNDS], v[5];
    memcpy(v, state, sizeof v);
    for (size_t i = 0; i < ROUNDS; i++) {
        words[i] = i < 16 ? (uint32_t)integer_load(block + 4 * i, 4, true)
                          : rotate(words[i - 3] ^ words[i - 8] ^ words[i - 14] ^ words[i - 16], 1);
        uint32_t mixed = i < 20        ? (v[1] & v[2]) | (~v[1] & v[3])
                         : i / 20 == 2 ? (v[1] & v[2]) | (v[1] & v[3]) | (v[2] & v[3])
                                       : v[1] ^ v[2] ^ v[3];
        uint32_t next[5] = {rotate(v[0], 5) + mixed + v[4] + constants[i / 20] + words[i], v[0],
                            rotate(v[1], 30), v[2], v[3]};
        memcpy(v, next, sizeof v);
    }
    for (size_t i = 0; i < 5; i++)
        state[i] += v[i];
}

/* SHA-1, by FIPS 180-4. It only names files. */
static void sha1_hex(struct span bytes, char hex[41]) {
    uint32_t state[5] = {0x67452301, 0xefcdab89, 0x98badcfe, 0x10325476, 0xc3d2e1f0};
    uint8_t tail[2 * BLOCK_BYTES] = {0};
    size_t rest = bytes.size % BLOCK_BYTES,
           tail_size = rest + 9 > BLOCK_BYTES ? sizeof tail : BLOCK_BYTES;
    for (size_t at = 0; at + rest < bytes.size; at += BLOCK_BYTES)
        sha1_block(state, bytes.data + at);
    if (rest)
        memcpy(tail, bytes.data + bytes.size - rest, rest);
    tail[rest] = 0x80;
    integer_store(tail + tail_size - 8, 8, true, (uint64_t)bytes.size * 8);
    for (size_t at = 0; at < tail_size; at += BLOCK_BYTES)
        sha1_block(state, tail + at);
    for (size_t i = 0; i < 5; i++)
        snprintf(hex + 8 * i, 9, "%08x", state[i]);
}

const char *input_save(const char *prefix, const char *kind, struct span input) {
    static char path[PATH_MAX];
    char name[41];
    sha1_hex(input, name);
    snprintf(path, sizeof path, "%s%s%s", prefix, kind, name);
    file_save(path, input);
    return path;
}
