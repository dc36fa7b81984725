#include "triage/checkout.h"

#include "base/files.h"
#include "config/kind_setup.h"
#include "os/git.h"

#include <limits.h>
#include <sys/stat.h>
#include <unistd.h>

enum { BUILD_FILE_MAX_BYTES = 1 << 20, COMPARED_MAX_BYTES = 1 << 30 };

#define SEPARATORS " \t\r\n\"'=,:;@()"

/* Whether a path can start at `at`: at the start of a word, or straight after a compiler's flag. */
static bool starts_path(const char *text, const char *at) {
    static const char *const flags[] = {"",         "-I",       "-L",      "-B",
                                        "-T",       "-isystem", "-iquote", "-idirafter",
                                        "-include", "-imacros", NULL};
    const char *word = at;
    while (word > text && !strchr(SEPARATORS, word[-1]))
        word--;
    for (const char *const *flag = flags; *flag; flag++)
        if (bytes_equal((struct bytes){word, (size_t)(at - word)}, bytes_of(*flag)))
            return true;
    return false;
}

/* The size of the shortest start of `path` that leads into the working tree, and its place there;
 * 0 if there is none. A folder's name may have spaces in it. */
static size_t leads_to_working_tree(struct arena *arena, const struct checkout *checkout,
                                    const char *path, const char **inside) {
    for (size_t size = 1; path[size - 1] && path[size - 1] != '\n' && size < PATH_MAX; size++) {
        if (path[size] && !strchr("/" SEPARATORS, path[size]))
            continue;
        const char *start = arena_copy(arena, (struct bytes){path, size});
        if (!path_exists(start) && path[size] == '/')
            return 0;
        const char *real = path_real(arena, start);
        if (path_exists(start) && path_is_within(checkout->working_top, real)) {
            *inside = real + strlen(checkout->working_top);
            return size;
        }
    }
    return 0;
}

/* Tools and libraries that git ignores are in the working tree alone. */
static bool is_only_in_working_tree(struct arena *arena, const struct checkout *checkout,
                                    const char *inside, const char *rest) {
    const char *path = arena_printf(arena, "%s%.*s", inside, (int)strcspn(rest, SEPARATORS), rest);
    return !path_exists(arena_printf(arena, "%s%s", checkout->top, path)) &&
           path_exists(arena_printf(arena, "%s%s", checkout->working_top, path));
}

static const char *redirect(struct arena *arena, const struct checkout *checkout,
                            const char *text) {
    SCOPED(arena) scratch = {0};
    SCOPED(buffer) out = {0};
    if (!text)
        return NULL;
    for (const char *at = text, *inside; *at;) {
        size_t size = *at == '/' && starts_path(text, at)
                          ? leads_to_working_tree(&scratch, checkout, at, &inside)
                          : 0;
        if (size && !is_only_in_working_tree(&scratch, checkout, inside, at + size)) {
            buffer_printf(&out, "%s%s", checkout->top, inside);
            at += size;
        } else {
            buffer_add(&out, (struct bytes){at++, 1});
        }
    }
    text = arena_copy(arena, buffer_view(&out));
    return text;
}

/* Makes a path that starts with ../ absolute, against the root in the working tree. */
static const char *anchor(struct arena *arena, const struct checkout *checkout, const char *word) {
    const char *at = strstr(word, "../");
    return at && starts_path(word, at)
               ? arena_printf(arena, "%.*s%s", (int)(at - word), word,
                              path_absolute(arena, path_join(arena, checkout->working_root, at)))
               : word;
}

static struct strings redirect_all(struct arena *arena, const struct checkout *checkout,
                                   struct strings words, bool from_root) {
    struct strings redirected = {0};
    for (size_t i = 0; i < words.count; i++)
        strings_add(arena, &redirected,
                    redirect(arena, checkout,
                             from_root ? anchor(arena, checkout, words.items[i]) : words.items[i]));
    return redirected;
}

static void take_definition(struct target *target, const struct target *own) {
    target->sources = own->sources;
    target->cflags = own->cflags;
    target->ldflags = own->ldflags;
    target->kind = own->kind;
    target->place = own->place;
    target->binary = own->binary;
    target->own = own->own;
    target->command = own->command;
    target->program = own->program;
    target->implementations = own->implementations;
}

