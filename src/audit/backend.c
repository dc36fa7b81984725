#include "audit/backend.h"

#include "base/text.h"
#include "base/tokens.h"
#include "os/http.h"

#include <stdlib.h>
#include <sys/wait.h>
#include <sysexits.h>
#include <unistd.h>

enum { REPLY_MAX_BYTES = 1 << 22, SHOWN_BYTES = 200, LEAST_KEY_BYTES = 4 };
enum {
    FIRST_REPLY_TOKENS = 2048,
    MOST_REPLY_TOKENS = 32768,
    REPLY_GROWTH = 4,
    BYTES_PER_TOKEN = 3
};

bool backend_open(struct connection *link, struct arena *arena,
                  const struct audit_settings *settings, bool dry, struct error *error) {
    const struct backend *backend = &settings->backend;
    *link = (struct connection){
        settings, backend->key_env ? token_take(arena, backend->key_env) : NULL,
        .reply_tokens = settings->reply_tokens ? settings->reply_tokens : FIRST_REPLY_TOKENS};
    if (!backend->command.count == !backend->url || (backend->url && !backend->model))
        return error_refuse(
            error,
            "add `audit: {backend: {url: \"http://127.0.0.1:8080/v1\", model: NAME}}`, "
            "or `{command: [my-agent, --print]}` for its backend",
            backend->url ? "`audit.backend` needs either a `command`, or a `url` and a `model`"
                         : "no backend is configured, so audit is off");
    if (backend->key_env && !dry && (!link->key || strpbrk(link->key, "\r\n")))
        return error_refuse(
            error, "`key_env` is the variable's name, and not the key",
            "the variable that `key_env` names is not set, or has a line break in it");
    if (backend->url &&
        ((!url_is_private(backend->url) &&
          (backend->key_env || !text_starts(backend->url, "http://"))) ||
         bytes_contain(bytes_until(bytes_after(bytes_of(backend->url), "://"), "/"), "@")))
        return error_refuse(
            error, "a key comes from `key_env`, and is sent in the clear only to this machine",
            "the backend's `url` is not https, or has a password in it");
    return true;
}

const char *backend_name(const struct connection *link, struct arena *arena) {
    const struct backend *backend = &link->settings->backend;
    if (!backend->url)
        return shell_join(arena, backend->command);
    struct bytes path = bytes_until(bytes_of(backend->url), "?");
    const char *query = backend->url + path.size;
    path.size -= path.data[path.size - 1] == '/';
    const char *base = arena_copy(arena, path);
    return arena_printf(arena, "%s%s%s", base,
                        text_ends(base, "/chat/completions") ? "" : "/chat/completions", query);
}

const char *backend_request(const struct connection *link, struct arena *arena,
                            struct prompt prompt) {
    const struct backend *backend = &link->settings->backend;
    struct buffer text = {0};
    if (!backend->url)
        return prompt.text;
    /* Some servers silently ignore the newer name, so it is used once the older one is refused. */
    json_auto_t *body =
        json_pack("{s:o, s:[{s:s, s:o}], s:I}", "model", json_from_bytes(bytes_of(backend->model)),
                  "messages", "role", "user", "content", json_from_bytes(bytes_of(prompt.text)),
                  link->wants_completion_tokens ? "max_completion_tokens" : "max_tokens",
                  (json_int_t)link->reply_tokens);
    if (!link->unconstrained)
        json_object_set_new(body, "response_format",
                            json_pack("{s:s, s:{s:s, s:b, s:o}}", "type", "json_schema",
                                      "json_schema", "name", "proposals", "strict", true, "schema",
                                      reply_schema(prompt.form)));
    json_write(&text, body);
    return arena_keep(arena, &text).data;
}

/* Azure takes its keys in a header of its own. Its Entra tokens, which are JWTs, are bearer tokens.
 */
static const char *key_header(const struct connection *link, struct arena *arena) {
    const char *url = link->settings->backend.url,
               *host = arena_copy(arena, bytes_until(bytes_after(bytes_of(url), "://"), "/:?"));
    bool is_azure = text_ends(host, ".azure.com") || strstr(url, "/openai/deployments/");
    return is_azure && !text_starts(link->key, "eyJ")
               ? arena_printf(arena, "api-key: %s", link->key)
               : arena_printf(arena, "Authorization: Bearer %s", link->key);
}

bool backend_call(const struct connection *link, struct task *task, struct prompt prompt,
                  int errors, struct error *error) {
    const struct backend *backend = &link->settings->backend;
    SCOPED(arena) arena = {0};
    struct launch launch = {backend->command, .folder = link->folder, .fd_count = 1,
                            .fds = {{errors, STDERR_FILENO}}};
    const char *input = backend_request(link, &arena, prompt);
    task->most = REPLY_MAX_BYTES;
    task->stdout_only = true;
    struct http_request request = {link->helper, "POST", backend_name(link, &arena), .body = input,
                                   .seconds = link->settings->timeout + 1};
    if (backend->url && link->key) {
        strings_add(&arena, &request.headers, key_header(link, &arena));
    } else if (link->key) {
        strings_add(&arena, &launch.environment,
                    arena_printf(&arena, "%s=%s", backend->key_env, link->key));
        environment_inherit(&arena, &launch.environment);
    }
    return backend->url ? http_start(task, &request, error)
                        : task_start_fed(task, launch, bytes_of(input), error);
}

