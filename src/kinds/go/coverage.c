/* Measures Go targets through the coverage profile of `go test`. */
#include "coverage/kind_measuring.h"

#include "base/files.h"
#include "base/text.h"
#include "coverage/coverage_run.h"
#include "coverage/seen.h"
#include "kinds/go/program.h"

enum { PROFILE_MAX_BYTES = 1 << 28, BLOCK_MAX_LINES = 100000 };

static const char *go_file(struct arena *arena, const struct build *build, const char *name) {
    const struct go_packages *packages = go_program_of(build)->packages;
    for (size_t i = 0; i < packages->own.count; i++)
        if (strcmp(packages->own.items[i], path_folder(arena, name)) == 0)
            return path_relative(build->folder,
                                 path_join(arena, packages->folders.items[i], path_name(name)));
    return NULL;
}

static bool is_statement(struct bytes line) {
    line = bytes_trim(line);
    return line.size && !bytes_start(line, "//") && !bytes_equal(line, bytes_of("}"));
}

/* `reached` has a byte for each line: 0 outside all blocks, 1 in one that did not run, else 2. */
static void put_go_file(struct coverage_map *map, const char *file, const struct buffer *reached) {
    SCOPED(arena) arena = {0};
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
            coverage_map_add(map, file, ITEM_LINE, (struct coverage_map_item){number, state == 2});
        entered |= state == 2;
        if (function &&
            (bytes_start(line, "}") || (number == first && line.data[line.size - 1] == '}'))) {
            coverage_map_add(
                map, file, ITEM_FUNCTION,
                (struct coverage_map_item){first, entered, .name = function, .last_line = number});
            function = NULL;
        }
    }
}

/* "example.invalid/m/scan.go:4.31,6.2 1 0": a block, its statements, and how often it ran. */
static void read_profile(struct coverage_run *run, const char *path) {
    SCOPED(arena) arena = {0};
    SCOPED(buffer) reached = {0};
    struct bytes rest = file_contents(&arena, path, PROFILE_MAX_BYTES), line, name = {0};
    unlink(path);
    for (bool more = true; more;) {
        more = bytes_next_line(&rest, &line);
        struct bytes block = more ? bytes_after(line, ".go:") : (struct bytes){0};
        struct bytes next = {line.data, block.data ? line.size - block.size - 1 : 0};
        const char *file = name.size && !bytes_equal(name, next)
                               ? go_file(&arena, &run->build, arena_copy(&arena, name))
                               : NULL;
        if (file)
            put_go_file(&run->map, file, &reached);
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
    coverage_map_sort(&run->map);
}

static void measure(struct coverage_run *run, struct strings paths, double deadline) {
    struct variant *variant = run->build.variants;
    struct strings arguments = variant->arguments;
    const char *folder;
    struct error error;
    if (!folder_make_temporary(&run->arena, &folder, &error)) {
        coverage_run_fail(run, error.message, error.hint);
        return;
    }
    struct profile profile = {path_join(&run->arena, folder, "profile"), read_profile};
    variant->arguments = (struct strings){0};
    strings_extend(&run->arena, &variant->arguments, arguments);
    strings_add(&run->arena, &variant->arguments,
                arena_printf(&run->arena, "-test.coverprofile=%s", profile.path));
    const struct target *target = run->build.target;
    struct target writing = *target; /* Go writes the profile itself */
    writing.writable = (struct strings){0};
    strings_extend(&run->arena, &writing.writable, target->writable);
    strings_add(&run->arena, &writing.writable, folder);
    run->build.target = &writing;
    coverage_run_run_files(run, paths, &profile, deadline);
    run->build.target = target;
    variant->arguments = arguments;
    path_remove(folder);
}

static enum relevance relevance(struct arena *arena, const struct build *build,
                                struct changed_input file) {
    static const char *const module_files[] = {"go.mod", "go.sum", "go.work", "modules.txt", NULL};
    const char *absolute = path_absolute(arena, file.path);
    if (file.was_read)
        return RELEVANCE_CERTAIN;
    if (!build->files_read.count || text_index(path_name(file.path), module_files) >= 0)
        return RELEVANCE_POSSIBLE;
    /* A test reads its data when it runs, and a file that has gone may have been embedded. */
    struct strings folders = go_program_of(build)->packages->folders;
    for (size_t i = 0; i < folders.count; i++) {
        const char *package = folders.items[i];
        if (strcmp(package, path_folder(arena, absolute)) == 0 ||
            path_is_within(path_join(arena, package, "testdata"), absolute) ||
            (!path_exists(file.path) && path_is_within(package, absolute)))
            return RELEVANCE_POSSIBLE;
    }
    return RELEVANCE_NONE;
}

static const char *entry_point(struct arena *arena, const struct target *target) {
    return arena_printf(arena, "func %s(", target_binary(target));
}

static const char *harness_file(struct arena *arena, const struct build *build) {
    (void)arena;
    return build->own ? go_program_of(build)->harness.file : NULL;
}

/* Each file of the project is a part. With cgo there are none: the counters of C come first, and
 * their number is not known. */
static bool find_parts(struct arena *arena, struct code_facts *facts, struct strings inputs,
                       double deadline) {
    const struct go_program *program = go_program_of(facts->build);
    (void)inputs, (void)deadline;
    if (!program || !program->owners || program->packages->uses_cgo)
        return true;
    for (struct bytes rest = bytes_of(program->owners), line; bytes_next_line(&rest, &line);) {
        const char *path = arena_copy(arena, bytes_until(line, "\t"));
        if (!strings_contain(program->packages->folders, path_folder(arena, path)))
            continue;
        struct part *part = LIST_PUSH(arena, &facts->parts);
        *part = (struct part){text_ends(path, "_test.go") ? PART_HELPER : PART_PROJECT,
                              path_relative(facts->build->folder, path)};
        for (struct bytes numbers = bytes_after(line, "\t"); numbers.size;
             numbers = bytes_after(numbers, " ")) {
            uint32_t counter = (uint32_t)(bytes_number(numbers, 10) % POOL_SLOTS);
            *LIST_PUSH(arena, &part->before) = counter;
            facts->counter_count = max_count(facts->counter_count, counter + 1);
        }
    }
    facts->marks = arena_take(arena, facts->counter_count + 1);
    return true;
}

const struct kind_measuring go_measuring = {
    .measure = measure,
    .relevance = relevance,
    .harness_file = harness_file,
    .entry_point = entry_point,
    .find_parts = find_parts,
};
