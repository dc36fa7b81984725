/* init --ci: copies the workflows that come with fuzzgate into a repository. */
#include "base/files.h"
#include "base/mask.h"
#include "cli/cli.h"
#include "config/yaml_text.h"
#include "os/git.h"

enum { TEMPLATE_MAX_BYTES = 1 << 16 };

/* For a project without a pipeline. GitLab makes none for a job in `.post` alone. */
static const char first_pipeline[] = "include:\n"
                                     "  - local: .gitlab/fuzzgate.yml\n"
                                     "# Remove this once the pipeline has other jobs.\n"
                                     "fuzzgate:\n"
                                     "  stage: test\n";

static const struct workflow {
    const char *forge, *template, *path;
} workflows[] = {
    {"github", "action.yml", ".github/actions/fuzzgate/action.yml"},
    {"github", "pull-request.yml", ".github/workflows/fuzzgate-pull-request.yml"},
    {"github", "nightly.yml", ".github/workflows/fuzzgate-nightly.yml"},
    {"gitlab", "gitlab.yml", ".gitlab/fuzzgate.yml"},
};

/* Replaces the value of the template's variable `name`, if it has that and there is a `value`. */
static const char *fill(struct arena *arena, const char *text, const char *name,
                        const char *value) {
    const char *key = arena_printf(arena, " %s: ", name), *at = strstr(text, key);
    if (!at || !value)
        return text;
    return arena_printf(arena, "%.*s%s%s%s", (int)(at - text), text, key, yaml_word(arena, value),
                        strchrnul(at, '\n'));
}

static bool write_one(struct call *call, const char *path, const char *text) {
    const char *shown = path_relative(call->project.root, path);
    if (path_exists(path)) {
        page_line(&call->page, STYLE_WARN, "%s is there already, and is left as it is.", shown);
        return true;
    }
    if (!call->options.dry_run && !file_replace(path, bytes_of(text), &call->error))
        return false;
    page_line(&call->page, STYLE_PLAIN, "%s %s.", call->options.dry_run ? "Would write" : "Wrote",
              shown);
    json_push_text(json_object_get(call->document, "workflows"), shown);
    return true;
}

bool write_workflows(struct call *call) {
    struct arena *arena = &call->arena;
    struct toolchain toolchain;
    const char *folder = git_folder(arena), *root = call->project.root;
    const char *top =
        arena_copy(arena, (struct bytes){root, strlen(root) - (folder ? strlen(folder) + 1 : 0)});
    bool gitlab = strcmp(call->options.ci, "gitlab") == 0;
    const char *source = call->options.source;
    if (source && (strchr(source, '$') || strcmp(masked(arena, source), source) != 0))
        return error_refuse(&call->error,
                            "give a URL that anybody who opens a pull request may clone, or "
                            "install fuzzgate on the runner",
                            "--source is written into files that you commit, so it cannot hold "
                            "credentials or a variable");
    if (!toolchain_init(&toolchain, arena, NULL, &call->error))
        return false;
    json_put_array(call->document, "workflows");
    for (const struct workflow *one = workflows; one < workflows + LENGTH(workflows); one++) {
        const char *template =
            arena_printf(arena, "%s/ci/%s", toolchain.support_folder, one->template);
        struct bytes text = file_contents(arena, template, TEMPLATE_MAX_BYTES);
        if (strcmp(one->forge, call->options.ci) != 0)
            continue;
        if (!text.size)
            return error_set(&call->error, "%s is missing: install fuzzgate again", template);
        if (!write_one(call, path_join(arena, top, one->path),
                       fill(arena, fill(arena, text.data, "FUZZGATE_FOLDER", folder),
                            "FUZZGATE_SOURCE", source)))
            return false;
    }
    const char *pipeline = path_join(arena, top, ".gitlab-ci.yml");
    if (gitlab && path_exists(pipeline) && !file_mentions(pipeline, "fuzzgate.yml"))
        page_line(&call->page, STYLE_PLAIN,
                  "Add `- local: .gitlab/fuzzgate.yml` under `include` in .gitlab-ci.yml. The job "
                  "then joins the pipelines that your other jobs make.");
    else if (gitlab && !write_one(call, pipeline, first_pipeline))
        return false;
    if (!source)
        page_line(&call->page, STYLE_WARN,
                  "Put the git URL of fuzzgate after FUZZGATE_SOURCE in the workflows, unless the "
                  "runner has it installed; --source does that.");
    if (gitlab)
        page_line(&call->page, STYLE_PLAIN,
                  "For a note on the merge request, set the CI variable GITLAB_TOKEN.");
    return true;
}
