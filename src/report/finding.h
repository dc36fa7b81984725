/* A finding as text. Source lines are read from the working directory. */
#pragma once

#include "core/audit_result.h"
#include "core/target_receipt.h"
#include "report/page.h"

/* What to do about a finding of that class. */
const char *finding_advice(enum fault_class class);

/* Its id, class, status and summary, on one line. */
void finding_headline(struct page *page, const struct finding *finding);

/* With the faulty line and the command that reproduces it. */
void finding_brief(struct page *page, const struct finding *finding);

/* Its summary, frames, trace and command, as plain lines. */
const char *finding_plain_text(struct arena *arena, const struct finding *finding);

/* With source context, all stacks, the input and advice. */
void report_whole(struct page *page, const struct audit_report *report);
/* What its input controls and how a caller reaches it, as sentences; NULL if that was not measured.
 */
const char *finding_reach_text(struct arena *arena, const struct finding *finding);
void finding_whole(struct page *page, const struct finding *finding, struct bytes input,
                   bool input_is_text);

/* The start of an input, as hex and text. */
void finding_dump(struct page *page, struct bytes input);

void finding_table(struct page *page, struct findings findings);
