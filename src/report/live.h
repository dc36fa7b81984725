/* A run while it goes on. */
#ifndef FUZZGATE_REPORT_LIVE_H
#define FUZZGATE_REPORT_LIVE_H

#include "report/page.h"

struct live {
    json_t *previous; /* the receipt that rates are measured from */
    json_t *rates;    /* by target */
    size_t findings_told;
};

/* A line for each finding that has not had one. */
void live_news(struct live *live, struct page *page, const json_t *receipt);

/* The time left and a row per target, in at most `rows` lines. */
void live_table(struct live *live, struct page *page, const json_t *receipt, size_t rows);

/* The same as plain lines, for a log. */
void live_lines(struct live *live, struct page *page, const json_t *receipt);

void live_release(struct live *live);

#endif
