/* One HTTP request at a time, over libcurl. It follows no redirect. */
#ifndef FUZZGATE_BASE_HTTP_H
#define FUZZGATE_BASE_HTTP_H

#include "base/error.h"

struct response {
    long status; /* 0 if none came */
    struct buffer headers, body;
    const char *failure;
};

struct curl;

/* Whether a secret may be sent there: by https, or to this machine. */
bool url_is_private(const char *url);

MUST_USE bool http_open(struct arena *arena, struct curl **curl, struct error *error);
void http_close(struct curl *curl); /* accepts NULL */

/* `body`, which is JSON, may be NULL. `more` are whole header lines. */
void http_exchange(const struct curl *curl, const char *method, const char *url,
                   struct strings more, const char *body, double seconds,
                   struct response *response);
/* NULL if it is not there. */
const char *response_header(struct arena *arena, const struct response *response, const char *name);

#endif
