/* The files that go to a guest engine, and those that come back. */
#include "drivers/guest.h"

#include "base/digest.h"
#include "base/files.h"
#include "base/text.h"
#include "base/units.h"
#include "corpus/folder.h"
#include "corpus/go_input.h"

#include <sys/stat.h>

static const double writing_seconds = 0.05;

static bool is_seen(const struct guest *guest, const char *path) {
    return json_object_get(guest->seen, path) != NULL;
}

static void mark_seen(struct guest *guest, const char *path) {
    json_object_set_new_nocheck(guest->seen, path, json_true());
}

static bool give(struct guest *guest, const char *folder, struct bytes input, struct error *error) {
    struct buffer go = {0}, path = {0};
    if (guest->engine->id == ENGINE_GO) {
        go_input_from(input, &go);
        input = buffer_view(&go);
    }
    buffer_printf(&path, "%s/%s", folder, digest_sha1(input).hex);
    mark_seen(guest, path.data);
    bool ok = corpus_save(folder, input, &(bool){0}, error);
    buffer_release(&go);
    buffer_release(&path);
    return ok;
}

void guest_feed(void *fuzzer, struct bytes input) {
    struct guest *guest = fuzzer;
    give(guest, guest->engine->reads_news ? guest->news : guest->inputs, input, &(struct error){0});
}

static bool write_dictionary(struct guest *guest, struct error *error) {
    const struct dictionary *words = &guest->assignment.dictionary;
    struct buffer text = {0};
    for (size_t i = 0; i < words->count; i++) {
        buffer_add_text(&text, "\"");
        for (size_t at = 0; at < words->items[i].size; at++)
            buffer_printf(&text, "\\x%02x", (unsigned char)words->items[i].data[at]);
        buffer_add_text(&text, "\"\n");
    }
    guest->dictionary = words->count ? path_join(&guest->arena, guest->folder, "dictionary") : NULL;
    bool ok =
        !guest->dictionary || file_replace_lazily(guest->dictionary, buffer_view(&text), error);
    buffer_release(&text);
    return ok;
}

bool guest_load(struct guest *guest, struct error *error) {
    const struct assignment *assignment = &guest->assignment;
    struct buffer input = {0};
    double deadline = now() + assignment->load_seconds;
    /* Go looks for its corpus under the test's name. */
    guest->inputs = arena_printf(&guest->arena, "%s/inputs/%s", guest->folder,
                                 path_name(target_binary(assignment->build->target)));
    guest->news = path_join(&guest->arena, guest->folder, "news");
    bool ok = folder_make(guest->inputs, error) && folder_make(guest->news, error) &&
              folder_make(assignment->corpus_folder, error) && write_dictionary(guest, error);
    for (size_t i = 0; ok && i < assignment->seeds.count && now() < deadline; i++) {
        const char *path = assignment->seeds.items[i];
        if (!file_read(path, INPUT_MAX_BYTES, &input, &(struct error){0}) ||
            is_sequence_file(buffer_view(&input)) || is_go_added_seeds(buffer_view(&input)))
            continue;
        guest->inherited += path_is_within(assignment->corpus_folder, path);
        ok = give(guest, guest->inputs, buffer_view(&input), error);
    }
    /* AFL++ does not start from nothing. */
    if (ok && guest->engine->id == ENGINE_AFL)
        ok = give(guest, guest->inputs, bytes_of("\n"), error);
    buffer_release(&input);
    return ok;
}

/* The files that are new and, as far as can be told, written to their end. */
static struct strings fresh_files(struct arena *arena, const struct guest *guest,
                                  const struct lane *lane, const char *folder) {
    struct strings names = {0}, fresh = {0};
    struct stat status;
    struct timespec present;
    clock_gettime(CLOCK_REALTIME, &present);
    bool listed = folder && folder_names(arena, folder, &names, &(struct error){0});
    for (size_t i = 0; listed && i < names.count; i++) {
        const char *path = path_join(arena, folder, names.items[i]);
        if (is_seen(guest, path) || stat(path, &status) != 0 || !S_ISREG(status.st_mode))
            continue;
        double age = (double)(present.tv_sec - status.st_mtim.tv_sec) +
                     (double)(present.tv_nsec - status.st_mtim.tv_nsec) / 1e9;
        if (!lane->pid || age > writing_seconds || age < -1)
            strings_add(arena, &fresh, path);
    }
    return fresh;
}

bool guest_save_kept(struct guest *guest, const struct lane *lane, struct error *error) {
    const struct assignment *assignment = &guest->assignment;
    struct arena arena = {0};
    struct buffer input = {0};
    struct strings paths = fresh_files(&arena, guest, lane, lane->kept);
    bool ok = true, added;
    for (size_t i = 0; ok && i < paths.count; i++) {
        mark_seen(guest, paths.items[i]);
        /* AFL++ lists the inputs that it was given among its own. */
        if (strstr(path_name(paths.items[i]), ",orig:") ||
            !file_read(paths.items[i], INPUT_MAX_BYTES, &input, &(struct error){0}))
            continue;
        ok = corpus_save(assignment->corpus_folder, buffer_view(&input), &added, error);
        guest->ended.corpus += added;
        if (added)
            assignment->kept(assignment->context, buffer_view(&input));
        /* Its next process starts from the folder of inputs. */
        if (added && lane->kept != guest->inputs)
            ok = give(guest, guest->inputs, buffer_view(&input), error);
    }
    buffer_release(&input);
    arena_release(&arena);
    return ok;
}

/* False if it has to wait. */
static bool report(struct guest *guest, const struct lane *lane, const char *path, bool hang,
                   int *count) {
    struct arena arena = {0};
    struct buffer log = {0}, encoded = {0};
    struct bytes input = file_contents(&arena, path, INPUT_MAX_BYTES);
    struct sequence alone = sequence_of(&arena, input);
    if (guest->engine->ends_at_crash)
        log_tail(&lane->log, 0, &log);
    sequence_encode(&alone, &encoded);
    struct incident incident = {.wait_status = lane->wait_status,
                                .input = buffer_view(&encoded),
                                .log = buffer_view(&log),
                                .executions = 1};
    bool is_input = guest->engine->classify(path_name(path), incident.log, &incident);
    if (hang || lane->stuck)
        incident.cause = CAUSE_HANG;
    bool taken = !is_input || guest->assignment.report(guest->assignment.context, &incident);
    *count += taken && is_input;
    guest->ended.deaths += taken && is_input;
    if (taken && guest->engine->ends_at_crash) {
        /* Left among its inputs, it would end every later start too. */
        unlink(path_join(&arena, guest->inputs, digest_sha1(input).hex));
        unlink(path);
    } else if (taken) {
        mark_seen(guest, path);
    }
    buffer_release(&log);
    buffer_release(&encoded);
    arena_release(&arena);
    return taken;
}

int guest_report_crashes(struct guest *guest, struct lane *lane) {
    struct arena arena = {0};
    const char *folders[] = {lane->crashes, lane->hangs};
    int count = 0;
    bool taken = true;
    for (size_t f = 0; f < LENGTH(folders); f++) {
        struct strings paths = fresh_files(&arena, guest, lane, folders[f]);
        for (size_t i = 0; taken && i < paths.count; i++)
            taken = report(guest, lane, paths.items[i], f == 1, &count);
    }
    arena_release(&arena);
    return taken ? count : -1;
}
