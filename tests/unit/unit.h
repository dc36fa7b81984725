/* What every unit test uses. Random cases come from a fixed seed. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "base/memory.h"
#include "engine/basics.h"

#define TEST(name) static void name(__attribute__((unused)) void **state)
#define RUN(...)                                                                                   \
    int main(void) {                                                                               \
        const struct CMUnitTest tests[] = {__VA_ARGS__};                                           \
        return cmocka_run_group_tests(tests, NULL, NULL);                                          \
    }

static inline struct bytes random_bytes(struct arena *arena, struct rng *rng, size_t most) {
    size_t size = rng_below(rng, most + 1);
    char *data = arena_take(arena, size + 1);
    for (size_t i = 0; i < size; i++)
        data[i] = (char)rng_next(rng);
    return (struct bytes){data, size};
}

/* A copy with a few bytes changed, and perhaps its end cut off. */
static inline struct bytes damaged(struct arena *arena, struct rng *rng, const char *text) {
    size_t size = strlen(text);
    char *data = arena_copy(arena, bytes_of(text));
    for (size_t changes = 1 + rng_below(rng, 4); changes; changes--)
        data[rng_below(rng, size)] =
            (char)(rng_one_in(rng, 4) ? rng_next(rng) : (uint8_t)text[rng_below(rng, size)]);
    return (struct bytes){data, rng_one_in(rng, 4) ? rng_below(rng, size) : size};
}
