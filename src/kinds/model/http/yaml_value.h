/* Reads a file of JSON or YAML as a value. */
#pragma once

#include "base/error.h"
#include "kinds/model/player/value.h"

/* Scalars get their types by the core schema of YAML 1.2. What an alias repeats is shared. Errors
 * name the file and the line. */
MUST_USE bool yaml_value_parse(struct arena *arena, const char *path, struct bytes text,
                               const struct value **root, struct error *error);
