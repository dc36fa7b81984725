#include "coverage/parts.h"

static bool any_raised(struct counter_list counters, struct bytes marks) {
    for (size_t i = 0; i < counters.count; i++)
        if (counters.items[i] < marks.size && marks.data[counters.items[i]])
            return true;
    return false;
}

bool part_ran(const struct part *part, struct bytes marks) {
    return any_raised(part->before, marks) &&
           (!part->after.count || any_raised(part->after, marks));
}

enum code_proof parts_judge(struct parts parts, struct bytes marks, bool all_inputs) {
    bool present[PART_UNSANITIZED + 1] = {false}, ran[PART_UNSANITIZED + 1] = {false};
    FOR_EACH(part, parts) {
        present[part->kind] = true;
        ran[part->kind] = ran[part->kind] || part_ran(part, marks);
    }
    if (ran[PART_UNINSTRUMENTED])
        return CODE_UNINSTRUMENTED;
    if (ran[PART_UNSANITIZED])
        return CODE_UNSANITIZED;
    if (!all_inputs && (present[PART_UNINSTRUMENTED] || present[PART_UNSANITIZED]))
        return CODE_UNDECIDED;
    if (ran[PART_PROJECT] || ran[PART_INCLUDED])
        return CODE_SEEN;
    if (!all_inputs && (present[PART_FOREIGN] || present[PART_PROJECT]))
        return CODE_UNDECIDED;
    if (ran[PART_FOREIGN])
        return CODE_ONLY_FOREIGN;
    /* Otherwise the harness holds all the code that there is. */
    return present[PART_PROJECT] && !ran[PART_HELPER] ? CODE_ONLY_HARNESS : CODE_SEEN;
}
