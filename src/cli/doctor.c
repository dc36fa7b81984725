#include "base/process.h"
#include "build/languages.h"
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

static bool put_row(struct call *call, json_t *rows, const char *name, const char *version,
                    struct obstacle absence) {
    json_t *row = json_pack("{s:s, s:b}", "name", name, "works", !absence.reason);
    json_put_text(row, "version", version);
    json_put_text(row, "reason", absence.reason);
    json_put_text(row, "fix", absence.fix);
    json_array_append_new(rows, row);
    page_put(&call->page, STYLE_PLAIN, "  %-10s ", name);
    page_put(&call->page, absence.reason ? STYLE_WARN : STYLE_GOOD,
             absence.reason ? "no" : "works");
    page_line(&call->page, STYLE_PLAIN, "     %s",
              absence.reason ? absence.fix
              : version      ? version
                             : "");
    return !absence.reason;
}

/* Returns the engines that they bring or can use. */
static unsigned put_languages(struct call *call, struct toolchain *toolchain) {
    json_t *rows = json_array();
    struct obstacle rust = {0}, nightly = {0}, go = {0}, python = {0};
    const struct compiler *found[] = {rust_find(toolchain, ".", NULL, false, &rust),
                                      rust_find(toolchain, ".", NULL, true, &nightly),
                                      go_find(toolchain, NULL, &go),
                                      python_find(toolchain, NULL, &python)};
    const char *versions[LENGTH(found)];
    if (!found[1] || !rust_has_sanitizers(found[1]))
        nightly = (struct obstacle){"only nightly Rust has it",
                                    "for AddressSanitizer: rustup toolchain install nightly"};
    for (size_t i = 0; i < LENGTH(found); i++)
        versions[i] = found[i] ? found[i]->version : NULL;
    json_object_set_new(call->document, "toolchains", rows);
    page_line(&call->page, STYLE_STRONG, "other languages");
    unsigned engines =
        put_row(call, rows, "rust", versions[0], rust) ? ENGINE_BIT(ENGINE_NATIVE) : 0;
    put_row(call, rows, "rust-asan", nightly.reason ? NULL : versions[1], nightly);
    engines |= put_row(call, rows, "go", versions[2], go) ? ENGINE_BIT(ENGINE_GO) : 0;
    return engines |
           (put_row(call, rows, "python", versions[3], python) ? ENGINE_BIT(ENGINE_ATHERIS) : 0);
}

static void put_engines(struct call *call, struct toolchain *toolchain, unsigned working) {
    static const char *const needs[ENGINE_COUNT] = {[ENGINE_NATIVE] = "it needs clang, gcc or Rust",
                                                    [ENGINE_GO] = "it comes with Go",
                                                    [ENGINE_ATHERIS] =
                                                        "it needs Python with Atheris"};
    json_t *rows = json_array();
    json_object_set_new(call->document, "engines", rows);
    page_line(&call->page, STYLE_STRONG, "engines");
    for (enum engine engine = ENGINE_NATIVE; engine < ENGINE_COUNT; engine++)
        put_row(call, rows, engine_names[engine], NULL,
                needs[engine] && !(working & ENGINE_BIT(engine))
                    ? (struct obstacle){needs[engine], needs[engine]}
                    : engine_absence(toolchain, engine));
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
    put_engines(call, &toolchain,
                put_languages(call, &toolchain) | (best ? ENGINE_BIT(ENGINE_NATIVE) : 0));
    json_put_text(call->document, "default_compiler", best);
    json_put_count(call->document, "cores", usable_cores());
    json_object_set_new(call->document, "ready", json_boolean(best != NULL));
    if (best)
        page_line(&call->page, STYLE_PLAIN,
                  "Ready: the native engine works, with %s by default, on %zu cores.", best,
                  usable_cores());
    else
        page_line(&call->page, STYLE_WARN,
                  "Not ready for C and C++: no compiler can build with the address and undefined "
                  "sanitizers. On "
                  "Debian: apt-get install clang-19 libclang-rt-19-dev");
    return best ? STATUS_PASS : STATUS_INCONCLUSIVE;
}
