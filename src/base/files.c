#include "base/files.h"

#include "base/text.h"
#include "base/units.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

enum { READ_STEP_BYTES = 1 << 16, MAX_FOLDER_DEPTH = 64 };

void fd_release(const int *fd) {
    int saved = errno;
    if (*fd >= 0)
        close(*fd);
    errno = saved;
}

static bool too_large(const char *path, size_t most, struct error *error) {
    errno = EFBIG;
    return error_refuse(error, "check that it is the right file; if so, make it smaller",
                        "%s is larger than the limit of %s", path, label_size(most).text);
}

bool file_read(const char *path, size_t most, struct buffer *out, struct error *error) {
    buffer_truncate(out, 0);
    SCOPED_FD int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return error_system(error, "read", path);
    ssize_t size;
    struct stat status;
    bool fits = true;
    do {
        size = read(fd, buffer_reserve(out, READ_STEP_BYTES), READ_STEP_BYTES);
        buffer_truncate(out, out->size + (size > 0 ? (size_t)size : 0));
        fits = out->size <= most && (size <= 0 || out->size != READ_STEP_BYTES ||
                                     fstat(fd, &status) != 0 || (size_t)status.st_size <= most);
    } while ((size > 0 || (size < 0 && errno == EINTR)) && fits);
    return size < 0 ? error_system(error, "read", path) : fits || too_large(path, most, error);
}

bool write_all(int fd, struct bytes bytes) {
    while (bytes.size) {
        ssize_t size = write(fd, bytes.data, bytes.size);
        if (size < 0 && errno != EINTR)
            return false;
        if (size > 0)
            bytes = (struct bytes){bytes.data + size, bytes.size - (size_t)size};
    }
    return true;
}

/* Two machines or containers that share a folder may have the same process ids. */
char *path_partial(struct arena *arena, const char *folder) {
    static uint32_t salt;
    salt = salt ? salt : random_number();
    return arena_printf(arena, "%s/.partial-%d-%x", folder, (int)getpid(), salt);
}

static bool replace(const char *path, struct bytes contents, bool durable, struct error *error) {
    SCOPED(arena) arena = {0};
    const char *folder = path_folder(&arena, path);
    const char *partial = path_partial(&arena, folder);
    const int flags = O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC | O_NOFOLLOW;
    int fd = open(partial, flags, 0666);
    if (fd < 0 && errno == ENOENT && folder_make(folder, error))
        fd = open(partial, flags, 0666);
    bool ok = fd >= 0 && write_all(fd, contents) && (!durable || fdatasync(fd) == 0);
    int reason = errno;
    if (fd >= 0 && close(fd) != 0 && ok)
        ok = false;
    else
        errno = reason;
    if (!ok || rename(partial, path) != 0) {
        ok = error_system(error, "write", path);
        unlink(partial);
    }
    return ok;
}

bool file_replace(const char *path, struct bytes contents, struct error *error) {
    return replace(path, contents, true, error);
}

bool file_replace_lazily(const char *path, struct bytes contents, struct error *error) {
    return replace(path, contents, false, error);
}

struct bytes file_contents(struct arena *arena, const char *path, size_t most) {
    SCOPED(buffer) text = {0};
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode) || (size_t)status.st_size > most ||
        !file_read(path, most, &text, &(struct error){0}))
        buffer_truncate(&text, 0);
    return arena_bytes(arena, buffer_view(&text));
}

bool file_mentions(const char *path, const char *text) {
    struct stat status;
    SCOPED_FD int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    size_t size =
        fd >= 0 && fstat(fd, &status) == 0 && S_ISREG(status.st_mode) ? (size_t)status.st_size : 0;
    void *contents = size ? mmap(NULL, size, PROT_READ, MAP_PRIVATE, fd, 0) : MAP_FAILED;
    if (contents == MAP_FAILED)
        return false;
    bool found = memmem(contents, size, text, strlen(text)) != NULL;
    munmap(contents, size);
    return found;
}

static bool make_folder_above(const char *path, struct error *error) {
    SCOPED(arena) arena = {0};
    return folder_make(path_folder(&arena, path), error);
}

bool link_make(const char *target, const char *path, struct error *error) {
    if (symlink(target, path) == 0 || errno == EEXIST)
        return true;
    return make_folder_above(path, error) &&
           (symlink(target, path) == 0 || errno == EEXIST || error_system(error, "write", path));
}

