#include "kinds/go/tags.h"

#include "base/files.h"
#include "base/text.h"

enum { MAX_FREE_TAGS = 8, MAX_NESTING = 32 };

static const char *const platforms[] = {
    "aix",      "android", "darwin", "dragonfly", "freebsd", "hurd",    "illumos", "ios",
    "js",       "linux",   "netbsd", "openbsd",   "plan9",   "solaris", "wasip1",  "windows",
    "zos",      "386",     "amd64",  "arm",       "arm64",   "loong64", "mips",    "mips64",
    "mips64le", "mipsle",  "ppc64",  "ppc64le",   "riscv64", "s390x",   "wasm",    NULL};
static const char *const always[] = {"linux", GO_ARCH, "unix", "gc", "cgo", "go1.*", NULL};
/* The go command sets these itself, or they say that the file is not to be built. */
static const char *const never[] = {"ignore", "gccgo", "race", "asan", "msan", "*.*", NULL};

struct expression {
    struct arena *arena;
    struct bytes rest;
    struct strings given, free;
    unsigned chosen; /* a bit for each of `free` */
};

static bool take(struct expression *expression, const char *symbol) {
    expression->rest = bytes_trim(expression->rest);
    if (!bytes_start(expression->rest, symbol))
        return false;
    expression->rest = bytes_after(expression->rest, symbol);
    return true;
}

static bool read_tag(struct expression *expression) {
    struct bytes word = bytes_until(expression->rest, " \t!&|()");
    const char *tag = arena_copy(expression->arena, word);
    expression->rest = (struct bytes){word.data + word.size, expression->rest.size - word.size};
    if (text_matches(tag, always) || strings_contain(expression->given, tag))
        return true;
    if (!*tag || text_matches(tag, never) || text_index(tag, platforms) >= 0)
        return false;
    strings_add_once(expression->arena, &expression->free, tag);
    int index = text_index(tag, expression->free.items);
    return index < MAX_FREE_TAGS && expression->chosen >> index & 1;
}

static bool read_alternatives(struct expression *expression, int depth) {
    bool any = false;
    do {
        bool all = true;
        do {
            bool negated = take(expression, "!"),
                 nested = depth < MAX_NESTING && take(expression, "(");
            all &= negated !=
                   (nested ? read_alternatives(expression, depth + 1) : read_tag(expression));
            if (nested)
                take(expression, ")");
        } while (take(expression, "&&"));
        any |= all;
    } while (take(expression, "||"));
    return any;
}

/* Each of the older lines has to hold. In one, a space means "or" and a comma "and". */
static const char *constraint_of(struct arena *arena, struct bytes source) {
    struct strings older = {0};
    for (struct bytes line; bytes_next_line(&source, &line) && !bytes_start(line, "package ");) {
        struct bytes comment = bytes_trim(bytes_after(line, "//"));
        if (bytes_start(line, "//go:build"))
            return arena_copy(arena, bytes_after(line, "//go:build"));
        if (!bytes_start(comment, "+build "))
            continue;
        const char *any =
            strings_join(arena, bytes_split(arena, bytes_after(comment, " "), " \t"), "||");
        STRINGS_PRINTF(arena, &older, "(%s)",
                       strings_join(arena, bytes_split(arena, bytes_of(any), ","), "&&"));
    }
    return older.count ? strings_join(arena, older, "&&") : "linux";
}

/* As in scan_windows_amd64_test.go. */
static bool name_fits(struct arena *arena, const char *path) {
    struct strings parts = bytes_split(arena, bytes_of(path_stem(arena, path)), "_");
    if (*path_name(path) == '_')
        return false;
    parts.count -= text_ends(path, "_test.go") && parts.count;
    for (size_t i = parts.count; i-- > 1 && text_index(parts.items[i], platforms) >= 0;)
        if (!text_matches(parts.items[i], always))
            return false;
    return true;
}

bool go_tags_complete(struct arena *arena, const char *path, struct bytes source,
                      struct strings *tags) {
    struct expression expression = {arena, .given = *tags};
    struct bytes text = bytes_of(constraint_of(arena, bytes_without_bom(source)));
    int best = -1;
    /* The first reading collects the free tags. */
    for (unsigned chosen = 0;
         chosen <
         1U << (expression.free.count < MAX_FREE_TAGS ? expression.free.count : MAX_FREE_TAGS);
         chosen++) {
        expression.rest = text;
        expression.chosen = chosen;
        if (read_alternatives(&expression, 0) &&
            (best < 0 || __builtin_popcount(chosen) < __builtin_popcount((unsigned)best)))
            best = (int)chosen;
    }
    if (best < 0 || !name_fits(arena, path))
        return false;
    for (size_t i = 0; i < MAX_FREE_TAGS; i++)
        if (best >> i & 1)
            strings_add(arena, tags, expression.free.items[i]);
    return true;
}
