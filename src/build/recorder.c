#include "build/recorder.h"

#include "base/files.h"
#include "base/map.h"
#include "base/text.h"
#include "os/process.h"

#include <elf.h>
#include <fcntl.h>
#include <link.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

enum { LOG_MAX_BYTES = 1 << 30, MAX_SEGMENTS = 32, TICK_POLL_MICROSECONDS = 500 };

/* A path that was used in several ways keeps the use that comes last in this list. */
static const char uses_by_rank[] = {USE_ABSENT, USE_TESTED, USE_LOADED, USE_STARTED,
                                    USE_READ,   USE_LISTED, '\0'};

bool path_is_system(const char *path) {
    static const char *const folders[] = {"/usr/include/*", "/usr/lib/*", "/usr/lib64/*",
                                          "/usr/libexec/*", "/usr/bin/*", "/usr/share/*",
                                          "/lib/*",         "/lib64/*",   "/bin/*",
                                          "/nix/store/*",   NULL};
    return text_matches(path, folders);
}

static uint64_t clock_reading_ns(clockid_t clock) {
    struct timespec time;
    clock_gettime(clock, &time);
    return (uint64_t)time.tv_sec * 1000000000 + (uint64_t)time.tv_nsec;
}

/* Files get their times from a clock that ticks every few milliseconds. After its next tick, a
 * change during the command can be told from one just before it. */
static uint64_t await_tick(void) {
    uint64_t before = clock_reading_ns(CLOCK_REALTIME), tick;
    while ((tick = clock_reading_ns(CLOCK_REALTIME_COARSE)) < before &&
           clock_reading_ns(CLOCK_REALTIME) >= before)
        usleep(TICK_POLL_MICROSECONDS);
    return tick;
}

static const char *log_path(struct arena *arena, const struct recorder *recorder) {
    return arena_printf(arena, "%s" READ_LOG_SUFFIX, recorder->library);
}

bool recorder_start(struct recorder *recorder, struct arena *arena, const char *support_folder,
                    struct strings *variables, struct error *error) {
    const char *folder, *others = environment_value(*variables, "LD_PRELOAD");
    struct strings all = {0};
    if (!folder_make_temporary(arena, &folder, error))
        return false;
    recorder->library = path_join(arena, folder, "record-reads.so");
    if (!link_make(path_join(arena, support_folder, "record-reads.so"), recorder->library, error) ||
        !file_replace_lazily(log_path(arena, recorder), bytes_of(""), error)) {
        path_remove(folder);
        return false;
    }
    STRINGS_PRINTF(arena, &all, "LD_PRELOAD=%s%s%s", recorder->library, others ? ":" : "",
                   or_empty(others));
    for (size_t i = 0; i < variables->count; i++)
        if (!text_starts(variables->items[i], "LD_PRELOAD="))
            strings_add(arena, &all, variables->items[i]);
    *variables = all;
    recorder->started_ns = await_tick();
    return true;
}

/* No library can be preloaded into such a program. */
static bool is_linked_statically(const char *path) {
    ElfW(Ehdr) header = {0};
    ElfW(Phdr) segments[MAX_SEGMENTS] = {0};
    SCOPED_FD int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    bool is_static = pread(fd, &header, sizeof header, 0) == sizeof header &&
                     memcmp(header.e_ident, ELFMAG, SELFMAG) == 0 &&
                     pread(fd, segments, sizeof segments, (off_t)header.e_phoff) > 0;
    for (size_t i = 0; i < header.e_phnum && i < MAX_SEGMENTS; i++)
        is_static &= segments[i].p_type != PT_INTERP;
    return is_static;
}

/* Sets of paths. The last two have no `.` or `..`, because spellings differ between programs. */
struct usage {
    struct map ranks, read, written;
};

/* A file that is read and then rewritten, as by `sed -i`, is an input. ccache's files are not. */
static void note_use(struct arena *arena, struct usage *usage, char use, const char *path) {
    const char *rank = strchr(uses_by_rank, use);
    if (rank &&
        (!map_has(&usage->ranks, path) || map_number(&usage->ranks, path) < rank - uses_by_rank)) {
        map_put_number(&usage->ranks, path, rank - uses_by_rank);
        if (use == USE_READ && !strstr(path, "ccache/"))
            map_add(&usage->read, path_absolute(arena, path));
    }
    if (use == USE_WRITTEN && !map_has(&usage->read, path = path_absolute(arena, path)))
        map_add(&usage->written, path);
}

