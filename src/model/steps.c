#include "model/steps.h"

#include "base/text.h"
#include "model/board.h"
#include "model/names.h"

#include <inttypes.h>

void step_write(struct buffer *out, struct step step) {
    buffer_printf(out, "{\"jsonrpc\":\"2.0\",\"id\":%" PRIu64 ",\"method\":", step.number);
    value_write(out, step.method);
    if (step.params) {
        buffer_add_text(out, ",\"params\":");
        value_write(out, step.params);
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
        *LIST_PUSH(arena, &result) = (struct step){i + 1, steps.items[i].method,
                                                   renamed(arena, steps, steps.items[i].params)};
    return result;
}

const char *steps_print(struct arena *arena, struct steps steps) {
    struct buffer text = {0};
    for (size_t i = 0; i < steps.count; i++)
        step_write(&text, steps.items[i]);
    const char *printed = arena_copy(arena, buffer_view(&text));
    buffer_release(&text);
    return printed;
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
        if (!value_is(value_get(request, "method"), VALUE_STRING)) {
            error_usage(error, "line %zu of the trace is no request: %s", line_number, why);
            return error_hint(error, "write one on each line, like {\"method\": \"task.close\", "
                                     "\"params\": {\"id\": \"$1\"}}");
        }
        uint64_t given = value_is(id, VALUE_NUMBER) ? bytes_number(id->text, 10) % UINT32_MAX : 0;
        last = given > last ? given : last + 1;
        *LIST_PUSH(arena, steps) =
            (struct step){last, value_get(request, "method"), value_get(request, "params")};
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
