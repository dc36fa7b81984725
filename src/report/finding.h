/* A finding as text. Source lines are read from the working directory. */
#ifndef FUZZGATE_REPORT_FINDING_H
#define FUZZGATE_REPORT_FINDING_H

#include "report/page.h"

/* What to do about a finding of that class. */
const char *finding_advice(const char *class);

/* Its id, class, status and summary, on one line. */
void finding_headline(struct page *page, const json_t *finding);

/* With the faulty line and the command that reproduces it. */
void finding_brief(struct page *page, const json_t *finding);

/* With source context, all stacks, the input and advice. */
void finding_whole(struct page *page, const json_t *finding, struct bytes input);

/* The start of an input, as hex and text. */
void finding_dump(struct page *page, struct bytes input);

void finding_table(struct page *page, const json_t *findings);

#endif
