#include "build/rewrite.h"

#include "base/files.h"
#include "base/text.h"
#include "os/process.h"

#include <math.h>
#include <unistd.h>

enum { INTERMEDIATE_MAX_BYTES = 1 << 30 };

static bool is_callback(struct bytes line, const char *instruction) {
    line = bytes_trim(line);
    if (!bytes_start(line, instruction))
        return false;
    struct bytes operand = bytes_trim(bytes_after(line, instruction));
    return bytes_equal(operand, bytes_of("__sanitizer_cov_trace_pc")) ||
           bytes_equal(operand, bytes_of("__sanitizer_cov_trace_pc@PLT")) ||
           bytes_equal(operand, bytes_of("*__sanitizer_cov_trace_pc@GOTPCREL(%rip)"));
}

/* A move leaves the flags alone, which the next jump may need. */
static void count_ways(struct bytes jump, size_t counter, struct buffer *out) {
    struct bytes target = bytes_after(jump, "\t");
    buffer_printf(out,
                  "\t%.*s.Lfuzzgate_taken%zu\n\tjmp\t.Lfuzzgate_passed%zu\n"
                  ".Lfuzzgate_taken%zu:\n\tmovb\t$1, .Lfuzzgate_counters+%zu(%%rip)\n\tjmp\t%.*s\n"
                  ".Lfuzzgate_passed%zu:\n\tmovb\t$1, .Lfuzzgate_counters+%zu(%%rip)",
                  (int)(jump.size - target.size), jump.data, counter, counter, counter, counter,
                  (int)target.size, target.data, counter, counter + 1);
}

/* Tells the engine where a shared library's counters are, as clang's code does. The linker keeps
 * one copy of the group. */
static const char constructor[] =
    "\t.att_syntax\n"
    "\t.section\t.text.sancov.gcc_init,\"axG\",@progbits,sancov.gcc_init,comdat\n"
    "\t.weak\t__sanitizer_cov_8bit_counters_init, __start___sancov_cntrs, __stop___sancov_cntrs\n"
    "\t.hidden\t__start___sancov_cntrs, __stop___sancov_cntrs\n"
    ".Lfuzzgate_init:\n"
    "\tendbr64\n"
    "\tleaq\t__start___sancov_cntrs(%rip), %rdi\n"
    "\tleaq\t__stop___sancov_cntrs(%rip), %rsi\n"
    "\tmovq\t__sanitizer_cov_8bit_counters_init@GOTPCREL(%rip), %rax\n"
    "\ttestq\t%rax, %rax\n"
    "\tjz\t.Lfuzzgate_no_engine\n"
    "\tjmp\t*%rax\n"
    ".Lfuzzgate_no_engine:\n"
    "\tret\n"
    "\t.section\t.init_array.00002,\"awG\",@init_array,sancov.gcc_init,comdat\n"
    "\t.align\t8\n"
    "\t.quad\t.Lfuzzgate_init\n";

/* A call may change the flags, so an increment in its place is safe. */
static void add_counters(struct bytes assembly, bool branches, struct buffer *out) {
    size_t count = 0;
    bool intel_syntax = false;
    for (struct bytes line; bytes_next_line(&assembly, &line);) {
        intel_syntax |= bytes_start(bytes_trim(line), ".intel_syntax");
        intel_syntax &= !bytes_start(bytes_trim(line), ".att_syntax");
        bool jump = is_callback(line, "jmp");
        if (!intel_syntax && (jump || is_callback(line, "call")))
            buffer_printf(out, "\tincb\t.Lfuzzgate_counters+%zu(%%rip)%s", count++,
                          jump ? "\n\tret" : "");
        else if (!intel_syntax && branches && bytes_start(line, "\tj") &&
                 !bytes_start(line, "\tjmp") && bytes_contain(line, "\t.L"))
            count_ways(bytes_trim(line), (count += 2) - 2, out);
        else
            buffer_add(out, line);
        buffer_add_text(out, "\n");
    }
    if (count)
        buffer_printf(
            out,
            "\t.section\t__sancov_cntrs,\"aw\",@progbits\n.Lfuzzgate_counters:\n\t.zero\t%zu\n%s",
            count, constructor);
}

void rewrite_counters(struct bytes assembly, struct buffer *out) {
    add_counters(assembly, false, out);
}

void rewrite_branches(struct bytes assembly, struct buffer *out) {
    add_counters(assembly, true, out);
}

