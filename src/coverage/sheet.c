#include "coverage/sheet.h"

#include "base/digest.h"
#include "base/files.h"
#include "base/text.h"
#include "catalog/sources.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

static const char *const parts[] = {"lines", "branches", "functions"};

static json_t *part_of(json_t *sheet, const char *file, const char *part) {
    if (!json_object_get(sheet, file))
        json_object_set_new_nocheck(sheet, file,
                                    json_pack("{s:{}, s:{}, s:{}}", parts[0], parts[1], parts[2]));
    return json_object_get(json_object_get(sheet, file), part);
}

static bool is_reached(const json_t *entry) {
    return json_is_true(json_is_object(entry) ? json_object_get(entry, "reached") : entry);
}

static void put(json_t *part, const char *key, json_t *entry) {
    if (is_reached(json_object_get(part, key)))
        json_decref(entry);
    else
        json_object_set_new_nocheck(part, key, entry);
}

static const json_t *line_of(const json_t *file, uint64_t line) {
    char key[24];
    snprintf(key, sizeof key, "%" PRIu64, line);
    return json_object_get(json_object_get(file, "lines"), key);
}

void sheet_put_line(json_t *sheet, const char *file, uint64_t line, bool reached) {
    char key[24];
    snprintf(key, sizeof key, "%" PRIu64, line);
    put(part_of(sheet, file, "lines"), key, json_boolean(reached));
}

void sheet_put_branch(json_t *sheet, const char *file, uint64_t line, uint64_t number, bool taken) {
    char key[48];
    snprintf(key, sizeof key, "%" PRIu64 ",0,%" PRIu64, line, number);
    put(part_of(sheet, file, "branches"), key, json_boolean(taken));
}

/* Overloads have one name, so the key has the line too. */
void sheet_put_function(json_t *sheet, const char *file, const char *name, uint64_t first,
                        uint64_t last, bool reached) {
    struct buffer key = {0};
    buffer_printf(&key, "%" PRIu64 ",%s", first, name);
    put(part_of(sheet, file, "functions"), key.data,
        json_pack("{s:b, s:I}", "reached", reached, "last", (json_int_t)last));
    buffer_release(&key);
}

void sheet_merge(json_t *sheet, json_t *other) {
    const char *path, *key;
    json_t *file, *entry;
    json_object_foreach(other, path, file)
        for (size_t i = 0; i < LENGTH(parts); i++)
            json_object_foreach(json_object_get(file, parts[i]), key, entry)
                put(part_of(sheet, path, parts[i]), key, json_incref(entry));
}

static void add_totals(json_t *object, json_t *file) {
    const char *key;
    json_t *entry;
    for (size_t i = 0; i < LENGTH(parts); i++) {
        const json_t *before = json_object_get(object, parts[i]);
        uint64_t covered = json_count(before, "covered"), total = json_count(before, "total");
        json_object_foreach(json_object_get(file, parts[i]), key, entry) {
            covered += is_reached(entry);
            total++;
        }
        if (total)
            json_object_set_new(object, parts[i],
                                json_pack("{s:I, s:I}", "covered", (json_int_t)covered, "total",
                                          (json_int_t)total));
    }
}

void sheet_put_totals(json_t *object, json_t *sheet) {
    const char *path;
    json_t *file;
    json_object_foreach(sheet, path, file)
        add_totals(object, file);
}

static struct strings sorted_keys(struct arena *arena, json_t *object) {
    struct strings keys = {0};
    for (void *at = json_object_iter(object); at; at = json_object_iter_next(object, at))
        strings_add(arena, &keys, json_object_iter_key(at));
    strings_sort(&keys);
    return keys;
}

static int by_number(const void *left, const void *right) {
    const char *a = *(const char *const *)left, *b = *(const char *const *)right;
    return strverscmp(a, b);
}

