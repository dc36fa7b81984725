#include "audit/sources.h"

#include "base/files.h"
#include "base/text.h"
#include "coverage/kind_measuring.h"

#include <inttypes.h>

enum { LINE_BYTES = 240 };

/* The target's sources, and the files of its debug information and its coverage map. */
static struct strings compiled_files(struct arena *arena, const struct subject *subject) {
    SCOPED(map) files = {0};
    const struct build *build = &subject->run->build;
    const struct strings lists[] = {build->sources, subject->coverage_run.program.files};
    for (size_t i = 0; i < LENGTH(lists); i++)
        FOR_EACH(file, lists[i])
            map_add(&files, path_relative(build->folder, path_absolute(arena, *file)));
    FOR_EACH(file, subject->coverage_run.map)
        map_add(&files, (*file)->path);
    return map_keys(arena, &files);
}

static const char *harness_of(struct arena *arena, const struct build *build,
                              struct strings files) {
    const struct kind_measuring *kind = kind_of(build->target)->measuring;
    const char *harness = kind->harness_file ? kind->harness_file(arena, build) : NULL;
    for (size_t i = 0; !harness && i < files.count; i++)
        if (source_defines_harness(files.items[i]))
            harness = files.items[i];
    return harness ? path_relative(build->folder, path_absolute(arena, harness)) : NULL;
}

struct excerpts excerpts_open(struct audit *audit, struct arena *arena, const char *target) {
    struct subject *subject = subject_of(audit, target);
    const struct build *build = &subject->run->build;
    struct excerpts excerpts = {audit, subject, arena, compiled_files(arena, subject)};
    struct reads reads = build_reads(arena, build);
    SCOPED(map) all = {0};
    if ((excerpts.harness = harness_of(arena, build, excerpts.compiled)))
        map_add(&all, excerpts.harness);
    FOR_EACH(file, excerpts.compiled)
        map_add(&all, *file);
    FOR_EACH(read, reads) {
        const char *file = path_relative(build->folder, path_absolute(arena, read->path));
        if (read->use == USE_READ && is_code(file) && map_number(&audit->files, file))
            map_add(&all, file);
    }
    excerpts.all = map_keys(arena, &all);
    return excerpts;
}

void excerpts_release(struct excerpts *excerpts) {
    map_release(&excerpts->shown);
}

/* A tracked link may lead to an untracked file, so the real path decides. */
static bool is_tracked(struct audit *audit, const char *file) {
    SCOPED(arena) arena = {0};
    bool tracked = map_number(&audit->files,
                              path_relative(path_absolute(&arena, "."), path_real(&arena, file)));
    if (!tracked && *file != '/')
        map_add(&audit->withheld, file);
    return tracked;
}

struct source *excerpts_source(struct excerpts *excerpts, const char *file) {
    struct audit *audit = excerpts->audit;
    if (!strings_contain(excerpts->all, file))
        return NULL;
    if (map_add(&audit->sources, file) && is_tracked(audit, file)) {
        struct source *source = arena_take(&audit->arena, sizeof *source);
        source->path = arena_text(&audit->arena, file);
        source->text = bytes_without_bom(file_contents(&audit->arena, file, SOURCE_MAX_BYTES));
        map_put(&audit->sources, file, source);
    }
    return map_get(&audit->sources, file);
}

const struct outline *excerpts_outline(struct excerpts *excerpts, const char *file,
                                       const char *name) {
    static const struct outline none;
    struct source *source = excerpts_source(excerpts, file);
    if (!source || (name && !bytes_contain(source->text, name)))
        return &none;
    if (!source->outlined)
        source->outline = outline_read(&excerpts->audit->arena, source->text);
    source->outlined = true;
    return &source->outline;
}

/* Blank lines are left out, since the numbers show them. */
bool excerpts_put(struct excerpts *excerpts, struct buffer *out, const char *file, uint64_t first,
                  uint64_t last, size_t most) {
    const struct source *source = excerpts_source(excerpts, file);
    struct bytes rest = source ? source->text : bytes_of(""), line;
    size_t start = out->size;
    for (uint64_t number = 1; number <= last && bytes_next_line(&rest, &line); number++) {
        if (number < first || !bytes_trim(line).size)
            continue;
        if (out->size >= most)
            return false;
        if (!map_add(&excerpts->shown, arena_printf(excerpts->arena, "%s:%" PRIu64, file, number)))
            continue;
        const struct coverage_map_item *measured =
            coverage_map_line(&excerpts->subject->coverage_run.map, file, number);
        if (out->size == start)
            buffer_printf(out, "%s:\n", file);
        buffer_printf(out, "%4" PRIu64 "%c %.*s\n", number,
                      measured && !measured->reached ? '*' : '|',
                      (int)(line.size < LINE_BYTES ? line.size : LINE_BYTES), line.data);
    }
    return true;
}

struct bytes text_line(struct bytes text, uint64_t number) {
    struct bytes line = bytes_of("");
    for (; number; number--)
        if (!bytes_next_line(&text, &line))
            return bytes_of("");
    return bytes_trim(line);
}
