#include "build/kind.h"

#include "base/digest.h"
#include "base/events.h"
#include "base/files.h"
#include "base/text.h"
#include "base/units.h"

enum { STEP_OUTPUT_BYTES = 1 << 22, REASON_MAX_BYTES = 300, SHOWN_OUTPUT_BYTES = 4000 };

static const double quiet_seconds = 0.5; /* a step that finds all cached is not worth a word */

struct variant *build_variant(struct build *build, size_t index) {
    return index < MAX_VARIANTS ? &build->variants[index] : &build->guests[index - MAX_VARIANTS];
}

struct variant *build_slot(struct build *build, size_t index) {
    struct variant *variant = build_variant(build, index);
    return variant->name && !variant->binary && !build->obstacle.reason ? variant : NULL;
}

struct target *build_amend(struct builder *builder, struct build *build) {
    struct arena *arena = &builder->project->arena;
    const struct target *before = build->target;
    struct target *target = arena_take(arena, sizeof *target);
    *target = *before;
    target->seeds = target->env = (struct strings){0};
    strings_extend(arena, &target->seeds, before->seeds);
    strings_extend(arena, &target->env, before->env);
    build->target = target;
    return target;
}

void build_set_variable(struct builder *builder, struct build *build, const char *variable) {
    if (!environment_value(build->target->env, variable))
        strings_add(&builder->project->arena, &build_amend(builder, build)->env, variable);
}

const void *builder_recall(const struct builder *builder, const char *key) {
    for (size_t i = 0; i < builder->count; i++)
        if (strcmp(builder->items[i].key, key) == 0)
            return builder->items[i].value;
    return NULL;
}

void builder_remember(struct builder *builder, const char *key, const void *value) {
    *LIST_PUSH(&builder->project->arena, builder) = (struct memo){key, value};
}

const char *builder_folder(struct builder *builder, const char *key) {
    struct arena *arena = &builder->project->arena;
    return path_absolute(arena, arena_printf(arena, "%s/%.24s", builder->project->cache,
                                             digest_sha1(bytes_of(key)).hex));
}

struct obstacle obstacle_of_error(struct arena *arena, const struct error *error, bool of_machine) {
    return (struct obstacle){arena_copy(arena, bytes_of(error->message)),
                             arena_copy(arena, bytes_of(error->hint)), NULL, of_machine};
}

struct obstacle obstacle_of_deadline(const struct builder *builder) {
    return (struct obstacle){
        arena_printf(&builder->project->arena, "the build did not finish within %s",
                     label_duration(builder->limit).text),
        "raise `build_time`, or set `builds: one`; what was finished is cached"};
}

/* A shell's trace and a compiler's flags mention errors too. */
static bool names_error(struct bytes line) {
    static const char *const marks[] = {"error:",
                                        "error[",
                                        "Error ",
                                        "ERROR",
                                        "undefined reference",
                                        "undefined symbol",
                                        "multiple definition",
                                        "cannot find",
                                        "command not found",
                                        ".go:"};
    for (size_t i = 0; i < LENGTH(marks) && !bytes_start(line, "+"); i++)
        if (bytes_contain(line, marks[i]))
            return true;
    return false;
}

struct obstacle obstacle_of_output(struct arena *arena, struct bytes output, const char *fix) {
    struct bytes rest = output = bytes_trim(output), line = bytes_of("it printed nothing");
    bool found = false;
    while (!found && bytes_next_line(&rest, &line))
        found = names_error(line);
    /* The line before an error often says where it is. */
    struct bytes before = bytes_tail(
        (struct bytes){output.data, found ? (size_t)(line.data - output.data) : output.size},
        found ? 200 : 600);
    struct bytes shown = {before.data, (size_t)(output.data + output.size - before.data)};
    shown.size = shown.size > SHOWN_OUTPUT_BYTES ? SHOWN_OUTPUT_BYTES : shown.size;
    return (struct obstacle){
        arena_printf(arena, "the build failed: %.*s",
                     (int)(line.size > REASON_MAX_BYTES ? REASON_MAX_BYTES : line.size), line.data),
        fix, arena_copy(arena, shown)};
}

struct bytes build_run(struct builder *builder, struct build *build, struct launch launch,
                       const char *fix) {
    struct arena *arena = &builder->project->arena;
    struct task task = {.most = STEP_OUTPUT_BYTES, .keep_end = true};
    struct error error;
    double tell = now() + quiet_seconds;
    if (!task_start(&task, launch, &error)) {
        build->obstacle = obstacle_of_error(arena, &error, true);
        return bytes_of("");
    }
    while (!task_poll(&task, builder->deadline)) {
        if (builder->progress && now() >= tell)
            builder->progress(builder->context, 0, 0);
        events_wait(now() < tell ? tell : builder->deadline, &task.output_fd, 1);
    }
    struct bytes output = {arena_copy(arena, buffer_view(&task.output)), task.output.size};
    buffer_release(&task.output);
    if (task.timed_out)
        build->obstacle = obstacle_of_deadline(builder);
    else if (!task_succeeded(&task))
        build->obstacle = obstacle_of_output(arena, output, fix);
    return output;
}

void build_doubt_engine(struct builder *builder, struct build *build, const struct variant *variant,
                        struct bytes output) {
    static const char *const engines_own[] = {"LLVMFuzzerRunDriver", "LLVMFuzzerMutate", "fuzzer::",
                                              "__sanitizer_cov",     "__afl_",           "HF_ITER"};
    for (struct bytes line; bytes_next_line(&output, &line);)
        for (size_t i = 0; i < LENGTH(engines_own); i++) {
            struct bytes symbol = bytes_contain(line, "undefined reference")
                                      ? bytes_after(line, "undefined reference")
                                      : bytes_after(line, "multiple definition");
            if (!bytes_contain(symbol, engines_own[i]))
                continue;
            if (variant->engine == ENGINE_NATIVE)
                build->engine_reason =
                    arena_printf(&builder->project->arena,
                                 "it does not link with the native engine (%s)", engines_own[i]);
            build->possible &= ~(ENGINE_BIT(variant->engine) | ENGINE_BIT(ENGINE_BLIND));
            build->try_again = true;
            return;
        }
}
