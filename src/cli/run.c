/* run, replay and build: the gate, in whole or in part. */
#include "base/units.h"
#include "cli/cli.h"
#include "cli/terminal.h"
#include "gate/receipt.h"
#include "report/text.h"

bool call_request(struct call *call, enum mode mode, struct request *request) {
    const struct options *options = &call->options;

    *request = (struct request){.mode = mode,
                                .names = call->arguments,
                                .box = options->time,
                                .build_limit = options->build_time,
                                .jobs = options->jobs,
                                .seed = options->has_seed ? options->seed : random_number(),
                                .runs = options->runs,
                                .episodes = options->episodes,
                                .steps = options->steps,
                                .include_held = options->include_held,
                                .shard = options->shard.index,
                                .shards = options->shard.count,
                                .fail_fast = options->fail_fast,
                                .base = options->base,
                                .coverage = options->coverage,
                                .dry = options->dry_run};
    return !options->engine ||
           engines_parse(&call->arena, options->engine, &request->engines, &call->error) ||
           error_locate(&call->error, "--engine");
}

enum status call_show_plan(struct call *call, struct gate *gate) {
    json_decref(call->document);
    call->document = receipt_of_plan(gate);
    text_plan(&call->page, call->document);
    return json_is_true(json_object_get(call->document, "ready")) ? STATUS_PASS
                                                                  : STATUS_INCONCLUSIVE;
}

static enum status show_receipt(struct call *call, struct gate *gate) {
    json_t *receipt;
    bool ok = gate_run(gate, &receipt, &call->error);
    if (!receipt)
        return STATUS_ERROR;
    enum status status = call_show_receipt(call, receipt);
    return ok ? status : STATUS_ERROR;
}

static enum status run_gate(struct call *call, enum mode mode, bool only_build) {
    struct terminal terminal;
    struct request request;
    struct gate gate;
    if (!call_request(call, mode, &request))
        return STATUS_ERROR;
    request.for_fuzzing = only_build;
    bool ok = gate_plan(&gate, &call->project, request, terminal_open(&terminal), &call->error) &&
              (!only_build || gate_build(&gate, &call->error));
    enum status status = !ok                         ? STATUS_ERROR
                         : only_build || request.dry ? call_show_plan(call, &gate)
                                                     : show_receipt(call, &gate);
    terminal_close(&terminal);
    gate_close(&gate);
    return status;
}

enum status command_run(struct call *call) {
    return run_gate(call, MODE_RUN, false);
}

enum status command_replay(struct call *call) {
    return run_gate(call, MODE_REPLAY, false);
}

enum status command_build(struct call *call) {
    return run_gate(call, MODE_REPLAY, true);
}
