/* ask-endpoint URL SECONDS: posts once, apart from fuzzgate, which goes on fuzzing meanwhile.
 * Its stdin has a line with the key, if any, and then the body. Its stdout gets a line with the
 * status and the seconds of Retry-After, and then the answer. */
#include "base/files.h"
#include "base/http.h"
#include "base/text.h"

#include <stdio.h>
#include <stdlib.h>

enum { REQUEST_MAX_BYTES = 1 << 26 };

int main(int argc, char **argv) {
    static struct arena arena;
    static struct buffer input;
    static struct response response;
    struct strings headers = {0};
    struct error error = {.message = "this program is for fuzzgate to start"};
    struct curl *curl;
    if (argc != 3 || !file_read("/dev/stdin", REQUEST_MAX_BYTES, &input, &error) ||
        !strchr(buffer_text(&input), '\n') || !http_open(&arena, &curl, &error)) {
        printf("0 0\n%s", error.message);
        return 0;
    }
    struct bytes key = bytes_until(buffer_view(&input), "\n");
    if (key.size)
        strings_add(&arena, &headers,
                    arena_printf(&arena, "Authorization: Bearer %s", arena_copy(&arena, key)));
    http_exchange(curl, "POST", argv[1], headers, input.data + key.size + 1, strtod(argv[2], NULL),
                  &response);
    const char *after = response_header(&arena, &response, "retry-after");
    printf("%ld %.3f\n%s", response.status, after ? strtod(after, NULL) : 0,
           response.status ? buffer_text(&response.body) : response.failure);
    http_close(curl);
    return 0;
}
