#include "kinds/project/diagnose.h"

#include "base/text.h"
#include "build/kind.h"
#include "kinds/project/symbols.h"

#include <regex.h>

enum { NAMED_SYMBOLS = 3, SHOWN_BYTES = 2000, SEARCHED_BYTES = 1 << 20 };

enum lack {
    LACK_TOOL,
    LACK_PACKAGE,
    LACK_LIBRARY,
    LACK_HEADER,
    LACK_MACRO,
    LACK_SOURCE,
    LACK_NAMESPACE,
    LACK_STATED
};

/* The first group of each is the name of what is missing. A configure script reports optional
 * things in the same words, so these match only what ends a build. The first match counts. */
static const struct sign {
    const char *pattern;
    enum lack lack;
} signs[] = {
    {"fatal error: '([^']+)' file not found", LACK_HEADER},
    {"fatal error: ([^ :]+): No such file", LACK_HEADER},
    {"error: no member named '(__1|__fs)' in namespace 'std'", LACK_NAMESPACE},
    {"error: [^ ]*std::(__1|__fs)[^ ]* has not been declared", LACK_NAMESPACE},
    {"cannot find -l([^ :]+)", LACK_LIBRARY},
    {"^  Cannot find source file:\n+ +([^\n]+)", LACK_SOURCE},
    {"ERROR: File ([^ ]+) does not exist", LACK_SOURCE},
    {"^  Could NOT find ([^ :,]+)", LACK_PACKAGE},
    {"^  By not providing \"Find([^\"]+)\\.cmake\"", LACK_PACKAGE},
    {"^  Could not find a package configuration file provided by \"([^\"]+)\"", LACK_PACKAGE},
    {"ERROR: Dependency (lookup for )?[\"']?([^\"' ]+)", LACK_PACKAGE},
    {"ERROR: C(\\+\\+)? (shared or static )?library '([^']+)' not found", LACK_LIBRARY},
    {"ERROR: C(\\+\\+)? header '([^']+)' not", LACK_HEADER},
    {"ERROR: Program '([^']+)' not found", LACK_TOOL},
    {"ERROR: Could not detect (Ninja)", LACK_TOOL},
    {"Package requirements \\([ \t\n]*([^ )]+)", LACK_PACKAGE},
    {"'([^']+)'[^\n]* not found\n+CMake Error at [^\n]*FindPkgConfig", LACK_PACKAGE},
    {"Can't exec \"([^\"]+)\"", LACK_TOOL},
    {"(Libtool) library used but", LACK_TOOL},
    {"possibly undefined macro: ([A-Z0-9_]+)", LACK_MACRO},
    {"^configure: error: ([^\n]*(not found|ould not|annot find|n't find|missing|require|need|nable "
     "to)[^\n]*)",
     LACK_STATED},
    {"([^ :\n]+): command not found", LACK_TOOL},
    {"sh: [0-9]+: ([^ :\n]+): not found", LACK_TOOL},
    {"^make[^:\n]*: ([^ :/\n]+): No such file or directory\nmake[^\n]*Error 127", LACK_TOOL},
};

static const char *match(struct arena *arena, const struct sign *sign, const char *text) {
    enum { MAX_GROUPS = 4 };
    regmatch_t groups[MAX_GROUPS];
    regex_t pattern;
    if (regcomp(&pattern, sign->pattern, REG_EXTENDED | REG_NEWLINE) != 0)
        return NULL;
    bool found = regexec(&pattern, text, MAX_GROUPS, groups, 0) == 0;
    regmatch_t name = groups[sign->lack == LACK_STATED ? 1 : pattern.re_nsub];
    regfree(&pattern);
    return found ? arena_copy(arena,
                              (struct bytes){text + name.rm_so, (size_t)(name.rm_eo - name.rm_so)})
                 : NULL;
}

const char *diagnose_header(struct arena *arena, struct bytes output) {
    const char *text = arena_copy(arena, output), *name = NULL;
    for (size_t i = 0; !name && signs[i].lack == LACK_HEADER; i++)
        name = match(arena, &signs[i], text);
    return name;
}

struct blocker diagnose_dependency(struct arena *arena, struct bytes output) {
    static const struct {
        const char *what, *before, *after;
    } words[] = {
        [LACK_TOOL] = {"the program ", "install ", ""},
        [LACK_PACKAGE] = {"the package ", "install the development package of ",
                          ", or turn off the part that needs it under `configure`"},
        [LACK_LIBRARY] = {"the library ", "install the development package of ",
                          ", or add its folder to `ldflags` with -L"},
        [LACK_HEADER] = {"the header ", "install the development package that has ",
                         ", or another version if that is installed; or add its folder to `cflags` "
                         "with -I"},
        [LACK_MACRO] = {"the Autoconf macro ", "install the package that defines ",
                        ", such as libtool, pkg-config, gettext or autoconf-archive"},
        [LACK_SOURCE] = {"the source file ", "check out or generate ", "; git must not ignore it"},
        [LACK_NAMESPACE] =
            {"libc++'s private namespace ", "take `",
             "::` out of the names in the source; the standard names work with every C++ library"},
    };
    const char *text = arena_copy(arena, bytes_tail(output, SEARCHED_BYTES));
    for (const struct sign *sign = signs; sign < signs + LENGTH(signs); sign++) {
        const char *name = match(arena, sign, text);
        if (!name)
            continue;
        struct blocker blocker = blocker_of_output(arena, output, "");
        if (sign->lack == LACK_STATED) {
            blocker.reason = arena_printf(arena, "configure failed: %s", name);
            blocker.fix =
                "install what it names, or turn off the part that needs it under `configure`";
            return blocker;
        }
        blocker.reason = arena_printf(arena, "its build needs %s%s, which was not found",
                                      words[sign->lack].what, name);
        blocker.fix =
            arena_printf(arena, "%s%s%s", words[sign->lack].before, name, words[sign->lack].after);
        return blocker;
    }
    return (struct blocker){0};
}

struct blocker diagnose_step(struct arena *arena, struct bytes output, bool is_link) {
    struct blocker blocker = diagnose_dependency(arena, output);
    return blocker.reason ? blocker
                          : blocker_of_output(arena, output,
                                              is_link ? "add the missing library to `ldflags`"
                                                      : "fix the source, or give it what it needs "
                                                        "under `cflags` or `configure`");
}

struct blocker diagnose_symbols(struct arena *arena, struct strings missing, struct bytes output) {
    struct strings names = {0};
    for (size_t i = 0; i < missing.count && i < NAMED_SYMBOLS; i++)
        strings_add(arena, &names, symbol_identifier(arena, missing.items[i]));
    return (struct blocker){arena_printf(arena,
                                         "nothing that its build compiles or links defines %s%s",
                                         strings_join(arena, names, ", "),
                                         missing.count > names.count ? " and more" : ""),
                            "turn that part of the project on under `configure`, or install its "
                            "library and add that to `ldflags`",
                            arena_copy(arena, bytes_tail(output, SHOWN_BYTES))};
}
