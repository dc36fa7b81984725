#include "audit/contest.h"

#include "base/files.h"
#include "base/text.h"
#include "base/units.h"
#include "corpus/folder.h"
#include "coverage/summary.h"
#include "gate/join.h"
#include "gate/receipt_json.h"
#include "os/events.h"
#include "triage/batch_replay.h"
#include "triage/finding_view.h"
#include "triage/transfer.h"

enum arm { ARM_FUZZING, ARM_DIRECT, ARM_AUDIT, ARM_COUNT };

static const char *const arm_names[] = {"fuzzing", "direct", "audit"};
static const double pause_share = 0.25, least_judging = 10;

struct contest {
    struct project *project;
    struct request request;
    struct observer observer;
    struct connection link;
    const char *folder;
    struct arm_result rows[ARM_COUNT];
    struct receipt receipts[ARM_COUNT]; /* the direct arm's is empty */
    struct findings found;              /* by the judge */
};

static const char *state_of(const struct contest *contest, enum arm arm) {
    return path_join(&contest->project->arena, contest->folder, arm_names[arm]);
}

static bool run_arm(struct contest *contest, enum arm arm, struct error *error) {
    struct project project = *contest->project;
    struct gate gate = {0};
    struct audit audit = {0};
    struct receipt *receipt = NULL;
    project.arena = (struct arena){0};
    project.state = state_of(contest, arm);
    bool ok =
        corpus_copy_all(contest->project->state, project.state, error) &&
        link_make(path_absolute(&project.arena,
                                path_join(&project.arena, contest->project->state, "targets")),
                  path_join(&project.arena, project.state, "targets"), error) &&
        gate_plan(&gate, &project, contest->request, contest->observer, error) &&
        (arm == ARM_FUZZING || audit_open(&audit, &gate, contest->link, arm == ARM_DIRECT, error));
    audit.pause_left = pause_share * gate.request.box;
    ok = ok && (arm == ARM_DIRECT ? gate_ready(&gate, error) : gate_run(&gate, &receipt, error));
    if (ok && arm == ARM_DIRECT)
        audit_ask_directly(&audit);
    const struct audit_metrics *metrics = &audit.metrics;
    double seconds = (gate.ended ? gate.ended : now()) - gate.started - metrics->seconds_paused;
    contest->rows[arm] = (struct arm_result){arm_names[arm],
                                             seconds,
                                             metrics->seconds_paused,
                                             .calls = metrics->calls,
                                             metrics->replies[ENDING_USABLE],
                                             metrics->tokens};
    if (receipt) {
        json_auto_t *object = receipt_to_json(receipt); /* a copy outlives the arm's project */
        contest->receipts[arm] = *receipt_from_json(&contest->project->arena, object);
    }
    audit_close(&audit);
    gate_close(&gate);
    project_close(&project);
    return ok;
}

/* The inputs that the arm has saved. Crashing inputs come first, confirmed or not. */
static bool saved_inputs(const struct contest *contest, enum arm arm, const struct target_run *run,
                         struct arena *arena, struct strings *paths, struct error *error) {
    const char *state = state_of(contest, arm), *name = run->target->name;
    struct strings inbox = {0};
    FOR_EACH(finding, contest->receipts[arm].findings)
        if (strings_contain((*finding)->targets, name) && (*finding)->view.input)
            strings_add(arena, paths, (*finding)->view.input);
    bool ok = folder_files(arena, path_join(arena, state, "inbox"), &inbox, error);
    for (size_t i = 0; i < inbox.count; i++)
        if (text_ends(inbox.items[i], ".input") &&
            strcmp(path_name(path_folder(arena, inbox.items[i])), name) == 0)
            strings_add(arena, paths, inbox.items[i]);
    strings_extend(arena, paths, run->seeds);
    return ok &&
           folder_files(arena, arena_printf(arena, "%s/corpus/%s", state, name), paths, error);
}

/* Every arm is judged alike: its inputs are probed on every build, and then run for coverage. */
static bool judge_target(struct gate *gate, struct subject *subject, struct strings paths,
                         double seconds, struct arm_result *row, struct error *error) {
    struct triage triage;
    struct batch_replay batch;
    triage_open(&triage, &gate->finding_store, NULL, &subject->run->build,
                (struct idle_callback){0});
    bool ok = batch_replay_run(&triage, paths, AIM_FAULTS,
                               now() + seconds + subject->run->target->timeout, &batch, error);
    triage_close(&triage);
    coverage_run_run(&subject->coverage_run, paths, now() + seconds);
    const struct coverage_run *run = &subject->coverage_run;
    uint64_t judged = run->build.blocker.reason || batch.ran < run->ran ? batch.ran : run->ran;
    row->inputs += paths.count;
    row->not_judged += paths.count - judged;
    return ok;
}

