#include "gate/receipt_json.h"

#include "base/text.h"
#include "base/units.h"

static const char schema[] = "fuzzgate.receipt/1";

static json_t *write_rate(const void *member) {
    const struct acceptance *counts = member;
    double rate = counts->sent ? (double)counts->accepted / (double)counts->sent : 0;
    return json_real(rate < 1e12 ? (double)(int64_t)(rate * 1000 + 0.5) / 1000 : 0);
}

static json_t *write_timeline(const void *member) {
    json_t *pairs = json_array();
    FOR_EACH(point, *(const struct timeline *)member)
        json_array_append_new(
            pairs,
            json_pack("[f, I]", (double)(int64_t)(fmin(point->seconds, 1e12) * 100 + 1e-6) / 100,
                      (json_int_t)point->edges));
    return pairs;
}

static void read_timeline(struct arena *arena, const json_t *pairs, void *member) {
    const json_t *pair;
    JSON_EACH(pair, pairs)
        *LIST_PUSH(arena, (struct timeline *)member) =
            (struct timeline_point){json_number_value(json_array_get(pair, 0)),
                                    (uint64_t)json_integer_value(json_array_get(pair, 1))};
}

#define RECORD struct proof
static const struct field proof_fields[] = {{"state", AT(state), .names = proof_state_names},
                                            {"detail", AT(why.reason)},
                                            {"fix", AT(why.fix)},
                                            {0}};
#undef RECORD

static json_t *write_proofs(const void *member) {
    const struct proofs *proofs = member;
    json_t *rows = json_array();
    for (size_t i = 0; i < PROOF_COUNT; i++)
        json_array_append_new(rows, fields_write(json_pack("{s:s}", "name", proof_names[i]),
                                                 proof_fields, &proofs->of[i]));
    return rows;
}

static void read_proofs(struct arena *arena, const json_t *rows, void *member) {
    struct proofs *proofs = member;
    for (size_t i = 0; i < PROOF_COUNT; i++)
        if (json_text_is(json_array_get(rows, i), "name", proof_names[i]))
            fields_read(arena, json_array_get(rows, i), proof_fields, &proofs->of[i]);
}

#define RECORD struct books
static const struct field books_fields[] = {
    {"observed", AT(observed), .always = true},
    {"findings", AT(counts[DISPOSITION_FINDING]), .always = true},
    {"repeats", AT(counts[DISPOSITION_REPEAT]), .always = true},
    {"flaky", AT(counts[DISPOSITION_FLAKY]), .always = true},
    {"unchecked", AT(counts[DISPOSITION_UNCHECKED]), .always = true},
    {0}};
#undef RECORD

#define RECORD struct acceptance
static const struct field acceptance_fields[] = {{"sent", AT(sent), .always = true},
                                                 {"accepted", AT(accepted), .always = true},
                                                 {"rate", .write = write_rate, WHEN(sent)},
                                                 {0}};
#undef RECORD

#define RECORD struct stat_row
static const struct field stat_fields[] = {
    {"name", AT(name), .always = true},
    {INLINE, AT(counts), .fields = acceptance_fields},
    {"misses", AT(misses), .fields = acceptance_fields, WHEN(is_action)},
    {"min_accepted", AT(min_accepted)},
    {"held", AT(held)},
    {0}};
#undef RECORD

#define RECORD struct metric_row
static const struct field metric_fields[] = {{"name", AT(name), .always = true},
                                             {"min", AT(min), .exact = true},
                                             {"max", AT(max), .exact = true},
                                             {"reported", AT(reported), .always = true},
                                             {"lowest", AT(lowest), .exact = true},
                                             {"highest", AT(highest), .exact = true},
                                             {0}};
#undef RECORD

#define RECORD struct mark_row
static const struct field mark_fields[] = {
    {"name", AT(name), .always = true}, {"reached", AT(reached), .always = true}, {0}};
#undef RECORD

#define RECORD struct target_metrics
const struct field metric_lists_fields[] = {{"stats", ITEMS(stats, stat_fields)},
                                            {"metrics", ITEMS(metrics, metric_fields)},
                                            {"marks", ITEMS(marks, mark_fields)},
                                            {0}};
