#include "core/coverage.h"

const char *const baseline_inputs_names[] = {"seeds", "corpus", NULL};

#define RECORD struct share
static const struct field share_fields[] = {
    {"covered", AT(covered), .always = true}, {"total", AT(total), .always = true}, {0}};
#undef RECORD

#define SHARE(part) {#part, AT(totals.part), .fields = share_fields, WHEN(totals.part.total)}
#define TOTALS SHARE(lines), SHARE(branches), SHARE(functions)

#define RECORD struct file_coverage
static const struct field file_fields[] = {
    {"path", AT(path), .always = true},       {"sha1", AT(sha1), .always = true},           TOTALS,
    {"reached", AT(reached), .always = true}, {"unreached", AT(unreached), .always = true}, {0}};
#undef RECORD

#define RECORD struct frontier_branch
static const struct field branch_fields[] = {
    {"file", AT(file), .always = true},         {"line", AT(line), .always = true},
    {"function", AT(function), .always = true}, {"hidden_lines", AT(hidden_lines)},
    {"target", AT(target), .always = true},     {0}};
#undef RECORD

#define RECORD struct source_line
static const struct field line_fields[] = {
    {"file", AT(file), .always = true}, {"line", AT(line), .always = true}, {0}};
#undef RECORD

#define RECORD struct changed_coverage
static const struct field changed_fields[] = {
    {"covered", AT(lines.covered), .always = true},
    {"total", AT(lines.total), .always = true},
    {"unreached", ITEMS(unreached, line_fields), .always = true},
    {"unmeasured", AT(unmeasured), .always = true},
    {0}};
#undef RECORD

#define RECORD struct coverage_summary
const struct field coverage_summary_fields[] = {
    {"complete", AT(complete), .always = true},
    TOTALS,
    {"changed", POINTEE(changed, changed_fields)},
    {"frontier", ITEMS(frontier, branch_fields), .always = true},
    {"files", ITEMS(files, file_fields), .always = true},
    {0}};
#undef RECORD

#define RECORD struct baseline_comparison
static const struct field comparison_fields[] = {
    {"held_to", AT(held_to), .names = baseline_inputs_names},
    {"expected", AT(expected), .always = true},
    {"lost", AT(lost), .always = true},
    {"functions", AT(functions), .always = true},
    {0}};
#undef RECORD

#define RECORD struct target_coverage
const struct field target_coverage_fields[] = {{"reason", AT(blocker.reason)},
                                               {"fix", AT(blocker.fix)},
                                               {"output", AT(blocker.output)},
                                               {"inputs", AT(inputs), WHEN(measured)},
                                               {"inputs_run", AT(inputs_run), WHEN(measured)},
                                               TOTALS,
                                               {"baseline", POINTEE(baseline, comparison_fields)},
                                               {0}};
#undef RECORD