static bool judge_arm(struct contest *contest, enum arm arm, struct error *error) {
    struct gate gate = {0};
    struct audit audit = {0};
    struct arm_result *row = &contest->rows[arm];
    bool ok = gate_plan(&gate, contest->project, contest->request, (struct observer){0}, error) &&
              audit_open(&audit, &gate, contest->link, false, error) && gate_ready(&gate, error);
    FOR_EACH(subject, audit.subjects) {
        struct strings paths = {0};
        double seconds = fmax(least_judging, gate.request.box) / (double)audit.subjects.count;
        if (ok && target_run_is_fit(subject->run))
            ok = saved_inputs(contest, arm, subject->run, &audit.arena, &paths, error) &&
                 judge_target(&gate, subject, paths, seconds, row, error);
    }
    const struct coverage_summary *summary =
        summary_of(&audit.arena, audit.coverage_runs, ok ? audit.subjects.count : 0, NULL);
    row->judged = true;
    row->has_branches = summary->totals.branches.total;
    row->branches = summary->totals.branches.covered;
    row->has_lines = summary->totals.lines.total;
    row->lines = summary->totals.lines.covered;
    row->is_lower_bound = row->not_judged;
    FOR_EACH(finding, gate.finding_store.met) {
        row->findings += (*finding)->status == FINDING_NEW;
        *LIST_PUSH(&contest->project->arena, &contest->found) =
            finding_present(&contest->project->arena, &gate.finding_store, *finding, true);
    }
    audit_close(&audit);
    gate_close(&gate);
    return ok;
}

/* The audit's own receipt, with all that any arm has found. */
static struct receipt *conclude(struct contest *contest, struct finding_store *finding_store) {
    struct arena *arena = &contest->project->arena;
    const struct receipt *own = &contest->receipts[ARM_AUDIT];
    struct receipt *receipt = join_open(arena, own->run),
                   others = {.complete = !events_interrupt(), .findings = contest->found};
    struct circumstances run = {
        .skipped = own->verdict.name == VERDICT_SKIPPED ? own->verdict.why.reason : NULL};
    struct error error;
    for (enum arm arm = 0; arm < ARM_COUNT; arm++) {
        transfer_findings(finding_store, state_of(contest, arm), contest->receipts[arm].findings);
        finding_store_note(finding_store,
                           corpus_copy_all(state_of(contest, arm), contest->project->state, &error),
                           &error);
        path_remove(path_join(arena, state_of(contest, arm), "corpus"));
        FOR_EACH(finding, contest->receipts[arm].findings)
            *LIST_PUSH(arena, &others.findings) = *finding;
        *LIST_PUSH(arena, &receipt->arms) = contest->rows[arm];
    }
    join_add(arena, receipt, own, ORDER_BESIDE);
    join_add(arena, receipt, &others, ORDER_BESIDE);
    if (own->verdict.name == VERDICT_INCONCLUSIVE)
        run.shortfall = own->verdict.why;
    else if (!contest->rows[ARM_DIRECT].usable_replies)
        run.shortfall =
            (struct blocker){"the model gave no usable reply when it was asked directly",
                             arena_printf(arena, "read the logs under %s", contest->folder)};
    if (events_interrupt())
        run.unfinished = (struct blocker){"the comparison was interrupted", "run it again"};
    receipt->audit = own->audit;
    receipt->reports = own->reports;
    FOR_EACH(target, receipt->targets)
        if (target->corpus_dir)
            target->corpus_dir =
                arena_printf(arena, "%s/corpus/%s", contest->project->state, target->result.name);
    receipt_conclude(arena, receipt, &contest->project->config, run);
    transfer_paths(arena, finding_store, receipt->findings);
    receipt_store(finding_store, receipt);
    return receipt;
}

bool contest_run(struct project *project, struct request request, struct observer observer,
                 struct connection link, struct receipt **receipt, struct error *error) {
    struct contest contest = {project, request, observer, link,
                              arena_printf(&project->arena, "%s/contests/%s", project->state,
                                           gate_new_id(&project->arena))};
    struct finding_store finding_store;
    struct targets selected;
    /* Selecting stores targets that were given as source files in the project's state, which all
     * arms read. */
    bool ok = finding_store_open(&finding_store, project, error) &&
              project_select(project, request.names, true, &selected, error);
    for (enum arm arm = 0; ok && arm < ARM_COUNT; arm++)
        ok = run_arm(&contest, arm, error);
    for (enum arm arm = 0; ok && arm < ARM_COUNT && !events_interrupt(); arm++)
        ok = judge_arm(&contest, arm, error);
    *receipt = ok ? conclude(&contest, &finding_store) : NULL;
    if (ok && finding_store.failed)
        *error = finding_store.failure;
    ok = ok && !finding_store.failed;
    return ok;
}
