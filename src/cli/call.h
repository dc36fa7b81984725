/* What every command gets: its options, its project, and the two places that it may print to. */
#pragma once

#include "base/tokens.h"
#include "corpus/remote.h"
#include "gate/gate.h"
#include "report/page.h"

enum status {
    STATUS_PASS,
    STATUS_FAIL,
    STATUS_USAGE,
    STATUS_INCONCLUSIVE,
    STATUS_BROKEN,
    STATUS_ERROR, /* never an exit code: the call's error says which of the two it is */
};

struct options {
    struct project_options project;
    bool coverage, save_baseline, redact, json, stats, raw, help, dry_run, fail_fast, include_held,
        watch, follow, compare, accept_loss, no_model;
    double time, build_time, until_flat;
    uint64_t jobs, runs, episodes, steps, seed, request, workers, min_free, max_calls, max_tokens;
    bool has_seed;
    struct shard {
        uint64_t index, count;
    } shard;
    const char *engine, *kind, *posture, *tag, *format, *output, *reason, *until, *good, *bad,
        *status, *report_state, *target, *base, *repository, *commit, *api_url, *ci, *openapi, *on,
        *on_finding, *name, *source, *store;
    struct retention retention;
};

struct call {
    const struct subcommand *command; /* NULL until it is known */
    struct options options;
    struct strings arguments;
    struct arena arena;
    struct tokens tokens;
    struct project project;
    struct finding_store finding_store; /* once `call_open_findings` has run */
    /* What goes to stdout when the command returns: the document with --json, else the page. */
    json_t *document;
    struct page page;
    struct error error;
};

typedef enum status command_function(struct call *call);

/* Tells apart the commands that share a function. */
enum form {
    FORM_USUAL,
    FORM_REPLAY,
    FORM_BUILD,
    FORM_GITLAB,
    FORM_REJECT,
    FORM_PRUNE,
    FORM_PUSH,
    FORM_WORKER
};

struct subcommand {
    const char *name, *arguments, *summary; /* no summary: fuzzgate alone calls it */
    const char *flags;                      /* its own, separated by spaces */
    size_t least, most;                     /* of arguments */
    command_function *run;
    const char *example; /* what follows its name */
    enum form form;
    bool standalone; /* it works without a configuration, or with a broken one */
};

/* Makes that the user's error, and returns STATUS_ERROR. */
enum status call_refuse(struct call *call, const char *message, const char *fix);

/* The end of --time from now on, or of `usual_seconds` without it. */
double call_deadline(const struct call *call, double usual_seconds);

/* Takes over `document`, in place of all that the command has put there. */
void call_set_document(struct call *call, json_t *document);

MUST_USE bool call_open_findings(struct call *call);

/* A build that fails is no error: it has a blocker. */
MUST_USE bool call_build(struct call *call, const struct target *target, struct build *build);

/* The builder follows the command's flags, and shows progress until the terminal is closed. */
struct terminal;
MUST_USE bool call_open_builder(struct call *call, struct builder *builder,
                                struct terminal *terminal);

/* Writes the page to --output, if that is given. */
MUST_USE bool call_write_output(struct call *call, const struct page *page);

/* What the flags ask of the gate. */
MUST_USE bool call_request(struct call *call, enum mode mode, struct request *request);
/* Each makes that the command's output, and returns its status. */
enum status call_show_plan(struct call *call, struct gate *gate);
enum status call_show_receipt(struct call *call, const struct receipt *receipt);

/* A store as it was typed, for transfers that end by `deadline`. */
struct remote call_remote(struct call *call, const char *place, double deadline);

/* The one target that `name` stands for. */
MUST_USE bool call_target(struct call *call, const char *name, const struct target **target);

/* Puts a blocker into `item` and on the page. Returns STATUS_INCONCLUSIVE. */
enum status call_report_blocker(struct call *call, json_t *item, const char *name,
                                struct blocker blocker);

/* Puts the findings that this command has met into the document and on the page. True if one of
 * them would fail the gate. */
bool call_report_findings(struct call *call);

/* The index of `value` in `names`; 0 if it is NULL. */
MUST_USE bool call_choice(struct call *call, const char *flag, const char *value,
                          const char *const *names, int *index);

/* Those of the configuration, with the flags applied. */
struct audit_settings call_audit_settings(const struct call *call);