bool file_copy(const char *from, const char *to, struct error *error) {
    char target[PATH_MAX] = {0};
    struct stat status;
    if (readlink(from, target, sizeof target - 1) > 0)
        return link_make(target, to, error);
    if (!make_folder_above(to, error))
        return false;
    SCOPED_FD int in = open(from, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (in < 0 || fstat(in, &status) != 0)
        return error_system(error, "read", from);
    char chunk[READ_STEP_BYTES];
    ssize_t size = -1;
    SCOPED_FD int out =
        open(to, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, (status.st_mode & 0777) | S_IWUSR);
    while (out >= 0 && (size = read(in, chunk, sizeof chunk)) > 0 &&
           write_all(out, (struct bytes){chunk, (size_t)size}))
        ;
    return (size == 0 && futimens(out, (struct timespec[]){status.st_atim, status.st_mtim}) == 0) ||
           error_system(error, "write", to);
}

bool path_exists(const char *path) {
    return access(path, F_OK) == 0;
}

bool path_is_folder(const char *path) {
    struct stat status;
    return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

bool folder_make(const char *path, struct error *error) {
    if (mkdir(path, 0777) == 0)
        return true;
    if (errno == EEXIST) /* another process has made it, or it is a file */
        return path_is_folder(path) ||
               error_set(error, "cannot make the folder %s: a file has that name", path);
    if (errno != ENOENT || strlen(path) < 2)
        return error_system(error, "make the folder", path);
    return make_folder_above(path, error) && (mkdir(path, 0777) == 0 || errno == EEXIST ||
                                              error_system(error, "make the folder", path));
}

bool folder_make_temporary(struct arena *arena, const char **path, struct error *error) {
    const char *parent = getenv("TMPDIR");
    char *folder = path_absolute(
        arena, path_join(arena, parent && *parent ? parent : "/tmp", "fuzzgate-XXXXXX"));
    *path = folder;
    return mkdtemp(folder) || error_system(error, "make the folder", folder);
}

struct removal {
    int top;
    size_t moved; /* folders that lay too deep, and now lie in `top` */
};

static void remove_entry(struct removal *removal, int parent, const char *name, int depth) {
    struct stat status;
    if (unlinkat(parent, name, 0) == 0 ||
        fstatat(parent, name, &status, AT_SYMLINK_NOFOLLOW) != 0 || !S_ISDIR(status.st_mode))
        return;
    if ((status.st_mode & S_IRWXU) != S_IRWXU)
        fchmodat(parent, name, S_IRWXU, 0);
    if (depth > FOLDER_MAX_DEPTH) {
        char other[64];
        snprintf(other, sizeof other, "deep-%ju", (uintmax_t)status.st_ino);
        removal->moved += renameat(parent, name, removal->top, other) == 0;
        return;
    }
    int fd = openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    DIR *folder = fd >= 0 ? fdopendir(fd) : NULL;
    if (!folder)
        return;
    removal->top = depth ? removal->top : fd;
    for (const struct dirent *entry; (entry = readdir(folder));)
        if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0)
            remove_entry(removal, fd, entry->d_name, depth + 1);
    closedir(folder);
    unlinkat(parent, name, AT_REMOVEDIR);
}

void path_remove_at(int parent, const char *name) {
    struct removal removal;
    do {
        removal = (struct removal){0};
        remove_entry(&removal, parent, name, 0);
    } while (removal.moved);
}

void path_remove(const char *path) {
    path_remove_at(AT_FDCWD, path);
}

/* `odd` gets the names that may not be regular files. */
static bool read_folder(struct arena *arena, const char *path, bool hidden, struct strings *plain,
                        struct strings *odd, struct error *error) {
    DIR *folder = opendir(path);
    if (!folder)
        return errno == ENOENT || error_system(error, "read the folder", path);
    for (struct dirent *entry; (entry = readdir(folder));)
        if (entry->d_name[0] != '.' ||
            (hidden && strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0))
            strings_add(arena, entry->d_type == DT_REG ? plain : odd,
                        arena_text(arena, entry->d_name));
    closedir(folder);
    strings_sort(plain);
    if (odd != plain)
        strings_sort(odd);
    return true;
}

bool folder_names(struct arena *arena, const char *path, struct strings *names,
                  struct error *error) {
    return read_folder(arena, path, false, names, names, error);
}

struct strings folder_list(struct arena *arena, const char *path) {
    struct strings names = {0};
    read_folder(arena, path, false, &names, &names, &(struct error){0});
    return names;
}

struct strings folder_list_all(struct arena *arena, const char *path) {
    struct strings names = {0};
    read_folder(arena, path, true, &names, &names, &(struct error){0});
    return names;
}

bool folder_is_empty(const char *path) {
    SCOPED(arena) arena = {0};
    return path_is_folder(path) && access(path, R_OK) == 0 && !folder_list_all(&arena, path).count;
}

static bool add_files(struct arena *arena, const char *path, size_t depth, struct strings *paths,
                      struct error *error) {
    struct stat status;
    if (stat(path, &status) != 0)
        return errno == ENOENT || errno == ELOOP || error_system(error, "read", path);
    if (S_ISREG(status.st_mode))
        strings_add(arena, paths, path);
    struct stat link;
    /* A linked folder is followed only where the user named it, so that a loop cannot form. */
    if (!S_ISDIR(status.st_mode) || (depth > 0 && lstat(path, &link) == 0 && S_ISLNK(link.st_mode)))
        return true;
    if (depth > MAX_FOLDER_DEPTH)
        return error_refuse(error, "move its files up",
                            "a folder is nested past the limit of %d levels: %s", MAX_FOLDER_DEPTH,
                            path);
    SCOPED(arena) scratch = {0};
    struct strings plain = {0}, odd = {0};
    bool ok = read_folder(&scratch, path, false, &plain, &odd, error);
    for (size_t i = 0; i < plain.count; i++)
        strings_add(arena, paths, path_join(arena, path, plain.items[i]));
    for (size_t i = 0; ok && i < odd.count; i++)
        ok = add_files(arena, path_join(arena, path, odd.items[i]), depth + 1, paths, error);
    return ok;
}

bool folder_files(struct arena *arena, const char *path, struct strings *paths,
                  struct error *error) {
    return add_files(arena, path, 0, paths, error);
}

char *path_join(struct arena *arena, const char *folder, const char *path) {
    if (path[0] == '/')
        return arena_copy(arena, bytes_of(path));
    char *joined = arena_take(arena, strlen(folder) + strlen(path) + 2),
         *end = stpcpy(joined, folder);
    stpcpy(stpcpy(end, text_ends(folder, "/") ? "" : "/"), path);
    return joined;
}

char *path_absolute(struct arena *arena, const char *path) {
    char here[PATH_MAX];
    char *full = path_join(arena, getcwd(here, sizeof here) ? here : "/", path), *out = full;
    for (const char *at = full; *at;) {
        at += strspn(at, "/");
        size_t size = strcspn(at, "/");
        if (size == 2 && at[0] == '.' && at[1] == '.') {
            while (out > full && *--out != '/')
                ;
        } else if (size > 1 || (size == 1 && at[0] != '.')) {
            *out++ = '/';
            memmove(out, at, size);
            out += size;
        }
        at += size;
    }
    out += out == full;
    *out = '\0';
    return full;
}

const char *path_real(struct arena *arena, const char *path) {
    char real[PATH_MAX];
    if (realpath(path, real))
        return arena_copy(arena, bytes_of(real));
    const char *folder = path_folder(arena, path);
    return path_absolute(arena, strlen(folder) < strlen(path)
                                    ? path_join(arena, path_real(arena, folder), path_name(path))
                                    : path);
}

const char *path_relative(const char *root, const char *path) {
    size_t size = strlen(root);
    return size > 1 && text_starts(path, root) && path[size] == '/' ? path + size + 1 : path;
}

bool path_is_within(const char *folder, const char *path) {
    size_t size = strlen(folder);
    return strcmp(folder, ".") == 0
               ? path[0] != '/' && !text_starts(path, "../")
               : text_starts(path, folder) && (!path[size] || path[size] == '/');
}

char *path_stem(struct arena *arena, const char *path) {
    const char *name = path_name(path), *dot = strrchr(name, '.');
    return arena_copy(
        arena, (struct bytes){name, dot && dot > name ? (size_t)(dot - name) : strlen(name)});
}

const char *path_name(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

char *path_folder(struct arena *arena, const char *path) {
    const char *slash = strrchr(path, '/');
    return arena_copy(arena, slash ? (struct bytes){path, (size_t)(slash - path) + (slash == path)}
                                   : bytes_of("."));
}

uint64_t path_free_bytes(const char *path) {
    struct statvfs disk;
    return statvfs(path, &disk) == 0 && disk.f_blocks
               ? (uint64_t)disk.f_bavail * (uint64_t)disk.f_frsize
               : UINT64_MAX;
}
