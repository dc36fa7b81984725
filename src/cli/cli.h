/* What every command gets: its options, its project, and the two places that it may print to. */
#ifndef FUZZGATE_CLI_CLI_H
#define FUZZGATE_CLI_CLI_H

#include "base/tokens.h"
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
        watch, follow, compare;
    double time, build_time, until_flat;
    uint64_t jobs, runs, episodes, steps, seed, request, workers, min_free, max_calls, max_tokens;
    bool has_seed;
    struct shard {
        uint64_t index, count;
    } shard;
    const char *engine, *kind, *posture, *tag, *format, *output, *reason, *until, *good, *bad,
        *status, *target, *base, *repository, *commit, *api_url, *ci, *on, *on_finding;
    struct retention retention;
};

struct call {
    const struct subcommand *command; /* NULL until it is known */
    struct options options;
    struct strings arguments;
    struct arena arena;
    struct tokens tokens;
    struct project project;
    struct ledger ledger; /* once `call_open_ledger` has run */
    /* What goes to stdout when the command returns: the document with --json, else the page. */
    json_t *document;
    struct page page;
    struct error error;
};

struct subcommand {
    const char *name, *arguments, *summary; /* no summary: fuzzgate alone calls it */
    const char *flags;                      /* its own, separated by spaces */
    size_t least, most;                     /* of arguments */
    enum status (*run)(struct call *call);
    const char *example; /* what follows its name */
    bool standalone;     /* it works without a configuration, or with a broken one */
};

extern const struct subcommand commands[]; /* ends in a row without a name */

MUST_USE bool call_open_ledger(struct call *call);

/* A build that fails is no error: it has an obstacle. */
MUST_USE bool call_build(struct call *call, const struct target *target, struct build *build);

/* Builds go by the command's flags, and show on the terminal until that is closed. */
struct terminal;
MUST_USE bool call_open_builder(struct call *call, struct builder *builder,
                                struct terminal *terminal);

/* New: the receipt that the first argument names, or the last one; redacted if that was asked for.
 */
MUST_USE bool call_receipt(struct call *call, json_t **receipt);

/* What the flags ask of the gate. */
MUST_USE bool call_request(struct call *call, enum mode mode, struct request *request);
/* Each makes that the command's output, and returns its status. The second takes over `receipt`. */
enum status call_show_plan(struct call *call, struct gate *gate);
enum status call_show_receipt(struct call *call, json_t *receipt);

/* Writes the workflows for `--ci`. */
MUST_USE bool write_workflows(struct call *call);

/* The one target that `name` stands for. */
MUST_USE bool call_target(struct call *call, const char *name, const struct target **target);

/* Puts an obstacle into `item` and on the page. Returns STATUS_INCONCLUSIVE. */
enum status call_report_obstacle(struct call *call, json_t *item, const char *name,
                                 struct obstacle obstacle);

/* Puts the findings that this command has met into the document and on the page. True if one of
 * them would fail the gate. */
bool call_report_findings(struct call *call);

/* The index of `value` in `names`; 0 if it is NULL. */
MUST_USE bool call_choice(struct call *call, const char *flag, const char *value,
                          const char *const *names, int *index);

enum status command_init(struct call *call);
enum status command_completions(struct call *call);
enum status command_manual(struct call *call);
enum status command_schema(struct call *call);
enum status command_run(struct call *call);
enum status command_replay(struct call *call);
enum status command_build(struct call *call);
enum status command_probe(struct call *call);
enum status command_list(struct call *call);
enum status command_check(struct call *call);
enum status command_doctor(struct call *call);
enum status command_coverage(struct call *call);
enum status command_publish_github(struct call *call);
enum status command_publish_gitlab(struct call *call);
enum status command_report(struct call *call);
enum status command_findings_list(struct call *call);
enum status command_findings_show(struct call *call);
enum status command_findings_minimize(struct call *call);
enum status command_findings_promote(struct call *call);
enum status command_findings_accept(struct call *call);
enum status command_findings_reject(struct call *call);
enum status command_findings_bundle(struct call *call);
enum status command_findings_bisect(struct call *call);
enum status command_corpus_add(struct call *call);
enum status command_corpus_minimize(struct call *call);
enum status command_corpus_prune(struct call *call);
enum status command_corpus_export(struct call *call);
enum status command_corpus_push(struct call *call);
enum status command_corpus_pull(struct call *call);
enum status command_merge(struct call *call);
enum status command_audit(struct call *call);
enum status command_campaign_start(struct call *call);
enum status command_campaign_status(struct call *call);
enum status command_campaign_log(struct call *call);
enum status command_campaign_stop(struct call *call);
enum status command_campaign_resume(struct call *call);
enum status command_campaign_wait(struct call *call);
enum status command_campaign_work(struct call *call);
enum status command_campaign_leg(struct call *call);

#endif
