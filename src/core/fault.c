#include "core/fault.h"

const char *const class_names[] = {"memory", "undefined", "race", "abort", "check", "divergence",
                                   "leak",   "oom",       "hang", "slow",  NULL};

bool fault_has_id(const struct fault *fault, const char *id) {
    return strcmp(fault->id, id) == 0 || strcmp(fault->former_id, id) == 0;
}
