/* A request is made with a mark in the place of each id, and the marks then become variables. All
 * else is quoted, so no text of a trace, a reply or an OpenAPI file is run by the shell. */
#include "kinds/model/http/curl_script.h"

#include "base/text.h"
#include "kinds/model/http/headers.h"
#include "kinds/model/http/openapi.h"
#include "kinds/model/http/request.h"
#include "kinds/model/player/names.h"
#include "kinds/model/player/value_text.h"

#include <ctype.h>

static const char opening[] =
    "#!/bin/sh\n"
    "# Start the server afresh, and name its port: sh requests.sh 8080\n"
    "# The last reply shows the finding. Ids are read from earlier replies with jq.\n"
    "port=${1:?name the port of the server}\n"
    "case $port in *[!0-9]*) echo 'The port is a number.' >&2 && exit 2 ;; esac\n"
    "server=http://127.0.0.1:$port\n"
    "work=$(mktemp -d) || exit 2\n"
    "trap 'rm -rf \"$work\"' EXIT\n"
    "send() {\n"
    "    : >\"$work/body\"\n"
    "    curl -q -sS --noproxy '*' --globoff --path-as-is -b \"$work/jar\" -c \"$work/jar\" \\\n"
    "        -D \"$work/head\" -o \"$work/body\" -w '%{method} %{url}: %{http_code}\\n' \"$@\"\n"
    "    cat \"$work/body\" && echo\n"
    "}\n"
    "location() {\n"
    "    sed -n 's/^[Ll]ocation: *//p' \"$work/head\" | tr -d '\\r' |\n"
    "        sed 's/[?#].*//; s,/*$,,; s,.*/,,' | jq -R .\n"
    "}\n"
    "text() { printf %s \"$1\" | jq -j .; }\n"
    "url() { printf %s \"$1\" | jq -j @uri; }\n";

struct writer {
    struct arena *arena;
    const struct model *model;
    struct calls calls;
    const char *mark; /* no text of the calls has it; a number and an x follow it */
    struct {
        struct variable {
            size_t call;
            const struct value *path;
        } *items;
        size_t count, capacity;
    } variables;
};

static const struct value *mark_of(struct writer *writer, size_t call, const struct value *path) {
    size_t index = 0;
    while (index < writer->variables.count &&
           (writer->variables.items[index].call != call ||
            !value_equal(writer->variables.items[index].path, path)))
        index++;
    if (index == writer->variables.count)
        *LIST_PUSH(writer->arena, &writer->variables) = (struct variable){call, path};
    return value_string(writer->arena,
                        arena_printf(writer->arena, "%s%zux", writer->mark, index + 1));
}

static const struct value *path_to_id(const struct writer *writer, const struct value *result,
                                      const struct value *id) {
    const struct value *path = NULL;
    FOR_EACH(key, *value_items(writer->model->ids))
        if (!path)
            path = path_to(writer->arena, result, value_chars(writer->arena, key->value), id);
    return path ? path : path_to(writer->arena, result, NULL, id);
}

/* `sent` is `named` with its ids. One that no reply before `end` has stays as it was sent. */
static const struct value *with_marks(struct writer *writer, size_t end, const struct value *named,
                                      const struct value *sent) {
    uint64_t number;
    for (size_t i = 0; name_step(named, &number) && i < end; i++) {
        const struct sent_call *call = &writer->calls.items[i];
        const struct value *path =
            call->step.number == number ? path_to_id(writer, call->result, sent) : NULL;
        if (path)
            return mark_of(writer, i, path);
    }
    for (size_t i = 0; named && i < named->count && i < sent->count; i++)
        sent = value_with(writer->arena, sent, i,
                          with_marks(writer, end, named->items[i].value, sent->items[i].value));
    return sent;
}

static const struct value *header_marks(struct writer *writer, size_t end) {
    struct strings names = headers_fields(writer->arena, writer->model->headers);
    struct value *fields = value_new(writer->arena, VALUE_OBJECT);
    FOR_EACH(name, names)
        for (size_t i = end; i-- > 0 && !value_get(fields, *name);) {
            const struct value *path =
                path_to(writer->arena, writer->calls.items[i].result, *name, NULL);
            value_put(writer->arena, fields, *name, path ? mark_of(writer, i, path) : NULL);
        }
    return fields;
}

/* Bytes that a terminal or a shell would change are written for printf's %b. */
static void write_literal(struct buffer *out, struct bytes text, bool for_printf) {
    buffer_add_text(out, text.size ? "'" : "");
    for (size_t i = 0; i < text.size; i++)
        if (text.data[i] == '\'')
            buffer_add_text(out, "'\\''");
        else if (for_printf && (text.data[i] == '\\' || !isprint((unsigned char)text.data[i])))
            buffer_printf(out, "\\0%03o", (unsigned char)text.data[i]);
        else
            buffer_add(out, (struct bytes){text.data + i, 1});
    buffer_add_text(out, text.size ? "'" : "");
}

