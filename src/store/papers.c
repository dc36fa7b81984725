#include "store/papers.h"

#include "base/files.h"

static struct strings names_in(struct arena *arena, const char *state, const char *folder) {
    struct strings names = {0};
    struct error ignored;
    return folder_names(arena, path_join(arena, state, folder), &names, &ignored)
               ? names
               : (struct strings){0};
}

struct strings papers_of_runs(struct arena *arena, const char *state) {
    return names_in(arena, state, "runs");
}

struct strings papers_of_findings(struct arena *arena, const char *state) {
    return names_in(arena, state, "findings");
}

static json_t *read_paper(const char *state, const char *folder, const char *id, const char *name,
                          const char *key) {
    struct arena arena = {0};
    json_t *paper = json_read_file(arena_printf(&arena, "%s/%s/%s/%s", state, folder, id, name));
    arena_release(&arena);
    if (json_text_is(paper, key, id))
        return paper;
    json_decref(paper);
    return NULL;
}

json_t *papers_receipt(const char *state, const char *id) {
    return read_paper(state, "runs", id, "receipt.json", "run");
}

json_t *papers_finding(const char *state, const char *id) {
    json_t *finding = read_paper(state, "findings", id, "finding.json", "id");
    if (json_is_array(json_object_get(finding, "targets")) &&
        json_is_texts(json_object_get(finding, "targets")))
        return finding;
    json_decref(finding);
    return NULL;
}

json_t *papers_row_of(const json_t *shown) {
    static const char *const added[] = {"decision", "reason",   "until", "expired",  "base",
                                        "input",    "original", "log",   "reproduce"};
    json_t *row = json_deep_copy(shown);
    for (size_t i = 0; i < LENGTH(added); i++)
        json_object_del(row, added[i]);
    if (json_text_is(row, "status", "known"))
        json_put_text(row, "status", "new");
    return row;
}
