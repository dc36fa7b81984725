/* A receipt as receipt.json and --json have it. share/receipt.schema.json is the format. */
#pragma once

#include "base/fields.h"
#include "core/receipt.h"
#include "triage/finding_store.h"

/* Parts that a plan and a SARIF log show too. */
extern const struct field tools_fields[], scope_fields[], metric_lists_fields[];

/* New. */
json_t *receipt_to_json(const struct receipt *receipt);

/* Reads any object. A verdict that it does not know is inconclusive. */
struct receipt *receipt_from_json(struct arena *arena, const json_t *object);

/* Likewise, but NULL unless the receipt can be joined: its names and ids are used as paths. */
struct receipt *receipt_if_sound(struct arena *arena, const json_t *object);
struct receipt *receipt_load(struct arena *arena, const char *path);

/* A failure to write becomes the findings store's. */
void receipt_store(struct finding_store *store, const struct receipt *receipt);

/* Removes all that would help to reproduce a finding: stacks, sources, inputs and output. Of a
 * finding it keeps only listed keys, so that a key from another release cannot leak. */
void receipt_redact(json_t *receipt);
