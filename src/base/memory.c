#include "base/memory.h"

#include <stdio.h>
#include <stdlib.h>

enum { ARENA_BLOCK_BYTES = 1 << 14, ALIGNMENT = 16, EXIT_OWN_FAILURE = 4 };

struct arena_block {
    struct arena_block *next;
    size_t used, size;
    _Alignas(ALIGNMENT) char data[];
};

static void *checked(void *block) {
    if (!block) {
        fputs("fuzzgate: out of memory\n", stderr);
        _Exit(EXIT_OWN_FAILURE);
    }
    return block;
}

void *memory_resize(void *block, size_t size) {
    return checked(realloc(block, size ? size : 1));
}

void *memory_zeroed(size_t size) {
    return checked(calloc(1, size ? size : 1));
}

char *buffer_reserve(struct buffer *buffer, size_t size) {
    if (!buffer->data || buffer->capacity - buffer->size <= size) {
        buffer->capacity = buffer->size + buffer->size / 2 + size + 64;
        buffer->data = memory_resize(buffer->data, buffer->capacity);
        buffer->data[buffer->size] = '\0';
    }
    return buffer->data + buffer->size;
}

void buffer_truncate(struct buffer *buffer, size_t size) {
    buffer->size = size;
    if (buffer->data)
        buffer->data[size] = '\0';
}

void buffer_add(struct buffer *buffer, struct bytes bytes) {
    char *end = buffer_reserve(buffer, bytes.size);
    if (bytes.size)
        memcpy(end, bytes.data, bytes.size);
    buffer_truncate(buffer, buffer->size + bytes.size);
}

void buffer_add_text(struct buffer *buffer, const char *text) {
    buffer_add(buffer, bytes_of(text));
}

void buffer_set(struct buffer *buffer, struct bytes bytes) {
    buffer_truncate(buffer, 0);
    buffer_add(buffer, bytes);
}

void buffer_vprintf(struct buffer *buffer, const char *format, va_list arguments) {
    char *text;
    int size = vasprintf(&text, format, arguments);
    buffer_add(buffer, (struct bytes){checked(size < 0 ? NULL : text), (size_t)size});
    free(text);
}

void buffer_printf(struct buffer *buffer, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    buffer_vprintf(buffer, format, arguments);
    va_end(arguments);
}

void buffer_release(struct buffer *buffer) {
    free(buffer->data);
    *buffer = (struct buffer){0};
}

void *arena_take(struct arena *arena, size_t size) {
    size = (size + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
    struct arena_block *block = arena->blocks;
    if (!block || block->size - block->used < size) {
        size_t capacity = size > ARENA_BLOCK_BYTES ? size : ARENA_BLOCK_BYTES;
        block = memory_zeroed(sizeof *block + capacity);
        block->next = arena->blocks;
        block->size = capacity;
        arena->blocks = block;
    }
    block->used += size;
    return block->data + block->used - size;
}

char *arena_copy(struct arena *arena, struct bytes bytes) {
    char *copy = arena_take(arena, bytes.size + 1);
    if (bytes.size)
        memcpy(copy, bytes.data, bytes.size);
    return copy;
}

struct bytes arena_bytes(struct arena *arena, struct bytes bytes) {
    return (struct bytes){arena_copy(arena, bytes), bytes.size};
}

struct bytes arena_keep(struct arena *arena, struct buffer *buffer) {
    struct bytes kept = arena_bytes(arena, buffer_view(buffer));
    buffer_release(buffer);
    return kept;
}

const char *arena_text(struct arena *arena, const char *text) {
    return text ? arena_copy(arena, bytes_of(text)) : NULL;
}

char *arena_printf(struct arena *arena, const char *format, ...) {
    struct buffer text = {0};
    va_list arguments;
    va_start(arguments, format);
    buffer_vprintf(&text, format, arguments);
    va_end(arguments);
    char *copy = arena_copy(arena, buffer_view(&text));
    buffer_release(&text);
    return copy;
}

void arena_release(struct arena *arena) {
    while (arena->blocks) {
        struct arena_block *next = arena->blocks->next;
        free(arena->blocks);
        arena->blocks = next;
    }
}

void *list_grow(struct arena *arena, void *items, size_t count, size_t *capacity,
                size_t item_size) {
    if (count + 1 < *capacity)
        return items;
    *capacity = 2 * count + 4;
    void *larger = arena_take(arena, *capacity * item_size);
    if (count)
        memcpy(larger, items, count * item_size);
    return larger;
}

void strings_add(struct arena *arena, struct strings *list, const char *text) {
    *LIST_PUSH(arena, list) = text;
}

bool strings_add_once(struct arena *arena, struct strings *list, const char *text) {
    if (strings_contain(*list, text))
        return false;
    strings_add(arena, list, text);
    return true;
}

void strings_extend(struct arena *arena, struct strings *list, struct strings more) {
    for (size_t i = 0; i < more.count; i++)
        strings_add(arena, list, more.items[i]);
}

void strings_add_array(struct arena *arena, struct strings *list, const char *const *texts) {
    for (; *texts; texts++)
        strings_add(arena, list, *texts);
}

bool strings_contain(struct strings list, const char *text) {
    for (size_t i = 0; i < list.count; i++)
        if (strcmp(list.items[i], text) == 0)
            return true;
    return false;
}

static int compare_strings(const void *a, const void *b) {
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

void strings_sort(struct strings *list) {
    LIST_SORT(*list, compare_strings);
}

char *strings_join(struct arena *arena, struct strings list, const char *separator) {
    SCOPED(buffer) text = {0};
    for (size_t i = 0; i < list.count; i++)
        buffer_printf(&text, "%s%s", i ? separator : "", list.items[i]);
    return arena_copy(arena, buffer_view(&text));
}
