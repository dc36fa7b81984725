/* Private working folders that read like a project's root. Small data files are copied, so that a
 * target may open them for writing; all else is a link, so that a large tree costs no more. */
#pragma once

#include "base/error.h"

/* Makes a new one in the scratch folder. Its `..` reads like the root's parent. With `copied`, its
 * links lead into a copy of the project, which all mirrors of that root share; `source` is that or
 * the root. Logs name the project's real paths, and not the mirror's. */
MUST_USE bool mirror_make(struct arena *arena, const char *root, bool copied, const char **folder,
                          const char **source, struct error *error);

/* Copies the project to its own path below `top`, where its `..` reads like the root's parent. */
MUST_USE bool mirror_copy(struct arena *arena, const char *root, const char *top, const char **copy,
                          struct error *error);

/* Makes `relative` and each folder on the way to it a folder of the mirror's own. */
MUST_USE bool mirror_own_folder(const char *folder, const char *relative, struct error *error);
