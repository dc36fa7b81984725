#include "coverage/summary.h"

#include "coverage/reach.h"
#include "coverage/sheet.h"

#include <stdio.h>

json_t *summary_sheet(struct gauge *const *gauges, size_t count) {
    json_t *sheet = json_object();
    for (size_t i = 0; i < count; i++)
        if (gauge_has_figures(gauges[i]))
            sheet_merge(sheet, gauges[i]->sheet);
    return sheet;
}

/* Another target may have taken every way out of that line. */
static bool is_still_open(json_t *sheet, const json_t *entry) {
    const json_t *branches =
                     json_object_get(json_object_get(sheet, json_text(entry, "file")), "branches"),
                 *branch;
    char key[48];
    for (size_t number = 0;; number++) {
        snprintf(key, sizeof key, "%llu,0,%zu", (unsigned long long)json_count(entry, "line"),
                 number);
        if (!json_is_true(branch = json_object_get(branches, key)))
            return branch != NULL;
    }
}

json_t *summary_of(struct gauge *const *gauges, size_t count, const struct change *change) {
    json_t *summary = json_object(), *sheet = summary_sheet(gauges, count),
           *frontier = json_array(), *entry;
    bool complete = true;
    for (size_t i = 0; i < count; i++) {
        complete &= gauge_has_figures(gauges[i]) && gauges[i]->ran == gauges[i]->inputs;
        JSON_EACH(entry, gauges[i]->frontier) {
            if (!is_still_open(sheet, entry))
                continue;
            json_t *copy = json_copy(entry);
            json_put_text(copy, "target", gauges[i]->build.target->name);
            frontier_offer(frontier, copy, FRONTIER_ENTRIES);
        }
    }
    json_object_set_new(summary, "complete", json_boolean(complete));
    sheet_put_totals(summary, sheet);
    if (change)
        json_object_set_new(summary, "changed", sheet_changed(sheet, change));
    json_object_set_new(summary, "frontier", frontier);
    json_object_set_new(summary, "files", sheet_files(sheet));
    json_decref(sheet);
    return summary;
}

json_t *summary_of_target(const struct gauge *gauge) {
    json_t *summary = json_object();
    struct obstacle obstacle = gauge->build.obstacle;
    json_put_text(summary, "reason", obstacle.reason);
    json_put_text(summary, "fix", obstacle.fix && *obstacle.fix ? obstacle.fix : NULL);
    json_put_text(summary, "output", obstacle.output);
    if (gauge_has_figures(gauge)) {
        json_put_count(summary, "inputs", gauge->inputs);
        json_put_count(summary, "inputs_run", gauge->ran);
        sheet_put_totals(summary, gauge->sheet);
    }
    return summary;
}
