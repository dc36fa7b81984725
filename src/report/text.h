/* Receipts and plans for people. */
#ifndef FUZZGATE_REPORT_TEXT_H
#define FUZZGATE_REPORT_TEXT_H

#include "report/page.h"

void text_receipt(struct page *page, const json_t *receipt);

/* Each target's means, with what they cost and gave. */
void text_statistics(struct page *page, const json_t *receipt);

/* Nothing, unless the coverage was measured against a base. */
void text_changed_lines(struct page *page, const json_t *coverage);

void text_plan(struct page *page, const json_t *plan);

/* The `fix` and `output` of an item that has them, indented. */
void text_remedy(struct page *page, const json_t *item);

/* The tables of what a target says of itself. */
void text_grids(struct page *page, const json_t *target);

#endif
