/* A forge's JSON API: paging, rate limits and bounded retries. The token goes only to
 * the host of the API's address. */
#pragma once

#include "base/json.h"
#include "os/http.h"

struct api {
    struct arena *arena;
    const char *url;            /* without a final slash */
    const char *credential;     /* a whole header line */
    const char *const *headers; /* more, up to a NULL */
    double deadline;
    bool dry;            /* nothing is sent, and every list is empty */
    json_t *requests;    /* the caller's array, for all that were made or would be */
    bool has_next_page;  /* as the last answer said */
    const char *program; /* that makes the requests */
};

enum reply {
    REPLY_DONE,
    REPLY_REFUSED, /* the token may not do this */
    REPLY_UNSURE,  /* a write failed in a way that may have let it through */
    REPLY_FAILED,
};

/* Takes over `body`. `answer`, which may be NULL, gets a new reference. */
enum reply api_send(struct api *api, const char *method, const char *path, json_t *body,
                    json_t **answer, struct error *error);

/* A new array of the items of all pages: each page itself, or what it has under `key`. */
enum reply api_list(struct api *api, const char *path, const char *key, json_t **items,
                    struct error *error);

/* Runs `step`, which reads before it writes, again while its write was unsure. */
enum reply api_settle(struct api *api, enum reply (*step)(void *context, struct error *error),
                      void *context, struct error *error);
