#include "engine/stack.h"

#include "engine/protocol.h"

#include <execinfo.h>
#include <link.h>
#include <stdio.h>
#include <sys/mman.h>
#include <ucontext.h>

enum { SIGNAL_STACK_BYTES = 1 << 18, STACK_OVERFLOW_REACH_BYTES = 1 << 16 };

static char program[PATH_MAX];

struct place {
    uintptr_t address, offset;
    const char *module;
};

void stack_prepare(void) {
    void *frame;
    backtrace(&frame, 1);
    if (readlink("/proc/self/exe", program, sizeof program - 1) < 0)
        program[0] = '?';
}

static void *interrupted_at(const void *context) {
    const ucontext_t *machine = context;
#if defined(__x86_64__)
    return (void *)machine->uc_mcontext.gregs[REG_RIP];
#elif defined(__aarch64__)
    return (void *)machine->uc_mcontext.pc;
#else
    (void)machine;
    return NULL;
#endif
}

void stack_capture(struct stack *stack, const void *context, size_t most) {
    stack->count = (size_t)backtrace(stack->frames, (int)most);
    stack->exact_top = false;
    for (size_t i = 0; context && i < stack->count && !stack->exact_top; i++) {
        if (stack->frames[i] == interrupted_at(context)) {
            stack->count -= i;
            memmove(stack->frames, stack->frames + i, stack->count * sizeof *stack->frames);
            stack->exact_top = true;
        }
    }
}

uint64_t stack_key(const struct stack *stack, size_t most, const void *end) {
    uint64_t key = 0;
    for (size_t i = 0; i < smaller(stack->count, most) && stack->frames[i] != end; i++)
        key = mix(key, (uintptr_t)stack->frames[i] & 0xfff); /* the part that ASLR leaves alone */
    return key;
}

static int find_module(struct dl_phdr_info *info, size_t size, void *data) {
    (void)size;
    struct place *place = data;
    for (size_t i = 0; i < info->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &info->dlpi_phdr[i];
        if (segment->p_type == PT_LOAD &&
            place->address - info->dlpi_addr - segment->p_vaddr < segment->p_memsz) {
            place->module = info->dlpi_name[0] ? info->dlpi_name : program;
            place->offset = place->address - info->dlpi_addr;
            return 1;
        }
    }
    return 0;
}

static void write_line(const char *line, int size, size_t capacity) {
    ssize_t written =
        size > 0 ? write(STDERR_FILENO, line, smaller((size_t)size, capacity - 1)) : 0;
    (void)written; /* a target that closed stderr gets no trace */
}

void stack_print(const struct stack *stack, const char *heading) {
    char line[PATH_MAX + 64];
    write_line(line, snprintf(line, sizeof line, "\n" ENGINE_TAG "%s\n", heading), sizeof line);
    for (size_t i = 0; i < stack->count; i++) {
        /* One before a return address lies in the call, and so on the caller's line. */
        uintptr_t address = (uintptr_t)stack->frames[i] - (i > 0 || !stack->exact_top);
        struct place place = {address, address, "<unknown module>"};
        dl_iterate_phdr(find_module, &place);
        write_line(line,
                   snprintf(line, sizeof line, "    #%zu 0x%zx  (%s+0x%zx)\n", i, (size_t)address,
                            place.module, (size_t)place.offset),
                   sizeof line);
    }
}

static bool is_stack_overflow(const siginfo_t *info, const void *context) {
    const ucontext_t *machine = context;
#if defined(__x86_64__)
    uintptr_t top = (uintptr_t)machine->uc_mcontext.gregs[REG_RSP];
#elif defined(__aarch64__)
    uintptr_t top = (uintptr_t)machine->uc_mcontext.sp;
#else
    uintptr_t top = (uintptr_t)machine;
#endif
    return info->si_signo == SIGSEGV && info->si_code > 0 &&
           (uintptr_t)info->si_addr - top + 4096 < STACK_OVERFLOW_REACH_BYTES;
}

void stack_print_and_die(int number, siginfo_t *info, void *context) {
    static struct stack stack;
    char heading[64];
    snprintf(heading, sizeof heading, "%s %d",
             is_stack_overflow(info, context) ? "stack-overflow" : "signal", number);
    stack_capture(&stack, context, STACK_MAX_FRAMES);
    stack_print(&stack, heading);
    signal(number, SIG_DFL);
    raise(number);
}

static void provide_signal_stack(void) {
    stack_t present;
    if (sigaltstack(NULL, &present) == 0 && !(present.ss_flags & SS_DISABLE))
        return;
    void *memory =
        mmap(NULL, SIGNAL_STACK_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory != MAP_FAILED)
        sigaltstack(&(stack_t){.ss_sp = memory, .ss_size = SIGNAL_STACK_BYTES}, NULL);
}

void stack_catch_signals(void (*handler)(int, siginfo_t *, void *)) {
    static const int fatal[] = {SIGSEGV, SIGBUS, SIGABRT, SIGFPE, SIGILL, SIGTRAP, SIGSYS};
    provide_signal_stack();
    struct sigaction action = {.sa_sigaction = handler,
                               .sa_flags = SA_SIGINFO | SA_ONSTACK | SA_NODEFER};
    for (size_t i = 0; i < LENGTH(fatal); i++) {
        struct sigaction present;
        if (sigaction(fatal[i], NULL, &present) == 0 && present.sa_handler == SIG_DFL)
            sigaction(fatal[i], &action, NULL);
    }
}
