/* Zip and tar files. Nothing is ever unpacked under a name that an archive gives. */
#pragma once

#include "base/error.h"

enum {
    ARCHIVE_MAX_ENTRIES = 1 << 20,
    ARCHIVE_MAX_BYTES = 1 << 30, /* unpacked */
};

/* By its ending: .zip, .tar, .tar.gz, .tgz, .tar.xz, .tar.bz2 or .tar.zst. */
bool is_archive_name(const char *path);

/* Calls `take`, unless that is NULL, with each regular file that has no leading dot. An archive
 * that is damaged or past a limit is the user's error. `skipped` counts links and devices. */
MUST_USE bool archive_each(const char *path,
                           bool (*take)(void *context, struct bytes contents, struct error *error),
                           void *context, uint64_t *skipped, struct error *error);

/* A folder or an archive that is being written, as its name says. */
struct parcel {
    struct arena arena;
    const char *path, *partial;
    struct archive *archive;
};

MUST_USE bool parcel_open(struct parcel *parcel, const char *path, struct error *error);
MUST_USE bool parcel_add(struct parcel *parcel, const char *name, struct bytes contents,
                         bool executable, struct error *error);
/* An archive appears under its name only if all went well, as `ok` says. Returns that. */
MUST_USE bool parcel_close(struct parcel *parcel, bool ok, struct error *error);
