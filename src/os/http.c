#include "os/http.h"

#include "base/text.h"
#include "base/units.h"

#include <stdlib.h>

enum { GRACE_SECONDS = 5 }; /* lets libcurl report its own timeout */

bool url_is_loopback(const char *url) {
    struct bytes host = bytes_until(bytes_after(bytes_of(url), "://"), "/?#"),
                 name = bytes_until(host, ":");
    return !bytes_contain(host, "@") &&
           (bytes_equal(name, bytes_of("localhost")) || bytes_start(host, "[::1]") ||
            (bytes_start(name, "127.") && strspn(name.data, "0123456789.") == name.size));
}

bool url_is_private(const char *url) {
    return text_starts(url, "https://") || (text_starts(url, "http://") && url_is_loopback(url));
}

bool http_start(struct task *task, const struct http_request *request, struct error *error) {
    SCOPED(arena) arena = {0};
    struct launch launch = {0};
    struct strings lines = {0};
    STRINGS_ADD(&arena, &launch.argv, request->program, request->method, request->url,
                arena_printf(&arena, "%g", request->seconds));
    STRINGS_ADD(&arena, &lines, "User-Agent: fuzzgate", "Content-Type: application/json",
                "Expect:");
    strings_extend(&arena, &lines, request->headers);
    STRINGS_ADD(&arena, &lines, "", or_empty(request->body));
    task->stdout_only = true;
    return task_start_fed(task, launch, bytes_of(strings_join(&arena, lines, "\n")), error);
}

struct response response_parse(struct arena *arena, const char *output) {
    char *rest;
    long status = strtol(output, &rest, 10);
    size_t size = strtoul(rest, &rest, 10);
    rest += *rest == '\n';
    size = strnlen(rest, size);
    return (struct response){status, arena_copy(arena, (struct bytes){rest, size}),
                             arena_text(arena, rest + size)};
}

struct response http_exchange(struct arena *arena, const struct http_request *request) {
    SCOPED(task) task = {.most = 2 * (size_t)HTTP_MAX_BYTES};
    struct error error;
    if (!http_start(&task, request, &error))
        return (struct response){0, "", arena_text(arena, error.message)};
    task_wait(&task, now() + request->seconds + GRACE_SECONDS);
    if (task_succeeded(&task))
        return response_parse(arena, buffer_text(&task.output));
    return (struct response){
        0, "",
        task.timed_out
            ? "the request was cut short"
            : arena_printf(arena, HTTP_PROGRAM " %s", describe_ending(arena, task.wait_status))};
}

const char *response_header(struct arena *arena, const struct response *response,
                            const char *name) {
    const char *line = strcasestr(response->headers, arena_printf(arena, "\n%s:", name));
    return line
               ? arena_copy(arena, bytes_trim(bytes_until(bytes_of(line + strlen(name) + 2), "\n")))
               : NULL;
}
