#include "base/files.h"

#include "base/text.h"
#include "base/units.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

enum { READ_STEP_BYTES = 1 << 16, MAX_FOLDER_DEPTH = 64 };

static bool too_large(const char *path, size_t most, struct error *error) {
    errno = EFBIG;
    return error_refuse(error, "check that it is the right file; if so, make it smaller",
                        "%s is larger than the limit of %s", path, label_size(most).text);
}

bool file_read(const char *path, size_t most, struct buffer *out, struct error *error) {
    buffer_truncate(out, 0);
    int fd = open(path, O_RDONLY | O_CLOEXEC);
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
    bool ok = size >= 0 || error_system(error, "read", path);
    close(fd);
    return ok && (fits || too_large(path, most, error));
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
    struct arena arena = {0};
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
    arena_release(&arena);
    return ok;
}

bool file_replace(const char *path, struct bytes contents, struct error *error) {
    return replace(path, contents, true, error);
}

bool file_replace_lazily(const char *path, struct bytes contents, struct error *error) {
    return replace(path, contents, false, error);
}

struct bytes file_contents(struct arena *arena, const char *path, size_t most) {
    struct buffer text = {0};
    struct error ignored;
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode) || (size_t)status.st_size > most ||
        !file_read(path, most, &text, &ignored))
        buffer_truncate(&text, 0);
    struct bytes contents = {arena_copy(arena, buffer_view(&text)), text.size};
    buffer_release(&text);
    return contents;
}

bool file_mentions(const char *path, const char *text) {
    struct stat status;
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0)
        return false;
    size_t size = fstat(fd, &status) == 0 && S_ISREG(status.st_mode) ? (size_t)status.st_size : 0;
    void *contents = size ? mmap(NULL, size, PROT_READ, MAP_PRIVATE, fd, 0) : MAP_FAILED;
    close(fd);
    if (contents == MAP_FAILED)
        return false;
    bool found = memmem(contents, size, text, strlen(text)) != NULL;
    munmap(contents, size);
    return found;
}

static bool make_folder_above(const char *path, struct error *error) {
    struct arena arena = {0};
    bool ok = folder_make(path_folder(&arena, path), error);
    arena_release(&arena);
    return ok;
}

bool link_make(const char *target, const char *path, struct error *error) {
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
    int in = open(from, O_RDONLY | O_CLOEXEC | O_NONBLOCK), out = -1;
    bool ok = (in >= 0 && fstat(in, &status) == 0) || error_system(error, "read", from);
    if (in >= 0 && ok) {
        ssize_t size = -1;
        out = open(to, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, (status.st_mode & 0777) | S_IWUSR);
        while (out >= 0 && (size = sendfile(out, in, NULL, INT_MAX)) > 0)
            ;
        ok = (size == 0 &&
              futimens(out, (struct timespec[]){status.st_atim, status.st_mtim}) == 0) ||
             error_system(error, "write", to);
    }
    if (in >= 0)
        close(in);
    if (out >= 0)
        close(out);
    return ok;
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
    struct arena arena = {0};
    bool ok =
        folder_make(path_folder(&arena, path), error) &&
        (mkdir(path, 0777) == 0 || errno == EEXIST || error_system(error, "make the folder", path));
    arena_release(&arena);
    return ok;
}

bool folder_make_temporary(struct arena *arena, const char **path, struct error *error) {
    const char *parent = getenv("TMPDIR");
    char *folder = path_absolute(
        arena, path_join(arena, parent && *parent ? parent : "/tmp", "fuzzgate-XXXXXX"));
    *path = folder;
    return mkdtemp(folder) || error_system(error, "make the folder", folder);
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk) {
    (void)status, (void)type, (void)walk;
    remove(path);
    return 0;
}

void path_remove(const char *path) {
    nftw(path, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
}

/* `odd` gets the names that may not be regular files. */
static bool read_folder(struct arena *arena, const char *path, struct strings *plain,
                        struct strings *odd, struct error *error) {
    DIR *folder = opendir(path);
    if (!folder)
        return errno == ENOENT || error_system(error, "read the folder", path);
    for (struct dirent *entry; (entry = readdir(folder));)
        if (entry->d_name[0] != '.')
            strings_add(arena, entry->d_type == DT_REG ? plain : odd,
                        arena_copy(arena, bytes_of(entry->d_name)));
    closedir(folder);
    strings_sort(plain);
    strings_sort(odd);
    return true;
}

bool folder_names(struct arena *arena, const char *path, struct strings *names,
                  struct error *error) {
    return read_folder(arena, path, names, names, error);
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
    struct arena scratch = {0};
    struct strings plain = {0}, odd = {0};
    bool ok = read_folder(&scratch, path, &plain, &odd, error);
    for (size_t i = 0; i < plain.count; i++)
        strings_add(arena, paths, path_join(arena, path, plain.items[i]));
    for (size_t i = 0; ok && i < odd.count; i++)
        ok = add_files(arena, path_join(arena, path, odd.items[i]), depth + 1, paths, error);
    arena_release(&scratch);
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
    struct statfs disk;
    return statfs(path, &disk) == 0 && disk.f_blocks
               ? (uint64_t)disk.f_bavail * (uint64_t)disk.f_bsize
               : UINT64_MAX;
}

bool path_is_on_network(const char *path) {
    /* NFS, SMB, CIFS, SMB2, Ceph, AFS twice, Lustre, GPFS, BeeGFS, PanFS, OrangeFS */
    static const uint32_t kinds[] = {0x6969,     0x517b,     0xff534d42, 0xfe534d42,
                                     0x00c36400, 0x5346414f, 0x6b414653, 0x0bd00bd0,
                                     0x47504653, 0x19830326, 0xaad7aaea, 0x20030528};
    struct statfs disk;
    bool known = statfs(path, &disk) == 0;
    for (size_t i = 0; known && i < LENGTH(kinds); i++)
        if ((uint32_t)disk.f_type == kinds[i])
            return true;
    return false;
}
