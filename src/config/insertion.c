#include "config/insertion.h"

#include "base/text.h"
#include "config/project.h"

static bool is_blank(struct bytes line) {
    line = bytes_trim(line);
    return !line.size || *line.data == '#';
}

static size_t count_targets(struct arena *arena, struct bytes text) {
    struct config config;
    return config_parse(arena, CONFIG_NAME, text, &config, &(struct error){0})
               ? config.targets.count
               : 0;
}

struct bytes config_with_targets(struct arena *arena, struct bytes text, struct strings lines) {
    struct bytes rest = bytes_without_bom(text), line;
    bool found = false;
    while (!found && bytes_next_line(&rest, &line))
        found = bytes_start(line, "targets:") && is_blank(bytes_after(line, ":"));
    if (!found && count_targets(arena, text))
        return (struct bytes){0};
    bool has_key = found;
    struct bytes head = {text.data, text.size - rest.size}, later = rest;
    const char *ending = bytes_contain(head, "\r\n") ? "\r\n" : "\n";
    int indent = 0;
    for (found = false; !found && bytes_next_line(&later, &line);)
        if ((found = !is_blank(line)))
            indent = (int)(bytes_trim(line).data - line.data);
    struct buffer out = {0};
    buffer_add(&out, head);
    if (head.size && head.data[head.size - 1] != '\n')
        buffer_add_text(&out, ending);
    if (!has_key)
        buffer_printf(&out, "targets:%s", ending);
    FOR_EACH(target, lines)
        buffer_printf(&out, "%*s%s%s", indent ? indent : 2, "", *target, ending);
    buffer_add(&out, rest);
    struct bytes result = arena_keep(arena, &out);
    return count_targets(arena, result) == count_targets(arena, text) + lines.count
               ? result
               : (struct bytes){0};
}
