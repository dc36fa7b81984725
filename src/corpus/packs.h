/* Shares corpora through a store, as <target>/<sha256>.tar.gz. A pack is named by its contents and
 * never changes, so writers need no lock. The state lists the inputs of the packs that it has seen.
 * A pack that was pruned leaves an empty <target>/<sha256>.pruned-<time>, so that nobody pushes its
 * inputs again. */
#pragma once

#include "corpus/remote.h"

struct shipment {
    uint64_t packs, inputs, bytes; /* inputs that the other end lacked */
    struct strings damaged;
    struct strings unpacked; /* the packs that a pull has read whole */
};

/* `targets` are names. Each does what it can by the remote's deadline. */
MUST_USE bool packs_push(const struct remote *remote, const char *state, struct strings targets,
                         struct shipment *shipment, struct error *error);
MUST_USE bool packs_pull(const struct remote *remote, const char *state, struct strings targets,
                         struct shipment *shipment, struct error *error);

/* Afterwards a pull fetches all of the target's packs, and a push sends all of its inputs. */
void packs_forget(const char *state, const char *target);

/* Sends the target's whole corpus in new packs, and only then removes the packs `old`. Any other
 * pack stays, so others may push and prune meanwhile. */
MUST_USE bool packs_replace(const struct remote *remote, const char *state, const char *target,
                            struct strings old, struct shipment *shipment, struct error *error);
