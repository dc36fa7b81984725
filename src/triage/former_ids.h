/* Decides which present ids an entry of known.yaml stands for, where its own id was coarser. */
#pragma once

#include "triage/state.h"

/* Several causes may share a coarse id, and only the one that the entry's input shows was
 * accepted. So that cause alone keeps the entry's id as its former one. `input` has shown `faults`.
 * The inputs of other entries are run if they are needed, until `deadline`. */
void former_ids_settle(struct triage *triage, struct faults faults, struct bytes input,
                       double deadline);
