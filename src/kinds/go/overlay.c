#include "kinds/go/overlay.h"

#include "base/files.h"
#include "base/json.h"
#include "base/text.h"
#include "config/sources.h"
#include "kinds/go/tools.h"

#include <fnmatch.h>

static const struct addition {
    enum go_overlay level;
    const char *ours, *place;
} additions[] = {
    {GO_OVERLAY_LISTING, "seeds.go", "internal/fuzz/fuzzgate_seeds.go"},
    {GO_OVERLAY_NATIVE, "worker.go", "internal/fuzz/fuzzgate_worker.go"},
    {GO_OVERLAY_NATIVE, "arguments.go", "internal/fuzz/fuzzgate_arguments.go"},
    {GO_OVERLAY_NATIVE, "owners.go", "internal/fuzz/fuzzgate_owners.go"},
    {GO_OVERLAY_NATIVE, "compares.go", "internal/fuzz/trace.go"},
    {GO_OVERLAY_NATIVE, "testing.go", "testing/fuzzgate.go"},
};

/* Each puts a statement on the first line of a function, so that all lines keep their numbers. None
 * changes the result of a plain test run. A file's rows stand together, the lowest level first. */
static const struct edit {
    enum go_overlay level;
    const char *file, *line, *statement;
} edits[] = {
    {GO_OVERLAY_LISTING, "internal/fuzz/fuzz.go", "func CoordinateFuzzing(*, opts *{",
     "if fuzzgateListing != \"\" { return fuzzgateList(opts) }"},
    {GO_OVERLAY_LISTING, "testing/testing.go", "func (c ?common) Fail() {",
     "if c.chatty != nil && c.level > 1 { println(\"" GO_FAILURE_MARK "\") }"},
    {GO_OVERLAY_NATIVE, "testing/testing.go", "func (c ?common) Fail() {", "fuzzgateNoteFailure()"},
    {GO_OVERLAY_NATIVE, "testing/testing.go", "func (c ?common) [[:upper:]]!(elper*){",
     "fuzzgateSetUsed(true)"},
    {GO_OVERLAY_NATIVE, "testing/testing.go", "func (t ?T) [[:upper:]]*{", "fuzzgateSetUsed(true)"},
    /* Formatting how long an input took would raise counters by chance. */
    {GO_OVERLAY_NATIVE, "testing/testing.go", "func (t ?T) report() {",
     "if fuzzgateIsWorker() && !t.Failed() { return }"},
    {GO_OVERLAY_NATIVE, "internal/fuzz/worker.go", "func RunFuzzWorker(*, fn *{",
     "fuzzgateServe(fn)"},
    {GO_OVERLAY_NATIVE, "internal/fuzz/coverage.go", "func ResetCoverage() {", "return"},
    {GO_OVERLAY_NATIVE, "internal/fuzz/coverage.go", "func SnapshotCoverage() {", "return"},
    {GO_OVERLAY_NATIVE, "testing/fuzz.go", "func (f ?F) Fuzz(ff *{",
     "if fuzzgateIsWorker() { ff = fuzzgateLoop(ff) }"},
};

/* Applies the rows up to `level` from `*next` on that are for one file, and advances it. False if
 * one of them matches no line. */
static bool edit_file(const char *root, enum go_overlay level, size_t *next, struct buffer *out) {
    SCOPED(arena) arena = {0};
    size_t first = *next;
    bool matched[LENGTH(edits)] = {false}, all = true;
    while (*next < LENGTH(edits) && strcmp(edits[*next].file, edits[first].file) == 0)
        ++*next;
    struct bytes rest = file_contents(
        &arena, arena_printf(&arena, "%s/src/%s", root, edits[first].file), SOURCE_MAX_BYTES);
    buffer_truncate(out, 0);
    for (struct bytes line; bytes_next_line(&rest, &line); buffer_add_text(out, "\n")) {
        buffer_add(out, line);
        for (size_t i = first; i < *next && bytes_start(line, "func "); i++)
            if (edits[i].level <= level &&
                fnmatch(edits[i].line, arena_copy(&arena, line), FNM_EXTMATCH) == 0) {
                buffer_printf(out, "%s;", edits[i].statement);
                matched[i] = true;
            }
    }
    for (size_t i = first; i < *next; i++)
        all &= matched[i] || edits[i].level > level;
    return all;
}

