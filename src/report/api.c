#include "report/api.h"

#include "base/events.h"
#include "base/text.h"
#include "base/units.h"

#include <curl/curl.h>
#include <dlfcn.h>
#include <stdlib.h>

enum {
    MAX_TRIES = 4,
    MAX_WAITS = 6,
    MAX_REDIRECTS = 3,
    PAGE_ITEMS = 100,
    MAX_PAGES = 200,
    ANSWER_MAX_BYTES = 1 << 26
};

static const double request_seconds = 30, first_pause = 0.5, unsaid_wait = 60;

/* Linked the usual way, libcurl and its thirty libraries would slow every start of the program,
 * and builds start it for each file. */
struct curl {
    CURL *handle;
    CURL *(*init)(void);
    CURLcode (*set)(CURL *, CURLoption, ...);
    CURLcode (*perform)(CURL *);
    CURLcode (*get)(CURL *, CURLINFO, ...);
    void (*cleanup)(CURL *);
    const char *(*describe)(CURLcode);
};

struct response {
    long status; /* 0 if none came */
    struct buffer headers, body;
    const char *failure;
};

static bool is_loopback(const char *url) {
    struct bytes host = bytes_until(bytes_after(bytes_of(url), "://"), "/?#"),
                 name = bytes_until(host, ":");
    return !bytes_contain(host, "@") &&
           (bytes_equal(name, bytes_of("localhost")) || bytes_start(host, "[::1]") ||
            (bytes_start(name, "127.") && strspn(name.data, "0123456789.") == name.size));
}

bool api_open(struct api *api, struct error *error) {
    api->requests = json_array();
    if (!text_starts(api->url, "https://") &&
        !(text_starts(api->url, "http://") && is_loopback(api->url))) {
        error_usage(error, "the API's address '%s' is not https", api->url);
        return error_hint(error, "a token is sent in the clear only to this machine");
    }
    if (api->credential && strpbrk(api->credential, "\r\n"))
        return error_usage(error, "the token has a line break in it");
    if (api->dry)
        return true;
    void *library = dlopen("libcurl.so.4", RTLD_NOW);
    library = library ? library : dlopen("libcurl-gnutls.so.4", RTLD_NOW);
    if (!library) {
        error_set(error, "libcurl is not installed");
        return error_hint(error, "install it (on Debian: libcurl4)");
    }
    struct curl *curl = api->curl = arena_take(api->arena, sizeof *curl);
    *curl = (struct curl){NULL,
                          dlsym(library, "curl_easy_init"),
                          dlsym(library, "curl_easy_setopt"),
                          dlsym(library, "curl_easy_perform"),
                          dlsym(library, "curl_easy_getinfo"),
                          dlsym(library, "curl_easy_cleanup"),
                          dlsym(library, "curl_easy_strerror")};
    curl->handle = curl->init();
    return curl->handle || error_set(error, "libcurl could not start");
}

void api_close(struct api *api) {
    const struct curl *curl = api->curl;
    if (curl)
        curl->cleanup(curl->handle);
    json_decref(api->requests);
}

static size_t collect(const char *data, size_t size, size_t count, void *buffer) {
    buffer_add(buffer, (struct bytes){data, size * count});
    return ((struct buffer *)buffer)->size > ANSWER_MAX_BYTES ? 0 : size * count;
}

static void exchange(const struct api *api, const char *method, const char *url, const char *body,
                     struct response *response) {
    const struct curl *curl = api->curl;
    struct curl_slist *headers = NULL;
    struct strings lines = {0};
    STRINGS_ADD(api->arena, &lines, "User-Agent: fuzzgate", "Content-Type: application/json",
                "Expect:", api->credential);
    strings_add_array(api->arena, &lines, api->headers);
    for (size_t i = 0; i < lines.count; i++) {
        struct curl_slist *line = arena_take(api->arena, sizeof *line);
        *line = (struct curl_slist){(char *)lines.items[i], headers};
        headers = line;
    }
    buffer_truncate(&response->headers, 0);
    buffer_truncate(&response->body, 0);
    curl->set(curl->handle, CURLOPT_URL, url);
    curl->set(curl->handle, CURLOPT_HTTPHEADER, headers);
    if (body)
        curl->set(curl->handle, CURLOPT_POSTFIELDS, body);
    else
        curl->set(curl->handle, CURLOPT_HTTPGET, 1L);
    curl->set(curl->handle, CURLOPT_CUSTOMREQUEST, method);
    /* On a connection that it has used before, libcurl repeats a request that gets no answer. */
    curl->set(curl->handle, CURLOPT_FRESH_CONNECT, body ? 1L : 0L);
    if (is_loopback(url))
        curl->set(curl->handle, CURLOPT_PROXY, "");
    curl->set(curl->handle, CURLOPT_TIMEOUT_MS,
              (long)(1000 * later(1, earlier(request_seconds, api->deadline - now()))));
    curl->set(curl->handle, CURLOPT_WRITEFUNCTION, collect);
    curl->set(curl->handle, CURLOPT_WRITEDATA, &response->body);
    curl->set(curl->handle, CURLOPT_HEADERFUNCTION, collect);
    curl->set(curl->handle, CURLOPT_HEADERDATA, &response->headers);
    CURLcode code = curl->perform(curl->handle);
    response->status = 0;
    response->failure = curl->describe(code);
    if (code == CURLE_OK)
        curl->get(curl->handle, CURLINFO_RESPONSE_CODE, &response->status);
}

