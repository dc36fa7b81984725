/* The macros that afl-cc defines, for a program that fuzzgate compiles. It declares nothing,
 * because it is included before every file, whatever the language. */
#pragma GCC system_header

#define FUZZGATE_AFL_CALL(type, name)                                                              \
    (__extension__({                                                                               \
        extern type name(void) __asm__(#name);                                                     \
        name();                                                                                    \
    }))

#define __AFL_COMPILER 1
#define __AFL_HAVE_MANUAL_CONTROL 1
#define __AFL_INIT() FUZZGATE_AFL_CALL(void, fuzzgate_afl_init)
#define __AFL_LOOP(count) ((void)(count), FUZZGATE_AFL_CALL(int, fuzzgate_afl_loop))
#define __AFL_FUZZ_INIT()
#define __AFL_FUZZ_TESTCASE_BUF FUZZGATE_AFL_CALL(unsigned char *, fuzzgate_afl_buffer)
#define __AFL_FUZZ_TESTCASE_LEN FUZZGATE_AFL_CALL(unsigned, fuzzgate_afl_length)

/* Coverage is always on. */
#define __AFL_COVERAGE()
#define __AFL_COVERAGE_START_OFF()
#define __AFL_COVERAGE_ON() ((void)0)
#define __AFL_COVERAGE_OFF() ((void)0)
#define __AFL_COVERAGE_DISCARD() ((void)0)
#define __AFL_COVERAGE_SKIP() ((void)0)
