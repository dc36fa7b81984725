#include "core/audit_result.h"

const char *const ending_names[] = {"usable",    "timed_out", "rate_limited", "cut_off",
                                    "malformed", "failed",    "refused"};
const char *const report_state_names[] = {"open",     "unreviewed", "confirmed",
                                          "rejected", "stale",      NULL};
static const char *const proposal_kind_names[] = {"input", "word", "report", NULL};

#define RECORD struct rejection
const struct field rejection_fields[] = {{"id", AT(id)},
                                         {"kind", AT(kind), .names = proposal_kind_names},
                                         {"target", AT(target)},
                                         {"card", AT(card)},
                                         {"proposal", AT(proposal)},
                                         {"reason", AT(reason)},
                                         {"run", AT(run)},
                                         {0}};
#undef RECORD

static json_t *write_replies(const void *member) {
    json_t *replies = json_object();
    for (size_t i = 0; i < ENDING_COUNT; i++)
        json_put_count(replies, ending_names[i], ((const uint64_t *)member)[i]);
    return replies;
}

static void read_replies(struct arena *arena, const json_t *replies, void *member) {
    (void)arena;
    for (size_t i = 0; i < ENDING_COUNT; i++)
        ((uint64_t *)member)[i] = json_count(replies, ending_names[i]);
}

#define RECORD struct audit_metrics
#define COUNT(name) {#name, AT(name), .always = true}
const struct field audit_metrics_fields[] = {
    {"backend", AT(backend)},
    {"model", AT(model)},
    COUNT(calls),
    COUNT(tokens),
    COUNT(cards),
    COUNT(cards_dropped),
    COUNT(proposals),
    COUNT(kept),
    COUNT(crashing),
    COUNT(words),
    COUNT(rejections),
    COUNT(questions),
    {"replies", AT(replies), .write = write_replies, .read = read_replies},
    {"rejected", ITEMS(rejected, rejection_fields), .always = true},
    {"stopped_because", AT(stopped_because)},
    {"seconds_paused", AT(seconds_paused)},
    {0}};
#undef RECORD

static json_t *write_status(const void *member) {
    (void)member;
    return json_string("unverified");
}

static json_t *write_verified(const void *member) {
    (void)member;
    return json_false();
}

static json_t *write_label(const void *member) {
    (void)member;
    return json_string("model-labelled");
}

#define RECORD struct audit_report
const struct field audit_report_fields[] = {
    {"id", AT(id), .always = true},
    {"status", .write = write_status},
    {"verified", .write = write_verified, .always = true},
    {"label", .write = write_label},
    {"target", AT(target), .always = true},
    {"file", AT(file), .always = true},
    {"line", AT(line)},
    {"text", AT(text), .always = true},
    {"state", AT(state), .names = report_state_names, .always = true},
    {"finding", AT(finding)},
    {"review", AT(review)},
    {"reason", AT(reason)},
    {"function", AT(anchor.function)},
    {"line_digest", AT(anchor.line)},
    {"code_digest", AT(anchor.code)},
    {0}};
#undef RECORD
