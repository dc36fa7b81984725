#include "report/api.h"

#include "base/text.h"
#include "base/units.h"
#include "os/events.h"

#include <stdlib.h>
#include <time.h>

enum { MAX_TRIES = 4, MAX_WAITS = 6, MAX_REDIRECTS = 3, PAGE_ITEMS = 100, MAX_PAGES = 200 };

static const double request_seconds = 30, first_pause = 0.5, usual_wait = 60;

/* The seconds that a rate limit asks for; below 0 if the response is no rate limit. */
static double wait_asked(struct arena *arena, const struct response *response) {
    const char *after = response_header(arena, response, "retry-after"),
               *reset = response_header(arena, response, "x-ratelimit-reset"),
               *left = response_header(arena, response, "x-ratelimit-remaining");
    bool spent = left && strcmp(left, "0") == 0;
    if (response->status != 429 &&
        (response->status != 403 ||
         (!after && !spent && !strcasestr(response->body, "rate limit"))))
        return -1;
    if (after && *after >= '0' && *after <= '9')
        return strtod(after, NULL);
    return reset && (spent || !left) ? fmax(0, strtod(reset, NULL) - (double)time(NULL)) + 1
                                     : usual_wait;
}

/* False if the deadline or an interrupt would come first. */
static bool pause_for(const struct api *api, double seconds) {
    double end = now() + seconds;
    while (end <= api->deadline && now() < end && !events_interrupt())
        events_wait(end, NULL, 0);
    return end <= api->deadline && !events_interrupt();
}

static enum reply explain(const struct api *api, const char *method, const char *path,
                          const struct response *response, struct error *error) {
    json_auto_t *answer = json_loads(response->body, 0, NULL);
    char *said = arena_printf(api->arena, "%.200s", json_text(answer, "message"));
    const char *token = api->credential ? strrchr(api->credential, ' ') + 1 : "";
    for (char *at; *token && (at = strstr(said, token));)
        memset(at, *token == '*' ? 'x' : '*', strlen(token));
    if (response->status)
        error_set(error, "%s %s was answered with %ld %s", method, path, response->status, said);
    else
        error_set(error, "%s %s%s failed: %s", method, api->url, path, response->body);
    double wait = wait_asked(api->arena, response);
    if (wait >= 0)
        error_hint(error,
                   "the rate limit asks for a wait of %s; publish again later, or allow for it "
                   "with --time",
                   label_duration(wait).text);
    else if (response->status == 401 || response->status == 403 || response->status == 404)
        error_hint(error,
                   "check the repository's name, and that the token is valid and may write there");
    else
        error_hint(error, "publishing again is safe");
    if (wait < 0 && (response->status == 403 || response->status == 404))
        return REPLY_REFUSED;
    return (!response->status || response->status >= 500) && strcmp(method, "GET") != 0
               ? REPLY_UNSURE
               : REPLY_FAILED;
}

enum reply api_send(struct api *api, const char *method, const char *path, json_t *body,
                    json_t **answer, struct error *error) {
    const char *url = arena_printf(api->arena, "%s%s", api->url, path);
    char *text = body ? json_dumps(body, JSON_COMPACT) : NULL;
    struct response response = {200, "", ""};
    struct strings headers = {0};
    STRINGS_ADD(api->arena, &headers, api->credential);
    strings_add_array(api->arena, &headers, api->headers);
    json_array_append_new(api->requests, json_pack("{s:s, s:o, s:o*}", "method", method, "url",
                                                   json_from_bytes(bytes_of(url)), "body", body));
    for (int tries = 0, waits = 0, redirects = 0; !api->dry;) {
        double seconds = fmax(1, fmin(request_seconds, api->deadline - now()));
        response = http_exchange(
            api->arena, &(struct http_request){api->program, method, url, headers, text, seconds});
        const char *moved =
            response.status / 100 == 3 ? response_header(api->arena, &response, "location") : NULL;
        double wait = wait_asked(api->arena, &response);
        if (moved && text_starts(moved, api->url) && moved[strlen(api->url)] == '/' &&
            redirects++ < MAX_REDIRECTS)
            url = moved;
        else if (wait >= 0
                     ? ++waits == MAX_WAITS || !pause_for(api, wait)
                     : text || (response.status && response.status < 500) || ++tries == MAX_TRIES ||
                           !pause_for(api, first_pause * (1 << (tries - 1))))
            break;
    }
    enum reply reply =
        response.status / 100 == 2 ? REPLY_DONE : explain(api, method, path, &response, error);
    const char *links = response_header(api->arena, &response, "link");
    api->has_next_page = links && strstr(links, "rel=\"next\"");
    if (answer)
        *answer = reply == REPLY_DONE ? json_loads(response.body, JSON_ALLOW_NUL, NULL) : NULL;
    free(text);
    return reply;
}

enum reply api_list(struct api *api, const char *path, const char *key, json_t **items,
                    struct error *error) {
    *items = json_array();
    for (int page = 1; page <= MAX_PAGES; page++) {
        json_auto_t *answer = NULL;
        const char *paged = arena_printf(api->arena, "%s%cper_page=%d&page=%d", path,
                                         strchr(path, '?') ? '&' : '?', PAGE_ITEMS, page);
        enum reply reply = api_send(api, "GET", paged, NULL, &answer, error);
        json_t *list = key ? json_object_get(answer, key) : answer;
        size_t count = json_array_size(list);
        /* Reading this answer as an empty list would create a second comment or check. */
        if (reply == REPLY_DONE && !json_is_array(list) && !api->dry) {
            error_set(error, "GET %s was not answered with a list", path);
            error_hint(error, "check the API's address");
            reply = REPLY_FAILED;
        }
        json_array_extend(*items, list);
        if (reply != REPLY_DONE || (count < PAGE_ITEMS && !(count && api->has_next_page)))
            return reply;
    }
    error_set(error, "GET %s has more than %d pages", path, MAX_PAGES);
    return REPLY_FAILED;
}

enum reply api_settle(struct api *api, enum reply (*step)(void *context, struct error *error),
                      void *context, struct error *error) {
    enum reply reply = step(context, error);
    for (int tries = 1; reply == REPLY_UNSURE && tries < MAX_TRIES &&
                        pause_for(api, first_pause * (1 << (tries - 1)));
         tries++)
        reply = step(context, error);
    return reply == REPLY_UNSURE ? REPLY_FAILED : reply;
}
