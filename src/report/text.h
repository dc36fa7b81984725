/* Receipts and plans for people. */
#pragma once

#include "gate/plan.h"
#include "report/report.h"

void text_receipt(struct page *page, const struct receipt *receipt);

/* For each target, the executions and the kept inputs of each means. */
void text_statistics(struct page *page, const struct receipt *receipt);

/* Nothing, unless the coverage was measured against a base. */
void text_changed_lines(struct page *page, const struct coverage_summary *coverage);

void text_plan(struct page *page, const struct run_plan *plan);

/* Its `output` and `fix`, indented. */
void text_remedy(struct page *page, struct blocker why);

/* The tables of what a target counts by itself. */
void text_grids(struct page *page, const struct target_receipt *target);