struct target *checkout_target(const struct checkout *checkout, struct project *project,
                               const char *path, const struct target *target) {
    struct arena *arena = &project->arena;
    struct target *mixed = arena_take(arena, sizeof *mixed);
    struct config config;
    struct bytes text = path ? file_contents(arena, path, CONFIG_MAX_BYTES) : (struct bytes){0};
    bool parsed = text.size && config_parse(arena, path, text, &config, &(struct error){0});
    *mixed = *target;
    project->working_root = checkout->working_root;
    for (size_t i = 0; parsed && i < config.targets.count; i++)
        if (strcmp(config.targets.items[i]->name, target->name) == 0)
            take_definition(mixed, config.targets.items[i]);
    mixed->sources = redirect_all(arena, checkout, mixed->sources, true);
    mixed->cflags = redirect_all(arena, checkout, mixed->cflags, true);
    mixed->ldflags = redirect_all(arena, checkout, mixed->ldflags, true);
    mixed->env = redirect_all(arena, checkout, mixed->env, false);
    mixed->place = redirect(arena, checkout, mixed->place);
    return mixed;
}

/* Sources and data stay as they are: text in them that looks like a path may be none. */
static bool is_build_file(struct arena *arena, const char *path) {
    struct strings patterns = {0};
    for (const struct target_kind *const *kind = target_kinds; *kind; kind++)
        if ((*kind)->setup->build_files)
            strings_add_array(arena, &patterns, (*kind)->setup->build_files);
    return !is_code(path) && patterns_match(patterns, path_name(path));
}

static bool redirect_file(const struct checkout *checkout, const char *name, struct error *error) {
    SCOPED(arena) arena = {0};
    struct stat status;
    char link[PATH_MAX] = "";
    const char *path = path_join(&arena, checkout->top, name);
    bool is_link = readlink(path, link, sizeof link - 1) > 0, ok = true;
    const char *before = is_link ? link
                         : is_build_file(&arena, name)
                             ? file_contents(&arena, path, BUILD_FILE_MAX_BYTES).data
                             : "";
    const char *after = redirect(&arena, checkout, before);
    if (strcmp(before, after) != 0 && lstat(path, &status) == 0) {
        unlink(path);
        ok = is_link ? link_make(after, path, error)
                     : file_replace_lazily(path, bytes_of(after), error) &&
                           (chmod(path, status.st_mode) == 0 || error_system(error, "write", path));
    }
    return ok;
}

bool checkout_redirect_files(const struct checkout *checkout, struct error *error) {
    SCOPED(arena) arena = {0};
    struct bytes names = {0};
    bool ok = GIT(&arena, checkout->top, &names, error, "ls-files", "-z");
    for (const char *name = names.data; ok && name < names.data + names.size;
         name += strlen(name) + 1)
        ok = redirect_file(checkout, name, error);
    return ok;
}

static bool have_same_contents(const char *one, const char *other) {
    SCOPED(arena) arena = {0};
    return path_exists(other) && bytes_equal(file_contents(&arena, one, COMPARED_MAX_BYTES),
                                             file_contents(&arena, other, COMPARED_MAX_BYTES));
}

/* Whether it belongs to fuzzgate, to git or to a Python environment, which no commit changes. */
static bool is_tooling(struct arena *arena, const struct checkout *checkout,
                       const struct builder *builder, const char *path) {
    const struct toolchain *toolchain = &builder->toolchain;
    const char *const places[] = {checkout->top,
                                  builder->project->cache,
                                  toolchain->engine_library,
                                  toolchain->include_folder,
                                  toolchain->support_folder,
                                  path_join(arena, checkout->working_top, ".git")};
    for (size_t i = 0; i < LENGTH(places); i++)
        if (path_is_within(path_real(arena, places[i]), path))
            return true;
    for (const char *folder = path; strcmp(folder, checkout->working_top) != 0;)
        if (path_exists(path_join(arena, folder = path_folder(arena, folder), "pyvenv.cfg")))
            return true;
    return false;
}

void checkout_check_reads(const struct checkout *checkout, struct builder *builder,
                          struct build *build) {
    SCOPED(arena) scratch = {0};
    struct reads reads = build_reads(&scratch, build);
    for (const struct read *read = reads.items; read < LIST_END(&reads) && !build->blocker.reason;
         read++) {
        if (read->use != USE_READ || path_is_system(read->path))
            continue;
        const char *real = path_real(&scratch, read->path),
                   *inside = path_relative(checkout->working_top, real);
        if (inside != real && !path_is_folder(real) &&
            !is_tooling(&scratch, checkout, builder, real) &&
            !have_same_contents(real, path_join(&scratch, checkout->top, inside)))
            build->blocker = (struct blocker){
                arena_printf(&builder->project->arena,
                             "its build read %s from the working tree, where that file differs",
                             inside),
                "name the project's files by paths that are relative to its root"};
    }
}
