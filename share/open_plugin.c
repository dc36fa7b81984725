/* Is linked into a program whose project has plugins, with --wrap=dlopen. It leads a request for
 * one of them to the copy that was built as the program was. */
#include <stddef.h>
#include <string.h>

#ifndef PLUGINS
#define PLUGINS {"", ""}
#endif

static const struct {
    const char *made_as; /* its path in the project's build */
    const char *path;
} plugins[] = {PLUGINS};

void *__real_dlopen(const char *path, int flags);

/* libx.so and libx.so.1 are links to libx.so.1.2. */
static size_t size_without_version(const char *path) {
    const char *name = strrchr(path, '/'), *version = strstr(name ? name : path, ".so.");
    return version ? (size_t)(version - path) + strlen(".so") : strlen(path);
}

/* How many of the last names of two paths are the same. */
static size_t shared_names(const char *a, const char *b) {
    size_t i = size_without_version(a), k = size_without_version(b), count = 0;
    while (i && k && a[i - 1] == b[k - 1]) {
        i--, k--;
        count += (!i || a[i - 1] == '/') && (!k || b[k - 1] == '/');
    }
    return count;
}

__attribute__((weak)) void *__wrap_dlopen(const char *asked, int flags) {
    const char *path = asked;
    size_t most = 0;
    for (size_t i = 0; asked && i < sizeof plugins / sizeof *plugins; i++) {
        size_t count = shared_names(asked, plugins[i].made_as);
        if (count > most) {
            most = count;
            path = plugins[i].path;
        }
    }
    return __real_dlopen(path, flags);
}
