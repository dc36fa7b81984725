#include "report/head_lines.h"

#include "base/text.h"
#include "os/git.h"

#define DIFF "diff", "--no-ext-diff", "--no-textconv", "--no-color", "--no-relative", "-O/dev/null"

struct head_lines head_lines_open(struct arena *arena, const char *tested, const char *head) {
    struct head_lines lines = {arena, tested, head};
    struct bytes rest;
    if (!*tested || strcmp(tested, head) == 0 ||
        !GIT(arena, NULL, &rest, &(struct error){0}, DIFF, "--find-renames", "--name-status", "-z",
             "--end-of-options", tested, head, "--"))
        return lines;
    struct strings fields = bytes_split(arena, rest, "");
    for (size_t i = 0; i + 1 < fields.count; i += 2) {
        const char *status = fields.items[i], *path = fields.items[i + 1];
        i += *status == 'R'; /* the new path follows the old */
        *LIST_PUSH(arena, &lines) =
            (struct differing_file){path, *status == 'D' ? NULL : fields.items[i + 1]};
    }
    return lines;
}

struct range {
    uint64_t first, end;
};

/* Reads "12,3" or "12". A range without lines is written with the line before it. */
static struct range range_of(struct bytes text) {
    struct bytes given = bytes_after(bytes_until(text, " "), ",");
    uint64_t count = given.data ? bytes_number(given, 10) : 1,
             first = bytes_number(text, 10) + (count == 0);
    return (struct range){first, first + count};
}

static uint64_t line_after_patch(struct bytes patch, uint64_t line) {
    uint64_t moved = line;
    for (struct bytes heading; bytes_next_line(&patch, &heading);) {
        if (!bytes_start(heading, "@@ -"))
            continue;
        struct range from = range_of(bytes_after(heading, "-")),
                     to = range_of(bytes_after(heading, " +"));
        if (line < from.first)
            break;
        moved = line >= from.end ? to.end + (line - from.end) : to.end - 1;
    }
    return moved ? moved : 1;
}

struct spot head_lines_find(struct head_lines *lines, struct spot spot) {
    struct arena *arena = lines->arena;
    for (struct differing_file *file = lines->items; spot.path && file < LIST_END(lines); file++) {
        if (strcmp(file->path, spot.path) != 0)
            continue;
        if (file->head_path && !file->patch.data &&
            !GIT(arena, NULL, &file->patch, &(struct error){0}, DIFF, "--text", "--unified=0",
                 "--inter-hunk-context=0", "--end-of-options",
                 arena_printf(arena, "%s:%s", lines->tested, file->path),
                 arena_printf(arena, "%s:%s", lines->head, file->head_path)))
            file->patch = bytes_of("");
        return (struct spot){file->head_path, line_after_patch(file->patch, spot.line)};
    }
    return spot;
}
