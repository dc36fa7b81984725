/* The part of a receipt that follows from the rest: verdict, evidence line, claim and next. */
#ifndef FUZZGATE_GATE_CONCLUSION_H
#define FUZZGATE_GATE_CONCLUSION_H

#include "gate/verdict.h"

/* New, with room for the conclusion at its top. */
json_t *receipt_begin(const char *id);
void receipt_conclude(json_t *receipt, const struct config *config, struct circumstances run);

/* Sets `reason`, `fix` and `output`, or removes those that it lacks. */
void put_why(json_t *object, struct obstacle why);

/* The own engine of Go, Python or a model is no fallback, and needs no reason given. */
bool is_fallback(const char *engines, const char *engine_reason);

#endif
