/* The progress of a run or a campaign, as text. */
#pragma once

#include "core/receipt.h"
#include "report/page.h"

struct live {
    struct live_rate {
        uint64_t executions; /* at `measured_at` */
        uint64_t per_second;
    } *rates; /* in the order of the receipt's targets */
    double measured_at;
    size_t findings_told;
};

/* A line for each finding that has not had one. */
void live_news(struct live *live, struct page *page, const struct receipt *receipt);

/* The time left and a row per target, in at most `rows` lines. */
void live_table(struct live *live, struct page *page, const struct receipt *receipt, size_t rows);

/* The same as plain lines, for a log. */
void live_lines(struct live *live, struct page *page, const struct receipt *receipt);

void live_release(struct live *live);

/* A campaign's id, state, time and findings, on one line. */
void campaign_headline(struct page *page, const struct receipt *status);
/* And each target with its coverage over time, in at most `rows` lines. */
void campaign_page(struct page *page, const struct receipt *status, size_t rows);
