#include "engine/stack.h"

#include "engine/protocol.h"

#include <errno.h>
#include <execinfo.h>
#include <link.h>
#include <stdio.h>
#include <sys/mman.h>
#include <ucontext.h>

enum {
    SIGNAL_STACK_BYTES = 1 << 18,
    STACK_OVERFLOW_REACH_BYTES = 1 << 16,
    MAIN_STACK_BYTES = 1 << 26, /* Linux maps nothing else this close to the main stack */
    RED_ZONE_BYTES = 128,
    ORDERED_FRAMES = 12,
    PAGE_OFFSET_MASK = 0xfff, /* the part of an address that ASLR leaves alone */
};

__attribute__((weak)) extern const char __executable_start[], __etext[];

static char program[PATH_MAX];

struct place {
    uintptr_t address, offset;
    const char *module;
};

struct registers {
    void *pc;
    uintptr_t sp;
    long long result;
};

void stack_prepare(void) {
    void *frame;
    backtrace(&frame, 1);
    if (readlink("/proc/self/exe", program, sizeof program - 1) < 0)
        program[0] = '?';
}

/* Those of the interrupted code. On other processors, every signal counts as ending a wait. */
static struct registers registers_of(const ucontext_t *context) {
#if defined(__x86_64__)
    const greg_t *all = context->uc_mcontext.gregs;
    return (struct registers){(void *)all[REG_RIP], (uintptr_t)all[REG_RSP], all[REG_RAX]};
#elif defined(__aarch64__)
    const mcontext_t *all = &context->uc_mcontext;
    return (struct registers){(void *)all->pc, all->sp, (long long)all->regs[0]};
#else
    return (struct registers){NULL, (uintptr_t)context, -EINTR};
#endif
}

void stack_capture(struct stack *stack, const void *context, size_t most) {
    stack->count = (size_t)backtrace(stack->frames, (int)most);
    stack->exact_top = false;
    for (size_t i = 0; context && i < stack->count && !stack->exact_top; i++) {
        if (stack->frames[i] == registers_of(context).pc) {
            stack->count -= i;
            memmove(stack->frames, stack->frames + i, stack->count * sizeof *stack->frames);
            stack->exact_top = true;
        }
    }
}

static bool is_in_program(const void *address) {
    return (uintptr_t)address >= (uintptr_t)__executable_start &&
           (uintptr_t)address < (uintptr_t)__etext;
}

/* Skips frames in libraries, which may lack frame pointers and leave garbage in the chain. */
void stack_walk(struct stack *stack, const void *frame, const void *top) {
    if ((uintptr_t)top - (uintptr_t)frame > MAIN_STACK_BYTES) {
        stack_capture(stack, NULL, STACK_KEY_MAX_FRAMES);
        return;
    }
    stack->count = 0;
    for (void *const *at = (void *const *)frame; stack->count < STACK_KEY_MAX_FRAMES;
         at = (void *const *)at[0]) {
        if (is_in_program(at[1]))
            stack->frames[stack->count++] = at[1];
        uintptr_t next = (uintptr_t)at[0];
        if (next <= (uintptr_t)at || next >= (uintptr_t)top || next % sizeof next)
            return;
    }
}

uint64_t stack_key(const struct stack *stack, size_t runtime_frames) {
    uint64_t ordered = 0, rest = 0;
    for (size_t i = 0; i < stack->count; i++) {
        size_t first = 0;
        if (i < ORDERED_FRAMES + runtime_frames) {
            ordered = mix(ordered, (uintptr_t)stack->frames[i]);
            continue;
        }
        while (stack->frames[first] != stack->frames[i])
            first++;
        rest += first == i ? mix(1, (uintptr_t)stack->frames[i]) : 0;
    }
    return ordered + rest;
}

uint64_t stack_place_key(struct stack *stack, size_t runtime_frames, const void *end) {
    size_t count = 0;
    for (; count < stack->count && stack->frames[count] != end; count++) {
        uintptr_t address = (uintptr_t)stack->frames[count];
        stack->frames[count] =
            (void *)(is_in_program(stack->frames[count]) ? address - (uintptr_t)__executable_start
                                                         : address & PAGE_OFFSET_MASK);
    }
    stack->count = count;
    return stack_key(stack, runtime_frames);
}

bool stack_was_waiting(const void *context) {
    return registers_of(context).result == -EINTR;
}

bool stack_resume_in(void *context, void (*function)(void)) {
    ucontext_t *machine = context;
#if defined(__x86_64__)
    greg_t *registers = machine->uc_mcontext.gregs;
    registers[REG_RSP] = ((registers[REG_RSP] - RED_ZONE_BYTES) & -16) - 8; /* as after a call */
    registers[REG_RIP] = (greg_t)function;
    return true;
#elif defined(__aarch64__)
    machine->uc_mcontext.pc = (uintptr_t)function;
    return true;
#else
    (void)machine, (void)function;
    return false;
#endif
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

void stack_print(const struct stack *stack, const char *heading) {
    char line[128];
    snprintf(line, sizeof line, "\n" ENGINE_TAG "%s\n", heading);
    engine_log(line);
    stack_print_frames(stack);
}

void stack_print_frames(const struct stack *stack) {
    char line[PATH_MAX + 64];
    for (size_t i = 0; i < stack->count; i++) {
        /* The byte before a return address is in the call instruction, on the caller's line. */
        uintptr_t address = (uintptr_t)stack->frames[i] - (i > 0 || !stack->exact_top);
        struct place place = {address, address, "<unknown module>"};
        dl_iterate_phdr(find_module, &place);
        snprintf(line, sizeof line, "    #%zu 0x%zx  (%s+0x%zx)\n", i, (size_t)address,
                 place.module, (size_t)place.offset);
        engine_log(line);
    }
}

bool stack_has_overflowed(const siginfo_t *info, const void *context) {
    return info->si_signo == SIGSEGV && info->si_code > 0 &&
           (uintptr_t)info->si_addr - registers_of(context).sp + 4096 < STACK_OVERFLOW_REACH_BYTES;
}

void stack_print_and_die(int number, siginfo_t *info, void *context) {
    static struct stack stack;
    char heading[64];
    snprintf(heading, sizeof heading, "%s %d",
             stack_has_overflowed(info, context) ? "stack-overflow" : "signal", number);
    stack_capture(&stack, context, STACK_MAX_FRAMES);
    stack_print(&stack, heading);
    /* The linker may have wrapped `signal`. The kernel's structure is all zero for the default. */
    syscall(SYS_rt_sigaction, number, (const uint64_t[4]){0}, NULL, sizeof(uint64_t));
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
