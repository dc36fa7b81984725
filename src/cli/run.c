/* run, replay, build and merge: the gate, in whole or in part. */
#include "cli/cli.h"
#include "cli/terminal.h"
#include "gate/merge.h"

enum status command_gate(struct call *call) {
    enum form form = call->command->form;
    struct terminal terminal;
    struct request request;
    struct gate gate;
    struct receipt *receipt = NULL;
    if (!call_request(call, form == FORM_USUAL ? MODE_RUN : MODE_REPLAY, &request))
        return STATUS_ERROR;
    request.for_fuzzing = form == FORM_BUILD;
    bool ok = gate_plan(&gate, &call->project, request, terminal_open(&terminal), &call->error) &&
              (form == FORM_BUILD ? gate_build(&gate, &call->error)
                                  : request.dry || gate_run(&gate, &receipt, &call->error));
    enum status status = receipt ? call_show_receipt(call, receipt)
                         : ok    ? call_show_plan(call, &gate)
                                 : STATUS_ERROR;
    terminal_close(&terminal);
    gate_close(&gate);
    return ok ? status : STATUS_ERROR;
}

enum status command_merge(struct call *call) {
    struct strings states = {0};
    if (!call_open_findings(call))
        return STATUS_ERROR;
    FOR_EACH(typed, call->arguments)
        strings_add(&call->arena, &states, project_path(&call->project, *typed));
    return call_show_receipt(call, merge_states(&call->finding_store, states));
}
