#include "kinds/c/plugins.h"

static void add_literal(struct buffer *out, const char *text) {
    buffer_add_text(out, "\"");
    for (const unsigned char *at = (const unsigned char *)text; *at; at++)
        buffer_printf(out, *at < ' ' || strchr("\"\\?", *at) ? "\\%03o" : "%c", *at);
    buffer_add_text(out, "\",");
}

const char *plugins_table_flag(struct arena *arena, struct c_plugins plugins,
                               struct strings paths) {
    SCOPED(buffer) flag = {0};
    buffer_add_text(&flag, "-DPLUGINS=");
    for (size_t i = 0; i < plugins.count; i++) {
        buffer_add_text(&flag, "{");
        add_literal(&flag, plugins.items[i].made_as);
        add_literal(&flag, paths.items[i]);
        buffer_add_text(&flag, "},");
    }
    return arena_copy(arena, buffer_view(&flag));
}

/* The program has the sanitizers' runtimes, and C++'s library if a plugin needs it. */
void plugin_link_words(struct arena *arena, const struct c_program *plugin,
                       const struct variant *variant, struct strings *words) {
    strings_extend(arena, words, plugin->libraries);
    variant_library_flags(arena, variant, words);
    STRINGS_ADD(arena, words, "-shared", WRAP_DLOPEN);
}
