#include "audit/template.h"

#include "base/files.h"
#include "base/json.h"
#include "base/text.h"

enum { TEMPLATE_MAX_BYTES = 1 << 16 };

bool template_load(struct arena *arena, const char *users_folder, const char *support_folder,
                   const char *name, struct template *template, struct error *error) {
    SCOPED(buffer) text = {0};
    const char *path = users_folder && (!path_is_folder(users_folder) ||
                                        path_exists(path_join(arena, users_folder, name)))
                           ? path_join(arena, users_folder, name)
                           : arena_printf(arena, "%s/prompts/%s", support_folder, name);
    bool ok = file_read(path, TEMPLATE_MAX_BYTES, &text, error);
    template->text = arena_copy(arena, bytes_without_bom(buffer_view(&text)));
    for (struct bytes rest = bytes_of(template->text);
         ok && (rest = bytes_after(rest, "{{")).data;) {
        const char *hole = arena_copy(arena, bytes_trim(bytes_until(rest, "}\n")));
        if (text_index(hole, template->holes) < 0)
            ok = error_usage(error, "%s: there is no {{%s}}", path, hole) ||
                 error_suggest(error, hole, template->holes);
    }
    error->usage |= !ok;
    return ok;
}

const char *template_fill(struct arena *arena, struct template template,
                          const char *const *fillings) {
    SCOPED(buffer) prompt = {0};
    const char *at = template.text;
    for (const char *hole; (hole = strstr(at, "{{"));) {
        struct bytes name = bytes_until(bytes_of(hole + 2), "}\n");
        buffer_add(&prompt, (struct bytes){at, (size_t)(hole - at)});
        buffer_add_text(&prompt,
                        fillings[text_index(arena_copy(arena, bytes_trim(name)), template.holes)]);
        at = name.data + name.size + text_starts(name.data + name.size, "}}") * strlen("}}");
    }
    buffer_add_text(&prompt, at);
    json_auto_t *valid = json_from_bytes(buffer_view(&prompt));
    return arena_text(arena, json_string_value(valid));
}
