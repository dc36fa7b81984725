#include "os/confine.h"

#include "base/files.h"
#include "base/text.h"
#include "os/scratch.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/landlock.h>
#include <sched.h>
#include <stdlib.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { ABI_REFER = 2, ABI_TRUNCATE = 3, MOUNTS_MAX_BYTES = 1 << 24 };

/* The first two are newer than some systems' headers. */
enum {
    RIGHT_REFER = 1 << 13,
    RIGHT_TRUNCATE = 1 << 14,
    FILE_RIGHTS = LANDLOCK_ACCESS_FS_WRITE_FILE | RIGHT_TRUNCATE,
    FOLDER_RIGHTS = LANDLOCK_ACCESS_FS_REMOVE_DIR | LANDLOCK_ACCESS_FS_REMOVE_FILE |
                    LANDLOCK_ACCESS_FS_MAKE_CHAR | LANDLOCK_ACCESS_FS_MAKE_DIR |
                    LANDLOCK_ACCESS_FS_MAKE_REG | LANDLOCK_ACCESS_FS_MAKE_SOCK |
                    LANDLOCK_ACCESS_FS_MAKE_FIFO | LANDLOCK_ACCESS_FS_MAKE_BLOCK |
                    LANDLOCK_ACCESS_FS_MAKE_SYM | RIGHT_REFER,
};

/* Naming a thread is a write to /proc. */
static const char *const always_writable[] = {
    "/dev/null",   "/dev/zero", "/dev/full", "/dev/tty", "/dev/urandom",
    "/dev/random", "/dev/ptmx", "/dev/pts",  "/proc",    NULL};

static struct {
    struct arena arena;
    struct strings folders;
} protected;

/* What the child does between fork and exec. The parent works it out, and can report errors. */
struct plan {
    uint64_t rights; /* that Landlock is to guard; none without it */
    struct strings writable;
    const char *layer;                /* NULL to leave /tmp as it is */
    const char *user_map, *group_map; /* NULL for root, who needs no user namespace */
    struct strings mounted; /* the writable paths in /tmp, which have to stay the real ones */
    struct strings sources; /* those same paths, relative to /tmp */
};

static long landlock_version(void) {
    return syscall(SYS_landlock_create_ruleset, NULL, 0, LANDLOCK_CREATE_RULESET_VERSION);
}

static uint64_t guarded_rights(void) {
    long version = landlock_version();
    return version < 1 ? 0
                       : (FILE_RIGHTS | FOLDER_RIGHTS) & ~(version < ABI_REFER ? RIGHT_REFER : 0) &
                             ~(version < ABI_TRUNCATE ? RIGHT_TRUNCATE : 0);
}

enum confinement confinement_in_force(void) {
    long version = landlock_version();
    return version >= ABI_TRUNCATE ? CONFINEMENT_LANDLOCK
           : version >= 1          ? CONFINEMENT_LANDLOCK_AND_COPY
                                   : CONFINEMENT_COPY;
}

const char *const confinement_names[] = {"landlock", "landlock+copy", "copy", NULL};

void confine_protect(const char *path) {
    strings_add(&protected.arena, &protected.folders, path_real(&protected.arena, path));
}

struct strings confine_protected(void) {
    return protected.folders;
}

static bool holds_protected(const char *folder) {
    SCOPED(arena) arena = {0};
    const char *home = getenv("HOME");
    folder = path_real(&arena, folder);
    for (size_t i = 0; i < protected.folders.count; i++)
        if (path_is_within(folder, protected.folders.items[i]))
            return true;
    return home && strcmp(home, folder) != 0 && path_is_within(folder, home);
}

static bool write_setting(const char *path, const char *text) {
    SCOPED_FD int fd = open(path, O_WRONLY | O_CLOEXEC);
    return fd >= 0 && write_all(fd, bytes_of(text));
}

/* Mounts a private overlay on /tmp. `volatile` spares the disk a sync when the process ends. */
static bool overlay_tmp(const struct plan *plan) {
    if (unshare(CLONE_NEWNS | (plan->user_map ? CLONE_NEWUSER : 0)) != 0)
        return false;
    if (plan->user_map && !(write_setting("/proc/self/setgroups", "deny") &&
                            write_setting("/proc/self/uid_map", plan->user_map) &&
                            write_setting("/proc/self/gid_map", plan->group_map)))
        return false;
    int here = open(".", O_PATH | O_CLOEXEC), real = open("/tmp", O_PATH | O_CLOEXEC);
    bool ok = here >= 0 && real >= 0 && mount(NULL, "/", NULL, MS_REC | MS_SLAVE, NULL) == 0 &&
              chdir(plan->layer) == 0 &&
              mount("overlay", "/tmp", "overlay", 0,
                    "lowerdir=/tmp,upperdir=upper,workdir=work,userxattr,volatile") == 0 &&
              fchdir(real) == 0;
    for (size_t i = 0; ok && i < plan->mounted.count; i++)
        ok = mount(plan->sources.items[i], plan->mounted.items[i], NULL, MS_BIND, NULL) == 0;
    return ok && fchdir(here) == 0;
}

/* A path that is not there needs no rule. */
static bool allow(int ruleset, uint64_t rights, const char *path) {
    SCOPED_FD int fd = open(path, O_PATH | O_CLOEXEC);
    struct landlock_path_beneath_attr rule = {path_is_folder(path) ? rights : rights & FILE_RIGHTS,
                                              fd};
    return fd < 0 ||
           syscall(SYS_landlock_add_rule, ruleset, LANDLOCK_RULE_PATH_BENEATH, &rule, 0) == 0;
}