#undef RECORD

#define RECORD struct yield
static const struct field yield_fields[] = {{"name", AT(name), .always = true},
                                            {"executions", AT(executions), .always = true},
                                            {"kept", AT(kept), .always = true},
                                            {0}};
#undef RECORD

#define RECORD struct corpus_replay
static const struct field replay_fields[] = {{"count", AT(count), WHEN(of)}, {"of", AT(of)}, {0}};
#undef RECORD

#define RECORD struct residual_risk
static const struct field risk_fields[] = {{"per_input", AT(per_input), .exact = true},
                                           {"inputs", AT(inputs)},
                                           {"recent_edges", AT(recent_edges), .always = true},
                                           {"saturated", AT(saturated), .always = true},
                                           {0}};
#undef RECORD

#define RECORD struct target_tools
const struct field tools_fields[] = {
    {"kind", AT(kind)},
    {"engine", AT(engine)},
    {"engine_reason", AT(engine_reason)},
    {"compiler", AT(compiler)},
    {"sanitizers", AT(sanitizers), .bit_names = sanitizer_names, WHEN(engine)},
    {0}};
#undef RECORD

#define RECORD struct verdict
static const struct field verdict_fields[] = {{"verdict", AT(name), .names = verdict_names},
                                              {"reason", AT(why.reason), .always = true},
                                              {"fix", AT(why.fix)},
                                              {"output", AT(why.output)},
                                              {0}};
#undef RECORD

#define RECORD struct target_receipt
static const struct field target_fields[] = {
    {"name", AT(result.name), .always = true},
    {INLINE, AT(verdict), .fields = verdict_fields},
    {"absence", AT(result.absence), .names = absence_names},
    {"proofs", AT(result.proofs), .write = write_proofs, .read = read_proofs, WHEN(lists_proofs)},
    {"dispositions", AT(result.books), .fields = books_fields, WHEN(lists_proofs)},
    {"posture", AT(posture)},
    {"config_line", AT(config_line)},
    {INLINE, AT(own), .fields = metric_lists_fields},
    {"episodes", AT(own.episodes), WHEN(own.has_steps)},
    {"steps", AT(own.steps), WHEN(own.has_steps)},
    {"requests", AT(own.requests), WHEN(own.has_steps)},
    {"transitions", AT(own.transitions), WHEN(own.has_steps)},
    {INLINE, AT(tools), .fields = tools_fields},
    {"selected_because", AT(selected_because)},
    {"coverage", POINTEE(coverage, target_coverage_fields)},
    {"slowdown", AT(slowdown)},
    {"timeline", AT(timeline), .write = write_timeline, .read = read_timeline},
    {"residual_risk", AT(risk), .fields = risk_fields, WHEN(risk.inputs)},
    {"executions", AT(executions)},
    {"cases", AT(cases)},
    {"sanitized_executions", AT(sanitized_executions), WHEN(ran_inputs)},
    {"edges", AT(edges), WHEN(has_edges)},
    {"peak_rss_bytes", AT(peak_rss_bytes)},
    {"seeds", AT(seeds), WHEN(ran_inputs)},
    {"seeds_replayed", AT(seeds_replayed), WHEN(ran_inputs)},
    {"crashes", AT(crashes), WHEN(fuzzed)},
    {"corpus", AT(corpus), WHEN(has_corpus)},
    {"corpus_dir", AT(corpus_dir)},
    {"replayed", AT(replayed), .fields = replay_fields},
    {"seconds", AT(seconds), WHEN(fuzzed)},
    {"sanitized_seconds", AT(sanitized_seconds), WHEN(fuzzed)},
    {"seconds_to_first_execution", AT(seconds_to_first_execution),
     WHEN(seconds_to_first_execution)},
    {"slow_inputs", AT(slow_inputs)},
    {"means", ITEMS(means, yield_fields)},
    {"engines", ITEMS(engines, yield_fields)},
    {"notes", AT(notes)},
    {0}};
#undef RECORD

