/* The text of a prompt, with holes such as {{source}}. */
#pragma once

#include "base/error.h"

struct template {
    const char *text;
    const char *const *holes; /* the names that it may use; ends in NULL */
};

/* Reads the file `name` from the user's folder, which may be NULL, or else from our own. Set the
 * holes first. */
MUST_USE bool template_load(struct arena *arena, const char *users_folder,
                            const char *support_folder, const char *name, struct template *template,
                            struct error *error);

/* `fillings` are in the order of the holes. The result is valid UTF-8. */
const char *template_fill(struct arena *arena, struct template template,
                          const char *const *fillings);
