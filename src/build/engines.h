/* Which engines a target gets, and the programs that each of them needs. */
#pragma once

#include "build/state.h"

/* Chooses the engines, and names the variants that have to be built for them. */
void engines_plan(struct builder *builder, struct build *build);
/* Once those are built, adds the variants that run them through `run-command`. */
void engines_settle(struct builder *builder, struct build *build);

/* Why an engine cannot run on this machine; no blocker if it can. */
struct blocker engine_absence(struct toolchain *toolchain, enum engine engine);
