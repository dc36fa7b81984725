/* init --ci: copies the workflows that come with fuzzgate into a repository. */
#include "base/files.h"
#include "base/git.h"
#include "base/text.h"
#include "catalog/discover.h"
#include "cli/cli.h"

enum { TEMPLATE_MAX_BYTES = 1 << 16 };

static const struct workflow {
    const char *forge, *template, *path;
} workflows[] = {
    {"github", "action.yml", ".github/actions/fuzzgate/action.yml"},
    {"github", "pull-request.yml", ".github/workflows/fuzzgate-pull-request.yml"},
    {"github", "nightly.yml", ".github/workflows/fuzzgate-nightly.yml"},
    {"gitlab", "gitlab.yml", ".gitlab/fuzzgate.yml"},
};

static bool write_one(struct call *call, const char *path, struct bytes text, const char *folder) {
    static const char marker[] = "FUZZGATE_FOLDER: .\n";
    struct buffer filled = {0};
    struct bytes rest = bytes_after(text, marker);
    bool there = path_exists(path);
    buffer_add(&filled, text);
    if (rest.data && folder) {
        buffer_truncate(&filled, text.size - rest.size - strlen(".\n"));
        buffer_printf(&filled, "%s\n%s", yaml_word(&call->arena, folder), rest.data);
    }
    bool ok =
        there || call->options.dry_run || file_replace(path, buffer_view(&filled), &call->error);
    if (ok)
        page_line(&call->page, there ? STYLE_WARN : STYLE_PLAIN,
                  there                   ? "%s is there already, and is left as it is."
                  : call->options.dry_run ? "Would write %s."
                                          : "Wrote %s.",
                  path_relative(call->project.root, path));
    if (ok && !there)
        json_push_text(json_object_get(call->document, "workflows"),
                       path_relative(call->project.root, path));
    buffer_release(&filled);
    return ok;
}

bool write_workflows(struct call *call) {
    struct arena *arena = &call->arena;
    struct toolchain toolchain;
    const char *folder = git_folder(arena), *root = call->project.root;
    const char *top =
        arena_copy(arena, (struct bytes){root, strlen(root) - (folder ? strlen(folder) + 1 : 0)});
    bool gitlab = strcmp(call->options.ci, "gitlab") == 0;
    if (!toolchain_init(&toolchain, arena, NULL, &call->error))
        return false;
    json_object_set_new(call->document, "workflows", json_array());
    for (const struct workflow *one = workflows; one < workflows + LENGTH(workflows); one++) {
        const char *template =
            arena_printf(arena, "%s/ci/%s", toolchain.support_folder, one->template);
        struct bytes text = file_contents(arena, template, TEMPLATE_MAX_BYTES);
        if (strcmp(one->forge, call->options.ci) != 0)
            continue;
        if (!text.size)
            return error_set(&call->error, "%s is missing: install fuzzgate again", template);
        if (!write_one(call, path_join(arena, top, one->path), text, folder))
            return false;
    }
    const char *pipeline = path_join(arena, top, ".gitlab-ci.yml");
    if (gitlab && path_exists(pipeline) && !file_mentions(pipeline, "fuzzgate.yml"))
        page_line(&call->page, STYLE_PLAIN,
                  "Add `- local: .gitlab/fuzzgate.yml` under `include` in .gitlab-ci.yml.");
    else if (gitlab && !write_one(call, pipeline,
                                  bytes_of("include:\n  - local: .gitlab/fuzzgate.yml\n"), NULL))
        return false;
    page_line(&call->page, STYLE_PLAIN,
              "Set the CI variable FUZZGATE_SOURCE to the git URL of fuzzgate, unless the runner "
              "has it installed%s.",
              gitlab ? ", and GITLAB_TOKEN for the note" : "");
    return true;
}
