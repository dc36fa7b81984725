#include "config/patch.h"

#include "base/text.h"

static const char *from_root(struct arena *arena, const char *prefix, const char *path) {
    const char *up = "";
    for (const char *slash; (slash = strchr(prefix, '/')); prefix = slash + 1)
        if (!*up && strncmp(prefix, path, (size_t)(slash - prefix) + 1) == 0)
            path += slash - prefix + 1;
        else
            up = arena_printf(arena, "%s../", up);
    return arena_printf(arena, "%s%s", up, path);
}

struct changed_files patch_read(struct arena *arena, const char *prefix, struct bytes names,
                                struct bytes patch) {
    struct changed_files files = {0};
    struct changed_file *file = NULL;
    for (const char *name = names.data; name < names.data + names.size; name += strlen(name) + 1)
        LIST_PUSH(arena, &files)->path = from_root(arena, prefix, name);
    size_t met = 0;
    for (struct bytes line, heading = {0}; bytes_next_line(&patch, &line);) {
        if (bytes_start(line, "diff --git ") && !bytes_equal(line, heading) && met < files.count) {
            heading = line;
            file = &files.items[met++];
        } else if (file && bytes_start(line, "@@ -") && !bytes_contain(line, " +0,0 @@")) {
            struct bytes range = bytes_until(bytes_after(line, " +"), " "),
                         count = bytes_after(range, ",");
            *LIST_PUSH(arena, file) =
                (struct hunk){bytes_number(range, 10), count.data ? bytes_number(count, 10) : 1};
        }
    }
    return files;
}

bool change_has_line(const struct changed_file *file, uint64_t line) {
    for (size_t i = 0; i < file->count; i++)
        if (line - file->items[i].first < file->items[i].count)
            return true;
    return file->is_new;
}
