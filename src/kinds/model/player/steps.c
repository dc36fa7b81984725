#include "kinds/model/player/steps.h"

#include "base/text.h"
#include "kinds/model/board.h"
#include "kinds/model/player/names.h"
#include "kinds/model/player/value_text.h"

#include <inttypes.h>

void step_write(struct buffer *out, struct step step) {
    buffer_printf(out, "{\"jsonrpc\":\"2.0\",\"id\":%" PRIu64 ",\"method\":", step.number);
    value_write(out, step.method);
    const struct member members[] = {{"params", step.params},
                                     {"action", step.action},
                                     {"mask", step.mask},
                                     {"reaches", step.reaches}};
    for (size_t i = 0; i < LENGTH(members); i++)
        if (members[i].value) {
            buffer_printf(out, ",\"%s\":", members[i].key);
            value_write(out, members[i].value);
        }
    buffer_add_text(out, "}\n");
}

static const struct value *renamed(struct arena *arena, struct steps steps,
                                   const struct value *value) {
    uint64_t number;
    if (name_step(value, &number) && number) {
        struct bytes ordinal = bytes_after(value->text, ".");
        for (size_t i = 0; i < steps.count; i++)
            if (steps.items[i].number == number)
                return value_string(arena,
                                    arena_printf(arena, "$%zu%s%s", i + 1, ordinal.data ? "." : "",
                                                 ordinal.data ? arena_copy(arena, ordinal) : ""));
        return value_string(arena, UNKNOWN_NAME);
    }
    if (!value || !value->count)
        return value;
    struct value *result = value_new(arena, value->type);
    for (size_t i = 0; i < value->count; i++)
        value_add(arena, result, value->items[i].key, renamed(arena, steps, value->items[i].value));
    return result;
}

struct steps steps_renumbered(struct arena *arena, struct steps steps) {
    struct steps result = {0};
    for (size_t i = 0; i < steps.count; i++)
        *LIST_PUSH(arena, &result) = (struct step){i + 1,
                                                   steps.items[i].method,
                                                   renamed(arena, steps, steps.items[i].params),
                                                   steps.items[i].action,
                                                   steps.items[i].mask,
                                                   steps.items[i].reaches};
    return result;
}

const char *steps_print(struct arena *arena, struct steps steps) {
    struct buffer text = {0};
    for (size_t i = 0; i < steps.count; i++)
        step_write(&text, steps.items[i]);
    return arena_keep(arena, &text).data;
}

static const struct value *member_if(const struct value *object, const char *key,
                                     enum value_type type) {
    return value_is(value_get(object, key), type) ? value_get(object, key) : NULL;
}

bool steps_parse(struct arena *arena, struct bytes text, struct steps *steps, struct error *error) {
    uint64_t last = 0;
    size_t line_number = 0;
    *steps = (struct steps){0};
    text = bytes_without_bom(text);
    for (struct bytes line; line_number++, bytes_next_line(&text, &line);) {
        const char *why = "it has no `method`";
        if (!bytes_trim(line).size)
            continue;
        const struct value *request = value_parse(arena, line, &why),
                           *id = value_get(request, "id");
        if (steps->count == MAX_STEPS)
            return error_refuse(error, "split it: each trace starts with a reset",
                                "a trace has at most %d steps", MAX_STEPS);
        if (!value_is(value_get(request, "method"), VALUE_STRING))
            return error_refuse(error,
                                "write one on each line, like {\"method\": \"task.close\", "
                                "\"params\": {\"id\": \"$1\"}}",
                                "line %zu of the trace is no request: %s", line_number, why);
        uint64_t given = value_is(id, VALUE_NUMBER) ? bytes_number(id->text, 10) % UINT32_MAX : 0;
        last = given > last ? given : last + 1;
        *LIST_PUSH(arena, steps) = (struct step){last,
                                                 value_get(request, "method"),
                                                 value_get(request, "params"),
                                                 member_if(request, "action", VALUE_STRING),
                                                 member_if(request, "mask", VALUE_LIST),
                                                 member_if(request, "reaches", VALUE_LIST)};
    }
    return true;
}

struct steps steps_without(struct arena *arena, struct steps steps, size_t first, size_t count) {
    struct steps result = {0};
    for (size_t i = 0; i < steps.count; i++)
        if (i < first || i >= first + count)
            *LIST_PUSH(arena, &result) = steps.items[i];
    return result;
}

bool value_refers_to(const struct value *value, uint64_t number) {
    uint64_t step;
    for (size_t i = 0; value && i < value->count; i++)
        if (value_refers_to(value->items[i].value, number))
            return true;
    return name_step(value, &step) && step == number;
}

struct steps steps_without_dependants(struct arena *arena, struct steps steps, size_t first,
                                      size_t count) {
    struct steps kept = {0}, gone = {0};
    for (size_t i = 0; i < steps.count; i++) {
        bool goes = i >= first && i < first + count;
        for (size_t k = 0; k < gone.count && i + 1 < steps.count; k++)
            goes |= value_refers_to(steps.items[i].params, gone.items[k].number);
        *LIST_PUSH(arena, goes ? &gone : &kept) = steps.items[i];
    }
    return kept;
}
