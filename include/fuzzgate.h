/* What a harness defines and may call. The entry points are libFuzzer's, so a harness needs no
 * change and need not include this file. The rest needs no library, and so works under any engine.
 */
#ifndef FUZZGATE_H
#define FUZZGATE_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Runs one input, which lies in a heap block of exactly `size` bytes. Returns 0, or -1 to keep the
 * input out of the corpus. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* Optional. Called once in each worker, before its first input. */
int LLVMFuzzerInitialize(int *argc, char ***argv);

/* Optional. Changes `data` in place and returns its new size. When it is defined, the engine makes
 * inputs in no other way. */
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned int seed);

/* Optional. Combines two inputs into `out` and returns the size of the result. */
size_t LLVMFuzzerCustomCrossOver(const uint8_t *data1, size_t size1, const uint8_t *data2,
                                 size_t size2, uint8_t *out, size_t max_out_size,
                                 unsigned int seed);

/* Supplied by the engine: its own mutations, for use inside a custom mutator. */
size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t max_size);

/* For a harness with its own main: starts the engine, which calls `harness` with each input. */
int LLVMFuzzerRunDriver(int *argc, char ***argv, int (*harness)(const uint8_t *data, size_t size));

#ifdef FUZZGATE_EXPORT /* for callers in other languages */
#define FUZZGATE_API __attribute__((weak))
#else
#define FUZZGATE_API static __inline__ __attribute__((unused))
#endif

/* Checks. One that fails prints its name and aborts, which is a finding of the class `check`. */
#define FUZZGATE_CHECK(name, condition) ((condition) ? (void)0 : fuzzgate_fail(name, #condition))
FUZZGATE_API __attribute__((noreturn)) void fuzzgate_fail(const char *name, const char *detail);

/* Two numbers are close if they differ by at most `tolerance`, which is relative for those above 1.
 * NaN is close to NaN alone, and an infinity to itself alone. */
FUZZGATE_API int fuzzgate_close(double a, double b, double tolerance);
FUZZGATE_API void fuzzgate_check_close(const char *name, double a, double b, double tolerance);
FUZZGATE_API void fuzzgate_check_floats(const char *name, const float *a, const float *b,
                                        size_t count, double tolerance);
FUZZGATE_API void fuzzgate_check_doubles(const char *name, const double *a, const double *b,
                                         size_t count, double tolerance);

/* Reports a value. One that is outside the limits in fuzzgate.yaml, or is NaN, fails like a check.
 */
FUZZGATE_API void fuzzgate_metric(const char *name, double value);

/* Counts an attempt. A name that is never accepted makes the run inconclusive. */
FUZZGATE_API void fuzzgate_count(const char *name, int accepted);

/* A place that some input has to reach, or the run is inconclusive. `name` is a string literal.
 * With the function, the name has to be under `must_reach` in fuzzgate.yaml. */
#define FUZZGATE_MUST_REACH(name)                                                                  \
    do {                                                                                           \
        static const char fuzzgate_mark[] __attribute__((used)) = FUZZGATE_MARK_TAG name;          \
        fuzzgate_reach(fuzzgate_mark + sizeof FUZZGATE_MARK_TAG - 1);                              \
    } while (0)
FUZZGATE_API void fuzzgate_reach(const char *name);

/* Takes values off an input: `struct fuzzgate_data in = {data, size};`. Numbers come from its end
 * and bytes from its start. Once it is used up, all that follows is as small as it may be. */
struct fuzzgate_data {
    const uint8_t *data;
    size_t size;
};

FUZZGATE_API int64_t fuzzgate_take_int(struct fuzzgate_data *in, int64_t least, int64_t most);
FUZZGATE_API int fuzzgate_take_bool(struct fuzzgate_data *in);
FUZZGATE_API double fuzzgate_take_real(struct fuzzgate_data *in, double least, double most);
/* Fills `out`, with zeros where the input ends. Returns how many bytes were the input's. */
FUZZGATE_API size_t fuzzgate_take_bytes(struct fuzzgate_data *in, void *out, size_t size);
/* Up to a NUL, or `capacity` - 1 bytes; `out` always ends in one. Returns the length. */
FUZZGATE_API size_t fuzzgate_take_string(struct fuzzgate_data *in, char *out, size_t capacity);

