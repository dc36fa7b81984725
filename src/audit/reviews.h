/* An audit's handling of written reports: it takes them in, has each reviewed by a second call, and
 * links them to findings. */
#pragma once

#include "audit/state.h"

void reviews_load(struct audit *audit);
void reviews_take_reports(struct audit *audit, const struct card *card,
                          struct audit_reports proposed);
/* Opens or rejects the report that the card is about. */
void reviews_take_review(struct audit *audit, const struct card *card, struct report_review review);
/* Confirms the reports that have a finding at their place, and returns those for the receipt. */
struct audit_reports reviews_conclude(struct audit *audit, struct findings findings);