static const char *header(struct arena *arena, const struct response *response, const char *name) {
    const char *line =
        strcasestr(buffer_text(&response->headers), arena_printf(arena, "\n%s:", name));
    return line
               ? arena_copy(arena, bytes_trim(bytes_until(bytes_of(line + strlen(name) + 2), "\n")))
               : NULL;
}

/* The seconds that a rate limit asks for; below 0 if the response is none. */
static double wait_asked(struct arena *arena, const struct response *response) {
    const char *after = header(arena, response, "retry-after"),
               *reset = header(arena, response, "x-ratelimit-reset"),
               *left = header(arena, response, "x-ratelimit-remaining");
    bool spent = left && strcmp(left, "0") == 0;
    if (response->status != 429 &&
        (response->status != 403 ||
         (!after && !spent && !strcasestr(buffer_text(&response->body), "rate limit"))))
        return -1;
    if (after && *after >= '0' && *after <= '9')
        return strtod(after, NULL);
    return reset && (spent || !left) ? later(0, strtod(reset, NULL) - (double)time(NULL)) + 1
                                     : unsaid_wait;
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
    json_t *answer = json_loads(buffer_text(&response->body), 0, NULL);
    char *said = arena_printf(api->arena, "%.200s", json_text(answer, "message"));
    const char *token = api->credential ? strrchr(api->credential, ' ') + 1 : "";
    for (char *at; *token && (at = strstr(said, token));)
        memset(at, *token == '*' ? 'x' : '*', strlen(token));
    json_decref(answer);
    if (response->status)
        error_set(error, "%s %s was answered with %ld %s", method, path, response->status, said);
    else
        error_set(error, "%s %s%s failed: %s", method, api->url, path, response->failure);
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
    struct response response = {.status = 200};
    json_array_append_new(api->requests, json_pack("{s:s, s:o, s:o*}", "method", method, "url",
                                                   json_from_bytes(bytes_of(url)), "body", body));
    for (int tries = 0, waits = 0, redirects = 0; !api->dry;) {
        exchange(api, method, url, text, &response);
        const char *moved =
            response.status / 100 == 3 ? header(api->arena, &response, "location") : NULL;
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
    const char *links = header(api->arena, &response, "link");
    api->has_next_page = links && strstr(links, "rel=\"next\"");
    if (answer)
        *answer = reply == REPLY_DONE ? json_loadb(buffer_text(&response.body), response.body.size,
                                                   JSON_ALLOW_NUL, NULL)
                                      : NULL;
    buffer_release(&response.headers);
    buffer_release(&response.body);
    free(text);
    return reply;
}

enum reply api_list(struct api *api, const char *path, const char *key, json_t **items,
                    struct error *error) {
    *items = json_array();
    for (int page = 1; page <= MAX_PAGES; page++) {
        json_t *answer;
        enum reply reply = api_send(api, "GET",
                                    arena_printf(api->arena, "%s%cper_page=%d&page=%d", path,
                                                 strchr(path, '?') ? '&' : '?', PAGE_ITEMS, page),
                                    NULL, &answer, error);
        json_t *list = key ? json_object_get(answer, key) : answer;
        size_t count = json_array_size(list);
        /* Taken for empty, it would lead to a second comment or check. */
        if (reply == REPLY_DONE && !json_is_array(list) && !api->dry) {
            error_set(error, "GET %s was not answered with a list", path);
            error_hint(error, "check the API's address");
            reply = REPLY_FAILED;
        }
        json_array_extend(*items, list);
        json_decref(answer);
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
