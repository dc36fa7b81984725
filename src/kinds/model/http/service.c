#include "kinds/model/http/service.h"

#include "base/text.h"
#include "base/units.h"
#include "kinds/model/http/headers.h"
#include "kinds/model/http/reply_check.h"

#include <unistd.h>

enum { MAX_CALLS = 100, SCRIPT_MAX_BYTES = 24000 };
enum { UNREADY_SECONDS = 2, UNREADY_MICROSECONDS = 50000 };

static bool check_model(const struct model *model, struct error *error) {
    struct request request;
    SCOPED(arena) arena = {0};
    FOR_EACH(action, model->actions)
        if (!model->request.function && !request_is_name(bytes_of(action->name)))
            return error_refuse(error, "name it like \"POST /tasks/{id}/close\"",
                                "the action %s is no method and path", action->name);
    FOR_EACH(header, *value_items(model->headers)) {
        const struct value *params = OBJECT(
            &arena, {arena_printf(&arena, "%s:", arena_copy(&arena, header->key)), header->value});
        const char *why = request_make(&arena, NULL, bytes_of("GET /"), params, &request);
        if (why)
            return error_refuse(error, "take it out of `headers`", "%s", why);
    }
    return true;
}

bool service_open(struct service *service, const struct model *model, struct side *sides,
                  size_t count, struct error *error) {
    service->judge = (struct judge){model, model->openapi ? &service->api : NULL, sides,
                                    service->client.connections, count};
    return check_model(model, error) &&
           (!model->openapi || openapi_read(&service->api, model->openapi, error));
}

void service_close(struct service *service) {
    client_close(&service->client);
    for (size_t i = 0; i < service->judge.count; i++)
        server_release(&service->servers[i]);
    map_release(&service->judge.shown);
    map_release(&service->judge.noise);
    openapi_release(&service->api);
    arena_release(&service->episode);
}

const char *service_note(const struct service *service, struct arena *arena) {
    const struct model *model = service->judge.model;
    struct strings shapes = {0}, unused = {0}, parts = {0};
    struct buffer note = {0};
    FOR_EACH(action, model->actions)
        strings_add(arena, &shapes, path_shape(arena, bytes_of(action->name)));
    FOR_EACH(operation, service->api.operations)
        if (!text_equal(operation->name, model->reset) &&
            !strings_contain(shapes, path_shape(arena, bytes_of(operation->name))))
            strings_add(arena, &unused, operation->name);
    if (unused.count)
        STRINGS_PRINTF(arena, &parts, "the model has no action for %s", name_a_few(arena, unused));
    if (service->api.remote.count)
        STRINGS_PRINTF(arena, &parts, "a remote $ref is not fetched, and allows any value: %s",
                       name_a_few(arena, service->api.remote));
    escape_terminal(&note, bytes_of(strings_join(arena, parts, "; ")), false);
    const char *text = arena_keep(arena, &note).data;
    return parts.count ? text : NULL;
}

const char *service_start(struct service *service, struct arena *arena, struct side_limits limits,
                          size_t *index) {
    struct side *sides = service->judge.sides;
    bool started[MAX_SIDES] = {0};
    struct error error;
    for (size_t i = 0; i < service->judge.count; i++)
        if ((started[ *index = i] = !sides[i].pid) &&
            !server_start(&service->servers[i], &sides[i], service->writable, &error))
            return arena_printf(arena, "did not start: %s", error.message);
    for (size_t i = 0; i < service->judge.count; i++) {
        const char *why = started[ *index = i] ? server_await(&service->servers[i], &sides[i],
                                                              arena, limits, service->awaited)
                                               : NULL;
        if (why)
            return why;
        if (started[i])
            client_connect(&service->client, i, &service->servers[i].listener);
    }
    return NULL;
}

void service_new_episode(struct service *service) {
    client_forget_cookies(&service->client);
    map_release(&service->judge.shown);
    arena_release(&service->episode);
    memset((void *)service->header_fields, 0, sizeof service->header_fields);
    service->calls = (struct calls){0};
    service->has_many_calls = false;
}

/* A server may close a kept connection at any time, and that is no fault unless it has logged one.
 * It may also listen before it is ready, and answer 503 until then. */
static bool needs_resending(struct service *service, struct arena *arena, size_t index,
                            double deadline) {
    const struct reply *reply = &service->client.connections[index].reply;
    struct side *side = &service->judge.sides[index];
    if (!side->pid || !reply_is_server_error(reply))
        return false;
    server_settle(&service->servers[index], side);
    if (!side->pid)
        return false;
    if (reply->result == CURLE_ABORTED_BY_CALLBACK)
        return !judge_logged_cause(&service->judge, arena, index);
    if (side->has_replied || reply->status != 503 || now() > deadline)
        return false;
    usleep(UNREADY_MICROSECONDS);
    return true;
}

