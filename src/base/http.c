#include "base/http.h"

#include "base/text.h"

#include <curl/curl.h>
#include <dlfcn.h>

enum { ANSWER_MAX_BYTES = 1 << 26 };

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

static bool is_loopback(const char *url) {
    struct bytes host = bytes_until(bytes_after(bytes_of(url), "://"), "/?#"),
                 name = bytes_until(host, ":");
    return !bytes_contain(host, "@") &&
           (bytes_equal(name, bytes_of("localhost")) || bytes_start(host, "[::1]") ||
            (bytes_start(name, "127.") && strspn(name.data, "0123456789.") == name.size));
}

bool url_is_private(const char *url) {
    return text_starts(url, "https://") || (text_starts(url, "http://") && is_loopback(url));
}

bool http_open(struct arena *arena, struct curl **result, struct error *error) {
    void *library = dlopen("libcurl.so.4", RTLD_NOW);
    library = library ? library : dlopen("libcurl-gnutls.so.4", RTLD_NOW);
    if (!library) {
        error_set(error, "libcurl is not installed");
        return error_hint(error, "install it (on Debian: libcurl4)");
    }
    struct curl *curl = *result = arena_take(arena, sizeof *curl);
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

void http_close(struct curl *curl) {
    if (curl)
        curl->cleanup(curl->handle);
}

static size_t collect(const char *data, size_t size, size_t count, void *buffer) {
    buffer_add(buffer, (struct bytes){data, size * count});
    return ((struct buffer *)buffer)->size > ANSWER_MAX_BYTES ? 0 : size * count;
}

void http_exchange(const struct curl *curl, const char *method, const char *url,
                   struct strings more, const char *body, double seconds,
                   struct response *response) {
    struct arena arena = {0};
    struct curl_slist *headers = NULL;
    struct strings lines = {0};
    STRINGS_ADD(&arena, &lines, "User-Agent: fuzzgate", "Content-Type: application/json",
                "Expect:");
    strings_extend(&arena, &lines, more);
    for (size_t i = 0; i < lines.count; i++) {
        struct curl_slist *line = arena_take(&arena, sizeof *line);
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
    curl->set(curl->handle, CURLOPT_TIMEOUT_MS, (long)(1000 * seconds));
    curl->set(curl->handle, CURLOPT_WRITEFUNCTION, collect);
    curl->set(curl->handle, CURLOPT_WRITEDATA, &response->body);
    curl->set(curl->handle, CURLOPT_HEADERFUNCTION, collect);
    curl->set(curl->handle, CURLOPT_HEADERDATA, &response->headers);
    CURLcode code = curl->perform(curl->handle);
    response->status = 0;
    response->failure = curl->describe(code);
    if (code == CURLE_OK)
        curl->get(curl->handle, CURLINFO_RESPONSE_CODE, &response->status);
    arena_release(&arena);
}

const char *response_header(struct arena *arena, const struct response *response,
                            const char *name) {
    const char *line =
        strcasestr(buffer_text(&response->headers), arena_printf(arena, "\n%s:", name));
    return line
               ? arena_copy(arena, bytes_trim(bytes_until(bytes_of(line + strlen(name) + 2), "\n")))
               : NULL;
}
