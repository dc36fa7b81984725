#include "config/known.h"

#include "base/digest.h"
#include "base/files.h"
#include "base/text.h"
#include "base/units.h"
#include "config/schema.h"
#include "config/yaml_text.h"

struct file {
    uint64_t version;
    const struct node *findings, *root;
};

static const struct key file_keys[] = {
    KEY(file, findings, KEY_NODE), KEY(file, version, KEY_COUNT), {0}};

struct raw_entry {
    struct known_entry entry; /* first, so that the two share offsets */
    const struct node *input_base64;
};

static const struct key entry_keys[] = {
    KEY(known_entry, id, KEY_TEXT),
    KEY(known_entry, status, KEY_CHOICE, .choices = decision_names),
    KEY(known_entry, reason, KEY_TEXT),
    KEY(known_entry, until, KEY_DATE),
    KEY(known_entry, target, KEY_TEXT),
    KEY(known_entry, summary, KEY_TEXT),
    KEY(known_entry, signature, KEY_TEXT),
    KEY(known_entry, signature_version, KEY_COUNT),
    KEY(known_entry, callers, KEY_LIST),
    KEY(known_entry, lines, KEY_LIST),
    KEY(known_entry, seeds, KEY_LIST),
    KEY(raw_entry, input_base64, KEY_NODE), /* the empty input is a valid one */
    {0},
};

static bool check_entry(struct arena *arena, struct raw_entry *raw, struct error *error) {
    struct known_entry *entry = &raw->entry;
    SCOPED(buffer) input = {0};
    bool decoded =
        !raw->input_base64 || (entry->input_base64 && base64_decode(&input, entry->input_base64));
    if (entry->input_base64)
        entry->input_sha1 = arena_text(arena, digest_sha1(buffer_view(&input)).hex);
    entry->expired = known_is_expired(entry);
    if (!entry->id || !entry->reason)
        return error_refuse(error, "`fuzzgate findings accept ID --reason TEXT` writes a whole one",
                            "an entry needs an id and a reason");
    if (entry->signature_version > SIGNATURE_VERSION)
        return error_refuse(error, "upgrade fuzzgate", "the entry was written by a newer fuzzgate");
    return decoded || error_refuse(error, "remove that line, or accept the finding again",
                                   "input_base64 is not base64");
}

static bool make_index(struct arena *arena, struct known *known, struct error *error) {
    known_index(arena, known);
    const struct known_entry **index = known->by_id;
    for (size_t i = 1; i < known->count; i++) {
        const struct known_entry *first = index[i - (index[i - 1] < index[i])],
                                 *second = index[i - (index[i - 1] > index[i])];
        if (strcmp(first->id, second->id) == 0) {
            error_refuse(error, "remove one of the two entries", "%s is also on line %zu",
                         first->id, first->line);
            return error_locate(error, "%s:%zu", KNOWN_PATH, second->line);
        }
    }
    return true;
}

static bool parse(struct arena *arena, struct bytes text, struct file *file, struct known *known,
                  struct error *error) {
    struct schema_reader reader = {arena, KNOWN_PATH, error};
    if (!document_parse(arena, KNOWN_PATH, text, &file->root, error) ||
        (file->root->kind != NODE_NULL &&
         !schema_read(&reader, file->root, "the file", file_keys, file)))
        return false;
    const struct node *list = file->findings;
    if (file->version > 1)
        return error_refuse(error, "upgrade fuzzgate",
                            "the file was written by a newer fuzzgate") ||
               schema_fail(&reader, file->root);
    if (list && list->kind != NODE_LIST && list->kind != NODE_NULL)
        return error_refuse(error, "put a - before each entry", "findings must be a list") ||
               schema_fail(&reader, list);
    for (size_t i = 0; list && i < list->count; i++) {
        const struct node *node = list->items[i].value;
        struct raw_entry raw = {.entry = {.line = node->line, .last_line = node->last_line}};
        if (!schema_read(&reader, node, "an entry", entry_keys, &raw))
            return false;
        raw.entry.input_base64 = raw.input_base64 ? raw.input_base64->text : NULL;
        if (!check_entry(arena, &raw, error))
            return schema_fail(&reader, node);
        *LIST_PUSH(arena, known) = raw.entry;
    }
    return make_index(arena, known, error);
}

bool known_parse(struct arena *arena, struct bytes text, struct known *known, struct error *error) {
    struct known read = {0};
    bool ok = parse(arena, text, &(struct file){0}, &read, error);
    *known = ok ? read : (struct known){0};
    return ok;
}

bool known_load(struct arena *arena, struct known *known, struct error *error) {
    SCOPED(buffer) text = {0};
    *known = (struct known){0};
    return !path_exists(KNOWN_PATH) || (file_read(KNOWN_PATH, KNOWN_MAX_BYTES, &text, error) &&
                                        known_parse(arena, buffer_view(&text), known, error));
}

bool known_is_expired(const struct known_entry *entry) {
    return entry->until && strcmp(entry->until, label_utc("%Y-%m-%d").text) < 0;
}

static void write_list(struct buffer *out, const char *key, struct strings list, int indent,
                       const char *newline) {
    if (list.count)
        buffer_printf(out, "%*s  %s:%s", indent, "", key, newline);
    for (size_t i = 0; i < list.count; i++) {
        buffer_printf(out, "%*s    - ", indent, "");
        yaml_quote(out, list.items[i]);
        buffer_add_text(out, newline);
    }
}

