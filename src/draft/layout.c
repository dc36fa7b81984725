#include "draft/layout.h"

#include "base/files.h"
#include "base/text.h"
#include "config/sources.h"
#include "draft/names.h"

enum { MAX_NAME_BYTES = 60 };

const char *draft_plain_name(struct arena *arena, const struct draft *draft) {
    const char *name = name_in_snake_case(arena, draft->function);
    return target_name_from(arena, arena_printf(arena, "%.*s", MAX_NAME_BYTES, name));
}

static bool has_entry(struct arena *arena, const char *path) {
    return strings_contain(folder_list(arena, path_folder(arena, path)), path_name(path));
}

static bool is_taken(struct workspace *workspace, struct drafts others, const struct draft *draft) {
    const struct draft_layout *layout = &draft->layout;
    FOR_EACH(other, others)
        if (*other != draft && (*other)->state != DRAFT_DROPPED &&
            text_equal((*other)->layout.name, layout->name))
            return true;
    return layout->is_taken || targets_find(&workspace->project->config.targets, layout->name) ||
           has_entry(workspace->arena, layout->path) ||
           has_entry(workspace->arena,
                     arena_printf(workspace->arena, "%s" UNREVIEWED_ENDING, layout->path));
}

/* First the function's name alone, then with that of its owner, then with a number. */
static struct draft_layout layout_for(struct workspace *workspace, const struct draft *draft,
                                      int attempt) {
    struct arena *arena = workspace->arena;
    const struct entry_point *entry = draft->entry;
    if (!entry) {
        const char *name = draft_plain_name(arena, draft);
        name = attempt > 1 ? arena_printf(arena, "%s_%d", name, attempt) : name;
        return (struct draft_layout){
            name, arena_printf(arena, "fuzz/%s%s", name, strrchr(workspace->stub, '.'))};
    }
    struct strings words = name_words(arena, attempt > 1 ? entry->owner : "");
    strings_extend(arena, &words, name_words(arena, entry->function));
    if (attempt > 2)
        STRINGS_PRINTF(arena, &words, "%d", attempt - 1);
    return workspace->drafting->lay_out(arena, entry, words);
}

void draft_lay_out(struct workspace *workspace, struct drafts others, struct draft *draft) {
    int attempt = 0;
    do
        draft->layout = layout_for(workspace, draft, ++attempt);
    while (is_taken(workspace, others, draft));
}

bool draft_write(struct arena *arena, const struct draft *draft, struct error *error) {
    struct draft_manifest manifest = draft->layout.manifest;
    SCOPED(buffer) text = {0};
    if (!file_replace(draft->layout.path, bytes_of(draft->text), error))
        return false;
    if (!manifest.path || file_mentions(manifest.path, manifest.entry))
        return true;
    if (!path_exists(manifest.path))
        buffer_add_text(&text, manifest.start);
    else if (!file_read(manifest.path, SOURCE_MAX_BYTES, &text, error))
        return false;
    buffer_add_text(&text, manifest.entry);
    return file_replace(path_real(arena, manifest.path), buffer_view(&text), error);
}

const char *draft_definition(struct workspace *workspace, const struct draft *draft, bool on_trial,
                             struct strings seeds) {
    struct arena *arena = workspace->arena;
    const char *end =
        seeds.count ? arena_printf(arena, ", seeds: %s}", yaml_list(arena, seeds)) : "}";
    if (draft->entry)
        return arena_printf(arena, "{%s: %s%s%s%s", workspace->kind->name,
                            yaml_word(arena, draft->layout.place), on_trial ? ", binary: " : "",
                            on_trial ? yaml_word(arena, draft->layout.name) : "", end);
    const char *whole = workspace->definition, *stub = yaml_word(arena, workspace->stub);
    const char *at = strstr(whole, stub), *rest = at + strlen(stub);
    return arena_printf(arena, "%.*s%s%.*s%s", (int)(at - whole), whole,
                        yaml_word(arena, on_trial ? draft->trial_path : draft->layout.path),
                        (int)strlen(rest) - 1, rest, end);
}
