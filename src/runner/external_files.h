/* The files that go to an external engine, and those that come back. */
#pragma once

#include "runner/external_state.h"

/* Fills the folder of inputs, and writes the dictionary. */
MUST_USE bool external_load(struct external_run *external, struct error *error);
void external_feed(void *fuzzer, struct bytes input);
/* Copies what the engine has kept into the corpus. */
MUST_USE bool external_save_kept(struct external_run *external, const struct lane *lane,
                                 struct error *error);
/* Returns how many crashes it reported, or -1 if some have to wait. */
int external_report_crashes(struct external_run *external, struct lane *lane);
