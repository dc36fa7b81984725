/* Shared objects that fuzzgate compiles beside a program, for the program to open with dlopen. */
#pragma once

#include "kinds/c/build.h"

/* The text of share/open_plugin.c, which the build embeds. */
extern const char open_plugin_text[];

/* The flag with which that file is compiled. `paths` says where each of the plugins lies. */
const char *plugins_table_flag(struct arena *arena, struct c_plugins plugins, struct strings paths);

/* What follows a plugin's objects in its link command. */
void plugin_link_words(struct arena *arena, const struct c_program *plugin,
                       const struct variant *variant, struct strings *words);