enum go_overlay go_overlay_possible(const struct go_tools *tools) {
    SCOPED(buffer) text = {0};
    enum go_overlay level = GO_OVERLAY_NATIVE;
    for (size_t next = 0; level && next < LENGTH(edits);)
        if (!edit_file(tools->root, level, &next, &text)) {
            level--;
            next = 0;
        }
    return level;
}

const char *go_overlay_wrapper(struct arena *arena, const struct build *build) {
    const struct go_program *program = go_program_of(build);
    struct buffer text = {0};
    buffer_printf(&text, "package %s_test\n\nimport (\n\t\"testing\"\n\n\ttested \"%s\"\n)\n",
                  program->packages->name, program->packages->import_path);
    FOR_EACH(name, program->harness.names)
        buffer_printf(&text,
                      "\nfunc %s(f *testing.F) {\n"
                      "\tf.Fuzz(func(t *testing.T, data []byte) { tested.%s(data) })\n}\n",
                      *name, *name);
    return arena_keep(arena, &text).data;
}

/* An unchanged file keeps its time, so that a build which has read it stays current. */
static bool put(struct arena *arena, const char *path, struct bytes text, struct error *error) {
    return bytes_equal(file_contents(arena, path, SOURCE_MAX_BYTES), text) ||
           file_replace_lazily(path, text, error);
}

/* As in go-fuzz, the package's own tests are left out. */
static bool put_wrapper(struct arena *arena, json_t *files, const struct build *build,
                        const char *folder, struct error *error) {
    const char *package = path_absolute(arena, build->target->place);
    struct strings names = folder_list(arena, package);
    FOR_EACH(name, names)
        if (text_ends(*name, "_test.go"))
            json_put_text(files, path_join(arena, package, *name), "");
    const char *path = path_join(arena, folder, "wrapper");
    json_put_text(files, path_join(arena, package, GO_WRAPPER_FILE), path);
    return put(arena, path, bytes_of(go_overlay_wrapper(arena, build)), error);
}

bool go_overlay_write(struct builder *builder, const struct build *build, enum go_overlay level,
                      const char *folder, const char **path, struct error *error) {
    struct arena *arena = &builder->project->arena;
    const struct go_program *program = go_program_of(build);
    const char *sources = path_join(arena, go_tools_root(builder, program->tools), "src"),
               *own = go_tools_flag(arena, program->tools, "-overlay");
    SCOPED(buffer) text = {0};
    json_auto_t *users = own ? json_read_file(path_join(arena, build->target->place, own)) : NULL;
    json_auto_t *overlay = json_pack("{s{}}", "Replace");
    json_t *files = json_object_get(overlay, "Replace");
    json_object_update(files, json_object_get(users, "Replace"));
    bool ok = !program->harness.is_function || put_wrapper(arena, files, build, folder, error);
    for (size_t i = 0; i < LENGTH(additions) && additions[i].level <= level; i++)
        json_put_text(
            files, path_join(arena, sources, additions[i].place),
            arena_printf(arena, "%s/go/%s", builder->toolchain.support_folder, additions[i].ours));
    for (size_t next = 0; ok && next < LENGTH(edits) && edits[next].level <= level;) {
        const char *place = path_join(arena, sources, edits[next].file),
                   *copy = arena_printf(arena, "%s/edited-%zu", folder, next);
        edit_file(program->tools->root, level, &next, &text);
        json_put_text(files, place, copy);
        ok = put(arena, copy, buffer_view(&text), error);
    }
    buffer_truncate(&text, 0);
    json_write(&text, overlay);
    *path = path_join(arena, folder, "overlay.json");
    return ok && put(arena, *path, buffer_view(&text), error);
}
