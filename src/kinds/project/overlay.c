#include "kinds/project/overlay.h"

#include "base/digest.h"
#include "base/files.h"
#include "base/text.h"

#include <elf.h>
#include <fcntl.h>
#include <fts.h>
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

enum { GENERATED_MAX_BYTES = 1 << 28 };

/* Stands for the overlay's own path in the generated files that a product keeps. */
#define ROOT_MARK "@FUZZGATE_OVERLAY@"
/* Takes the place of the build directory's random name, which a generated file may hold as part of
 * the compiler's path. Each build would otherwise make a new overlay, and all be compiled again. */
#define GONE_FOLDER "/nonexistent"

/* The index has a record for each path: one of these, the path and a NUL, and a value and a NUL. */
enum entry {
    ENTRY_FOLDER = 'd',
    ENTRY_ORIGINAL = 'o',
    ENTRY_LINK = 'l',      /* its value is where it leads */
    ENTRY_GENERATED = 'g', /* its value is the digest of its contents */
};

/* The build tools' own records, which no compiler reads and which differ from run to run. */
static bool is_bookkeeping(const char *name) {
    static const char *const patterns[] = {".git",
                                           ".cmake",
                                           ".deps",
                                           "autom4te.cache",
                                           "meson-info",
                                           "meson-logs",
                                           "meson-private",
                                           ".ninja_*",
                                           "*.ninja",
                                           "*.log",
                                           "*.d",
                                           "*.make",
                                           "*.cmake",
                                           "*.internal",
                                           "*.marks",
                                           "link.txt",
                                           "CMake*.txt",
                                           "*.yaml",
                                           "Makefile*",
                                           "config.status",
                                           "libtool",
                                           "*.l[ao]",
                                           "*.lai",
                                           "*.pyc",
                                           "*~",
                                           "*.gch",
                                           "*.pch",
                                           "*.stamp",
                                           "TargetDirectories.txt",
                                           "compile_commands.json",
                                           NULL};
    return text_matches(name, patterns);
}

static void add_entry(struct buffer *index, enum entry entry, const char *path, const char *value) {
    buffer_printf(index, "%c%s%c%s%c", entry, path, 0, value, 0);
}

/* A copy has the time of its original. */
static bool is_unchanged(const char *original, const struct stat *copy) {
    struct stat status;
    return stat(original, &status) == 0 && status.st_size == copy->st_size &&
           status.st_mtim.tv_sec == copy->st_mtim.tv_sec &&
           status.st_mtim.tv_nsec == copy->st_mtim.tv_nsec;
}

static bool is_linker_input(struct bytes contents) {
    Elf32_Ehdr header = {0};
    if (bytes_start(contents, ELFMAG) && contents.size > sizeof header)
        memcpy(&header, contents.data, sizeof header);
    return header.e_type == ET_REL || bytes_start(contents, "!<arch>\n");
}

static struct bytes without_build_paths(struct arena *arena, struct bytes text,
                                        struct built_copy built) {
    return text_relocate(arena, text_relocate(arena, text, built.copy, ROOT_MARK), built.build_dir,
                         GONE_FOLDER);
}

static bool save_file(const FTSENT *file, struct built_copy built, const char *product,
                      struct buffer *index, struct error *error) {
    SCOPED(arena) arena = {0};
    const char *path = path_relative(built.copy, file->fts_path);
    if (is_bookkeeping(file->fts_name))
        return true;
    struct bytes contents = file_contents(&arena, file->fts_path, GENERATED_MAX_BYTES);
    if (is_linker_input(contents))
        return file_copy(file->fts_path, arena_printf(&arena, "%s/objects/%s", product, path),
                         error);
    bool is_elf = bytes_start(contents, ELFMAG);
    if (is_elf && !strstr(file->fts_name, ".so"))
        return true;
    /* A program may look for its plugins before it opens them, which leads elsewhere. */
    if (is_elf)
        contents = bytes_of("");
    /* Offsets in a binary file would not survive a change of its length. */
    if (contents.size && !memchr(contents.data, 0, contents.size))
        contents = without_build_paths(&arena, contents, built);
    add_entry(index, ENTRY_GENERATED, path, digest_sha1(contents).hex);
    return file_replace_lazily(arena_printf(&arena, "%s/generated/%s", product, path), contents,
                               error);
}

