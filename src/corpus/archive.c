#include "corpus/archive.h"

#include "base/files.h"
#include "base/text.h"
#include "base/units.h"
#include "corpus/folder.h"
#include "engine/pool.h"
#include "os/events.h"

#include <archive.h>
#include <archive_entry.h>
#include <stdio.h>
#include <unistd.h>

enum { BLOCK_BYTES = 1 << 16 };

static const struct archive_type {
    const char *ending;
    int format, filter;
} archive_types[] = {
    {".zip", ARCHIVE_FORMAT_ZIP, ARCHIVE_FILTER_NONE},
    {".tar", ARCHIVE_FORMAT_TAR_PAX_RESTRICTED, ARCHIVE_FILTER_NONE},
    {".tar.gz", ARCHIVE_FORMAT_TAR_PAX_RESTRICTED, ARCHIVE_FILTER_GZIP},
    {".tgz", ARCHIVE_FORMAT_TAR_PAX_RESTRICTED, ARCHIVE_FILTER_GZIP},
    {".tar.xz", ARCHIVE_FORMAT_TAR_PAX_RESTRICTED, ARCHIVE_FILTER_XZ},
    {".tar.bz2", ARCHIVE_FORMAT_TAR_PAX_RESTRICTED, ARCHIVE_FILTER_BZIP2},
    {".tar.zst", ARCHIVE_FORMAT_TAR_PAX_RESTRICTED, ARCHIVE_FILTER_ZSTD},
};

static const struct archive_type *type_of(const char *path) {
    for (size_t i = 0; i < LENGTH(archive_types); i++)
        if (text_ends(path, archive_types[i].ending))
            return &archive_types[i];
    return NULL;
}

bool is_archive_name(const char *path) {
    return type_of(path) != NULL;
}

static const char *reason_of(struct archive *archive) {
    return archive_error_string(archive) ? archive_error_string(archive) : "it is damaged";
}

static bool unreadable(struct archive *archive, const char *path, struct error *error) {
    return error_refuse(error, "to add the file itself as an input, pass --raw",
                        "cannot read the archive %s: %s", path, reason_of(archive));
}

static bool read_entry(struct archive *archive, const char *path, const char *name,
                       struct buffer *contents, struct error *error) {
    la_ssize_t size;
    buffer_truncate(contents, 0);
    while (contents->size <= INPUT_MAX_BYTES &&
           (size = archive_read_data(archive, buffer_reserve(contents, BLOCK_BYTES),
                                     BLOCK_BYTES)) != 0) {
        if (size < 0)
            return unreadable(archive, path, error);
        buffer_truncate(contents, contents->size + (size_t)size);
    }
    return contents->size <= INPUT_MAX_BYTES || refuse_large_input(error, name) ||
           error_locate(error, "%s", path);
}

bool archive_each(const char *path,
                  bool (*take)(void *context, struct bytes contents, struct error *error),
                  void *context, uint64_t *skipped, struct error *error) {
    struct archive *archive = archive_read_new();
    struct archive_entry *entry;
    SCOPED(buffer) contents = {0};
    archive_read_support_format_zip(archive);
    archive_read_support_format_tar(archive);
    for (size_t i = 0; i < LENGTH(archive_types); i++)
        archive_read_support_filter_by_code(archive, archive_types[i].filter);
    bool ok = archive_read_open_filename(archive, path, BLOCK_BYTES) == ARCHIVE_OK ||
              unreadable(archive, path, error);
    uint64_t entries = 0, bytes = 0;
    for (int status; ok && !events_interrupt() &&
                     (status = archive_read_next_header(archive, &entry)) != ARCHIVE_EOF;) {
        if (status < ARCHIVE_WARN) {
            ok = unreadable(archive, path, error);
            break;
        }
        const char *name =
            archive_entry_pathname(entry) ? archive_entry_pathname(entry) : "an entry";
        bool regular = archive_entry_filetype(entry) == AE_IFREG && !archive_entry_hardlink(entry);
        ok = read_entry(archive, path, name, &contents, error);
        bytes += contents.size;
        if (ok && (++entries > ARCHIVE_MAX_ENTRIES || bytes > ARCHIVE_MAX_BYTES))
            ok = error_refuse(error, "split it, or unpack it and add the folder",
                              "%s unpacks to more than the limit of %s or %d entries", path,
                              label_size(ARCHIVE_MAX_BYTES).text, ARCHIVE_MAX_ENTRIES);
        *skipped += !regular && archive_entry_filetype(entry) != AE_IFDIR;
        if (ok && take && regular && path_name(name)[0] != '.')
            ok = take(context, buffer_view(&contents), error);
    }
    archive_read_free(archive);
    return ok;
}

static bool unwritable(const struct parcel *parcel, struct error *error) {
    int number = archive_errno(parcel->archive);
    return error_set(error, "cannot write %s: %s", parcel->path,
                     number > 0 ? strerror(number) : reason_of(parcel->archive));
}

bool parcel_open(struct parcel *parcel, const char *path, struct error *error) {
    const struct archive_type *type = type_of(path);
    *parcel = (struct parcel){.path = path};
    const char *folder = type ? path_folder(&parcel->arena, path) : path;
    if (!folder_make(folder, error))
        return false;
    if (!type)
        return true;
    parcel->partial =
        arena_printf(&parcel->arena, "%s-archive", path_partial(&parcel->arena, folder));
    parcel->archive = archive_write_new();
    return (archive_write_set_format(parcel->archive, type->format) == ARCHIVE_OK &&
            archive_write_add_filter(parcel->archive, type->filter) >= ARCHIVE_WARN &&
            archive_write_open_filename(parcel->archive, parcel->partial) == ARCHIVE_OK) ||
           unwritable(parcel, error);
}

bool parcel_add(struct parcel *parcel, const char *name, struct bytes contents, bool executable,
                struct error *error) {
    if (!parcel->archive) {
        const char *path = path_join(&parcel->arena, parcel->path, name);
        return file_replace_lazily(path, contents, error) &&
               (!executable || chmod(path, 0755) == 0 ||
                error_system(error, "make executable", path));
    }
    struct archive_entry *entry = archive_entry_new();
    archive_entry_set_pathname(entry, name);
    archive_entry_set_size(entry, (la_int64_t)contents.size);
    archive_entry_set_mode(entry, AE_IFREG | (executable ? 0755 : 0644));
    archive_entry_set_mtime(entry, time(NULL), 0);
    bool ok = archive_write_header(parcel->archive, entry) == ARCHIVE_OK &&
              archive_write_data(parcel->archive, contents.data, contents.size) ==
                  (la_ssize_t)contents.size;
    archive_entry_free(entry);
    return ok || unwritable(parcel, error);
}

bool parcel_close(struct parcel *parcel, bool ok, struct error *error) {
    if (parcel->archive) {
        ok =
            ok && (archive_write_close(parcel->archive) == ARCHIVE_OK || unwritable(parcel, error));
        archive_write_free(parcel->archive);
        ok = ok && (rename(parcel->partial, parcel->path) == 0 ||
                    error_system(error, "write", parcel->path));
        unlink(parcel->partial);
    }
    arena_release(&parcel->arena);
    return ok;
}
