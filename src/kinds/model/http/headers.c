#include "kinds/model/http/headers.h"

#include "base/text.h"
#include "kinds/model/http/openapi.h"

const struct value *path_to(struct arena *arena, const struct value *root, const char *key,
                            const struct value *wanted) {
    for (int inner = 0; root && inner < 2; inner++)
        for (size_t i = 0; i < root->count; i++) {
            struct field field = root->items[i];
            bool is_it = !value_is_container(field.value) && field.value->type != VALUE_NULL &&
                         (!key || bytes_equal(field.key, bytes_of(key))) &&
                         (!wanted || value_equal(field.value, wanted));
            const struct value *rest = inner   ? path_to(arena, field.value, key, wanted)
                                       : is_it ? &value_empty_list
                                               : NULL;
            if (rest)
                return value_with_more(
                    arena, rest, 0,
                    (struct field){{"", 0},
                                   root->type == VALUE_LIST
                                       ? value_integer(arena, (int64_t)i)
                                       : value_scalar(arena, VALUE_STRING, field.key)});
        }
    return NULL;
}

const struct value *path_follow(const struct value *root, const struct value *path) {
    FOR_EACH(step, *path)
        root = root->type == VALUE_LIST ? root->items[bytes_number(step->value->text, 10)].value
                                        : value_find(root, step->value->text);
    return root;
}

struct strings headers_fields(struct arena *arena, const struct value *headers) {
    struct strings fields = {0};
    FOR_EACH(header, *value_items(headers))
        strings_extend(arena, &fields, path_placeholders(arena, header->value->text));
    return fields;
}

static const struct value *filled(struct arena *arena, struct bytes text,
                                  const struct value *fields) {
    struct strings names = path_placeholders(arena, text);
    const char *start = "";
    FOR_EACH(name, names) {
        if (!value_get(fields, *name))
            return NULL;
        start = arena_printf(arena, "%s%s%s", start, arena_copy(arena, bytes_until(text, "{")),
                             value_chars(arena, value_get(fields, *name)));
        text = bytes_after(bytes_after(text, "{"), "}");
    }
    return value_string(arena, arena_printf(arena, "%s%s", start, arena_copy(arena, text)));
}

const struct value *headers_add(struct arena *arena, const struct value *headers,
                                const struct value *fields, const struct value *params) {
    params = params ? params : &value_empty_object;
    if (params->type != VALUE_OBJECT)
        params = OBJECT(arena, {"@", params});
    FOR_EACH(header, *value_items(headers)) {
        struct bytes key = bytes_of(arena_printf(arena, "%s:", arena_copy(arena, header->key)));
        const struct value *value = filled(arena, header->value->text, fields);
        if (value && !value_find(params, key))
            params = value_with_key(arena, params, key, value);
    }
    return params;
}
