#include "triage/divergence.h"

#include "base/text.h"
#include "build/model.h"
#include "model/board.h"

static const char *text_of(struct arena *arena, const json_t *item, const char *key) {
    return json_object_get(item, key) ? arena_printf(arena, "%s", json_text(item, key)) : NULL;
}

static const char *fields_of(struct arena *arena, const json_t *item) {
    struct buffer text = {0};
    json_t *fields = json_pack("{s:O*, s:O*}", "trace", json_object_get(item, "trace"),
                               "comparison", json_object_get(item, "comparison"));
    json_write(&text, fields);
    const char *written = arena_copy(arena, buffer_view(&text));
    json_decref(fields);
    buffer_release(&text);
    return written;
}

/* What the implementation printed stands before the report. */
static struct fault crash_of(struct arena *arena, struct symbols *symbols, struct bytes log,
                             const json_t *item) {
    log.size -= bytes_after_last(log, "\n" MODEL_TAG).size + strlen(MODEL_TAG);
    struct fault fault =
        *diagnose(arena, symbols,
                  (struct death){CAUSE_DEATH, (int)json_count(item, "wait_status"), log, 1, true})
             .items;
    fault.detail = arena_printf(arena, "%s%s(%s)", fault.detail ? fault.detail : "",
                                fault.detail ? " " : "", json_text(item, "detail"));
    return fault;
}

struct faults divergences_read(struct arena *arena, struct symbols *symbols, struct death death) {
    static const char *const classes[] = {"divergence", "check", "abort", "hang", "oom", NULL};
    struct faults faults = {0};
    json_t *report = model_report(death.log), *item;
    JSON_EACH(item, json_object_get(report, "faults")) {
        struct fault fault = {.detail = short_copy(arena, bytes_of(json_text(item, "detail"))),
                              .keying = KEYING_TARGET};
        int class = text_index(json_text(item, "class"), classes);
        if (class < 0)
            continue;
        fault_set_kind(&fault, short_copy(arena, bytes_of(json_text(item, "kind"))),
                       classes[class]);
        if (json_object_get(item, "wait_status"))
            fault = crash_of(arena, symbols, death.log, item);
        /* One cause may show in a reply at one time, and in the state at another. */
        if (class == 0)
            fault.family = classes[0];
        if (json_object_get(item, "grouped")) {
            fault.family = "group";
            fault.access = NULL;
            fault.keying = KEYING_TARGET;
        }
        fault.key = text_of(arena, item, "key");
        fault.smallest = text_of(arena, item, "smallest");
        fault.fields = fields_of(arena, item);
        *LIST_PUSH(arena, &faults) = fault;
    }
    json_decref(report);
    return faults;
}
