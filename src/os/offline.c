#include "os/offline.h"

#include "base/files.h"
#include "os/confine.h"
#include "os/scratch.h"

#include <errno.h>
#include <linux/audit.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#if defined(__aarch64__)
#define OWN_ARCH AUDIT_ARCH_AARCH64
#else
#define OWN_ARCH AUDIT_ARCH_X86_64
#endif

enum { FIRST_X32_CALL = 0x40000000 };

static const char *former_tmpdir;

/* A local socket can lead to a proxy or to a container's daemon, so no family is let through.
 * io_uring, and the calls of another architecture, would open one by other numbers. */
static bool refuse_sockets(void) {
    struct sock_filter rules[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, arch)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, OWN_ARCH, 0, 5),
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JGE | BPF_K, FIRST_X32_CALL, 3, 0),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_socket, 2, 0),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_io_uring_setup, 1, 0),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EACCES),
    };
    return prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
           prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){LENGTH(rules), rules}) ==
               0;
}

const char *offline_absence(void) {
    if (confinement_in_force() != CONFINEMENT_LANDLOCK)
        return "confining it needs Landlock, of Linux 6.2 or later";
    pid_t pid = fork();
    if (pid == 0)
        _exit(!refuse_sockets() || getpid() < 0 || socket(AF_INET, SOCK_DGRAM, 0) >= 0);
    return pid > 0 && process_await(pid) == 0 ? NULL : "keeping it off the network needs seccomp";
}

bool offline_begin(struct arena *arena, const char *folder, const char *cache,
                   struct error *error) {
    const char *temporary = path_join(arena, folder, "tmp");
    struct strings writable = {0}, variables = {0};
    if (!scratch_make(error) || !folder_make(temporary, error))
        return false;
    STRINGS_ADD(arena, &writable, path_real(arena, folder), path_real(arena, cache));
    environment_for_build(arena, (struct strings){0}, &variables);
    confine_add_tool_caches(arena, variables, &writable);
    former_tmpdir = arena_text(arena, getenv("TMPDIR"));
    setenv("TMPDIR", temporary, 1);
    process_confine_all(confine_writes(arena, writable), refuse_sockets);
    return true;
}

void offline_end(void) {
    process_confine_all((struct launch_confinement){0}, NULL);
    if (former_tmpdir)
        setenv("TMPDIR", former_tmpdir, 1);
    else
        unsetenv("TMPDIR");
}
