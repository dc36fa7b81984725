/* Whether the model is worth its cost. Each arm starts from a copy of the corpus, in a state of its
 * own. What it has saved when its box ends is all that the judge sees of it. */
#include "audit/audit.h"

#include "base/events.h"
#include "base/files.h"
#include "base/text.h"
#include "base/units.h"
#include "corpus/folder.h"
#include "coverage/summary.h"
#include "gate/join.h"
#include "triage/sweep.h"
#include "triage/transfer.h"

enum arm { ARM_FUZZING, ARM_DIRECT, ARM_AUDIT, ARM_COUNT };

static const char *const arm_names[] = {"fuzzing", "direct", "audit"};
static const double pause_share = 0.25, least_judging = 10;

struct contest {
    struct project *project;
    struct request request;
    struct observer observer;
    struct line_out line;
    const char *folder;
    json_t *rows, *receipts[ARM_COUNT], *found; /* the last are the judge's findings */
};

static const char *state_of(const struct contest *contest, enum arm arm) {
    return path_join(&contest->project->arena, contest->folder, arm_names[arm]);
}

static bool run_arm(struct contest *contest, enum arm arm, struct error *error) {
    struct project project = *contest->project;
    struct gate gate = {0};
    struct audit audit = {0};
    json_t *row = json_pack("{s:s}", "name", arm_names[arm]);
    project.arena = (struct arena){0};
    project.state = state_of(contest, arm);
    json_array_append_new(contest->rows, row);
    bool ok =
        corpus_copy_all(contest->project->state, project.state, error) &&
        link_make(path_absolute(&project.arena,
                                path_join(&project.arena, contest->project->state, "targets")),
                  path_join(&project.arena, project.state, "targets"), error) &&
        gate_plan(&gate, &project, contest->request, contest->observer, error) &&
        (arm == ARM_FUZZING || audit_open(&audit, &gate, contest->line, arm == ARM_DIRECT, error));
    audit.pause_left = pause_share * gate.request.box;
    ok = ok && (arm == ARM_DIRECT ? gate_ready(&gate, error)
                                  : gate_run(&gate, &contest->receipts[arm], error));
    if (ok && arm == ARM_DIRECT)
        audit_ask_directly(&audit);
    json_put_real(row, "seconds", (gate.ended ? gate.ended : now()) - gate.started - audit.paused);
    json_put_real(row, "seconds_paused", audit.paused);
    json_put_count(row, "calls", audit.calls);
    json_put_count(row, "usable_replies", audit.endings[ENDING_USABLE]);
    json_put_count(row, "tokens", audit.tokens);
    audit_close(&audit);
    gate_close(&gate);
    project_close(&project);
    return ok;
}

/* Those that ended a process come first, confirmed or not. */
static bool frozen_inputs(const struct contest *contest, enum arm arm,
                          const struct entrant *entrant, struct arena *arena, struct strings *paths,
                          struct error *error) {
    const char *state = state_of(contest, arm), *name = entrant->target->name;
    struct strings inbox = {0};
    const json_t *finding;
    JSON_EACH(finding, json_object_get(contest->receipts[arm], "findings"))
        if (finding_concerns(finding, name) && finding_has_input(finding))
            strings_add(arena, paths, json_text(finding, "input"));
    bool ok = folder_files(arena, path_join(arena, state, "inbox"), &inbox, error);
    for (size_t i = 0; i < inbox.count; i++)
        if (text_ends(inbox.items[i], ".input") &&
            strcmp(path_name(path_folder(arena, inbox.items[i])), name) == 0)
            strings_add(arena, paths, inbox.items[i]);
    strings_extend(arena, paths, entrant->seeds);
    return ok &&
           folder_files(arena, arena_printf(arena, "%s/corpus/%s", state, name), paths, error);
}

/* One policy for all: the probe on every build, and then the build for coverage. */
static bool judge_target(struct gate *gate, struct subject *subject, struct strings paths,
                         double seconds, json_t *row, struct error *error) {
    struct triage triage;
    struct sweep sweep;
    triage_open(&triage, &gate->ledger, NULL, &subject->entrant->build, (struct pastime){0});
    bool ok = sweep_files(&triage, paths, AIM_FAULTS,
                          now() + seconds + subject->entrant->target->timeout, &sweep, error);
    triage_close(&triage);
    gauge_run(&subject->gauge, paths, now() + seconds);
    uint64_t judged = subject->gauge.build.obstacle.reason || sweep.ran < subject->gauge.ran
                          ? sweep.ran
                          : subject->gauge.ran;
    json_put_count(row, "inputs", json_count(row, "inputs") + paths.count);
    json_put_count(row, "not_judged", json_count(row, "not_judged") + paths.count - judged);
    return ok;
}