/* All that follows is private. */

#define FUZZGATE_CHECK_TAG "==fuzzgate check== "
#define FUZZGATE_MARK_TAG "\177fuzzgate mark\177"
#define FUZZGATE_FIGURES_VARIABLE "FUZZGATE_FIGURES" /* a file for the table */
#define FUZZGATE_LIMITS_VARIABLE "FUZZGATE_METRICS"  /* name:min:max,... */

enum { FUZZGATE_NAME_BYTES = 64, FUZZGATE_FIGURES = 512 };
enum { FUZZGATE_FREE, FUZZGATE_CLAIMED, FUZZGATE_METRIC, FUZZGATE_COUNTER, FUZZGATE_MARK };

/* A row of a hash table that all of a target's processes share. */
struct fuzzgate_figure {
    uint64_t kind, count, accepted;
    double lowest, highest, least, most;
    char name[FUZZGATE_NAME_BYTES];
};

/* The bookkeeping must not look like behaviour of the target. */
#if defined(__clang__) && __clang_major__ >= 13
#define FUZZGATE_UNSEEN __attribute__((no_sanitize("coverage", "thread"), noinline))
#elif !defined(__clang__) && __GNUC__ >= 12
#define FUZZGATE_UNSEEN __attribute__((no_sanitize_coverage, no_sanitize_thread, noinline))
#else
#define FUZZGATE_UNSEEN
#endif
#define FUZZGATE_PRIVATE static __attribute__((unused)) FUZZGATE_UNSEEN

/* Under names of their own, so that no header of libc comes with this one. */
#define FUZZGATE_TEXT(word) #word
#define FUZZGATE_PREFIX(prefix) FUZZGATE_TEXT(prefix)
#define FUZZGATE_LIBC(name) __asm__(FUZZGATE_PREFIX(__USER_LABEL_PREFIX__) #name)
int fuzzgate_libc_dprintf(int fd, const char *format, ...) FUZZGATE_LIBC(dprintf);
char *fuzzgate_libc_getenv(const char *name) FUZZGATE_LIBC(getenv);
double fuzzgate_libc_strtod(const char *text, char **end) FUZZGATE_LIBC(strtod);
int fuzzgate_libc_open(const char *path, int flags, ...) FUZZGATE_LIBC(open);
int fuzzgate_libc_close(int fd) FUZZGATE_LIBC(close);
void *fuzzgate_libc_mmap(void *at, size_t size, int access, int flags, int fd, long offset)
    FUZZGATE_LIBC(mmap);

/* The native engine has a copy of stderr, which a harness may have silenced. */
#ifdef __ELF__
__attribute__((weak)) int fuzzgate_check_log(const char *name);
#endif

FUZZGATE_PRIVATE int fuzzgate_log(const char *name) {
#ifdef __ELF__
    if (fuzzgate_check_log)
        return fuzzgate_check_log(name);
#endif
    (void)name;
    return 2;
}

FUZZGATE_PRIVATE struct fuzzgate_figure *fuzzgate_table(void) {
    enum { read_write = 2, readable_writable = 3, shared = 1 };
    static struct fuzzgate_figure own[FUZZGATE_FIGURES], *table;
    if (!table) {
        const char *path = fuzzgate_libc_getenv(FUZZGATE_FIGURES_VARIABLE);
        int fd = path ? fuzzgate_libc_open(path, read_write) : -1;
        void *mapped = fuzzgate_libc_mmap(NULL, sizeof own, readable_writable, shared, fd, 0);
        if (fd >= 0)
            fuzzgate_libc_close(fd);
        table = (intptr_t)mapped == -1 ? own : (struct fuzzgate_figure *)mapped;
    }
    return table;
}

/* The length of what the two start with. */
FUZZGATE_PRIVATE size_t fuzzgate_common(const char *a, const char *b) {
    size_t size = 0;
    while (a[size] && a[size] == b[size])
        size++;
    return size;
}

