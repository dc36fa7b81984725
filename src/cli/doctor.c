#include "build/engines.h"
#include "build/kind.h"
#include "build/survey.h"
#include "cli/cli.h"
#include "os/confine.h"
#include "os/process.h"
#include "os/scratch.h"

static void put_row(struct page *page, json_t *rows, const char *name, const char *version,
                    struct blocker absence) {
    json_t *row = json_pack("{s:s, s:b}", "name", name, "works", !absence.fix);
    json_put_text(row, "version", version);
    json_put_text(row, "reason", absence.reason);
    json_put_text(row, "fix", absence.fix);
    json_array_append_new(rows, row);
    page_put(page, STYLE_PLAIN, "  %-10s ", name);
    page_put(page, absence.fix ? STYLE_WARN : STYLE_GOOD, absence.fix ? "no" : "works");
    page_line(page, STYLE_PLAIN, "     %s", absence.fix ? absence.fix : or_empty(version));
}

static void put_compiler(struct page *page, json_t *rows, const struct compiler_report *report) {
    const struct compiler *compiler = report->compiler;
    json_t *row = json_object();
    json_put_text(row, "name", compiler->name);
    json_put_text(row, "version", compiler->version);
    json_put_text(row, "path", compiler->path);
    json_t *sanitizers = json_put_array(row, "sanitizers");
    json_array_append_new(rows, row);
    page_put(page, STYLE_STRONG, "%s", compiler->name);
    page_line(page, STYLE_FAINT, "  %s, %s", compiler->version, compiler->path);
    FOR_EACH(one, *report)
        put_row(page, sanitizers, one->name, NULL, (struct blocker){.fix = one->fix});
}

static void put_languages_and_engines(struct call *call, struct toolchain *toolchain,
                                      bool has_compiler) {
    const char *needs[ENGINE_COUNT] = {[ENGINE_NATIVE] = "it needs clang, gcc or Rust"};
    bool works[ENGINE_COUNT] = {[ENGINE_NATIVE] = has_compiler};
    struct tool_reports tools = {0};
    json_t *languages = json_put_array(call->document, "toolchains"),
           *engines = json_put_array(call->document, "engines");
    for (const struct target_kind *const *kind = target_kinds; *kind; kind++)
        if ((*kind)->building->report_tools)
            (*kind)->building->report_tools(toolchain, &tools);
    page_line(&call->page, STYLE_STRONG, "other languages");
    FOR_EACH(tool, tools) {
        put_row(&call->page, languages, tool->name, tool->version, tool->absence);
        works[tool->engine] |= !tool->absence.reason;
        if (tool->engine_need)
            needs[tool->engine] = tool->engine_need;
    }
    page_line(&call->page, STYLE_STRONG, "engines");
    for (enum engine engine = ENGINE_NATIVE; engine < ENGINE_COUNT; engine++)
        put_row(&call->page, engines, engine_names[engine], NULL,
                needs[engine] && !works[engine] ? (struct blocker){needs[engine], needs[engine]}
                                                : engine_absence(toolchain, engine));
}

static bool put_confinement(struct call *call) {
    static const char *const guards[] = {
        [CONFINEMENT_LANDLOCK] = "a target can change no file outside its scratch space",
        [CONFINEMENT_LANDLOCK_AND_COPY] = "targets run in a copy of the project, because Landlock "
                                          "stops truncate() only from Linux 6.2 on",
        [CONFINEMENT_COPY] = "there is no Landlock, so targets run in a copy of the project, and "
                             "can still change a file by its absolute path"};
    static const char *const tmp[][2] = {
        [TMP_PRIVATE] = {"private", "what a target writes to /tmp goes to its scratch space"},
        [TMP_SHARED] = {"shared", "a target can write to the real /tmp"},
        [TMP_CLOSED] = {
            "closed",
            "a target cannot write to /tmp, where the project or its state lies; it has $TMPDIR"}};
    if (!scratch_make(&call->error))
        return false;
    enum confinement confinement = confinement_in_force();
    enum tmp_access access = confine_tmp_access();
    json_put_text(call->document, "confinement", confinement_names[confinement]);
    json_put_text(call->document, "tmp", tmp[access][0]);
    page_line(&call->page, STYLE_STRONG, "confinement");
    page_put(&call->page, confinement == CONFINEMENT_COPY ? STYLE_WARN : STYLE_GOOD, "  %s",
             confinement_names[confinement]);
    page_line(&call->page, STYLE_PLAIN, ": %s", guards[confinement]);
    page_line(&call->page, STYLE_PLAIN, "  %s", tmp[access][1]);
    return true;
}

enum status command_doctor(struct call *call) {
    static const char *const tools[][3] = {
        {"git", "git", "commits in receipts, `check` and `findings bisect` need it"},
        {"g++", "g++", "C++ harnesses need its library"},
        {"llvm-symbolizer", "llvm", "only suppressions need it, and only with clang"},
    };
    struct toolchain toolchain;
    json_t *compilers = json_put_array(call->document, "compilers"),
           *found = json_put_array(call->document, "tools");
    struct compiler_reports reports = {0};
    const char *best = NULL;
    if (!toolchain_init(&toolchain, &call->arena, NULL, &call->error) ||
        !survey_compilers(&toolchain, call->project.compiler, &reports, &call->error))
        return STATUS_ERROR;
    FOR_EACH(one, reports) {
        put_compiler(&call->page, compilers, one);
        best = !best && one->usable ? one->compiler->name : best;
    }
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
    put_languages_and_engines(call, &toolchain, best != NULL);
    if (!put_confinement(call))
        return STATUS_ERROR;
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
                  "sanitizers. On Debian: apt-get install clang-19 libclang-rt-19-dev");
    return best ? STATUS_PASS : STATUS_INCONCLUSIVE;
}
