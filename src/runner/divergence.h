/* Reads the report of a program that compares several implementations. */
#pragma once

#include "base/fields.h"
#include "config/config.h"
#include "runner/diagnosis.h"

/* The fields of `struct finding_details` that such a report fills in. */
extern const struct field divergence_fields[];

/* A new reference to the report at the end of `output`; NULL if there is none. */
json_t *comparison_report(struct bytes output);

/* A `read_report` for the kinds that can compare. */
struct faults divergences_read(struct arena *arena, struct symbols *symbols,
                               const struct target *target, const struct death *death);