FUZZGATE_PRIVATE void fuzzgate_begin(struct fuzzgate_figure *figure, const char *name) {
    char *at = fuzzgate_libc_getenv(FUZZGATE_LIMITS_VARIABLE);
    size_t size;
    for (size = 0; name[size] && size < FUZZGATE_NAME_BYTES - 1; size++)
        figure->name[size] = name[size];
    figure->lowest = figure->most = fuzzgate_libc_strtod("inf", NULL);
    figure->highest = figure->least = -figure->most;
    while (at && *at && (fuzzgate_common(name, at) < size || at[size] != ':'))
        while (*at && *at++ != ',')
            ;
    if (at && *at) {
        figure->least = fuzzgate_libc_strtod(at + size + 1, &at);
        figure->most = fuzzgate_libc_strtod(at + (*at != 0), NULL);
    }
}

/* Two processes may each begin a row for one name; fuzzgate joins those. */
FUZZGATE_PRIVATE struct fuzzgate_figure *fuzzgate_find(uint64_t kind, const char *name) {
    struct fuzzgate_figure *table = fuzzgate_table();
    size_t hash = 0, size, tries;
    for (size = 0; name[size] && size < FUZZGATE_NAME_BYTES - 1; size++)
        hash = (hash * 31 + (unsigned char)name[size]) % FUZZGATE_FIGURES;
    for (tries = 0; tries < FUZZGATE_FIGURES; tries++) {
        struct fuzzgate_figure *figure = &table[(hash + tries) % FUZZGATE_FIGURES];
        uint64_t seen = __atomic_load_n(&figure->kind, __ATOMIC_ACQUIRE);
        if (seen == FUZZGATE_FREE &&
            __sync_bool_compare_and_swap(&figure->kind, seen, (uint64_t)FUZZGATE_CLAIMED)) {
            fuzzgate_begin(figure, name);
            __atomic_store_n(&figure->kind, seen = kind, __ATOMIC_RELEASE);
        }
        if (seen == kind && !figure->name[size] && fuzzgate_common(figure->name, name) == size) {
            __atomic_fetch_add(&figure->count, 1, __ATOMIC_RELAXED);
            return figure;
        }
    }
    fuzzgate_fail("too many names", "metrics, counters and marks may have about 500 together");
}

/* By its bits, which -ffast-math leaves alone: 0 for a finite number, 1 for an infinity, 2 for NaN.
 */
FUZZGATE_PRIVATE int fuzzgate_oddity(double number) {
    uint64_t bits, infinity = (uint64_t)0x7ff << 52;
    __builtin_memcpy(&bits, &number, sizeof bits);
    bits &= ~((uint64_t)1 << 63);
    return (bits >= infinity) + (bits > infinity);
}

FUZZGATE_PRIVATE void fuzzgate_note(const char *name, double value) {
    struct fuzzgate_figure *figure = fuzzgate_find(FUZZGATE_METRIC, name);
    int limited = !fuzzgate_oddity(figure->least) || !fuzzgate_oddity(figure->most);
    double seen;
    for (seen = figure->lowest;
         value < seen && !__atomic_compare_exchange(&figure->lowest, &seen, &value, 0,
                                                    __ATOMIC_RELAXED, __ATOMIC_RELAXED);)
        ;
    for (seen = figure->highest;
         value > seen && !__atomic_compare_exchange(&figure->highest, &seen, &value, 0,
                                                    __ATOMIC_RELAXED, __ATOMIC_RELAXED);)
        ;
    if (!limited || (fuzzgate_oddity(value) < 2 && value >= figure->least && value <= figure->most))
        return;
    fuzzgate_libc_dprintf(fuzzgate_log(name),
                          "\n" FUZZGATE_CHECK_TAG "%s: %.9g is outside its limits, %g to %g\n",
                          name, value, figure->least, figure->most);
    __builtin_abort();
}

FUZZGATE_PRIVATE int fuzzgate_near(double a, double b, double tolerance) {
    double size = __builtin_fabs(a) > __builtin_fabs(b) ? __builtin_fabs(a) : __builtin_fabs(b);
    if (fuzzgate_oddity(a) || fuzzgate_oddity(b))
        return fuzzgate_oddity(a) == fuzzgate_oddity(b) &&
               (fuzzgate_oddity(a) == 2 || (a > 0) == (b > 0));
    return __builtin_fabs(a - b) <= tolerance * (size > 1 ? size : 1);
}

