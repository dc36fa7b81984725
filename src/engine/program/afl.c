/* What the macros of afl_macros.h call. Each input has a process of its own, so a loop runs once.
 * A bundle compiles this file without the engine, so it includes only libc. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <stdbool.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

enum { MAX_INPUT_BYTES = 1 << 24, GUARD_BYTES = 1 << 12 };

/* A bundle cannot tell whether the program's stdin has to stay empty, and so uses another. */
#ifdef FUZZGATE_BUNDLE
enum { INPUT_FD = 9 };
#else
enum { INPUT_FD = STDIN_FILENO };
#endif

/* Under the engine, it returns once for each input, in a new process. */
__attribute__((weak)) void fuzzgate_program_fork_here(void);

__attribute__((weak)) void __asan_poison_memory_region(const volatile void *start, size_t size);
__attribute__((weak)) void __asan_unpoison_memory_region(const volatile void *start, size_t size);

static unsigned char *buffer;
static size_t length;
static bool started, looped, loaded;

static void load(void) {
    if (loaded || !buffer)
        return;
    loaded = true;
    if (__asan_unpoison_memory_region)
        __asan_unpoison_memory_region(buffer + length, GUARD_BYTES);
    length = 0;
    for (ssize_t size; (size = read(INPUT_FD, buffer + length, MAX_INPUT_BYTES - length)) > 0;)
        length += (size_t)size;
    if (__asan_poison_memory_region)
        __asan_poison_memory_region(buffer + length, GUARD_BYTES);
}

void fuzzgate_afl_init(void) {
    if (started)
        return;
    started = true;
    if (fuzzgate_program_fork_here)
        fuzzgate_program_fork_here();
    loaded = false;
    load();
}

int fuzzgate_afl_loop(void) {
    bool first = !looped;
    looped = true;
    fuzzgate_afl_init();
    return first;
}

unsigned char *fuzzgate_afl_buffer(void) {
    if (!buffer)
        buffer = mmap(NULL, MAX_INPUT_BYTES + GUARD_BYTES, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (buffer == MAP_FAILED)
        abort();
    if (started)
        load();
    return buffer;
}

unsigned fuzzgate_afl_length(void) {
    fuzzgate_afl_buffer();
    load();
    return (unsigned)length;
}

/* AFL++'s buffer has room after the input, where many harnesses put a NUL. ASan's report of a
 * one-byte write asks this first, so that such a write is allowed and an over-read is not. */
bool fuzzgate_afl_allow_terminator(const void *at) {
    if (!loaded || at != buffer + length)
        return false;
    __asan_unpoison_memory_region(at, 1);
    return true;
}

#ifdef FUZZGATE_BUNDLE
__attribute__((weak)) void __real___asan_report_store1_noabort(void *at);
void __wrap___asan_report_store1_noabort(void *at) {
    if (!fuzzgate_afl_allow_terminator(at))
        __real___asan_report_store1_noabort(at);
}
#endif
