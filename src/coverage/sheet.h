/* What inputs have reached, in one form for every language. A sheet is a JSON object of files, each
 * with `lines`, `branches` and `functions`. */
#ifndef FUZZGATE_COVERAGE_SHEET_H
#define FUZZGATE_COVERAGE_SHEET_H

#include "base/json.h"
#include "catalog/change.h"

/* A thing counts as reached if any entry for it says so. */
void sheet_put_line(json_t *sheet, const char *file, uint64_t line, bool reached);
void sheet_put_branch(json_t *sheet, const char *file, uint64_t line, uint64_t number, bool taken);
void sheet_put_function(json_t *sheet, const char *file, const char *name, uint64_t first,
                        uint64_t last, bool reached);
void sheet_merge(json_t *sheet, json_t *other);

/* Sets `lines`, `functions` and, if there are any, `branches`, each with `covered` and `total`. */
void sheet_put_totals(json_t *object, json_t *sheet);
/* New: an entry for each file, with its totals and its lines as ranges, such as "1-4,7". */
json_t *sheet_files(json_t *sheet);
/* New: the changed lines that can run, and those of them that no input reached. */
json_t *sheet_changed(json_t *sheet, const struct change *change);
/* New: for each "file:function", an array of its reached lines and all its lines, as counts. */
json_t *sheet_functions(json_t *sheet);

void sheet_write_lcov(struct buffer *out, json_t *sheet);
/* Takes the records for files under `root`. */
void sheet_read_lcov(json_t *sheet, struct bytes text, const char *root);

#endif
