/* Tells the project from its dependencies, among the folders that a build expects under $SRC. */
#pragma once

#include "config/project.h"

/* What the project is called by its `origin`, by the project.yaml in `beside`, and by its folder.
 * The surest comes first. */
struct strings own_names(struct project *project, const char *beside);

/* Higher for a surer name, and 0 for none of them. */
size_t own_name_rank(struct strings names, const char *name);

/* The folder under $SRC in which a script's text expects the project; or NULL. */
const char *own_name_in_script(struct arena *arena, const char *script, struct strings names);

/* The value of a top-level key of the project.yaml in `beside`; or NULL. */
const char *project_yaml_value(struct arena *arena, const char *beside, const char *key);
