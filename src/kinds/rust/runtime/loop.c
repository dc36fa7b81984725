/* Serves the harnesses of afl.rs, honggfuzz-rs and bolero, which ask for each input in a loop of
 * their own. An engine calls its harness instead, so it runs on a second stack, and each side's
 * call is the other's return. A bundle compiles this file, so it includes only libc. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <ucontext.h>
#include <unistd.h>

enum { ENGINE_STACK_BYTES = 1 << 21 };

int LLVMFuzzerRunDriver(int *argc, char ***argv, int (*harness)(const uint8_t *, size_t));
int __real_main(int argc, char **argv);
ssize_t __real_read(int fd, void *buffer, size_t size);
int __real_pthread_create(pthread_t *thread, const pthread_attr_t *attributes,
                          void *(*start)(void *), void *argument);

/* Where afl.rs reads the input. */
static uint32_t input_size;
const uint8_t *__afl_fuzz_ptr;
const uint32_t *__afl_fuzz_len = &input_size;

unsigned long fuzzgate_loop_inputs; /* how many have begun */

static struct {
    int argc;
    char **argv;
    struct sigaction on_segv, on_bus; /* from before Rust's runtime started */
    stack_t signal_stack;
    bool refuses_thread, started, in_input;
    size_t bytes_read;
    void *engine_sp, *harness_sp;
} loop;

/* Saves the registers that a call preserves, stores the stack pointer in `*from`, and returns from
 * the call that stored `to`. Without `to`, it calls `start`. swapcontext would make a system call
 * each time, and the sanitizers take a longjmp for the end of the frames that it leaves. */
void fuzzgate_switch_stack(void **from, void *to, void (*start)(void));
#if defined(__x86_64__)
__asm__(".pushsection .text\n"
        "fuzzgate_switch_stack:\n"
        "    push %rbp; push %rbx; push %r12; push %r13; push %r14; push %r15\n"
        "    mov %rsp, (%rdi)\n"
        "    test %rsi, %rsi\n"
        "    jz 1f\n"
        "    mov %rsi, %rsp\n"
        "    pop %r15; pop %r14; pop %r13; pop %r12; pop %rbx; pop %rbp\n"
        "    ret\n"
        "1:  push %rbp\n"
        "    call *%rdx\n"
        ".popsection\n");
#elif defined(__aarch64__)
__asm__(".pushsection .text\n"
        ".p2align 2\n"
        "fuzzgate_switch_stack:\n"
        "    stp x29, x30, [sp, -160]!\n"
        "    stp x19, x20, [sp, 16]; stp x21, x22, [sp, 32]; stp x23, x24, [sp, 48]\n"
        "    stp x25, x26, [sp, 64]; stp x27, x28, [sp, 80]; stp d8, d9, [sp, 96]\n"
        "    stp d10, d11, [sp, 112]; stp d12, d13, [sp, 128]; stp d14, d15, [sp, 144]\n"
        "    mov x9, sp\n"
        "    str x9, [x0]\n"
        "    cbz x1, 1f\n"
        "    mov sp, x1\n"
        "    ldp x19, x20, [sp, 16]; ldp x21, x22, [sp, 32]; ldp x23, x24, [sp, 48]\n"
        "    ldp x25, x26, [sp, 64]; ldp x27, x28, [sp, 80]; ldp d8, d9, [sp, 96]\n"
        "    ldp d10, d11, [sp, 112]; ldp d12, d13, [sp, 128]; ldp d14, d15, [sp, 144]\n"
        "    ldp x29, x30, [sp], 160\n"
        "    ret\n"
        "1:  blr x2\n"
        ".popsection\n");
#endif

static int run_input(const uint8_t *data, size_t size) {
    /* The engine has jumped out of a crash that it knew, and the loop went with those frames. It
     * runs this input again in a new process. */
    if (loop.in_input)
        _exit(0);
    __afl_fuzz_ptr = size ? data : (const uint8_t *)"";
    input_size = (uint32_t)size;
    loop.bytes_read = 0;
    fuzzgate_loop_inputs++;
    loop.in_input = true;
    fuzzgate_switch_stack(&loop.engine_sp, loop.harness_sp, NULL);
    loop.in_input = false;
    return 0;
}