static struct strings keys_in_order(struct arena *arena, json_t *file, const char *part) {
    struct strings keys = sorted_keys(arena, json_object_get(file, part));
    if (keys.count)
        qsort((void *)keys.items, keys.count, sizeof *keys.items, by_number);
    return keys;
}

static const char *ranges_of(struct arena *arena, json_t *file, struct strings lines,
                             bool reached) {
    struct buffer text = {0};
    for (size_t i = 0; i < lines.count; i++) {
        uint64_t first = strtoull(lines.items[i], NULL, 10), last = first;
        if (is_reached(line_of(file, first)) != reached)
            continue;
        for (; line_of(file, last + 1) && is_reached(line_of(file, last + 1)) == reached; last++)
            i++;
        buffer_printf(&text, "%s%" PRIu64, text.size ? "," : "", first);
        if (last > first)
            buffer_printf(&text, "-%" PRIu64, last);
    }
    const char *ranges = arena_copy(arena, buffer_view(&text));
    buffer_release(&text);
    return ranges;
}

json_t *sheet_files(json_t *sheet) {
    struct arena arena = {0};
    struct strings paths = sorted_keys(&arena, sheet);
    json_t *files = json_array();
    for (size_t i = 0; i < paths.count; i++) {
        struct arena scratch = {0};
        json_t *file = json_object_get(sheet, paths.items[i]), *entry = json_object();
        struct strings lines = keys_in_order(&scratch, file, "lines");
        json_put_text(entry, "path", paths.items[i]);
        json_put_text(entry, "sha1",
                      digest_sha1(file_contents(&scratch, paths.items[i], SOURCE_MAX_BYTES)).hex);
        add_totals(entry, file);
        json_put_text(entry, "reached", ranges_of(&scratch, file, lines, true));
        json_put_text(entry, "unreached", ranges_of(&scratch, file, lines, false));
        json_array_append_new(files, entry);
        arena_release(&scratch);
    }
    arena_release(&arena);
    return files;
}

json_t *sheet_changed(json_t *sheet, const struct change *change) {
    struct arena arena = {0};
    json_t *unreached = json_array(), *unmeasured = json_array();
    json_int_t total = 0;
    for (const struct changed_file *changed = change->items; changed < LIST_END(change);
         changed++) {
        json_t *file = json_object_get(sheet, changed->path);
        struct strings lines = keys_in_order(&arena, file, "lines");
        if (!file && is_code(changed->path) && path_exists(changed->path))
            json_push_text(unmeasured, changed->path);
        for (size_t i = 0; i < lines.count; i++) {
            uint64_t line = strtoull(lines.items[i], NULL, 10);
            total += change_has_line(changed, line);
            if (change_has_line(changed, line) && !is_reached(line_of(file, line)))
                json_array_append_new(unreached, json_pack("{s:o, s:I}", "file",
                                                           json_from_bytes(bytes_of(changed->path)),
                                                           "line", (json_int_t)line));
        }
    }
    arena_release(&arena);
    return json_pack("{s:I, s:I, s:o, s:o}", "covered",
                     total - (json_int_t)json_array_size(unreached), "total", total, "unreached",
                     unreached, "unmeasured", unmeasured);
}

json_t *sheet_functions(json_t *sheet) {
    struct arena arena = {0};
    struct strings paths = sorted_keys(&arena, sheet);
    json_t *functions = json_object();
    for (size_t p = 0; p < paths.count; p++) {
        json_t *file = json_object_get(sheet, paths.items[p]);
        struct strings keys = keys_in_order(&arena, file, "functions");
        for (size_t i = 0; i < keys.count; i++) {
            json_t *name = json_from_bytes(bytes_of(
                arena_printf(&arena, "%s:%s", paths.items[p], strchr(keys.items[i], ',') + 1)));
            const json_t *before = json_object_get(functions, json_string_value(name)),
                         *entry =
                             json_object_get(json_object_get(file, "functions"), keys.items[i]);
            json_int_t reached = json_integer_value(json_array_get(before, 0)),
                       all = json_integer_value(json_array_get(before, 1));
            for (uint64_t line = strtoull(keys.items[i], NULL, 10);
                 line <= json_count(entry, "last"); line++) {
                reached += is_reached(line_of(file, line));
                all += line_of(file, line) != NULL;
            }
            json_object_set_new(functions, json_string_value(name),
                                json_pack("[I, I]", reached, all));
            json_decref(name);
        }
    }
    arena_release(&arena);
    return functions;
}

