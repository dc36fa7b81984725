#include "runner/divergence.h"

#include "base/text.h"
#include "core/comparison.h"
#include "core/finding.h"

#define RECORD struct compared_side
static const struct field side_fields[] = {{"name", AT(name)},     {"status", AT(status)},
                                           {"output", AT(output)}, {"reply", AT(reply)},
                                           {"state", AT(state)},   {0}};
#undef RECORD

#define RECORD struct finding_details
static const struct field comparison_fields[] = {
    {"at", AT(comparison.at)},
    {"sides", ITEMS(comparison.sides, side_fields), .always = true},
    {0}};
const struct field divergence_fields[] = {
    {"trace", AT(trace), WHEN(has_trace)},
    {"requests", AT(requests)},
    {"comparison", FIELD_OTHER, .fields = comparison_fields, WHEN(has_comparison)},
    {0}};
#undef RECORD

json_t *comparison_report(struct bytes output) {
    struct bytes text = bytes_after_last(output, "\n" MODEL_TAG);
    return text.data ? json_loadb(text.data, text.size, JSON_DISABLE_EOF_CHECK, NULL) : NULL;
}

/* What the implementation printed stands before the report. */
static struct fault crash_of(struct arena *arena, struct symbols *symbols, struct bytes log,
                             const json_t *item) {
    log.size -= bytes_after_last(log, "\n" MODEL_TAG).size + strlen(MODEL_TAG);
    struct fault fault =
        *diagnose(arena, symbols,
                  (struct death){CAUSE_DEATH, (int)json_count(item, "wait_status"), log, 1, true})
             .items;
    fault.detail = arena_printf(arena, "%s%s(%s)", or_empty(fault.detail), fault.detail ? " " : "",
                                json_text(item, "detail"));
    return fault;
}

struct faults divergences_read(struct arena *arena, struct symbols *symbols,
                               const struct target *target, const struct death *death) {
    struct faults faults = {0};
    json_auto_t *report = target->implementations.count ? comparison_report(death->log) : NULL;
    const json_t *item;
    JSON_EACH(item, json_object_get(report, "faults")) {
        struct fault fault = {.detail = short_copy(arena, bytes_of(json_text(item, "detail"))),
                              .keying = KEYING_TARGET};
        int class = text_index(json_text(item, "class"), class_names);
        if (class < 0)
            continue;
        fault_set_kind(&fault, short_copy(arena, bytes_of(json_text(item, "kind"))),
                       (enum fault_class) class);
        if (json_object_get(item, "wait_status"))
            fault = crash_of(arena, symbols, death->log, item);
        /* One cause may show in a reply at one time, and in the state at another. */
        if (class == CLASS_DIVERGENCE)
            fault.family = class_names[class];
        if (json_object_get(item, "grouped")) {
            fault.family = "group";
            fault.access = NULL;
            fault.keying = KEYING_TARGET;
        }
        fault.key = arena_text(arena, json_string_value(json_object_get(item, "key")));
        fault.former_key =
            arena_text(arena, json_string_value(json_object_get(item, "coarse_key")));
        fault.circumstance =
            arena_text(arena, json_string_value(json_object_get(item, "circumstance")));
        fault.smallest = arena_text(arena, json_string_value(json_object_get(item, "smallest")));
        struct finding_details *details = arena_take(arena, sizeof *details);
        fields_read(arena, item, divergence_fields, details);
        fault.details = details;
        *LIST_PUSH(arena, &faults) = fault;
    }
    return faults;
}