/* One word. `form` is the script's function that spells an id there; NULL for JSON. */
static void write_word(struct buffer *out, const char *mark, struct bytes text, const char *form,
                       bool for_printf) {
    buffer_add_text(out, text.size ? "" : "''");
    for (struct bytes rest; (rest = bytes_after(text, mark)).data;) {
        size_t quotes = !form, number = bytes_number(rest, 10);
        write_literal(out, (struct bytes){text.data, text.size - rest.size - strlen(mark) - quotes},
                      for_printf);
        if (form)
            buffer_printf(out, "\"$(%s \"$id%zu\")\"", form, number);
        else
            buffer_printf(out, "\"$id%zu\"", number);
        text = bytes_after(rest, form ? "x" : "x\"");
    }
    write_literal(out, text, for_printf);
}

static void write_command(struct buffer *out, const char *mark, const struct request *request) {
    struct bytes body = request->body.data ? request->body : bytes_of(""), type = bytes_of("");
    bool binary = false;
    for (size_t i = 0; i < body.size; i++)
        binary |= !isprint((unsigned char)body.data[i]);
    FOR_EACH(line, request->headers)
        type = text_starts(*line, "Content-Type:") ? bytes_of(*line) : type;
    if (binary) {
        buffer_add_text(out, "printf %b ");
        write_word(out, mark, body, "text", true);
        buffer_add_text(out, " |\n    ");
    }
    if (strcmp(request->method, "HEAD") == 0)
        buffer_add_text(out, "send --head \"$server\"");
    else
        buffer_printf(out, "send -X %s \"$server\"", request->method);
    write_word(out, mark, bytes_of(request->target), "url", false);
    FOR_EACH(line, request->headers) {
        buffer_add_text(out, " -H ");
        write_word(out, mark, bytes_of(*line), "text", false);
    }
    if (binary) {
        buffer_add_text(out, " --data-binary @-");
    } else if (request_has_length(request)) {
        buffer_add_text(out, request->body.data ? " --data-raw " : " -H Content-Type: --data-raw ");
        write_word(out, mark, body,
                   bytes_contain(type, "urlencoded")                      ? "url"
                   : media_type_is_json(type) && !bytes_start(body, mark) ? NULL
                                                                          : "text",
                   false);
    }
    buffer_add_text(out, "\n");
}

static void write_variable(struct buffer *out, const struct writer *writer, size_t index) {
    struct variable variable = writer->variables.items[index];
    const char *path = value_print(writer->arena, variable.path, SIZE_MAX);
    if (writer->calls.items[variable.call].has_location && strcmp(path, "[\"location\"]") == 0)
        buffer_printf(out, "id%zu=$(location)\n", index + 1);
    else
        buffer_printf(out, "id%zu=$(jq -c %s \"$work/body\")\n", index + 1,
                      shell_quote(writer->arena, arena_printf(writer->arena, "getpath(%s)", path)));
}

static const char *unused_mark(struct arena *arena, const struct model *model, struct calls calls) {
    SCOPED(buffer) all = {0};
    const char *mark = "zid";
    buffer_add_text(&all, or_empty(model->prefix));
    value_write(&all, value_items(model->headers));
    FOR_EACH(call, calls) {
        value_write(&all, call->step.method);
        value_write(&all, value_items(call->params));
    }
    while (strstr(all.data, mark))
        mark = arena_printf(arena, "%sq", mark);
    return mark;
}

const char *curl_script(struct arena *arena, const struct model *model, struct calls calls) {
    struct writer writer = {arena, model, calls, unused_mark(arena, model, calls)};
    struct request *requests = arena_take(arena, calls.count * sizeof *requests);
    struct buffer out = {0};
    for (size_t i = 0; i < calls.count; i++) {
        const struct sent_call *call = &calls.items[i];
        const struct value *params = with_marks(&writer, i, call->step.params, call->params);
        request_make(arena, model->prefix, call->step.method->text,
                     headers_add(arena, model->headers, header_marks(&writer, i), params),
                     &requests[i]);
    }
    buffer_add_text(&out, opening);
    for (size_t i = 0; i < calls.count; i++) {
        buffer_add_text(&out, "\n");
        write_command(&out, writer.mark, &requests[i]);
        for (size_t k = 0; k < writer.variables.count; k++)
            if (writer.variables.items[k].call == i)
                write_variable(&out, &writer, k);
    }
    return arena_keep(arena, &out).data;
}
