/* What is remarkable about an operation of a patch, given the document that it meets. */
#pragma once

#include "kinds/model/player/value.h"

/* The document after the operation; NULL if RFC 6902 refuses that. */
const struct value *patch_apply(struct arena *arena, const struct value *document,
                                const struct value *operation);

struct patch_trait {
    const char *text;      /* the same for the operations that one cause is likely to spoil */
    const char *operation; /* its name, if the text stands for two; else NULL */
};

/* Of the first operation that is invalid, or else of the last. The patch is not empty. Without a
 * document, only the way that the last is written counts. */
struct patch_trait patch_trait(struct arena *arena, const struct value *document,
                               const struct value *patch);
