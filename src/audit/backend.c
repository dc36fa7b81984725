#include "audit/backend.h"

#include "base/http.h"
#include "base/text.h"
#include "base/tokens.h"

#include <stdlib.h>
#include <sys/wait.h>
#include <sysexits.h>
#include <unistd.h>

enum { REPLY_MAX_BYTES = 1 << 22, SHOWN_BYTES = 200, LEAST_KEY_BYTES = 4 };

const char *const ending_names[] = {"usable",    "timed_out", "rate_limited", "cut_off",
                                    "malformed", "failed",    "refused"};

bool backend_open(struct line_out *line, struct arena *arena, const struct audit_settings *settings,
                  bool dry, struct error *error) {
    const struct backend *backend = &settings->backend;
    *line =
        (struct line_out){settings, backend->key_env ? token_take(arena, backend->key_env) : NULL};
    if (!backend->command.count == !backend->url || (backend->url && !backend->model)) {
        error_usage(error,
                    backend->url
                        ? "`audit.backend` needs either a `command`, or a `url` and a `model`"
                        : "no backend is configured, so audit is off");
        return error_hint(error, "add `audit: {backend: {url: \"http://127.0.0.1:8080/v1\", model: "
                                 "NAME}}`, or `{command: [my-agent, --print]}` for its backend");
    }
    if (backend->key_env && !dry && (!line->key || strpbrk(line->key, "\r\n"))) {
        error_usage(error,
                    "the variable that `key_env` names is not set, or has a line break in it");
        return error_hint(error, "`key_env` is the variable's name, and not the key");
    }
    if (backend->url &&
        ((!url_is_private(backend->url) &&
          (backend->key_env || !text_starts(backend->url, "http://"))) ||
         bytes_contain(bytes_until(bytes_after(bytes_of(backend->url), "://"), "/"), "@"))) {
        error_usage(error, "the backend's `url` is not https, or has a password in it");
        return error_hint(
            error, "a key comes from `key_env`, and is sent in the clear only to this machine");
    }
    return true;
}

const char *backend_name(const struct line_out *line, struct arena *arena) {
    const struct backend *backend = &line->settings->backend;
    if (!backend->url)
        return shell_join(arena, backend->command);
    const char *base = arena_copy(
        arena, (struct bytes){backend->url, strlen(backend->url) - text_ends(backend->url, "/")});
    return text_ends(base, "/chat/completions") ? base
                                                : arena_printf(arena, "%s/chat/completions", base);
}

const char *backend_request(const struct line_out *line, struct arena *arena, const char *prompt) {
    const struct backend *backend = &line->settings->backend;
    struct buffer text = {0};
    if (!backend->url)
        return prompt;
    /* OpenAI's newer models refuse the older name, and most other servers know only that. */
    json_t *body =
        json_pack("{s:o, s:[{s:s, s:o}], s:I}", "model", json_from_bytes(bytes_of(backend->model)),
                  "messages", "role", "user", "content", json_from_bytes(bytes_of(prompt)),
                  strstr(backend->url, ".openai.") ? "max_completion_tokens" : "max_tokens",
                  (json_int_t)line->settings->reply_tokens);
    if (!line->unconstrained)
        json_object_set_new(body, "response_format",
                            json_pack("{s:s, s:{s:s, s:b, s:o}}", "type", "json_schema",
                                      "json_schema", "name", "proposals", "strict", true, "schema",
                                      reply_schema()));
    json_write(&text, body);
    const char *request = arena_copy(arena, buffer_view(&text));
    json_decref(body);
    buffer_release(&text);
    return request;
}

bool backend_call(const struct line_out *line, struct task *task, const char *prompt, int errors,
                  struct error *error) {
    const struct backend *backend = &line->settings->backend;
    struct arena arena = {0};
    struct launch launch = {backend->command, .fd_count = 1, .fds = {{errors, STDERR_FILENO}}};
    const char *input = backend_request(line, &arena, prompt);
    task->most = REPLY_MAX_BYTES;
    task->stdout_only = true;
    if (backend->url) {
        STRINGS_ADD(&arena, &launch.argv, line->helper, backend_name(line, &arena),
                    arena_printf(&arena, "%g", line->settings->timeout + 1));
        input = arena_printf(&arena, "%s\n%s", line->key ? line->key : "", input);
    } else if (line->key) {
        strings_add(&arena, &launch.environment,
                    arena_printf(&arena, "%s=%s", backend->key_env, line->key));
        environment_inherit(&arena, &launch.environment);
    }
    bool ok = task_start_fed(task, launch, bytes_of(input), error);
    arena_release(&arena);
    return ok;
}

const char *backend_mask(const struct line_out *line, struct arena *arena, struct bytes text) {
    char *masked = arena_copy(arena, text);
    for (char *at = masked;
         line->key && strlen(line->key) >= LEAST_KEY_BYTES && (at = strstr(at, line->key));
         at += strlen(line->key))
        memset(at, '*', strlen(line->key));
    return masked;
}

static struct heard read_endpoint(struct line_out *line, struct arena *arena, const char *output) {
    char *end;
    long status = strtol(output, &end, 10);
    struct heard heard = {ENDING_FAILED, .pause = strtod(end, &end)};
    json_t *body = json_loads(end, 0, NULL),
           *choice = json_array_get(json_object_get(body, "choices"), 0);
    const char *said = json_text(json_object_get(body, "error"), "message");
    heard.text = arena_printf(arena, "%s%.*s",
                              status ? arena_printf(arena, "it answered with %ld: ", status) : "",
                              SHOWN_BYTES, *said ? said : end + (*end == '\n'));
    if (status / 100 == 2) {
        heard.ending =
            json_text_is(choice, "finish_reason", "length") ? ENDING_CUT_OFF : ENDING_USABLE;
        heard.text =
            arena_printf(arena, "%s", json_text(json_object_get(choice, "message"), "content"));
        heard.tokens = json_count(json_object_get(body, "usage"), "total_tokens");
    } else if (status == 429 || (status == 503 && heard.pause > 0)) {
        heard.ending = ENDING_RATE_LIMITED;
    } else if (status == 400 || status == 422) {
        line->unconstrained |= strcasestr(end, "response_format") || strcasestr(end, "schema");
    } else if (status / 100 == 3 || (status / 100 == 4 && status != 408 && status != 413)) {
        heard.ending = ENDING_REFUSED;
    }
    json_decref(body);
    return heard;
}

struct heard backend_answer(struct line_out *line, struct arena *arena, const struct task *task) {
    const char *output = backend_mask(line, arena, buffer_view(&task->output));
    struct heard heard = {ENDING_USABLE, output};
    if (task->timed_out)
        return (struct heard){ENDING_TIMED_OUT, "it did not answer in time"};
    if (!task_succeeded(task))
        return (struct heard){
            WIFEXITED(task->wait_status) && WEXITSTATUS(task->wait_status) == EX_TEMPFAIL
                ? ENDING_RATE_LIMITED
                : ENDING_FAILED,
            arena_printf(arena, "it %s", describe_ending(arena, task->wait_status))};
    if (line->settings->backend.url)
        heard = read_endpoint(line, arena, output);
    enum ending parsed;
    if (heard.ending == ENDING_USABLE || heard.ending == ENDING_CUT_OFF) {
        json_decref(reply_parse(heard.text, &parsed));
        heard.ending =
            parsed == ENDING_USABLE || heard.ending == ENDING_USABLE ? parsed : heard.ending;
    }
    return heard;
}