#define RECORD struct run_scope
const struct field scope_fields[] = {{"base", AT(base)},
                                     {"base_commit", AT(base_commit)},
                                     {"changed_files", AT(changed_files), WHEN(base_commit)},
                                     {"all_targets_because", AT(all_targets_because)},
                                     {"shard", AT(shard)},
                                     {0}};
#undef RECORD

#define RECORD struct worker_row
static const struct field worker_fields[] = {{"worker", AT(number)},
                                             {"state", AT(state), .names = campaign_state_names},
                                             {"legs", AT(legs), .always = true},
                                             {"seconds", AT(seconds), .always = true},
                                             {"host", AT(host)},
                                             {0}};
#undef RECORD

#define RECORD struct campaign_receipt
static const struct field campaign_fields[] = {
    {"id", AT(id)},
    {"state", AT(state), .names = campaign_state_names, WHEN(id)},
    {"on", AT(on)},
    {"started", AT(started)},
    {"ended_because", AT(ended_because)},
    {"job", AT(job)},
    {"pid", AT(pid)},
    {"workers", ITEMS(workers, worker_fields)},
    {0}};
#undef RECORD

#define RECORD struct merged_part
static const struct field part_fields[] = {{"state", AT(state)},   {"run", AT(run)},
                                           {"shard", AT(shard)},   {"verdict", AT(verdict)},
                                           {"reason", AT(reason)}, {0}};
#undef RECORD

#define RECORD struct arm_result
static const struct field arm_fields[] = {{"name", AT(name), .always = true},
                                          {"seconds", AT(seconds), .always = true},
                                          {"seconds_paused", AT(seconds_paused), .always = true},
                                          {"calls", AT(calls), .always = true},
                                          {"usable_replies", AT(usable_replies), .always = true},
                                          {"tokens", AT(tokens), .always = true},
                                          {"inputs", AT(inputs), WHEN(judged)},
                                          {"not_judged", AT(not_judged), WHEN(judged)},
                                          {"branches", AT(branches), WHEN(has_branches)},
                                          {"lines", AT(lines), WHEN(has_lines)},
                                          {"findings", AT(findings), WHEN(judged)},
                                          {"floor", AT(is_lower_bound), WHEN(judged)},
                                          {0}};
#undef RECORD

static json_t *write_findings(const void *member) {
    return findings_to_json(*(const struct findings *)member);
}

static void read_findings(struct arena *arena, const json_t *array, void *member) {
    *(struct findings *)member = findings_from_json(arena, array);
}

static const char *const command_names[] = {"", "run", "replay", "campaign", "audit", NULL};

#define RECORD struct receipt
static const struct field seconds_fields[] = {{"box", AT(seconds.box), .always = true},
                                              {"used", AT(seconds.used), .always = true},
                                              {"build", AT(seconds.build), .always = true},
                                              {"left", AT(seconds.left), WHEN(campaign.id)},
                                              {0}};

static const struct field receipt_fields[] = {
    {"run", AT(run), .always = true},
    {INLINE, AT(verdict), .fields = verdict_fields},
    {"evidence", AT(evidence), .always = true},
    {"next", AT(next), .always = true},
    {"claim", AT(claim), .always = true},
    {"check", AT(check)},
    {"config", AT(config)},
    {"folder", AT(folder)},
    {"command", AT(command), .names = command_names},
    {"complete", AT(complete), .always = true},
    {"commit", AT(commit)},
    {"dirty", AT(dirty), WHEN(commit)},
    {"seed", AT(seed), WHEN(has_seed)},
    {"scope", AT(scope), .fields = scope_fields, .always = true},
    {"jobs", AT(jobs)},
    {"runs", AT(runs)},
    {"confinement", AT(confinement), .names = confinement_names, .otherwise = CONFINEMENT_COPY,
     WHEN(has_confinement)},
    {"seconds", FIELD_OTHER, .fields = seconds_fields},
    {INLINE, AT(campaign), .fields = campaign_fields},
    {"parts", ITEMS(parts, part_fields)},
    {"targets", ITEMS(targets, target_fields), .always = true},
    {"findings", AT(findings), .write = write_findings, .read = read_findings, .always = true},
    {"coverage", POINTEE(coverage, coverage_summary_fields)},
    {"weakenings", AT(weakenings)},
    {"warnings", AT(warnings), .always = true},
    {"audit", POINTEE(audit, audit_metrics_fields)},
    {"reports", ITEMS(reports, audit_report_fields), WHEN(audit)},
    {"arms", ITEMS(arms, arm_fields)},
    {0}};
