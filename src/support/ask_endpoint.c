/* ask-endpoint METHOD URL SECONDS: makes one HTTP request. Its stdin has header lines, an empty
 * line and the body, if any, so that no secret is in its arguments. Its stdout gets a line with the
 * status and the size of the headers, then the headers, then the body. */
#include "base/files.h"
#include "base/text.h"
#include "os/http.h"

#include <curl/curl.h>
#include <stdio.h>
#include <stdlib.h>

static size_t collect(const char *data, size_t size, size_t count, void *buffer) {
    buffer_add(buffer, (struct bytes){data, size * count});
    return ((struct buffer *)buffer)->size > HTTP_MAX_BYTES ? 0 : size * count;
}

int main(int argc, char **argv) {
    static struct arena arena;
    static struct buffer input, headers, body;
    struct error error = {.message = "this program is for fuzzgate to start"};
    if (argc != 4 || !file_read("/dev/stdin", HTTP_MAX_BYTES, &input, &error)) {
        printf("0 0\n%s", error.message);
        return 0;
    }
    struct curl_slist *lines = NULL;
    struct bytes rest = buffer_view(&input), line;
    while (bytes_next_line(&rest, &line) && line.size)
        lines = curl_slist_append(lines, arena_copy(&arena, line));
    CURL *curl = curl_easy_init();
    curl_easy_setopt(curl, CURLOPT_CUSTOMREQUEST, argv[1]);
    curl_easy_setopt(curl, CURLOPT_URL, argv[2]);
    curl_easy_setopt(curl, CURLOPT_TIMEOUT_MS, (long)(1000 * strtod(argv[3], NULL)));
    curl_easy_setopt(curl, CURLOPT_HTTPHEADER, lines);
    if (rest.size)
        curl_easy_setopt(curl, CURLOPT_POSTFIELDS, rest.data);
    if (url_is_loopback(argv[2]))
        curl_easy_setopt(curl, CURLOPT_PROXY, "");
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, collect);
    curl_easy_setopt(curl, CURLOPT_WRITEDATA, &body);
    curl_easy_setopt(curl, CURLOPT_HEADERFUNCTION, collect);
    curl_easy_setopt(curl, CURLOPT_HEADERDATA, &headers);
    CURLcode code = curl_easy_perform(curl);
    long status = 0;
    if (code == CURLE_OK)
        curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &status);
    printf("%ld %zu\n%s%s", status, strlen(buffer_text(&headers)), buffer_text(&headers),
           status ? buffer_text(&body) : curl_easy_strerror(code));
    curl_easy_cleanup(curl);
    curl_slist_free_all(lines);
    return 0;
}
