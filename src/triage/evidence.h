/* Reads the faults of a crash, attributes them, and writes them to the findings store. */
#pragma once

#include "triage/state.h"

enum { CONFIRM_TRIES = 5 };

/* A fault with what showed it. */
struct evidence {
    struct fault fault;
    size_t variant;
    struct sequence sequence;
    struct bytes log;
    unsigned reproduced, tries;
    enum base_result base;
    struct input_control control;
};

/* With signatures. */
struct faults faults_of_crash(struct triage *triage, struct arena *arena,
                              const struct engine_crash *crash);
/* Likewise; none unless the trial faulted. */
struct faults faults_seen(struct triage *triage, struct arena *arena,
                          const struct observation *seen);

bool faults_have_id(struct faults faults, const char *id);

/* The path of the committed seed with these contents, or NULL. */
const char *seed_with(struct triage *triage, struct bytes input);

/* The trial that shows the evidence's fault. */
struct trial evidence_trial(const struct evidence *evidence);

bool evidence_is_excused(struct triage *triage, const struct evidence *evidence);

/* Whether this command has confirmed a finding with the fault's id, and that fails the gate. */
bool fails_already(const struct triage *triage, const struct fault *fault);
/* Whether it fails the gate already, and is so frequent that what follows it has to count too. */
bool is_passed_over(const struct triage *triage, const struct fault *fault);

/* `status` is new, flaky or unconfirmed. It writes nothing. */
struct attribution evidence_attribute(struct triage *triage, const struct evidence *evidence,
                                      enum finding_status status);

/* Makes it the crash that represents its finding. `pending` may be NULL. */
void evidence_record(struct triage *triage, const struct evidence *evidence,
                     const struct pending_crash *pending, enum finding_status status);

/* Adds it to a finding that has been met. */
void evidence_add_repeat(struct triage *triage, const struct evidence *evidence);

/* Of two dispositions for the faults of one crash, the one that the crash gets. */
enum disposition disposition_gravest(enum disposition a, enum disposition b);

/* Attributes a crash that was not reproduced by its own log. With `dry`, nothing is written. */
enum disposition evidence_from_log(struct triage *triage, struct pending_crash *pending,
                                   enum finding_status status, bool dry);

/* What decides which defects a run on these sanitizers can see. */
struct checks checks_of(struct arena *arena, const struct build *build, unsigned sanitizers);

/* Records a finding of PROPERTY_KIND or SLOWDOWN_KIND; or, if `log` is NULL, that it is fixed. */
void triage_without_input(struct triage *triage, const char *kind, const char *detail,
                          const char *log);

/* The faults of a trial that count, each with what the base does on the same input. */
struct assessment {
    struct evidence *items;
    size_t count, capacity;
    struct faults faults;
    bool excused;       /* all of them */
    bool hides_nothing; /* each is excused or passed over */
    bool incomplete;    /* time ran out before it could look behind them */
};

/* Behind faults that hide nothing it looks for more, up to the first report that does. */
struct assessment assess(struct triage *triage, struct arena *arena, struct trial trial,
                         const struct observation *seen, unsigned base_tries, double deadline);
