/* A finding as finding.json and receipts have it. */
#pragma once

#include "base/json.h"
#include "core/finding.h"

/* Whether its id can name a folder, and its lists are what the reports expect. */
bool finding_is_sound(const json_t *object);

/* A status that it does not know is read as new. */
struct finding *finding_from_json(struct arena *arena, const json_t *object);
struct findings findings_from_json(struct arena *arena, const json_t *array);

/* New. `for_state` adds what only fuzzgate itself reads, and leaves out the view. */
json_t *finding_to_json(const struct finding *finding, bool for_state);
json_t *findings_to_json(struct findings findings);

/* Its stacks, its source lines and what its input is made of. `debug_form` may be NULL. */
struct finding_details finding_details(struct arena *arena, const struct fault *fault,
                                       struct bytes input, const char *debug_form);