/* The counters say whether, and not how often, so each count is 0 or 1. */
static void write_record(struct buffer *out, struct arena *arena, const char *path, json_t *file) {
    static const char *const tags[][3] = {
        {"DA", "LF", "LH"}, {"BRDA", "BRF", "BRH"}, {"FNDA", "FNF", "FNH"}};
    buffer_add_text(out, "SF:");
    escape_terminal(out, bytes_of(path), false);
    buffer_add_text(out, "\n");
    for (size_t p = LENGTH(parts); p-- > 0;) {
        struct strings keys = keys_in_order(arena, file, parts[p]), names = {0};
        size_t hits = 0;
        for (size_t i = 0; i < keys.count; i++) {
            bool reached =
                is_reached(json_object_get(json_object_get(file, parts[p]), keys.items[i]));
            unsigned long long line = strtoull(keys.items[i], NULL, 10);
            hits += reached;
            if (strcmp(parts[p], "functions") != 0) {
                buffer_printf(out, "%s:%s,%d\n", tags[p][0], keys.items[i], reached);
                continue;
            }
            const char *name = strchr(keys.items[i], ',') + 1;
            name = strings_contain(names, name) ? arena_printf(arena, "%s@%llu", name, line) : name;
            strings_add(arena, &names, name);
            buffer_printf(out, "FN:%llu,%s\nFNDA:%d,%s\n", line, name, reached, name);
        }
        buffer_printf(out, "%s:%zu\n%s:%zu\n", tags[p][1], keys.count, tags[p][2], hits);
    }
    buffer_add_text(out, "end_of_record\n");
}

void sheet_write_lcov(struct buffer *out, json_t *sheet) {
    struct arena arena = {0};
    struct strings paths = sorted_keys(&arena, sheet);
    for (size_t i = 0; i < paths.count; i++)
        write_record(out, &arena, paths.items[i], json_object_get(sheet, paths.items[i]));
    arena_release(&arena);
}

void sheet_read_lcov(json_t *sheet, struct bytes text, const char *root) {
    struct arena arena = {0};
    const char *file = "/";
    struct bytes function = {0};
    uint64_t branch_line = 0, branches = 0;
    for (struct bytes line; bytes_next_line(&text, &line);) {
        struct bytes fields = bytes_after(line, ":"), second = bytes_after(fields, ",");
        uint64_t number = bytes_number(fields, 10);
        if (bytes_start(line, "SF:")) {
            file = path_relative(
                root, path_absolute(&arena, path_join(&arena, root, arena_copy(&arena, fields))));
            branch_line = 0;
        } else if (*file == '/') {
            continue;
        } else if (bytes_start(line, "DA:")) {
            sheet_put_line(sheet, file, number, bytes_number(second, 10) > 0);
        } else if (bytes_start(line, "BRDA:")) {
            branches = number == branch_line ? branches + 1 : 0;
            sheet_put_branch(sheet, file, branch_line = number, branches,
                             bytes_number(bytes_after_last(line, ","), 10) > 0);
        } else if (bytes_start(line, "FN:")) {
            function = fields;
        } else if (bytes_start(line, "FNDA:")) {
            sheet_put_function(sheet, file, arena_copy(&arena, second), bytes_number(function, 10),
                               bytes_number(bytes_after(function, ","), 10), number > 0);
        }
    }
    arena_release(&arena);
}
