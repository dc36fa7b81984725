#include "core/receipt.h"

const char *const campaign_state_names[] = {"waiting", "running", "finished",
                                            "stopped", "died",    NULL};

const struct target_receipt *receipt_target(const struct receipt *receipt, const char *name) {
    FOR_EACH(target, receipt->targets)
        if (strcmp(target->result.name, name) == 0)
            return target;
    return NULL;
}

uint64_t receipt_executions(const struct receipt *receipt) {
    uint64_t sum = 0;
    FOR_EACH(target, receipt->targets)
        sum += target->executions;
    return sum;
}
