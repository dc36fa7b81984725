#include "corpus/reach.h"

#include "base/files.h"
#include "base/json.h"

enum { SAMPLE_FILES = 16, CHANCE_EDGES = 1 };

/* The same program may lose edges that depend on threads or on earlier inputs. Another compiler or
 * a rewrite changes the count by more. */
static const double most_loss_of_same_program = 0.2, most_loss_of_another = 0.5;

/* Beside the corpus, which holds only inputs, and in the folder that CI caches. */
static const char *record_of(struct arena *arena, const char *folder) {
    return arena_printf(arena, "%s/.%s.reach", path_folder(arena, folder), path_name(folder));
}

struct corpus_reach corpus_reach_load(const char *folder) {
    SCOPED(arena) arena = {0};
    json_auto_t *record = json_read_file(record_of(&arena, folder));
    struct strings sample = json_strings(&arena, json_object_get(record, "sample"));
    size_t present = 0;
    for (size_t i = 0; i < sample.count; i++)
        present += path_exists(path_join(&arena, folder, sample.items[i]));
    struct corpus_reach reach = {json_count(record, "edges"), json_count(record, "program_bytes")};
    return 2 * present > sample.count ? reach : (struct corpus_reach){0};
}

bool corpus_reach_save(const char *folder, struct corpus_reach reach, struct error *error) {
    SCOPED(arena) arena = {0};
    struct strings names = {0};
    bool ok = folder_names(&arena, folder, &names, error);
    names.count = names.count < SAMPLE_FILES ? names.count : SAMPLE_FILES;
    json_auto_t *record =
        json_pack("{s:I, s:I, s:o}", "edges", (json_int_t)reach.edges, "program_bytes",
                  (json_int_t)reach.program_bytes, "sample", json_from_strings(names));
    return ok && json_save(record_of(&arena, folder), record, error);
}

void corpus_reach_forget(const char *folder) {
    SCOPED(arena) arena = {0};
    path_remove(record_of(&arena, folder));
}

bool corpus_reach_collapsed(struct corpus_reach recorded, struct corpus_reach present) {
    double most = recorded.program_bytes == present.program_bytes ? most_loss_of_same_program
                                                                  : most_loss_of_another;
    return present.edges + CHANCE_EDGES < recorded.edges &&
           (double)(recorded.edges - present.edges) > most * (double)recorded.edges;
}
