/* Coverage through Go's own profile, and through coverage.py. */
#include "coverage/gauge.h"

#include "base/files.h"
#include "base/process.h"
#include "base/text.h"
#include "coverage/sheet.h"
#include "drivers/environment.h"

enum { PROFILE_MAX_BYTES = 1 << 28, BLOCK_MAX_LINES = 100000 };

static const char *go_file(struct arena *arena, const struct build *build, const char *name) {
    for (size_t i = 0; i < build->packages.count; i++)
        if (strcmp(build->packages.items[i], path_folder(arena, name)) == 0)
            return path_relative(build->folder,
                                 path_join(arena, build->files_read.items[i], path_name(name)));
    return NULL;
}

static bool is_statement(struct bytes line) {
    line = bytes_trim(line);
    return line.size && !bytes_start(line, "//") && !bytes_equal(line, bytes_of("}"));
}

/* `reached` has a byte for each line: 0 outside all blocks, 1 in one that did not run, else 2. */
static void put_go_file(json_t *sheet, const char *file, const struct buffer *reached) {
    struct arena arena = {0};
    struct bytes rest = file_contents(&arena, file, SOURCE_MAX_BYTES), line;
    const char *function = NULL;
    uint64_t first = 0;
    bool entered = false;
    for (uint64_t number = 1; bytes_next_line(&rest, &line); number++) {
        int state = number < reached->size ? reached->data[number] : 0;
        if (bytes_start(line, "func ")) {
            struct bytes receiver = bytes_start(line, "func (")
                                        ? bytes_until(bytes_after(line, "("), ")[")
                                        : (struct bytes){0};
            struct bytes type =
                bytes_contain(receiver, " ") ? bytes_after_last(receiver, " ") : receiver;
            type = bytes_start(type, "*") ? bytes_after(type, "*") : type;
            function = arena_printf(
                &arena, "%s%s%s", arena_copy(&arena, type), type.size ? "." : "",
                arena_copy(&arena,
                           bytes_until(bytes_after(line, receiver.data ? ") " : "func "), "([")));
            first = number;
            entered = false;
        }
        if (state && is_statement(line))
            sheet_put_line(sheet, file, number, state == 2);
        entered |= state == 2;
        if (function &&
            (bytes_start(line, "}") || (number == first && line.data[line.size - 1] == '}'))) {
            sheet_put_function(sheet, file, function, first, number, entered);
            function = NULL;
        }
    }
    arena_release(&arena);
}

/* "example.invalid/m/scan.go:4.31,6.2 1 0": a block, its statements, and how often it ran. */
void go_profile_read(struct gauge *gauge, const char *path) {
    struct arena arena = {0};
    struct buffer reached = {0};
    struct bytes rest = file_contents(&arena, path, PROFILE_MAX_BYTES), line, name = {0};
    unlink(path);
    for (bool more = true; more;) {
        more = bytes_next_line(&rest, &line);
        struct bytes block = more ? bytes_after(line, ".go:") : (struct bytes){0};
        struct bytes next = {line.data, block.data ? line.size - block.size - 1 : 0};
        const char *file = name.size && !bytes_equal(name, next)
                               ? go_file(&arena, &gauge->build, arena_copy(&arena, name))
                               : NULL;
        if (file)
            put_go_file(gauge->sheet, file, &reached);
        if (!bytes_equal(name, next))
            buffer_truncate(&reached, 0);
        name = next;
        uint64_t last = bytes_number(bytes_after(block, ","), 10);
        char state = bytes_number(bytes_after_last(block, " "), 10) ? 2 : 1;
        while (reached.size <= last && last < BLOCK_MAX_LINES)
            buffer_add(&reached, (struct bytes){"", 1});
        for (uint64_t number = bytes_number(block, 10);
             number && number <= last && number < reached.size; number++)
            reached.data[number] =
                (char)(state > reached.data[number] ? state : reached.data[number]);
    }
    buffer_release(&reached);
    arena_release(&arena);
}

void python_measure(struct gauge *gauge, struct strings paths, double deadline) {
    struct arena *arena = &gauge->arena;
    const struct build *build = &gauge->build;
    struct launch launch = {.folder = build->folder, .for_target = true};
    struct task task = {.keep_end = true};
    struct buffer list = {0};
    struct error error;
    const char *folder;
    for (size_t i = 0; i < paths.count; i++)
        buffer_add(&list, (struct bytes){paths.items[i], strlen(paths.items[i]) + 1});
    bool ok = folder_make_temporary(arena, &folder, &error);
    const char *inputs = path_join(arena, folder, "inputs"),
               *report = path_join(arena, folder, "lcov");
    STRINGS_ADD(arena, &launch.argv, build->variants->binary,
                path_join(arena, gauge->support_folder, "python_coverage.py"),
                build->target->python, inputs, report);
    environment_whole(arena, build->target, PURPOSE_PROBE, &launch.environment);
    ok = ok && file_replace_lazily(inputs, buffer_view(&list), &error) &&
         task_run(&task, launch, deadline, &error);
    if (ok && path_exists(report)) {
        sheet_read_lcov(gauge->sheet, file_contents(arena, report, PROFILE_MAX_BYTES),
                        build->folder);
        gauge->ran += paths.count;
    } else if (!task.timed_out) {
        gauge->build.obstacle = (struct obstacle){
            ok ? "coverage.py did not measure it" : arena_printf(arena, "%s", error.message),
            "run `python3 -m pip install 'coverage>=7.6.2'` for its interpreter",
            arena_copy(arena, bytes_tail(buffer_view(&task.output), SHOWN_LOG_BYTES / 4))};
    }
    path_remove(folder);
    buffer_release(&list);
    buffer_release(&task.output);
}