/* "  %5 = fcmp olt double %4, 1.000000e+00, !dbg !7" */
static void trace_real_compare(struct bytes line, struct buffer *out) {
    struct bytes rest =
        bytes_start(line, "  %") ? bytes_after(line, " = fcmp ") : (struct bytes){0};
    if (!rest.data || bytes_after(rest, "<").data || bytes_after(rest, "(").data)
        return;
    const char *type = bytes_after(rest, " double ").data ? "double" : "float";
    rest = bytes_after(rest, *type == 'd' ? " double " : " float ");
    struct bytes left = bytes_until(rest, ","), right = bytes_until(bytes_after(rest, ", "), ",");
    if (left.size && right.size)
        buffer_printf(out, "  call void @__sanitizer_cov_trace_cmp%c(%s %.*s, %s %.*s)\n", *type,
                      type, (int)left.size, left.data, type, (int)right.size, right.data);
}

void rewrite_real_compares(struct bytes ir, struct buffer *out) {
    for (struct bytes line; bytes_next_line(&ir, &line);) {
        trace_real_compare(line, out);
        buffer_add(out, line);
        buffer_add_text(out, "\n");
    }
    buffer_add_text(out, "declare void @__sanitizer_cov_trace_cmpf(float, float)\n"
                         "declare void @__sanitizer_cov_trace_cmpd(double, double)\n");
}

static bool rewrite_file(const char *path, void (*rewrite)(struct bytes, struct buffer *),
                         struct error *error) {
    SCOPED(buffer) before = {0}, after = {0};
    if (!file_read(path, INTERMEDIATE_MAX_BYTES, &before, error))
        return false;
    rewrite(buffer_view(&before), &after);
    return file_replace_lazily(path, buffer_view(&after), error);
}

/* gcc makes a shared library depend on the sanitizers' shared runtimes, which cannot be loaded
 * beside those that are linked into the program. `argv` still ends with NULL afterwards. */
static void drop_runtimes(struct strings argv) {
    static const char *const runtimes[] = {"-lasan", "-lubsan", "-ltsan", "-llsan", NULL};
    size_t kept = 0;
    for (size_t i = 0; i < argv.count; i++)
        if (text_index(argv.items[i], runtimes) < 0)
            argv.items[kept++] = argv.items[i];
    argv.items[kept] = NULL;
}

bool rewrite_gcc_stage(struct strings argv, bool branches, struct error *error) {
    const char *program = argv.items[0], *stage = path_name(program),
               *input = argv.items[argv.count - 1];
    bool assembles = strcmp(stage, "as") == 0 || text_ends(stage, "-as");
    /* Only the x86-64 assembler is given --64. */
    if (assembles && strings_contain(argv, "--64") && text_ends(input, ".s") &&
        !rewrite_file(input, branches ? rewrite_branches : rewrite_counters, error))
        return false;
    if (strcmp(stage, "collect2") == 0 && strings_contain(argv, "-shared"))
        drop_runtimes(argv);
    execvp(program, (char *const *)argv.items);
    return error_system(error, "run", program);
}

static bool run_stage(struct launch launch, struct buffer *output, struct error *error) {
    SCOPED(task) task = {0};
    bool ok =
        task_run(&task, launch, INFINITY, error) &&
        (task_succeeded(&task) || error_set(error, "%s failed", path_name(launch.argv.items[0])));
    buffer_add(output, buffer_view(&task.output));
    return ok;
}

bool rewrite_clang_compile(struct strings argv, struct buffer *output, struct error *error) {
    SCOPED(arena) arena = {0};
    const char *object = argv.items[argv.count - 1], *ir = arena_printf(&arena, "%s.ll", object);
    struct launch emit = {0}, assemble = {0};
    strings_extend(&arena, &emit.argv, (struct strings){argv.items, argv.count - 1, 0});
    STRINGS_ADD(&arena, &emit.argv, ir, "-S", "-emit-llvm", "-Wno-unused-command-line-argument");
    STRINGS_ADD(&arena, &assemble.argv, argv.items[0], "-c", "-w", "-O1", "-fPIC", "-Xclang",
                "-disable-llvm-passes", "-mllvm", "-enable-tail-merge=false", ir, "-o", object);
    bool ok = run_stage(emit, output, error) && rewrite_file(ir, rewrite_real_compares, error) &&
              run_stage(assemble, output, error);
    unlink(ir);
    return ok;
}
