#include "runner/tracebacks.h"

#include "base/files.h"
#include "base/text.h"
#include "runner/kind_running.h"

enum { DETAIL_MAX_BYTES = 160 };

const struct language_runtime *language_runtime_after(const struct language_runtime *previous) {
    const struct language_runtime *next = NULL;
    for (const struct target_kind *const *kind = target_kinds; *kind; kind++) {
        if (previous && (*kind)->running->runtime == previous)
            break;
        next = (*kind)->running->runtime ? (*kind)->running->runtime : next;
    }
    return next;
}

const char *short_copy(struct arena *arena, struct bytes text) {
    text = bytes_trim(bytes_until(text, "\n"));
    if (text.size <= DETAIL_MAX_BYTES)
        return arena_copy(arena, text);
    return arena_printf(arena, "%.*s...", DETAIL_MAX_BYTES, text.data);
}

void fault_set_kind(struct fault *fault, const char *kind, enum fault_class class) {
    fault->kind = fault->family = *kind ? kind : "crash";
    fault->class = class;
}

struct frames *traceback_new_stack(const struct traceback_reader *reader, struct bytes title) {
    struct trace *trace = LIST_PUSH(reader->arena, reader->fault);
    trace->title = short_copy(reader->arena, title);
    return &trace->frames;
}

struct frame traceback_frame(const struct traceback_reader *reader, struct bytes function,
                             struct bytes file, uint64_t line) {
    const char *path = arena_copy(reader->arena, file);
    if (*path != '<')
        path = path_relative(
            reader->root,
            path_absolute(reader->arena, path_join(reader->arena, reader->root, path)));
    return (struct frame){short_copy(reader->arena, function), path, "", (unsigned)line};
}

bool traceback_read(struct arena *arena, const char *root, struct bytes log, struct fault *fault) {
    const struct traceback_reader reader = {arena, root, fault};
    FOR_EACH_RUNTIME(runtime)
        if (runtime->read_traceback(&reader, log))
            return true;
    FOR_EACH_RUNTIME(runtime)
        if (runtime->read_test_failure && runtime->read_test_failure(&reader, log))
            return true;
    return false;
}