static void send_all(struct service *service, struct arena *arena, const struct request *requests,
                     struct side_limits limits) {
    struct connection *connections = service->client.connections;
    size_t count = service->judge.count;
    double deadline = now() + fmax(limits.seconds, UNREADY_SECONDS);
    for (bool again = true; again;) {
        client_exchange(&service->client, service->judge.sides, count, limits);
        again = false;
        for (size_t i = 0; i < count; i++) {
            if (connections[i].request && !needs_resending(service, arena, i, deadline))
                connections[i].request = NULL;
            again |= connections[i].request != NULL;
        }
    }
    for (size_t i = 0; i < count; i++)
        connections[i].request = &requests[i];
}

/* Returns why the side cannot go on, if its `silence` does not say. */
static const char *check_alive(struct service *service, size_t index) {
    const struct reply *reply = &service->client.connections[index].reply;
    struct side *side = &service->judge.sides[index];
    const char *why =
        !side->pid                               ? NULL
        : reply->result == CURLE_COULDNT_CONNECT ? "it has stopped listening"
        : reply->result == CURLE_WRITE_ERROR     ? "it is longer than 16 MiB"
        : reply->result == CURLE_WEIRD_SERVER_REPLY || reply->result == CURLE_UNSUPPORTED_PROTOCOL
            ? "it is not HTTP/1"
            : NULL;
    if (why)
        side_stop(side);
    return why;
}

static void note_header_fields(struct service *service, struct arena *arena, size_t index,
                               const struct value *result) {
    struct strings names = headers_fields(arena, service->judge.model->headers);
    const struct value **fields = &service->header_fields[index];
    FOR_EACH(name, names) {
        const struct value *path = path_to(arena, result, *name, NULL);
        if (path)
            *fields = value_with_key(&service->episode, *fields ? *fields : &value_empty_object,
                                     arena_bytes(&service->episode, bytes_of(*name)),
                                     value_copy(&service->episode, path_follow(result, path)));
    }
}

static const struct value *kept(struct service *service, const struct value *value) {
    return value ? value_copy(&service->episode, value) : NULL;
}

static void log_call(struct service *service, struct step step, const struct value *params,
                     const struct view *view) {
    const struct reply *reply = &service->client.connections->reply;
    service->has_many_calls |= service->calls.count == MAX_CALLS;
    if (!service->has_many_calls)
        *LIST_PUSH(&service->episode, &service->calls) = (struct sent_call){
            {step.number, kept(service, step.method), kept(service, step.params)},
            kept(service, params),
            kept(service, view->result),
            reply_header(reply, "Location").size &&
                !bytes_contain(buffer_view(&reply->body), "\"location\"")};
}

void service_exchange(struct service *service, struct arena *arena, struct step step,
                      const struct value *const *params, struct side_limits limits, bool is_logged,
                      struct view *views, const char **malformed) {
    struct judge *judge = &service->judge;
    struct connection *connections = service->client.connections;
    const struct operation *operation =
        judge->api ? openapi_operation(judge->api, step.method->text) : NULL;
    struct request *requests = arena_take(arena, judge->count * sizeof *requests);
    const char *unsent = NULL;
    for (size_t i = 0; i < judge->count && !unsent; i++)
        unsent = request_make(
            arena, judge->model->prefix, step.method->text,
            headers_add(arena, judge->model->headers, service->header_fields[i], params[i]),
            &requests[i]);
    for (size_t i = 0; i < judge->count; i++) {
        connections[i].request = unsent ? NULL : &requests[i];
        judge->logged[i] = log_size(&judge->sides[i].log);
        if (unsent) {
            views[i].error = OBJECT(arena, {"code", &value_zero}, {"unsent", .text = unsent});
            views[i].line = bytes_of("");
        }
    }
    if (unsent)
        return;
    send_all(service, arena, requests, limits);
    for (size_t i = 0; i < judge->count; i++) {
        malformed[i] = check_alive(service, i);
        if (!judge->sides[i].pid)
            continue;
        judge->sides[i].has_replied = true;
        reply_read(arena, &connections[i].reply, operation, &views[i]);
        note_header_fields(service, arena, i, views[i].result);
    }
    if (is_logged)
        log_call(service, step, params[0], views);
}

const char *service_script(const struct service *service, struct arena *arena) {
    const char *script =
        service->has_many_calls ? NULL : curl_script(arena, service->judge.model, service->calls);
    return script && strlen(script) <= SCRIPT_MAX_BYTES ? script : NULL;
}
