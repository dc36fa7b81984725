/* A language model proposes inputs where fuzzing is stuck. It works as the aide of a gate run, and
 * only the probe decides what its proposals are worth. */
#ifndef FUZZGATE_AUDIT_AUDIT_H
#define FUZZGATE_AUDIT_AUDIT_H

#include "audit/backend.h"
#include "base/log.h"
#include "gate/gate.h"

/* A target that is audited. */
struct subject {
    struct entrant *entrant;
    struct gauge gauge;
    json_t *measured; /* paths, as a set */
    uint64_t reached; /* the gauge's figure */
    json_t *proposed; /* hashes, as a set */
};

/* It has one call out at a time. A card is an object with `id`, `target`, `kind` and a place. */
struct caller {
    json_t *card; /* NULL while it is idle */
    struct arena arena;
    const char *prompt;
    struct task task;
    struct log errors;
    bool calling;
    double deadline, next_call;
    unsigned failures;
};

struct audit {
    struct gate *gate;
    struct arena arena;
    struct line_out line;
    struct audit_settings settings;
    const char *template;
    bool direct;       /* nothing is fuzzed, ranked or probed: proposals only go to the corpus */
    double pause_left; /* the seconds of rate limits that may still be taken off the box */
    struct {
        struct subject *items;
        size_t count, capacity;
    } subjects;
    struct caller *callers;
    json_t *files;    /* of the project: whether each is tracked */
    json_t *ranking;  /* cards, best first */
    json_t *withheld; /* paths, as a set */
    json_t *rejected, *reports;
    int lock; /* held while its leases count */
    bool begun;
    double next_ranking, paused_until, paused;
    double dry_seconds; /* of its own work, since a proposal was last kept */
    uint64_t calls, tokens, endings[ENDING_COUNT], failures_in_a_row;
    uint64_t proposals, kept, crashing, words, rejections, cards_asked, cards_dropped;
    const char *stopped, *last_failure; /* why no more is asked; may be NULL */
};

/* Call between `gate_plan` and `gate_run`. It builds for coverage. */
MUST_USE bool audit_open(struct audit *audit, struct gate *gate, struct line_out line, bool direct,
                         struct error *error);
void audit_close(struct audit *audit);
/* New: what would be sent and where, for the inputs that there are. The gate has to be built. */
json_t *audit_plan(struct audit *audit);
/* Asks and does nothing else, until the box ends. The gate has to be built, with its ledger open.
 */
void audit_ask_directly(struct audit *audit);

/* cards.c */
struct subject *subject_of(const struct audit *audit, const json_t *card);
/* Runs the seeds and corpus files that the gauge has not seen. */
void subject_measure(struct audit *audit, struct subject *subject, double deadline);
void cards_rank(struct audit *audit, double deadline);
/* New: the card with what is stored of it; NULL if it was dropped. */
json_t *card_with_past(const struct audit *audit, const json_t *card, const json_t *stored);
/* New: the best open card that nobody has a lease on, or one with a reply that was not probed. */
json_t *cards_lease(struct audit *audit);
void card_save(struct audit *audit, json_t *card);
/* Ends its lease, and the caller's reference. */
void card_return(struct audit *audit, json_t *card);

/* prompt.c */
MUST_USE bool prompt_load(struct audit *audit, struct error *error);
const char *prompt_write(struct audit *audit, struct arena *arena, const json_t *card,
                         double deadline);
/* As text in quotes, or as hex; cut off after `most` bytes. */
const char *input_text(struct arena *arena, struct bytes input, size_t most);

/* proposals.c. False if the deadline came first; the card then keeps the reply. */
bool proposals_judge(struct audit *audit, json_t *card, double deadline);
void proposals_teach(struct audit *audit, const json_t *card);
void audit_reject(struct audit *audit, const json_t *card, const char *kind, const char *what,
                  const char *reason);

/* reports.c */
void reports_take(struct audit *audit, const json_t *card, const json_t *reports);
void reports_load(struct audit *audit);
/* Links each to a finding at its place, if there is one. */
void reports_link(struct audit *audit, const json_t *findings);

/* contest.c: fuzzing alone, the model alone and the audit, in turn. `receipt` may be NULL on a
 * failure. */
MUST_USE bool contest_run(struct project *project, struct request request, struct observer observer,
                          struct line_out line, json_t **receipt, struct error *error);

#endif
