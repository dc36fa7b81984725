/* Shares corpora through a store, as <target>/<sha256>.tar.gz. A pack is named by its contents and
 * never changes, so writers need no lock. The state lists the inputs of the packs that it has met.
 */
#ifndef FUZZGATE_CORPUS_PACKS_H
#define FUZZGATE_CORPUS_PACKS_H

#include "corpus/remote.h"

struct shipment {
    uint64_t packs, inputs, bytes; /* inputs that the other end lacked */
    struct strings damaged;
};

/* `targets` are names. Each does what it can by the remote's deadline. */
MUST_USE bool packs_push(const struct remote *remote, const char *state, struct strings targets,
                         struct shipment *shipment, struct error *error);
MUST_USE bool packs_pull(const struct remote *remote, const char *state, struct strings targets,
                         struct shipment *shipment, struct error *error);

#endif
