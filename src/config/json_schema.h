/* A table of keys as a JSON Schema, for editors. */
#pragma once

#include "base/json.h"
#include "config/schema.h"

/* New. It allows anything for a KEY_NODE. */
json_t *json_schema_of(const struct key *keys);
