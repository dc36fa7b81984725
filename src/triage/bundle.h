/* All that a maintainer needs to reproduce a finding without fuzzgate. */
#pragma once

#include "triage/finding_store.h"

/* `document` is the finding as the manifest shows it. `path` names a folder, or an archive by its
 * ending. `build` is prepared; it need not be built. */
MUST_USE bool bundle_write(struct finding_store *store, const struct builder *builder,
                           const struct build *build, const json_t *document, struct bytes report,
                           const char *path, struct error *error);