static void write_entry(struct buffer *out, const struct known_entry *entry, int indent,
                        const char *newline) {
    const char *fields[][2] = {
        {"reason", entry->reason},       {"until", entry->until},
        {"target", entry->target},       {"summary", entry->summary},
        {"signature", entry->signature}, {"input_base64", entry->input_base64}};
    buffer_printf(out, "%*s- id: \"%s\"%s", indent, "", entry->id, newline);
    buffer_printf(out, "%*s  status: %s%s", indent, "", decision_names[entry->status], newline);
    for (size_t i = 0; i < LENGTH(fields); i++) {
        if (!fields[i][1])
            continue;
        buffer_printf(out, "%*s  %s: ", indent, "", fields[i][0]);
        yaml_quote(out, fields[i][1]);
        buffer_add_text(out, newline);
    }
    write_list(out, "callers", entry->callers, indent, newline);
    write_list(out, "lines", entry->lines, indent, newline);
    write_list(out, "seeds", entry->seeds, indent, newline);
    if (entry->signature_version)
        buffer_printf(out, "%*s  signature_version: %d%s", indent, "",
                      (int)entry->signature_version, newline);
}

static struct bytes comment_of(struct bytes line) {
    char quote = 0;
    for (size_t i = 0; i < line.size; i++) {
        bool after_space = i == 0 || line.data[i - 1] == ' ' || line.data[i - 1] == '\t';
        if (quote == '"' && line.data[i] == '\\')
            i++;
        else if (quote ? line.data[i] == quote
                       : after_space && (line.data[i] == '"' || line.data[i] == '\''))
            quote = (char)(quote ? 0 : line.data[i]);
        else if (!quote && after_space && line.data[i] == '#')
            return (struct bytes){line.data + i, line.size - i};
    }
    return (struct bytes){0};
}

/* Where the entry goes: in the place of the lines from `first` to `last`, which may be none. */
struct edit {
    size_t first, last;
    int indent;
    const char *heading; /* the key to write before it, if the file lacks that */
};

static struct edit plan_edit(const struct file *file, const struct known_entry *old,
                             struct bytes text) {
    const struct node *list = file->findings;
    if (!list)
        return (struct edit){SIZE_MAX, SIZE_MAX, 2, "findings:"};
    if (list->count == 0) {
        const struct pair *pair = file->root->items;
        while (pair->value != list)
            pair++;
        return (struct edit){pair->key->line, list->flow ? list->last_line : pair->key->line, 2,
                             "findings:"};
    }
    struct bytes line = {0};
    for (size_t number = 0; number < list->line; number++)
        bytes_next_line(&text, &line);
    int indent = (int)bytes_until(bytes_without_bom(line), "-").size;
    return old ? (struct edit){old->line, old->last_line, indent, NULL}
               : (struct edit){list->last_line + 1, list->last_line, indent, NULL};
}

static void apply_edit(struct buffer *out, struct bytes text, struct edit edit,
                       const struct known_entry *entry) {
    const char *newline = bytes_after(text, "\r\n").data ? "\r\n" : "\n";
    struct bytes rest = text, line;
    size_t number = 1;
    while (number < edit.first && bytes_next_line(&rest, &line))
        number++;
    buffer_add(out, (struct bytes){text.data, text.size - rest.size});
    if (bytes_without_bom(buffer_view(out)).size && out->data[out->size - 1] != '\n')
        buffer_add_text(out, newline);
    if (edit.heading)
        buffer_printf(out, "%s%s", edit.heading, newline);
    for (; number <= edit.last && bytes_next_line(&rest, &line); number++) {
        struct bytes comment = comment_of(line);
        if (comment.size)
            buffer_printf(out, "%*s%.*s%s", edit.indent, "", (int)comment.size, comment.data,
                          newline);
    }
    write_entry(out, entry, edit.indent, newline);
    buffer_add(out, rest);
}

bool known_save(const struct known_entry *entry, struct strings former_ids, struct error *error) {
    SCOPED(arena) arena = {0};
    SCOPED(buffer) text = {0}, edited = {0};
    struct file file = {0};
    struct known before = {0}, after = {0};
    buffer_add_text(&text, "# Findings that do not fail the gate. Remove an entry to make it count "
                           "again.\nversion: 1\n");
    if ((path_exists(KNOWN_PATH) && !file_read(KNOWN_PATH, KNOWN_MAX_BYTES, &text, error)) ||
        !parse(&arena, buffer_view(&text), &file, &before, error))
        return false;
    const struct known_entry *old = known_find(&before, entry->id);
    for (size_t i = 0; !old && i < former_ids.count; i++)
        old = known_find(&before, former_ids.items[i]);
    apply_edit(&edited, buffer_view(&text), plan_edit(&file, old, buffer_view(&text)), entry);
    if (known_parse(&arena, buffer_view(&edited), &after, error) &&
        after.count == before.count + !old && known_find(&after, entry->id))
        return file_replace(KNOWN_PATH, buffer_view(&edited), error);
    return error_refuse(
        error,
        "write `findings:` as a block list, with each entry starting on its own `- id:` line",
        "%s is laid out in a way that cannot be edited safely, and was left as it is", KNOWN_PATH);
}
