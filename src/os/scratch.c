#include "os/scratch.h"

#include "base/digest.h"
#include "base/files.h"
#include "base/text.h"

#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/auxv.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

enum {
    LEFTOVER_ENTRIES = 100,
    LEFTOVER_SECONDS = 1,
    UNLOCKED_SECONDS = 10, /* a younger folder may be about to get its lock */
    BLOCK_BYTES = 512,
    RANDOM_BYTES = 16, /* at AT_RANDOM */
};

static struct {
    struct arena arena;
    const char *prefix, *path;
    bool made;
} scratch;

/* The name has a hash of the host name, because a lock may not reach other hosts that share the
 * folder. */
const char *scratch_path(void) {
    if (scratch.path)
        return scratch.path;
    char host[HOST_NAME_MAX + 1] = "";
    const char *parent = getenv("TMPDIR");
    struct bytes random = {(const char *)getauxval(AT_RANDOM), RANDOM_BYTES};
    parent = parent && *parent ? parent : "/tmp";
    gethostname(host, HOST_NAME_MAX);
    scratch.prefix =
        arena_printf(&scratch.arena, "fuzzgate-%.4s-", digest_sha1(bytes_of(host)).hex);
    return scratch.path = path_join(
               &scratch.arena, path_real(&scratch.arena, parent),
               arena_printf(&scratch.arena, "%s%.10s", scratch.prefix, digest_sha1(random).hex));
}

static double seconds_of(struct timespec time) {
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

double scratch_clock(void) {
    struct timespec present;
    clock_gettime(CLOCK_REALTIME, &present);
    return seconds_of(present);
}

static DIR *open_folder(int parent, const char *name) {
    int fd = openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    return fd >= 0 ? fdopendir(fd) : NULL;
}

static int fd_of(DIR *folder) {
    int fd = dirfd(folder);
    if (fd < 0)
        abort(); /* only for a folder that is not open */
    return fd;
}

static const char *next_name(DIR *folder) {
    for (const struct dirent *entry; folder && (entry = readdir(folder));)
        if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0)
            return entry->d_name;
    return NULL;
}

static void remove_abandoned(const char *parent) {
    DIR *listing = opendir(parent);
    struct stat status;
    for (const char *name; (name = next_name(listing));) {
        DIR *folder = text_starts(name, scratch.prefix) ? open_folder(fd_of(listing), name) : NULL;
        if (!folder)
            continue;
        if (fstat(fd_of(folder), &status) == 0 && status.st_uid == geteuid() &&
            seconds_of(status.st_mtim) < scratch_clock() - UNLOCKED_SECONDS &&
            flock(fd_of(folder), LOCK_EX | LOCK_NB) == 0)
            path_remove_at(fd_of(listing), name);
        closedir(folder);
    }
    if (listing)
        closedir(listing);
}

bool scratch_make(struct error *error) {
    const char *path = scratch_path();
    if (scratch.made)
        return true;
    remove_abandoned(path_folder(&scratch.arena, path));
    if (mkdir(path, S_IRWXU) != 0) {
        error_system(error, "make the folder", path);
        return error_hint(error, "set TMPDIR to a folder that can be written to");
    }
    int fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC); /* held until the process ends */
    if (fd >= 0)
        flock(fd, LOCK_EX | LOCK_NB);
    return scratch.made = true;
}

/* When the entry was last changed; 0 for a link, which may be one of ours. */
static double changed_at(DIR *folder, const char *name) {
    struct stat status;
    return fstatat(fd_of(folder), name, &status, AT_SYMLINK_NOFOLLOW) == 0 &&
                   !S_ISLNK(status.st_mode)
               ? seconds_of(status.st_mtim)
               : 0;
}

static void remove_leftovers(DIR *folder, double since) {
    size_t gained = 0;
    double until = scratch_clock() - LEFTOVER_SECONDS;
    for (const char *name; gained < LEFTOVER_ENTRIES && (name = next_name(folder));)
        gained += changed_at(folder, name) > since;
    rewinddir(folder);
    for (const char *name; gained == LEFTOVER_ENTRIES && (name = next_name(folder));) {
        double changed = changed_at(folder, name);
        if (changed > since && changed < until)
            path_remove_at(fd_of(folder), name);
    }
    rewinddir(folder);
}

static void measure(int parent, const char *name, int depth, double leftovers_since,
                    struct scratch_use *use) {
    struct stat status;
    if (fstatat(parent, name, &status, AT_SYMLINK_NOFOLLOW) != 0)
        return;
    use->files++;
    use->bytes += (uint64_t)status.st_blocks * BLOCK_BYTES;
    DIR *folder =
        S_ISDIR(status.st_mode) && depth < FOLDER_MAX_DEPTH ? open_folder(parent, name) : NULL;
    if (!folder)
        return;
    if (leftovers_since)
        remove_leftovers(folder, leftovers_since);
    for (const char *inner; (inner = next_name(folder));)
        measure(fd_of(folder), inner, depth + 1, leftovers_since, use);
    closedir(folder);
}

struct scratch_use scratch_measure(const char *path, double leftovers_since) {
    struct scratch_use use = {0};
    measure(AT_FDCWD, path, 0, leftovers_since, &use);
    return use;
}