static bool judge_arm(struct contest *contest, enum arm arm, struct error *error) {
    struct gate gate = {0};
    struct audit audit = {0};
    json_t *row = json_array_get(contest->rows, arm), *finding;
    const char *id;
    bool ok = gate_plan(&gate, contest->project, contest->request, (struct observer){0}, error) &&
              audit_open(&audit, &gate, contest->line, false, error) && gate_ready(&gate, error);
    struct gauge **gauges =
        (struct gauge **)arena_take(&audit.arena, (audit.subjects.count + 1) * sizeof *gauges);
    size_t count = 0;
    for (struct subject *subject = audit.subjects.items; ok && subject < LIST_END(&audit.subjects);
         subject++) {
        struct strings paths = {0};
        if (!entrant_is_fit(subject->entrant))
            continue;
        gauges[count++] = &subject->gauge;
        ok = frozen_inputs(contest, arm, subject->entrant, &audit.arena, &paths, error) &&
             judge_target(&gate, subject, paths,
                          later(least_judging, gate.request.box) / (double)audit.subjects.count,
                          row, error);
    }
    json_t *summary = summary_of(gauges, count, NULL);
    for (const char *const *key = (const char *const[]){"branches", "lines", NULL}; *key; key++)
        if (json_object_get(summary, *key))
            json_put_count(row, *key, json_count(json_object_get(summary, *key), "covered"));
    json_put_count(row, "findings", 0);
    json_object_foreach(gate.ledger.met, id, finding) {
        json_put_count(row, "findings",
                       json_count(row, "findings") + json_text_is(finding, "status", "new"));
        json_array_append_new(contest->found, ledger_present(&gate.ledger, finding, true));
    }
    json_object_set_new(row, "floor", json_boolean(json_count(row, "not_judged")));
    json_decref(summary);
    audit_close(&audit);
    gate_close(&gate);
    return ok;
}

/* The audit's own receipt, with all that any arm has found. */
static json_t *conclude(struct contest *contest, struct ledger *ledger) {
    json_t *own = contest->receipts[ARM_AUDIT];
    struct join join = join_open(json_text(own, "run"));
    struct circumstances run = {
        .skipped = json_text_is(own, "verdict", "skipped") ? json_text(own, "reason") : NULL};
    struct error error;
    join_add(&join, own, ORDER_BESIDE);
    for (enum arm arm = 0; arm < ARM_COUNT; arm++) {
        transfer_findings(ledger, state_of(contest, arm),
                          json_object_get(contest->receipts[arm], "findings"));
        ledger_note(ledger,
                    corpus_copy_all(state_of(contest, arm), contest->project->state, &error),
                    &error);
        path_remove(path_join(&contest->project->arena, state_of(contest, arm), "corpus"));
        json_array_extend(contest->found, json_object_get(contest->receipts[arm], "findings"));
    }
    json_t *others =
        json_pack("{s:b, s:O}", "complete", !events_interrupt(), "findings", contest->found);
    join_add(&join, others, ORDER_BESIDE);
    json_decref(others);
    if (json_text_is(own, "verdict", "inconclusive") ||
        !json_count(json_array_get(contest->rows, ARM_DIRECT), "usable_replies"))
        run.shortfall =
            json_text_is(own, "verdict", "inconclusive")
                ? (struct obstacle){json_text(own, "reason"), json_text(own, "fix")}
                : (struct obstacle){"the model gave no usable reply when it was asked directly",
                                    arena_printf(&contest->project->arena, "read the logs under %s",
                                                 contest->folder)};
    if (events_interrupt())
        run.unfinished = (struct obstacle){"the comparison was interrupted", "run it again"};
    json_object_set(join.receipt, "audit", json_object_get(own, "audit"));
    json_object_set(join.receipt, "reports", json_object_get(own, "reports"));
    json_object_set(join.receipt, "arms", contest->rows);
    json_t *receipt = join_close(&join, &contest->project->config, run), *target;
    JSON_EACH(target, json_object_get(receipt, "targets"))
        if (json_object_get(target, "corpus_dir"))
            json_put_text(target, "corpus_dir",
                          arena_printf(&contest->project->arena, "%s/corpus/%s",
                                       contest->project->state, json_text(target, "name")));
    transfer_paths(ledger, json_object_get(receipt, "findings"));
    ledger_put_run(ledger, receipt);
    return receipt;
}

bool contest_run(struct project *project, struct request request, struct observer observer,
                 struct line_out line, json_t **receipt, struct error *error) {
    struct contest contest = {project,
                              request,
                              observer,
                              line,
                              arena_printf(&project->arena, "%s/contests/%s", project->state,
                                           gate_new_id(&project->arena)),
                              json_array(),
                              .found = json_array()};
    struct ledger ledger;
    struct targets selected;
    /* Source files in the place of names are remembered here, where all arms look. */
    bool ok = ledger_open(&ledger, project, error) &&
              project_select(project, request.names, true, &selected, error);
    for (enum arm arm = 0; ok && arm < ARM_COUNT; arm++)
        ok = run_arm(&contest, arm, error);
    for (enum arm arm = 0; ok && arm < ARM_COUNT && !events_interrupt(); arm++)
        ok = judge_arm(&contest, arm, error);
    *receipt = ok ? conclude(&contest, &ledger) : NULL;
    if (ok && ledger.failed)
        *error = ledger.failure;
    ok = ok && !ledger.failed;
    for (enum arm arm = 0; arm < ARM_COUNT; arm++)
        json_decref(contest.receipts[arm]);
    json_decref(contest.rows);
    json_decref(contest.found);
    ledger_close(&ledger);
    return ok;
}
