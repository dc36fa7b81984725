#include "runner/external_files.h"

#include "base/digest.h"
#include "base/files.h"
#include "base/text.h"
#include "base/units.h"
#include "corpus/folder.h"
#include "runner/kind_running.h"

#include <sys/stat.h>

enum { TOKEN_DIGITS = 16, MAX_STACKS = 1000 };

static const double writing_seconds = 0.05;

static bool give(struct external_run *external, const char *folder, struct bytes input,
                 struct error *error) {
    SCOPED(buffer) encoded = {0}, path = {0};
    input_encode(external->assignment.build->target, input, &encoded);
    input = buffer_view(&encoded);
    buffer_printf(&path, "%s/%s", folder, digest_sha1(input).hex);
    map_add(&external->seen, path.data);
    bool ok = corpus_save(folder, input, &(bool){0}, error);
    return ok;
}

void external_feed(void *fuzzer, struct bytes input) {
    struct external_run *external = fuzzer;
    give(external, external->engine->reads_news ? external->news : external->inputs, input,
         &(struct error){0});
}

static bool write_dictionary(struct external_run *external, struct error *error) {
    const struct dictionary *words = &external->assignment.dictionary;
    SCOPED(buffer) text = {0};
    for (size_t i = 0; i < words->count; i++) {
        buffer_add_text(&text, "\"");
        for (size_t at = 0; at < words->items[i].size; at++)
            buffer_printf(&text, "\\x%02x", (unsigned char)words->items[i].data[at]);
        buffer_add_text(&text, "\"\n");
    }
    external->dictionary =
        words->count ? path_join(&external->arena, external->folder, "dictionary") : NULL;
    return !external->dictionary ||
           file_replace_lazily(external->dictionary, buffer_view(&text), error);
}

bool external_load(struct external_run *external, struct error *error) {
    const struct assignment *assignment = &external->assignment;
    SCOPED(buffer) input = {0};
    double deadline = now() + assignment->load_seconds;
    external->news = path_join(&external->arena, external->folder, "news");
    bool ok = folder_make(external->inputs, error) && folder_make(external->news, error) &&
              folder_make(assignment->corpus_folder, error) && write_dictionary(external, error);
    for (size_t i = 0; ok && i < assignment->seeds.count && now() < deadline; i++) {
        const char *path = assignment->seeds.items[i];
        if (!file_read(path, INPUT_MAX_BYTES, &input, &(struct error){0}) ||
            is_sequence_file(buffer_view(&input)) ||
            input_is_placeholder(assignment->build->target, buffer_view(&input)))
            continue;
        external->inherited += path_is_within(assignment->corpus_folder, path);
        ok = give(external, external->inputs,
                  input_cut(assignment->build->target, buffer_view(&input)), error);
    }
    /* AFL++ does not start from nothing. */
    if (ok && assignment->driver->id == ENGINE_AFL)
        ok = give(external, external->inputs, bytes_of("\n"), error);
    return ok;
}

/* The files that are new and, as far as can be told, written to their end. */
static struct strings fresh_files(struct arena *arena, const struct external_run *external,
                                  const struct lane *lane, const char *folder) {
    struct strings names = folder ? folder_list(arena, folder) : (struct strings){0}, fresh = {0};
    struct stat status;
    struct timespec present;
    clock_gettime(CLOCK_REALTIME, &present);
    for (size_t i = 0; i < names.count; i++) {
        const char *path = path_join(arena, folder, names.items[i]);
        if (map_has(&external->seen, path) || stat(path, &status) != 0 || !S_ISREG(status.st_mode))
            continue;
        double age = (double)(present.tv_sec - status.st_mtim.tv_sec) +
                     (double)(present.tv_nsec - status.st_mtim.tv_nsec) / 1e9;
        if (!lane->pid || age > writing_seconds || age < -1)
            strings_add(arena, &fresh, path);
    }
    return fresh;
}

bool external_save_kept(struct external_run *external, const struct lane *lane,
                        struct error *error) {
    const struct assignment *assignment = &external->assignment;
    SCOPED(arena) arena = {0};
    SCOPED(buffer) input = {0};
    struct strings paths = fresh_files(&arena, external, lane, lane->kept);
    bool ok = true, added;
    for (size_t i = 0; ok && i < paths.count; i++) {
        map_add(&external->seen, paths.items[i]);
        /* AFL++ lists the inputs that it was given among its own. */
        if (strstr(path_name(paths.items[i]), ",orig:") ||
            !file_read(paths.items[i], INPUT_MAX_BYTES, &input, &(struct error){0}))
            continue;
        ok = corpus_save(assignment->corpus_folder, buffer_view(&input), &added, error);
        external->ended.corpus += added;
        if (added)
            assignment->kept(assignment->context, buffer_view(&input));
        /* Its next process starts from the folder of inputs. */
        if (added && lane->kept != external->inputs)
            ok = give(external, external->inputs, buffer_view(&input), error);
    }
    return ok;
}

static void note_stack(struct external_run *external, struct bytes log) {
    const char *token =
        arena_copy(&external->arena, bytes_until(bytes_after_last(log, "\nDEDUP_TOKEN: "), "\n"));
    if (strlen(token) == TOKEN_DIGITS && strspn(token, "0123456789abcdef") == TOKEN_DIGITS &&
        external->stacks.count < MAX_STACKS)
        strings_add_once(&external->arena, &external->stacks, token);
}

/* False if it has to wait. */
static bool report(struct external_run *external, const struct lane *lane, const char *path,
                   bool hang, int *count) {
    SCOPED(arena) arena = {0};
    SCOPED(buffer) log = {0};
    struct bytes input = file_contents(&arena, path, INPUT_MAX_BYTES);
    if (external->engine->ends_at_crash)
        log_tail(&lane->log, 0, &log);
    struct engine_crash crash = {.wait_status = lane->wait_status,
                                 .input = sequence_file_of(&arena, input),
                                 .log = buffer_view(&log),
                                 .executions = 1};
    bool is_input = external->engine->classify(path_name(path), crash.log, &crash);
    if (hang || lane->stuck)
        crash.cause = CAUSE_HANG;
    bool taken = !is_input || external->assignment.report(external->assignment.triage, &crash);
    *count += taken && is_input;
    external->ended.deaths += taken && is_input;
    if (taken && external->engine->ends_at_crash) {
        if (is_input && crash.cause == CAUSE_DEATH)
            note_stack(external, crash.log);
        /* Left among its inputs, it would end every later start too. */
        unlink(path_join(&arena, external->inputs, digest_sha1(input).hex));
        unlink(path);
    } else if (taken) {
        map_add(&external->seen, path);
    }
    return taken;
}

int external_report_crashes(struct external_run *external, struct lane *lane) {
    SCOPED(arena) arena = {0};
    int count = 0;
    for (int hang = 0; hang < 2; hang++) {
        struct strings paths =
            fresh_files(&arena, external, lane, hang ? lane->hangs : lane->crashes);
        FOR_EACH(path, paths)
            if (!report(external, lane, *path, hang, &count))
                return -1;
    }
    return count;
}
