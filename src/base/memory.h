/* Bytes, growing buffers, arenas and lists. Running out of memory ends the program. */
#pragma once

#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#define MUST_USE __attribute__((warn_unused_result))
#define PRINTF_LIKE(at) __attribute__((format(printf, at, (at) + 1)))
#define LENGTH(array) (sizeof(array) / sizeof *(array))

/* Declares a local arena, buffer, map or task that is released when its block is left, as in
 * `SCOPED(arena) scratch = {0};`. jansson's json_auto_t does the same for JSON values. */
#define SCOPED(type) __attribute__((cleanup(type##_release))) struct type

struct bytes {
    const char *data;
    size_t size;
};

static inline struct bytes bytes_of(const char *text) {
    return (struct bytes){text, strlen(text)};
}

static inline const char *or_empty(const char *text) {
    return text ? text : "";
}

static inline bool bytes_equal(struct bytes a, struct bytes b) {
    return a.size == b.size && (a.size == 0 || memcmp(a.data, b.data, a.size) == 0);
}

static inline uint64_t max_count(uint64_t a, uint64_t b) {
    return a > b ? a : b;
}

/* Never NULL. */
void *memory_resize(void *block, size_t size);
void *memory_zeroed(size_t size);

/* A NUL follows the contents. */
struct buffer {
    char *data;
    size_t size, capacity;
};

/* Makes room for `size` more bytes, and returns where they go. */
char *buffer_reserve(struct buffer *buffer, size_t size);
void buffer_truncate(struct buffer *buffer, size_t size);
void buffer_add(struct buffer *buffer, struct bytes bytes);
void buffer_add_text(struct buffer *buffer, const char *text);
void buffer_set(struct buffer *buffer, struct bytes bytes);
PRINTF_LIKE(2) void buffer_printf(struct buffer *buffer, const char *format, ...);
void buffer_vprintf(struct buffer *buffer, const char *format, va_list arguments);
void buffer_release(struct buffer *buffer);

static inline const char *buffer_text(const struct buffer *buffer) {
    return buffer->data ? buffer->data : "";
}

static inline struct bytes buffer_view(const struct buffer *buffer) {
    return (struct bytes){buffer_text(buffer), buffer->size};
}

/* Memory that is given back all at once. */
struct arena {
    struct arena_block *blocks;
};

void *arena_take(struct arena *arena, size_t size); /* zeroed */
char *arena_copy(struct arena *arena, struct bytes bytes);
struct bytes arena_bytes(struct arena *arena, struct bytes bytes);
const char *arena_text(struct arena *arena, const char *text); /* NULL stays NULL */
/* Moves the buffer's contents into the arena, and releases the buffer. */
struct bytes arena_keep(struct arena *arena, struct buffer *buffer);
PRINTF_LIKE(2) char *arena_printf(struct arena *arena, const char *format, ...);
void arena_release(struct arena *arena);

/* Any struct with `items`, `count` and `capacity` is a list. A zeroed item follows the last. */
void *list_grow(struct arena *arena, void *items, size_t count, size_t *capacity, size_t item_size);
#define LIST_PUSH(arena, list)                                                                     \
    ((list)->items = list_grow(arena, (void *)(list)->items, (list)->count, &(list)->capacity,     \
                               sizeof *(list)->items),                                             \
     &(list)->items[(list)->count++])

/* An empty list may have no items, and nothing may be added to a null pointer. */
#define LIST_END(list) ((list)->count ? (list)->items + (list)->count : (list)->items)

/* Declares `item`, which points to each item of the list in turn. */
#define FOR_EACH(item, list)                                                                       \
    for (__typeof__ (&*(list).items)(item) = (list).items; (item) < LIST_END(&(list)); (item)++)

#define LIST_SORT(list, order)                                                                     \
    ((list).count ? qsort((void *)(list).items, (list).count, sizeof *(list).items, order)         \
                  : (void)0)

/* Doubles as an argv. It borrows its strings. */
struct strings {
    const char **items;
    size_t count, capacity;
};

void strings_add(struct arena *arena, struct strings *list, const char *text);
/* False, and nothing is added, if the list has the text already. */
bool strings_add_once(struct arena *arena, struct strings *list, const char *text);
void strings_extend(struct arena *arena, struct strings *list, struct strings more);
void strings_add_array(struct arena *arena, struct strings *list, const char *const *texts);
#define STRINGS_ADD(arena, list, ...)                                                              \
    strings_add_array(arena, list, (const char *[]){__VA_ARGS__, NULL})
#define STRINGS_PRINTF(arena, list, ...) strings_add(arena, list, arena_printf(arena, __VA_ARGS__))
bool strings_contain(struct strings list, const char *text);
void strings_sort(struct strings *list);
char *strings_join(struct arena *arena, struct strings list, const char *separator);