const char *backend_mask(const struct connection *link, struct arena *arena, struct bytes text) {
    char *masked = arena_copy(arena, text);
    for (char *at = masked;
         link->key && strlen(link->key) >= LEAST_KEY_BYTES && (at = strstr(at, link->key));
         at += strlen(link->key))
        memset(at, '*', strlen(link->key));
    return masked;
}

/* The content is a text, or a list of parts, among which the reasoning has no `text`. */
static const char *content_of(struct arena *arena, const json_t *message) {
    struct strings texts = {0};
    const json_t *part;
    strings_add(arena, &texts, json_text(message, "content"));
    JSON_EACH(part, json_object_get(message, "content"))
        strings_add(arena, &texts, json_text(part, "text"));
    return strings_join(arena, texts, "");
}

/* Reasoning counts towards the limit of a reply. A model that only rambles gets no more room. */
static bool make_room(struct connection *link, const json_t *body, const json_t *message,
                      const char *content) {
    const json_t *counts =
        json_object_get(json_object_get(body, "usage"), "completion_tokens_details");
    bool has_reasoned =
        !*content || strstr(content, "<think>") || json_count(counts, "reasoning_tokens") ||
        *json_text(message, "reasoning_content") || *json_text(message, "reasoning");
    if (!has_reasoned || link->settings->reply_tokens || link->reply_tokens >= MOST_REPLY_TOKENS)
        return false;
    link->reply_tokens *= REPLY_GROWTH;
    return true;
}

/* False if the complaint is about nothing that can be changed. */
static bool heed_complaint(struct connection *link, const char *text) {
    if (!link->wants_completion_tokens && strstr(text, "max_completion_tokens") &&
        (strcasestr(text, "unsupported") || strcasestr(text, "not supported")))
        return link->wants_completion_tokens = true;
    if (!link->unconstrained && (strcasestr(text, "response_format") || strcasestr(text, "schema")))
        return link->unconstrained = true;
    return false;
}

static struct call_result read_endpoint(struct connection *link, struct arena *arena,
                                        const char *output) {
    struct response response = response_parse(arena, output);
    const char *after = response_header(arena, &response, "retry-after"), *text = response.body;
    long status = response.status;
    struct call_result result = {ENDING_FAILED, .pause = after ? strtod(after, NULL) : 0};
    json_t *body = json_loads(text, 0, NULL),
           *choice = json_array_get(json_object_get(body, "choices"), 0);
    const char *said = json_text(json_object_get(body, "error"), "message");
    result.text = arena_printf(arena, "%s%.*s",
                               status ? arena_printf(arena, "it answered with %ld: ", status) : "",
                               SHOWN_BYTES, *said ? said : text);
    if (status / 100 == 2) {
        result.ending =
            json_text_is(choice, "finish_reason", "length") ? ENDING_CUT_OFF : ENDING_USABLE;
        const json_t *message = json_object_get(choice, "message");
        result.text = content_of(arena, message);
        result.adapted =
            result.ending == ENDING_CUT_OFF && make_room(link, body, message, result.text);
        result.tokens = json_count(json_object_get(body, "usage"), "total_tokens");
    } else if (status == 429 || (status == 503 && result.pause > 0)) {
        result.ending = ENDING_RATE_LIMITED;
    } else if (status == 400 || status == 422) {
        result.adapted = heed_complaint(link, text);
    } else if (status / 100 == 3 || (status / 100 == 4 && status != 408 && status != 413)) {
        result.ending = ENDING_REFUSED;
    }
    json_decref(body);
    return result;
}

struct call_result backend_answer(struct connection *link, struct arena *arena,
                                  const struct task *task) {
    const char *output = backend_mask(link, arena, buffer_view(&task->output));
    struct call_result result = {ENDING_USABLE, output};
    if (task->timed_out)
        return (struct call_result){ENDING_TIMED_OUT, "it did not answer in time"};
    if (!task_succeeded(task))
        return (struct call_result){
            WIFEXITED(task->wait_status) && WEXITSTATUS(task->wait_status) == EX_TEMPFAIL
                ? ENDING_RATE_LIMITED
                : ENDING_FAILED,
            arena_printf(arena, "it %s", describe_ending(arena, task->wait_status))};
    if (link->settings->backend.url)
        result = read_endpoint(link, arena, output);
    if (result.ending == ENDING_USABLE || result.ending == ENDING_CUT_OFF) {
        enum ending parsed = reply_read(arena, result.text, &(struct reply){0});
        result.ending =
            parsed == ENDING_USABLE || result.ending == ENDING_USABLE ? parsed : result.ending;
    }
    return result;
}

const char *backend_failure(struct arena *arena, struct call_result result) {
    return result.ending == ENDING_CUT_OFF ? "its reply was cut off"
           : result.ending == ENDING_MALFORMED
               ? "its reply was not the JSON that was asked for"
               : arena_printf(arena, "%.*s", SHOWN_BYTES, result.text);
}

uint64_t tokens_of(const char *text) {
    return strlen(text) / BYTES_PER_TOKEN + 1;
}
