#include "kinds/model/http/request.h"

#include "base/text.h"
#include "kinds/model/http/openapi.h"
#include "kinds/model/player/value_text.h"

#include <ctype.h>
#include <strings.h>

#define BOUNDARY "fuzzgate-part-7f3a9c"

static const char in_values[] = "-._~", in_paths[] = "-._~!$&'()*+,;=:@/?%",
                  in_header_names[] = "!#$%&'*+-.^_`|~",
                  in_header_values[] = " !\"#$%&'()*+,-./:;<=>?@[\\]^_`{|}~";

bool request_is_name(struct bytes name) {
    size_t size = 0;
    while (size < name.size && isupper((unsigned char)name.data[size]))
        size++;
    return size && bytes_start((struct bytes){name.data + size, name.size - size}, " /") &&
           !bytes_start(name, "CONNECT ");
}

bool request_is_safe(struct bytes name) {
    return bytes_start(name, "GET ") || bytes_start(name, "HEAD ") || bytes_start(name, "OPTIONS ");
}

bool request_has_no_body(struct bytes name) {
    return request_is_safe(name) || bytes_start(name, "DELETE ");
}

bool request_has_length(const struct request *request) {
    return request->body.data ||
           text_index(request->method, (const char *[]){"POST", "PUT", "PATCH", NULL}) >= 0;
}

static bool is_kept(char letter, const char *kept) {
    return letter && (isalnum((unsigned char)letter) || strchr(kept, letter));
}

static void add_escaped(struct buffer *out, struct bytes text, const char *kept) {
    for (size_t i = 0; i < text.size; i++)
        if (is_kept(text.data[i], kept))
            buffer_add(out, (struct bytes){text.data + i, 1});
        else
            buffer_printf(out, "%%%02X", (unsigned char)text.data[i]);
}

static struct bytes plain_text(struct arena *arena, const struct value *value) {
    return value_is_container(value) ? bytes_of(value_print(arena, value, SIZE_MAX)) : value->text;
}

/* A list repeats the name, and null leaves it out. */
static void add_pair(struct arena *arena, struct buffer *out, struct bytes name,
                     const struct value *value) {
    if (value->type == VALUE_LIST) {
        FOR_EACH(item, *value)
            add_pair(arena, out, name, item->value);
    } else if (value->type != VALUE_NULL) {
        buffer_add_text(out, out->size ? "&" : "");
        add_escaped(out, name, in_values);
        buffer_add_text(out, "=");
        add_escaped(out, plain_text(arena, value), in_values);
    }
}

/* An object with a `filename` is a file, whose contents are its `text`. */
static void add_part(struct arena *arena, struct buffer *out, struct bytes name,
                     const struct value *value) {
    const struct value *file = value_get(value, "filename"), *text = value_get(value, "text");
    if (value->type == VALUE_LIST) {
        FOR_EACH(item, *value)
            add_part(arena, out, name, item->value);
        return;
    }
    buffer_add_text(out, "--" BOUNDARY "\r\nContent-Disposition: form-data; name=\"");
    add_escaped(out, name, "-._~[] ");
    if (file) {
        buffer_add_text(out, "\"; filename=\"");
        add_escaped(out, plain_text(arena, file), "-._~ ");
    }
    buffer_add_text(out, "\"\r\n\r\n");
    buffer_add(out, !file  ? plain_text(arena, value)
                    : text ? plain_text(arena, text)
                           : bytes_of(""));
    buffer_add_text(out, "\r\n");
}

static const char *fill_path(struct arena *arena, struct buffer *out, struct bytes path,
                             const struct value *params, struct request *request) {
    for (;;) {
        struct bytes rest = bytes_after(path, "{");
        bool more = rest.data && bytes_contain(rest, "}");
        add_escaped(out, more ? bytes_until(path, "{") : path, in_paths);
        if (!more)
            return NULL;
        struct bytes name = bytes_until(rest, "}");
        const struct value *value = value_find(params, name);
        struct bytes text = value ? plain_text(arena, value) : bytes_of("");
        /* Each of these would make it the path of another operation. */
        if (!text.size || value_says(value, ".") || value_says(value, ".."))
            return arena_printf(arena, "it has no value that can stand for {%s}",
                                arena_copy(arena, name));
        request->leaves_route |= bytes_contain(text, "/");
        add_escaped(out, text, in_values);
        path = bytes_after(rest, "}");
    }
}

bool request_is_header(const char *name) {
    static const char *const own[] = {"Host",    "Content-Length", "Transfer-Encoding",
                                      "Upgrade", "Connection",     "Expect"};
    for (size_t i = 0; i < LENGTH(own); i++)
        if (strcasecmp(name, own[i]) == 0)
            return false;
    for (const char *letter = name; *letter; letter++)
        if (!is_kept(*letter, in_header_names))
            return false;
    return *name != '\0';
}