struct bytes recorder_log(const struct recorder *recorder, struct arena *arena) {
    return file_contents(arena, log_path(arena, recorder), LOG_MAX_BYTES);
}

bool recorder_next_use(struct bytes *log, struct logged_use *use) {
    size_t path = log->size ? strlen(log->data) + 1 : 0;
    if (path >= log->size)
        return false;
    *use = (struct logged_use){*log->data, log->data + 1, log->data + path};
    size_t size = path + strlen(use->path) + 1;
    *log =
        size < log->size ? (struct bytes){log->data + size, log->size - size} : (struct bytes){0};
    return true;
}

/* False if some use of a file may be missing from the log. */
static bool read_log(struct arena *arena, struct bytes log, const char *ignored,
                     struct usage *usage) {
    bool complete = log.size > 0;
    for (struct logged_use one; recorder_next_use(&log, &one);) {
        if (one.use == USE_STARTED && is_linked_statically(one.path))
            complete = false;
        if (!one.use || one.use == USE_UNLOGGED || *one.path != '/' || strchr(one.path, '\n'))
            complete = false;
        else if (one.use == USE_WRITTEN || !ignored || strcmp(one.program, ignored) != 0)
            note_use(arena, usage, one.use, one.path);
    }
    return complete;
}

/* Whether the command wrote it, or it lay in a folder that the command made and has gone. */
static bool is_own_output(struct arena *arena, const struct map *written, const char *path) {
    char *folded = path_absolute(arena, path);
    if (map_has(written, folded))
        return true;
    for (char *slash; (slash = strrchr(folded, '/'));) {
        *slash = '\0';
        if (map_has(written, folded))
            return !path_exists(path);
    }
    return false;
}

struct reads recorder_finish(const struct recorder *recorder, struct arena *arena,
                             const char *ignored) {
    static const char *const no_files[] = {"/proc/*", "/sys/*", "/dev/*", NULL};
    SCOPED(arena) scratch = {0};
    struct reads reads = {.started_ns = recorder->started_ns};
    const char *folder = path_folder(&scratch, recorder->library);
    struct usage usage = {0};
    reads.complete = read_log(&scratch, recorder_log(recorder, &scratch), ignored, &usage);
    struct strings paths = map_keys(&scratch, &usage.ranks);
    for (size_t i = 0; i < paths.count; i++) {
        const char *path = paths.items[i];
        /* The folders above ours include $TMPDIR, which may differ in each job. */
        if (!text_matches(path, no_files) && !path_is_within(folder, path) &&
            !path_is_within(path_absolute(&scratch, path), folder) &&
            !is_own_output(&scratch, &usage.written, path))
            *LIST_PUSH(arena, &reads) =
                (struct read){arena_text(arena, path),
                              (enum read_use)uses_by_rank[map_number(&usage.ranks, path)]};
    }
    path_remove(folder);
    map_release(&usage.ranks);
    map_release(&usage.read);
    map_release(&usage.written);
    return reads;
}

void reads_add_programs(struct arena *arena, struct reads *reads) {
    struct strings folders = {0}, names = {0};
    const char *search = getenv("PATH");
    for (struct bytes rest = bytes_of(or_empty(search)); rest.data; rest = bytes_after(rest, ":"))
        strings_add(arena, &folders,
                    path_absolute(arena, arena_copy(arena, bytes_until(rest, ":"))));
    FOR_EACH(read, *reads)
        if (read->use != USE_LISTED && !strings_contain(names, path_name(read->path)) &&
            strings_contain(folders, path_folder(arena, path_absolute(arena, read->path))))
            strings_add(arena, &names, path_name(read->path));
    for (size_t i = 0; i < names.count; i++)
        *LIST_PUSH(arena, reads) = (struct read){names.items[i], USE_TESTED};
}
