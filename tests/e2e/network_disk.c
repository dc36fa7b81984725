/* Preloaded into fuzzgate: every folder looks as if it were on NFS. */
#include <dlfcn.h>
#include <sys/vfs.h>

int statfs(const char *path, struct statfs *disk) {
    int result = ((__typeof__(&statfs))dlsym(RTLD_NEXT, "statfs"))(path, disk);
    disk->f_type = 0x6969;
    return result;
}
