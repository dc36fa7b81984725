/* The status of campaigns, as text. */
#ifndef FUZZGATE_REPORT_CAMPAIGN_H
#define FUZZGATE_REPORT_CAMPAIGN_H

#include "report/page.h"

/* Its id, state, time and findings, on one line. */
void campaign_headline(struct page *page, const json_t *status);
/* And each target with its coverage over time, in at most `rows` lines. */
void campaign_page(struct page *page, const json_t *status, size_t rows);

#endif
