/* A table of keys as a JSON Schema, for editors. */
#ifndef FUZZGATE_CATALOG_JSON_SCHEMA_H
#define FUZZGATE_CATALOG_JSON_SCHEMA_H

#include "base/json.h"
#include "catalog/schema.h"

/* New. It allows anything for a KEY_NODE. */
json_t *json_schema_of(const struct key *keys);

#endif
