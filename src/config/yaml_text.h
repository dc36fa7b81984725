/* Writes values in YAML's flow style. */
#pragma once

#include "base/memory.h"

#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"

void yaml_quote(struct buffer *out, const char *text);
/* These quote only what needs it. */
const char *yaml_word(struct arena *arena, const char *text);
const char *yaml_list(struct arena *arena, struct strings texts);