static void add_original(struct arena *arena, const FTSENT *file, const char *path,
                         struct buffer *index, struct strings *intact) {
    add_entry(index, ENTRY_ORIGINAL, path, "");
    if (file->fts_statp->st_nlink == 1)
        strings_add(arena, intact, arena_text(arena, path));
}

static int by_name(const FTSENT **a, const FTSENT **b) {
    return strcmp((*a)->fts_name, (*b)->fts_name);
}

bool overlay_save(struct arena *arena, struct built_copy built, const char *product,
                  struct strings *intact, struct error *error) {
    const char *copy = built.copy;
    SCOPED(buffer) index = {0};
    FTS *walk = fts_open((char *const[]){(char *)copy, NULL}, FTS_PHYSICAL | FTS_NOCHDIR, by_name);
    bool ok = walk || error_system(error, "read", copy);
    for (FTSENT *file; walk && ok && (file = fts_read(walk));) {
        const char *path = path_relative(copy, file->fts_path);
        char target[PATH_MAX] = "";
        if (file->fts_info == FTS_D && file->fts_level && is_bookkeeping(file->fts_name) &&
            (*file->fts_name == '.' || !path_exists(path)))
            fts_set(walk, file, FTS_SKIP);
        else if (file->fts_info == FTS_D && file->fts_level)
            add_entry(&index, ENTRY_FOLDER, path, "");
        else if (file->fts_info == FTS_F && is_unchanged(path, file->fts_statp))
            add_original(arena, file, path, &index, intact);
        else if (file->fts_info == FTS_F)
            ok = save_file(file, built, product, &index, error);
        else if (readlink(file->fts_path, target, sizeof target - 1) > 0)
            add_entry(&index, ENTRY_LINK, path,
                      without_build_paths(arena, bytes_of(target), built).data);
    }
    if (walk)
        fts_close(walk);
    return ok &&
           file_replace_lazily(path_join(arena, product, "index"), buffer_view(&index), error) &&
           file_replace_lazily(path_join(arena, product, "copy"), bytes_of(copy), error);
}

static bool make_entry(const char *record, const char *product, const char *root,
                       const char *partial, struct error *error) {
    SCOPED(arena) arena = {0};
    const char *path = record + 1, *value = path + strlen(path) + 1;
    const char *to = path_join(&arena, partial, path);
    if (*record == ENTRY_FOLDER)
        return folder_make(to, error);
    if (*record == ENTRY_ORIGINAL)
        return link_make(path_absolute(&arena, path), to, error);
    if (*record == ENTRY_LINK)
        return link_make(text_relocate(&arena, bytes_of(value), ROOT_MARK, root).data, to, error);
    SCOPED(buffer) contents = {0};
    return file_read(arena_printf(&arena, "%s/generated/%s", product, path), GENERATED_MAX_BYTES,
                     &contents, error) &&
           file_replace_lazily(to, text_relocate(&arena, buffer_view(&contents), ROOT_MARK, root),
                               error);
}

bool overlay_open(struct overlay *overlay, struct arena *arena, const char *product,
                  struct error *error) {
    struct bytes index =
        file_contents(arena, path_join(arena, product, "index"), GENERATED_MAX_BYTES);
    *overlay = (struct overlay){
        arena_printf(arena, "%s/tree-%.16s", path_folder(arena, product), digest_sha1(index).hex),
        path_join(arena, product, "objects"),
        arena_copy(arena, file_contents(arena, path_join(arena, product, "copy"), PATH_MAX))};
    const char *partial = arena_printf(arena, "%s.%d", overlay->root, (int)getpid());
    /* The cache removes what has not been touched for long. */
    bool exists = utimensat(AT_FDCWD, overlay->root, NULL, 0) == 0;
    bool ok = exists || folder_make(partial, error);
    for (size_t at = 0; ok && at < index.size;) {
        const char *record = index.data + at;
        at += strlen(record) + 1;
        if (at >= index.size)
            break;
        at += strlen(index.data + at) + 1;
        if (*record != ENTRY_FOLDER)
            strings_add(arena, &overlay->files, record + 1);
        ok = exists || make_entry(record, product, overlay->root, partial, error);
    }
    ok = ok && (exists || rename(partial, overlay->root) == 0 || path_exists(overlay->root) ||
                error_system(error, "write", overlay->root));
    path_remove(partial);
    return ok;
}