static void add_header(struct arena *arena, struct request *request, const char *name,
                       struct bytes value) {
    struct buffer line = {0};
    value = bytes_trim(value);
    /* That is how curl is told to send an empty one. */
    buffer_printf(&line, value.size ? "%s: " : "%s;", name);
    add_escaped(&line, value, in_header_values);
    strings_add(arena, &request->headers, arena_keep(arena, &line).data);
}

static void add_body(struct arena *arena, struct request *request, const struct value *body,
                     struct bytes type) {
    SCOPED(buffer) text = {0};
    bool has_fields = body->type == VALUE_OBJECT;
    if (has_fields && bytes_start(type, "application/x-www-form-urlencoded")) {
        FOR_EACH(field, *body)
            add_pair(arena, &text, field->key, field->value);
    } else if (has_fields && bytes_start(type, "multipart/form-data")) {
        FOR_EACH(field, *body)
            add_part(arena, &text, field->key, field->value);
        buffer_add_text(&text, "--" BOUNDARY "--\r\n");
        type = bytes_of("multipart/form-data; boundary=" BOUNDARY);
    } else if (body->type == VALUE_STRING && !media_type_is_json(type)) {
        buffer_add(&text, body->text);
    } else {
        value_write(&text, body);
    }
    add_header(arena, request, "Content-Type", type);
    request->body = arena_bytes(arena, buffer_view(&text));
}

/* What the params hold beside the path. */
struct parts {
    struct buffer query;
    struct value *fields;
    const struct value *body;
    struct bytes type;
};

static const char *sort_param(struct arena *arena, struct bytes name, struct field param,
                              struct parts *parts, struct request *request) {
    struct bytes key = param.key;
    if (bytes_start(key, "?")) {
        add_pair(arena, &parts->query, bytes_after(key, "?"), param.value);
    } else if (bytes_start(key, ".")) {
        value_add(arena, parts->fields, bytes_after(key, "."), param.value);
    } else if (bytes_equal(key, bytes_of("@"))) {
        parts->body = param.value;
    } else if (key.size && key.data[key.size - 1] == ':') {
        const char *header = arena_copy(arena, (struct bytes){key.data, key.size - 1});
        if (!request_is_header(header))
            return arena_printf(arena, "'%s' is no header that a model can set", header);
        if (strcasecmp(header, "Content-Type") == 0)
            parts->type = plain_text(arena, param.value);
        else if (param.value->type != VALUE_NULL)
            add_header(arena, request, header, plain_text(arena, param.value));
    } else if (request_has_no_body(name)) {
        add_pair(arena, &parts->query, key, param.value);
    } else {
        value_add(arena, parts->fields, key, param.value);
    }
    return NULL;
}

const char *request_make(struct arena *arena, const char *prefix, struct bytes name,
                         const struct value *params, struct request *request) {
    SCOPED(buffer) target = {0};
    struct parts parts = {.fields = value_new(arena, VALUE_OBJECT),
                          .body = value_is(params, VALUE_LIST) ? params : NULL,
                          .type = bytes_of("application/json")};
    if (!request_is_name(name))
        return "its name is no method and path, like \"GET /tasks\"";
    struct bytes path = bytes_after(name, " ");
    struct strings placeholders = path_placeholders(arena, path), folders;
    *request = (struct request){arena_copy(arena, bytes_until(name, " "))};
    folders = bytes_split(arena, bytes_of(or_empty(prefix)), "/");
    FOR_EACH(folder, folders) {
        buffer_add_text(&target, "/");
        add_escaped(&target, bytes_of(*folder), in_paths);
    }
    const char *why = fill_path(arena, &target, path, params, request);
    for (size_t i = 0; !why && value_is(params, VALUE_OBJECT) && i < params->count; i++)
        if (!strings_contain(placeholders, arena_copy(arena, params->items[i].key)))
            why = sort_param(arena, name, params->items[i], &parts, request);
    if (parts.query.size)
        buffer_printf(&target, "%c%s", strchr(buffer_text(&target), '?') ? '&' : '?',
                      parts.query.data);
    buffer_release(&parts.query);
    request->target = arena_copy(arena, buffer_view(&target));
    for (size_t i = 0; value_is(parts.body, VALUE_OBJECT) && i < parts.body->count; i++)
        if (!value_find(parts.fields, parts.body->items[i].key))
            value_add(arena, parts.fields, parts.body->items[i].key, parts.body->items[i].value);
    if (parts.body && parts.body->type != VALUE_OBJECT)
        add_body(arena, request, parts.body, parts.type);
    else if (parts.body || parts.fields->count)
        add_body(arena, request, parts.fields, parts.type);
    return why;
}