static void run_engine(void) {
    exit(LLVMFuzzerRunDriver(&loop.argc, &loop.argv, run_input));
}

/* Rust's own handlers would turn a stack overflow into an abort, on too small a stack. */
static void start_engine(void) {
    static char stack[ENGINE_STACK_BYTES];
    static ucontext_t context;
    sigaction(SIGSEGV, &loop.on_segv, NULL);
    sigaction(SIGBUS, &loop.on_bus, NULL);
    sigaltstack(&loop.signal_stack, NULL);
    loop.started = true;
    getcontext(&context);
    context.uc_stack = (stack_t){.ss_sp = stack, .ss_size = sizeof stack};
    makecontext(&context, run_engine, 0);
    setcontext(&context);
}

static void await_input(void) {
    fuzzgate_switch_stack(&loop.harness_sp, loop.engine_sp, start_engine);
}

/* The program's arguments are the engine's. A test runner gets those that select one test. */
int __wrap_main(int argc, char **argv) {
    static char *words[] = {NULL, "--exact", "--nocapture", "--test-threads=1", "--include-ignored",
                            NULL, NULL};
    const int count = sizeof words / sizeof *words - 1;
    char *test = words[count - 1] = getenv("FUZZGATE_RUST_TEST");
    words[0] = argv[0];
    words[1] = test ? words[1] : NULL;
    loop.argc = argc;
    loop.argv = argv;
    loop.refuses_thread = test != NULL;
    sigaction(SIGSEGV, NULL, &loop.on_segv);
    sigaction(SIGBUS, NULL, &loop.on_bus);
    sigaltstack(NULL, &loop.signal_stack);
    int status = __real_main(test ? count : 1, words);
    if (loop.started)
        return status;
    if (test)
        fprintf(stderr, "The test %s is missing, or does not call check!.\n", test);
    else
        fputs("main returned before it asked for an input.\n", stderr);
    return 2;
}

/* The test runner calls a test itself if it gets no thread for it. The engine can then fork. */
int __wrap_pthread_create(pthread_t *thread, const pthread_attr_t *attributes,
                          void *(*start)(void *), void *argument) {
    if (!loop.refuses_thread)
        return __real_pthread_create(thread, attributes, start, argument);
    loop.refuses_thread = false;
    return EAGAIN;
}

/* bolero and early releases of afl.rs take the input from stdin. */
ssize_t __wrap_read(int fd, void *buffer, size_t size) {
    if (fd != STDIN_FILENO || !loop.in_input)
        return __real_read(fd, buffer, size);
    size = size < input_size - loop.bytes_read ? size : input_size - loop.bytes_read;
    memcpy(buffer, __afl_fuzz_ptr + loop.bytes_read, size);
    loop.bytes_read += size;
    return (ssize_t)size;
}

void __wrap___afl_manual_init(void) {
    if (!loop.started)
        __afl_fuzz_ptr = (const uint8_t *)""; /* afl.rs then stays in its loop */
}

intptr_t __wrap___afl_persistent_loop(size_t count) {
    (void)count;
    await_input();
    return 1;
}

bool fetchIsInputAvailable(void) {
    return true;
}

void HF_ITER(const uint8_t **data, size_t *size) {
    await_input();
    *data = __afl_fuzz_ptr;
    *size = input_size;
}

/* The IJON annotations of afl.rs only steer AFL++. */
#define IGNORE(name)                                                                               \
    __attribute__((weak)) uint64_t ijon_##name(void) {                                             \
        return 0;                                                                                  \
    }
/* clang-format off */
#define IJON_FUNCTIONS(ROW)                                                                        \
    ROW(max) ROW(min) ROW(set) ROW(inc) ROW(xor_state) ROW(reset_state) ROW(simple_hash)           \
    ROW(hashint) ROW(hashstr) ROW(hashmen) ROW(hashstack_backtrace) ROW(hashstack) ROW(strdist)    \
    ROW(memdist) ROW(max_variadic) ROW(min_variadic)
/* clang-format on */
IJON_FUNCTIONS(IGNORE)