/* Of floats, or else of doubles. */
FUZZGATE_PRIVATE void fuzzgate_compare(const char *name, const void *a, const void *b, size_t count,
                                       int floats, double tolerance) {
    size_t i;
    for (i = 0; i < count; i++) {
        double x = floats ? (double)((const float *)a)[i] : ((const double *)a)[i],
               y = floats ? (double)((const float *)b)[i] : ((const double *)b)[i];
        if (fuzzgate_near(x, y, tolerance))
            continue;
        fuzzgate_libc_dprintf(fuzzgate_log(name),
                              "\n" FUZZGATE_CHECK_TAG "%s: %.*g and %.*g differ by more than %g",
                              name, floats ? 9 : 17, x, floats ? 9 : 17, y, tolerance);
        fuzzgate_libc_dprintf(fuzzgate_log(name), count > 1 ? ", at index %lu\n" : "\n",
                              (unsigned long)i);
        __builtin_abort();
    }
}

FUZZGATE_API void fuzzgate_fail(const char *name, const char *detail) {
    fuzzgate_libc_dprintf(fuzzgate_log(name), "\n" FUZZGATE_CHECK_TAG "%.200s: %.500s\n", name,
                          detail);
    __builtin_abort();
}

FUZZGATE_API int fuzzgate_close(double a, double b, double tolerance) {
    return fuzzgate_near(a, b, tolerance);
}

FUZZGATE_API void fuzzgate_check_close(const char *name, double a, double b, double tolerance) {
    fuzzgate_compare(name, &a, &b, 1, 0, tolerance);
}

FUZZGATE_API void fuzzgate_check_floats(const char *name, const float *a, const float *b,
                                        size_t count, double tolerance) {
    fuzzgate_compare(name, a, b, count, 1, tolerance);
}

FUZZGATE_API void fuzzgate_check_doubles(const char *name, const double *a, const double *b,
                                         size_t count, double tolerance) {
    fuzzgate_compare(name, a, b, count, 0, tolerance);
}

FUZZGATE_API void fuzzgate_metric(const char *name, double value) {
    fuzzgate_note(name, value);
}

FUZZGATE_API void fuzzgate_count(const char *name, int accepted) {
    __atomic_fetch_add(&fuzzgate_find(FUZZGATE_COUNTER, name)->accepted, (uint64_t)(accepted != 0),
                       __ATOMIC_RELAXED);
}

FUZZGATE_API void fuzzgate_reach(const char *name) {
    fuzzgate_find(FUZZGATE_MARK, name);
}

FUZZGATE_API int64_t fuzzgate_take_int(struct fuzzgate_data *in, int64_t least, int64_t most) {
    uint64_t span = most > least ? (uint64_t)most - (uint64_t)least : 0, value = 0, left;
    for (left = span; left && in->size; left >>= 8)
        value = value << 8 | in->data[--in->size];
    return (int64_t)((uint64_t)least + (span + 1 ? value % (span + 1) : value));
}

FUZZGATE_API int fuzzgate_take_bool(struct fuzzgate_data *in) {
    return (int)fuzzgate_take_int(in, 0, 1);
}

FUZZGATE_API double fuzzgate_take_real(struct fuzzgate_data *in, double least, double most) {
    double share = (double)fuzzgate_take_int(in, 0, 0xffffffff) / 0xffffffff,
           value = least * (1 - share) + most * share;
    return value < least ? least : value > most ? most : value;
}

FUZZGATE_API size_t fuzzgate_take_bytes(struct fuzzgate_data *in, void *out, size_t size) {
    size_t taken = size < in->size ? size : in->size;
    if (size)
        __builtin_memset(out, 0, size);
    if (taken) {
        __builtin_memcpy(out, in->data, taken);
        in->data += taken;
        in->size -= taken;
    }
    return taken;
}

FUZZGATE_API size_t fuzzgate_take_string(struct fuzzgate_data *in, char *out, size_t capacity) {
    size_t length = 0;
    while (length + 1 < capacity && fuzzgate_take_bytes(in, out + length, 1) && out[length])
        length++;
    if (capacity)
        out[length] = 0;
    return length;
}

#ifdef __cplusplus
}
#endif

#endif
