/* All that a maintainer needs to reproduce a finding without fuzzgate. */
#ifndef FUZZGATE_TRIAGE_BUNDLE_H
#define FUZZGATE_TRIAGE_BUNDLE_H

#include "triage/ledger.h"

/* `path` names a folder, or an archive by its ending. `build` is prepared; it need not be built. */
MUST_USE bool bundle_write(struct ledger *ledger, const struct builder *builder,
                           const struct build *build, const json_t *finding, struct bytes report,
                           const char *path, struct error *error);

#endif
