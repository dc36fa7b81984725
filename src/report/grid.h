/* Tables that every format shows: a target's figures, and the replies of a finding side by side. */
#pragma once

#include "core/receipt.h"
#include "report/page.h"

/* The first row has the headings. All rows are as long as that. */
struct grid {
    struct strings *items;
    size_t count, capacity;
    unsigned numbers; /* a bit for each column that holds numbers */
};

struct grids {
    struct grid *items;
    size_t count, capacity;
};

/* Its actions or counters, its metrics and its marks, as far as it has any. */
struct grids grids_of_target(struct arena *arena, const struct target_receipt *target);
/* The executions and the kept inputs of each means of making inputs. */
struct grids grids_of_means(struct arena *arena, const struct target_receipt *target);
/* The figures of an audit, its model's reports, and the arms of a comparison. */
struct grids grids_of_audit(struct arena *arena, const struct receipt *receipt);
/* It has no rows unless the finding comes from a comparison. */
struct grid grid_of_comparison(struct arena *arena, const struct finding *finding);

/* In columns, with long cells wrapped. */
void grid_put(struct page *page, int indent, struct grid grid);
