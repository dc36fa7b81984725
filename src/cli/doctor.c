#include "base/process.h"
#include "build/survey.h"
#include "cli/cli.h"

/* Whether it can build and run with the default sanitizers. */
static bool put_compiler(struct page *page, const json_t *compiler) {
    const json_t *sanitizer;
    bool usable = true;
    page_put(page, STYLE_STRONG, "%s", json_text(compiler, "name"));
    page_line(page, STYLE_FAINT, "  %s, %s", json_text(compiler, "version"),
              json_text(compiler, "path"));
    JSON_EACH(sanitizer, json_object_get(compiler, "sanitizers")) {
        bool works = json_is_true(json_object_get(sanitizer, "works"));
        page_put(page, STYLE_PLAIN, "  %-10s ", json_text(sanitizer, "name"));
        page_put(page, works ? STYLE_GOOD : STYLE_WARN, works ? "works" : "no");
        page_line(page, STYLE_PLAIN, "     %s", json_text(sanitizer, "fix"));
        usable &= works || !(json_text_is(sanitizer, "name", "address") ||
                             json_text_is(sanitizer, "name", "undefined"));
    }
    return usable;
}

enum status command_doctor(struct call *call) {
    static const char *const tools[][3] = {
        {"git", "git", "commits in receipts, `check` and `findings bisect` need it"},
        {"g++", "g++", "C++ harnesses need its library"},
        {"llvm-symbolizer", "llvm", "only suppressions need it, and only with clang"},
    };
    struct toolchain toolchain;
    json_t *compilers = json_array(), *found = json_array(), *compiler;
    const char *best = NULL;
    json_object_set_new(call->document, "compilers", compilers);
    json_object_set_new(call->document, "tools", found);
    if (!toolchain_init(&toolchain, &call->arena, NULL, &call->error) ||
        !survey_compilers(&toolchain, call->project.compiler, compilers, &call->error))
        return STATUS_ERROR;
    JSON_EACH(compiler, compilers)
        if (put_compiler(&call->page, compiler) && !best)
            best = json_text(compiler, "name");
    for (size_t i = 0; i < LENGTH(tools); i++) {
        const char *versioned = arena_printf(&call->arena, "%s%s", tools[i][0],
                                             best && strchr(best, '-') ? strchr(best, '-') : "");
        bool there =
            program_find(&call->arena, tools[i][0]) || program_find(&call->arena, versioned);
        json_array_append_new(found, json_pack("{s:s, s:b}", "name", tools[i][0], "works", there));
        if (!there)
            page_line(&call->page, STYLE_PLAIN, "%s is missing: %s (on Debian: %s)", tools[i][0],
                      tools[i][2], tools[i][1]);
    }
    json_object_set_new(
        call->document, "engines",
        json_pack("[{s:s, s:b}]", "name", native_driver.name, "works", best != NULL));
    json_put_text(call->document, "default_compiler", best);
    json_put_count(call->document, "cores", usable_cores());
    json_object_set_new(call->document, "ready", json_boolean(best != NULL));
    if (best)
        page_line(&call->page, STYLE_PLAIN,
                  "Ready: the native engine works, with %s by default, on %zu cores.", best,
                  usable_cores());
    else
        page_line(&call->page, STYLE_WARN,
                  "Not ready: no compiler can build with the address and undefined sanitizers. On "
                  "Debian: apt-get install clang-19 libclang-rt-19-dev");
    return best ? STATUS_PASS : STATUS_INCONCLUSIVE;
}