#undef RECORD

json_t *receipt_to_json(const struct receipt *receipt) {
    return fields_write(json_pack("{s:s}", "schema", schema), receipt_fields, receipt);
}

/* The receipts of earlier releases list no proofs, so the verdict has to stand in for them. */
static struct proof proof_by_verdict(struct verdict verdict) {
    if (verdict.name == VERDICT_PASS)
        return (struct proof){PROOF_STAND_IN, {"it passed in a run whose receipt lists no proofs"}};
    if (verdict.name == VERDICT_FAIL || !*verdict.why.reason)
        verdict.why = (struct blocker){"it has not run to its end since its findings were made",
                                       "run it again"};
    return (struct proof){PROOF_LACKING, verdict.why};
}

/* Fills in what the JSON states only once, beside the verdict. */
static void complete_result(struct target_result *result, struct verdict verdict) {
    result->why_absent = verdict.why;
    if (verdict.name == VERDICT_NOT_RUN && !result->absence)
        result->absence = ABSENCE_NOT_SELECTED;
    for (struct proof *proof = result->proofs.of; proof < result->proofs.of + PROOF_COUNT;
         proof++) {
        proof->why.output = verdict.why.output;
        if (!*or_empty(proof->why.reason))
            *proof = proof_by_verdict(verdict);
    }
}

struct receipt *receipt_from_json(struct arena *arena, const json_t *object) {
    struct receipt *receipt = arena_take(arena, sizeof *receipt);
    fields_read(arena, object, receipt_fields, receipt);
    FOR_EACH(target, receipt->targets)
        complete_result(&target->result, target->verdict);
    return receipt;
}

struct receipt *receipt_if_sound(struct arena *arena, const json_t *object) {
    const json_t *item;
    bool sound = json_text_is(object, "schema", schema) &&
                 target_name_is_valid(json_text(object, "run")) &&
                 json_is_array(json_object_get(object, "targets")) &&
                 json_is_array(json_object_get(object, "findings")) &&
                 json_is_texts(json_object_get(object, "warnings"));
    JSON_EACH(item, json_object_get(object, "targets"))
        sound &= target_name_is_valid(json_text(item, "name")) &&
                 json_is_texts(json_object_get(item, "notes"));
    JSON_EACH(item, json_object_get(object, "findings"))
        sound &= finding_is_sound(item);
    return sound ? receipt_from_json(arena, object) : NULL;
}

struct receipt *receipt_load(struct arena *arena, const char *path) {
    json_auto_t *object = json_read_file(path);
    struct receipt *receipt = receipt_if_sound(arena, object);
    return receipt;
}

void receipt_store(struct finding_store *store, const struct receipt *receipt) {
    json_auto_t *object = receipt_to_json(receipt);
    struct error error;
    finding_store_note(store, store_put(store->store, COLLECTION_RUNS, object, &error), &error);
}

void receipt_redact(json_t *receipt) {
    static const char *const harmless[] = {
        "id",       "targets",    "target", "class",           "status", "base",
        "decision", "reproduced", "tries",  "seconds_to_find", NULL};
    json_t *item, *value;
    const char *key;
    void *next;
    JSON_EACH(item, json_object_get(receipt, "findings")) {
        json_object_foreach_safe(item, next, key, value) if (text_index(key, harmless) < 0)
            json_object_del(item, key);
        json_put_text(item, "summary", "its details are left out");
    }
    JSON_EACH(item, json_object_get(receipt, "targets")) {
        json_object_del(item, "output");
        json_object_del(json_object_get(item, "coverage"), "output");
    }
    json_object_del(json_object_get(receipt, "coverage"), "files");
    json_object_del(receipt, "reports");
    json_object_del(json_object_get(receipt, "audit"), "rejected");
    json_object_set_new(receipt, "redacted", json_true());
}
