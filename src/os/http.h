/* HTTP requests. Each is made by the support program ask-endpoint, since libcurl and its thirty
 * libraries would slow every start of fuzzgate, and builds start it for each file.
 * No redirect is followed. */
#pragma once

#include "os/process.h"

#define HTTP_PROGRAM "ask-endpoint"

enum { HTTP_MAX_BYTES = 1 << 26 }; /* of a body, or of the headers */

struct http_request {
    const char *program; /* the path of HTTP_PROGRAM */
    const char *method, *url;
    struct strings headers; /* whole lines */
    const char *body;       /* JSON, or NULL */
    double seconds;
};

struct response {
    long status;                /* 0 if no answer came */
    const char *headers, *body; /* without an answer, the body says why */
};

bool url_is_loopback(const char *url);
/* Whether a secret may be sent there: by https, or to this machine. */
bool url_is_private(const char *url);

/* Waits for the answer, or for an interrupt. */
struct response http_exchange(struct arena *arena, const struct http_request *request);

/* The same in two steps, for a caller that goes on working. `output` is that of the ended task. */
MUST_USE bool http_start(struct task *task, const struct http_request *request,
                         struct error *error);
struct response response_parse(struct arena *arena, const char *output);

/* NULL if it is not there. */
const char *response_header(struct arena *arena, const struct response *response, const char *name);
