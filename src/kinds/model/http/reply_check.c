#include "kinds/model/http/reply_check.h"

#include "base/files.h"
#include "base/text.h"
#include "engine/basics.h"
#include "kinds/model/player/value_text.h"
#include "runner/tracebacks.h"

#include <ctype.h>

enum { CAUSE_WORDS = 8, CODE_MAX_BYTES = 100, SOURCE_FILE_MAX_BYTES = 1 << 22 };

/* One that refuses a request before it has read all of it may reset the connection. */
bool reply_is_server_error(const struct reply *reply) {
    return reply->status >= 500 || (reply->result != CURLE_OK &&
                                    (reply->status < 400 || reply->result != CURLE_RECV_ERROR));
}

/* A redirect may as well lead to a login page, so it counts only where it is the expected reply. */
static bool is_accepted(struct arena *arena, const struct reply *reply,
                        const struct operation *operation) {
    if (reply_is_server_error(reply) || reply->status < 200 || reply->status >= 400)
        return false;
    return reply->status < 300 || reply->status == 303 || reply->status == 304 ||
           (operation && value_get(value_get(operation->definition, "responses"),
                                   arena_printf(arena, "%ld", reply->status)));
}

static const struct value *last_segment(struct arena *arena, struct bytes url) {
    struct strings segments = bytes_split(arena, bytes_until(url, "?#"), "/");
    char *plain = segments.count
                      ? curl_easy_unescape(NULL, segments.items[segments.count - 1], 0, NULL)
                      : NULL;
    const struct value *segment = value_string(arena, arena_text(arena, plain));
    curl_free(plain);
    return segment;
}

void reply_read(struct arena *arena, const struct reply *reply, const struct operation *operation,
                struct view *view) {
    struct bytes location = reply_header(reply, "Location");
    view->line = arena_bytes(arena, buffer_view(&reply->body));
    view->status = (int)reply->status;
    const struct value *body =
        value_parse(arena, bytes_without_bom(view->line), &(const char *){0});
    if (!bytes_trim(view->line).size)
        body = &value_empty_object;
    else if (!body)
        body = OBJECT(arena, {"text", value_scalar(arena, VALUE_STRING, view->line)});
    else if (!value_is_container(body))
        body = OBJECT(arena, {"value", body});
    if (location.size && body->type == VALUE_OBJECT && !value_get(body, "location") &&
        last_segment(arena, location))
        body = value_with_key(arena, body, bytes_of("location"), last_segment(arena, location));
    view->result = is_accepted(arena, reply, operation) ? body : NULL;
    view->error =
        view->result ? NULL
                     : OBJECT(arena, {"code", value_integer(arena, reply->status)}, {"body", body});
}

static const char *code_at(struct arena *arena, const char *root, const struct frame *frame) {
    struct bytes rest = file_contents(arena, path_join(arena, root, frame->file),
                                      SOURCE_FILE_MAX_BYTES),
                 line = bytes_of("");
    for (unsigned number = 0; number < frame->line && bytes_next_line(&rest, &line);)
        number++;
    line = bytes_trim(line);
    return arena_copy(arena, (struct bytes){line.data, smaller(line.size, CODE_MAX_BYTES)});
}

/* Libraries that are installed inside the project are not its own code. */
static bool is_in_project(const struct frame *frame) {
    return *frame->file != '/' && !strstr(frame->file, "-packages/") &&
           !strstr(frame->file, "node_modules/");
}

/* The line's text and not its number, so that the base's fault is known again after an edit. */
const char *traceback_cause(struct arena *arena, const char *root, struct bytes log) {
    struct fault fault = {0};
    const struct frame *best = NULL;
    if (!traceback_read(arena, root, log, &fault))
        return NULL;
    for (size_t i = 0; fault.count && i < fault.items->frames.count; i++) {
        const struct frame *frame = &fault.items->frames.items[i];
        if (frame->own && frame->file && (!best || (!is_in_project(best) && is_in_project(frame))))
            best = frame;
    }
    if (!best)
        return fault.kind;
    const char *code = code_at(arena, root, best);
    return arena_printf(arena, "%s in %s (%s)%s%s", fault.kind, best->function,
                        is_in_project(best) ? best->file : path_name(best->file), *code ? ": " : "",
                        code);
}

static const struct value *message_of(const struct value *body) {
    static const char *const keys[] = {"message", "detail", "error", "errors", "title", "text"};
    if (!value_is_container(body))
        return value_is(body, VALUE_STRING) ? body : NULL;
    const struct value *found =
        body->type == VALUE_LIST && body->count ? message_of(body->items->value) : NULL;
    for (size_t i = 0; !found && i < LENGTH(keys); i++)
        found = message_of(value_get(body, keys[i]));
    return found;
}

static bool has_text(const struct value *value, const char *text) {
    for (size_t i = 0; value && i < value->count; i++)
        if (has_text(value->items[i].value, text))
            return true;
    return value_says(value, text);
}

const char *message_cause(struct arena *arena, const struct value *body,
                          const struct value *params) {
    const struct value *message = message_of(body);
    struct strings kept = {0},
                   words = bytes_split(arena, message ? message->text : bytes_of(""), " \t\r\n:,.");
    FOR_EACH(word, words) {
        bool plain = kept.count < CAUSE_WORDS && !has_text(params, *word);
        for (const char *letter = *word; *letter; letter++)
            plain &= isalpha((unsigned char)*letter) != 0;
        if (!plain)
            break;
        strings_add(arena, &kept, *word);
    }
    return strings_join(arena, kept, " ");
}

static void add(struct arena *arena, struct violations *all, const char *place,
                const char *breach) {
    *LIST_PUSH(arena, all) = (struct violation){place, breach};
}

static void check_body(struct arena *arena, const struct openapi *api, const struct value *response,
                       const struct reply *reply, struct violations *all) {
    struct bytes type = reply_header(reply, "Content-Type"),
                 text = bytes_without_bom(arena_bytes(arena, buffer_view(&reply->body)));
    const struct value *content = openapi_content(response, type.data ? type : bytes_of("")), *body;
    if (!content)
        add(arena, all, "", text.size ? "is of a media type that is not listed" : "is missing");
    else if (!media_type_is_json(type))
        return;
    else if ((body = value_parse(arena, text, &(const char *){0})))
        *all = schema_check(arena, api, value_get(content, "schema"), body);
    else
        add(arena, all, "", text.size ? "is no JSON" : "is missing");
}

/* Few files list every refusal, so one that is not listed is let through. */
struct violations reply_violations(struct arena *arena, const struct openapi *api,
                                   const struct operation *operation, const struct reply *reply) {
    const struct value *response = openapi_response(api, operation, (int)reply->status);
    struct violations all = {0};
    bool has_body = strcmp(operation->method, "HEAD") != 0 && reply->status != 204 &&
                    reply->status != 205 && reply->status / 100 != 3;
    if (!response && reply->status < 300 &&
        value_items(value_get(operation->definition, "responses"))->count)
        add(arena, &all, "the status", "is not listed");
    if (has_body && value_items(value_get(response, "content"))->count)
        check_body(arena, api, response, reply, &all);
    FOR_EACH(header, *value_items(value_get(response, "headers")))
        if (value_flag(openapi_follow(api, header->value), "required") &&
            !reply_header(reply, arena_copy(arena, header->key)).data)
            add(arena, &all, arena_printf(arena, "the header %s", arena_copy(arena, header->key)),
                "is missing");
    return all;
}