static bool restrict_writes(const struct plan *plan) {
    struct landlock_ruleset_attr guarded = {.handled_access_fs = plan->rights};
    int ruleset = (int)syscall(SYS_landlock_create_ruleset, &guarded, sizeof guarded, 0);
    bool ok = ruleset >= 0;
    for (size_t i = 0; ok && i < plan->writable.count; i++)
        ok = allow(ruleset, plan->rights, plan->writable.items[i]);
    return ok && prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
           syscall(SYS_landlock_restrict_self, ruleset, 0) == 0;
}

/* The descriptors that it leaves open are closed by the exec. */
static bool enter(const void *context) {
    const struct plan *plan = context;
    return (!plan->layer || overlay_tmp(plan)) && (!plan->rights || restrict_writes(plan));
}

static bool plan_layer(struct arena *arena, const char *layer, struct plan *plan,
                       struct error *error) {
    plan->layer = layer;
    if (geteuid() != 0) {
        plan->user_map = arena_printf(arena, "%u %u 1", geteuid(), geteuid());
        plan->group_map = arena_printf(arena, "%u %u 1", getegid(), getegid());
    }
    for (size_t i = 0; i < plan->writable.count; i++)
        if (path_is_within("/tmp", plan->writable.items[i]) &&
            path_exists(plan->writable.items[i])) {
            strings_add(arena, &plan->mounted, plan->writable.items[i]);
            strings_add(arena, &plan->sources, path_relative("/tmp", plan->writable.items[i]));
        }
    return folder_make(path_join(arena, layer, "upper"), error) &&
           folder_make(path_join(arena, layer, "work"), error);
}

/* An overlay would hide the file systems that are mounted below /tmp. */
static bool can_overlay_tmp(void) {
    SCOPED(arena) arena = {0};
    struct plan plan = {0};
    const char *layer = path_join(&arena, scratch_path(), "trial");
    strings_add(&arena, &plan.writable, scratch_path());
    bool possible =
        strcmp(path_real(&arena, "/tmp"), "/tmp") == 0 &&
        !bytes_contain(file_contents(&arena, "/proc/self/mounts", MOUNTS_MAX_BYTES), " /tmp/") &&
        plan_layer(&arena, layer, &plan, &(struct error){0});
    pid_t pid = possible ? fork() : -1;
    if (pid == 0)
        _exit(!overlay_tmp(&plan) || open("/tmp", O_TMPFILE | O_RDWR, S_IRUSR) < 0);
    int status = pid > 0 ? process_await(pid) : -1;
    path_remove(layer);
    return status == 0;
}

enum tmp_access confine_tmp_access(void) {
    static bool tried, covered;
    covered = tried ? covered : can_overlay_tmp();
    tried = true;
    return covered                                       ? TMP_PRIVATE
           : holds_protected("/tmp") && guarded_rights() ? TMP_CLOSED
                                                         : TMP_SHARED;
}

bool confine_launch(struct arena *arena, struct strings writable, const char *layer,
                    struct launch *launch, struct error *error) {
    struct plan *plan = arena_take(arena, sizeof *plan);
    enum tmp_access tmp = strings_contain(writable, "/tmp") || strings_contain(writable, "/")
                              ? TMP_SHARED
                              : confine_tmp_access();
    plan->rights = guarded_rights();
    strings_extend(arena, &plan->writable, writable);
    if (tmp == TMP_PRIVATE && !plan_layer(arena, layer, plan, error))
        return false;
    strings_add_array(arena, &plan->writable, always_writable);
    if (tmp != TMP_CLOSED)
        strings_add(arena, &plan->writable, "/tmp");
    if (!holds_protected("/dev/shm"))
        strings_add(arena, &plan->writable, "/dev/shm");
    launch->confinement = (struct launch_confinement){enter, plan};
    return true;
}

struct launch_confinement confine_writes(struct arena *arena, struct strings writable) {
    struct plan *plan = arena_take(arena, sizeof *plan);
    plan->rights = guarded_rights();
    strings_extend(arena, &plan->writable, writable);
    strings_add_array(arena, &plan->writable, always_writable);
    return (struct launch_confinement){enter, plan};
}

/* Those of compilers, and the downloads of Cargo, Go, npm and Conan. */
void confine_add_tool_caches(struct arena *arena, struct strings variables, struct strings *paths) {
    static const char *const named[] = {"XDG_CACHE_HOME", "CCACHE_DIR", "SCCACHE_DIR", "CARGO_HOME",
                                        "GOPATH",         "GOCACHE",    "GOMODCACHE"};
    static const char *const in_home[] = {".cache", ".ccache", ".cargo", "go", ".npm", ".conan2"};
    const char *home = environment_value(variables, "HOME");
    for (size_t i = 0; i < LENGTH(named); i++) {
        const char *path = environment_value(variables, named[i]);
        if (path && *path == '/' && folder_make(path, &(struct error){0}))
            strings_add(arena, paths, path_real(arena, path));
    }
    for (size_t i = 0; home && i < LENGTH(in_home); i++)
        strings_add(arena, paths, path_real(arena, path_join(arena, home, in_home[i])));
}
