#include "build/kind.h"

#include "base/digest.h"
#include "base/files.h"
#include "base/map.h"
#include "base/text.h"
#include "base/units.h"
#include "build/variables.h"
#include "os/events.h"

#include <sys/wait.h>

enum { STEP_OUTPUT_BYTES = 1 << 22, REASON_MAX_BYTES = 300, SHOWN_OUTPUT_BYTES = 4000 };
enum { STATUS_NOT_FOUND = 127 }; /* of a shell */

static const double quiet_seconds = 0.5; /* no progress is shown for a step this short */

struct variant *build_variant(struct build *build, size_t index) {
    return index < MAX_VARIANTS ? &build->variants[index] : &build->externals[index - MAX_VARIANTS];
}

struct variant *build_slot(struct build *build, size_t index) {
    struct variant *variant = build_variant(build, index);
    return variant->name && !variant->binary && !build->blocker.reason ? variant : NULL;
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

struct blocker blocker_of_error(struct arena *arena, const struct error *error, bool of_machine) {
    return (struct blocker){arena_text(arena, error->message), arena_text(arena, error->hint), NULL,
                            of_machine};
}

struct blocker blocker_of_deadline(const struct builder *builder) {
    return (struct blocker){
        arena_printf(&builder->project->arena, "the build did not finish within %s",
                     label_duration(builder->limit).text),
        "raise `build_time`, or set `builds: one`; what was finished is cached"};
}

/* GNU ld and gold write "undefined reference to `x'", and lld and mold "undefined symbol: x". GNU
 * ld writes "to symbol 'x'" if only a dependency of a named library has it. */
struct strings undefined_symbols(struct arena *arena, struct bytes output) {
    SCOPED(map) missing = {0};
    for (struct bytes line; bytes_next_line(&output, &line);) {
        struct bytes name = bytes_after(line, "undefined reference to ");
        name = bytes_start(name, "symbol ") ? bytes_after(name, "symbol ") : name;
        name = name.size ? (struct bytes){name.data + 1, name.size - 1}
                         : bytes_after(line, "undefined symbol: ");
        const char *symbol = arena_copy(arena, bytes_until(name, "'@"));
        if (*symbol)
            map_add(&missing, symbol);
    }
    return map_keys(arena, &missing);
}

/* The word alone is not enough: a shell's trace and a compiler's flags have it too. */
static bool names_error(struct bytes line) {
    static const char *const marks[] = {"error:",
                                        "error[",
                                        "Error ",
                                        "ERROR",
                                        "undefined reference",
                                        "undefined symbol",
                                        "multiple definition",
                                        "cannot find",
                                        "Illegal option",
                                        "Invalid option",
                                        "command not found"};
    bool found = false;
    for (size_t i = 0; i < LENGTH(marks); i++)
        found |= bytes_contain(line, marks[i]);
    /* A project's own build may call the compiler of any language. */
    for (const struct target_kind *const *kind = target_kinds; *kind; kind++)
        found |=
            (*kind)->building->error_mark && bytes_contain(line, (*kind)->building->error_mark);
    return found && !bytes_start(line, "+");
}

/* A build may turn on colours although its output is no terminal. */
static struct bytes without_colours(struct arena *arena, struct bytes text) {
    struct buffer plain = {0};
    for (struct bytes rest; (rest = bytes_after(text, "\x1b[")).data; text = rest) {
        size_t code = bytes_until(rest, "mK\n").size;
        buffer_add(&plain, (struct bytes){text.data, (size_t)(rest.data - text.data) - 2});
        code += code < rest.size && rest.data[code] != '\n';
        rest = (struct bytes){rest.data + code, rest.size - code};
    }
    buffer_add(&plain, text);
    return arena_keep(arena, &plain);
}

struct blocker blocker_of_output(struct arena *arena, struct bytes output, const char *fix) {
    struct bytes rest = output = bytes_trim(without_colours(arena, output)),
                 line = bytes_of("it printed nothing");
    bool found = false;
    while (!found && bytes_next_line(&rest, &line))
        found = names_error(line);
    /* The line before an error often says where it is. */
    struct bytes before = bytes_tail(
        (struct bytes){output.data, found ? (size_t)(line.data - output.data) : output.size},
        found ? 200 : 600);
    struct bytes shown = {before.data, (size_t)(output.data + output.size - before.data)};
    shown.size = shown.size > SHOWN_OUTPUT_BYTES ? SHOWN_OUTPUT_BYTES : shown.size;
    if (bytes_contain(shown, "assert(") || bytes_contain(shown, "NDEBUG"))
        fix = arena_printf(arena, "%s; assertions are kept on, so it must compile without NDEBUG",
                           fix);
    /* clang writes [-Werror,-WNAME], and gcc [-Werror=NAME]. */
    struct bytes warning =
        bytes_after(line, bytes_contain(line, "[-Werror,") ? ",-W" : "[-Werror=");
    if (warning.size)
        fix = arena_printf(arena, "add -Wno-error=%s to `cflags`, or %s",
                           arena_copy(arena, bytes_until(warning, "]")), fix);
    /* CMake says where on one line, and what on the indented ones below. */
    bool goes_on = found && line.data[line.size - 1] == ':';
    for (struct bytes next; goes_on && line.size < REASON_MAX_BYTES &&
                            bytes_next_line(&rest, &next) && (!next.size || *next.data == ' ');)
        if ((next = bytes_trim(next)).size)
            line = bytes_of(arena_printf(arena, "%.*s %.*s", (int)line.size, line.data,
                                         (int)next.size, next.data));
    return (struct blocker){
        arena_printf(arena, "the build failed: %.*s",
                     (int)(line.size > REASON_MAX_BYTES ? REASON_MAX_BYTES : line.size), line.data),
        fix, arena_copy(arena, shown)};
}

void blocker_shorten_paths(struct arena *arena, struct blocker *blocker, const char *prefix) {
    blocker->reason = text_relocate(arena, bytes_of(blocker->reason), prefix, "").data;
    if (blocker->output)
        blocker->output = text_relocate(arena, bytes_of(blocker->output), prefix, "").data;
}

static struct blocker blocker_of_failure(struct arena *arena, struct strings variables,
                                         struct bytes output, int wait_status, const char *fix) {
    struct strings withheld = {0};
    variables_withheld(arena, variables, output, &withheld);
    struct blocker blocker = blocker_of_output(arena, output, variables_fix(arena, withheld, fix));
    /* A script that is missing from the project gives the same status, so the text counts too. */
    blocker.of_machine = WIFEXITED(wait_status) && WEXITSTATUS(wait_status) == STATUS_NOT_FOUND &&
                         bytes_contain(bytes_tail(output, REASON_MAX_BYTES), "command not found");
    return blocker;
}

struct bytes build_run(struct builder *builder, struct build *build, struct launch launch,
                       const char *fix) {
    struct arena *arena = &builder->project->arena;
    struct task task = {.most = STEP_OUTPUT_BYTES, .keep_end = true};
    struct error error;
    double tell = now() + quiet_seconds;
    if (!task_start(&task, launch, &error)) {
        build->blocker = blocker_of_error(arena, &error, true);
        return bytes_of("");
    }
    while (!task_poll(&task, builder->deadline)) {
        if (builder->progress && now() >= tell)
            builder->progress(builder->context, 0, 0);
        events_wait(now() < tell ? tell : builder->deadline, &task.output_fd, 1);
    }
    struct bytes output = arena_keep(arena, &task.output);
    if (task.timed_out)
        build->blocker = blocker_of_deadline(builder);
    else if (!task_succeeded(&task))
        build->blocker =
            blocker_of_failure(arena, launch.environment, output, task.wait_status, fix);
    return output;
}
