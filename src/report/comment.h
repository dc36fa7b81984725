/* The ledger comment, which several gates share. Only our row, our hop lines and the decision are
 * ours to change. */
#ifndef FUZZGATE_REPORT_COMMENT_H
#define FUZZGATE_REPORT_COMMENT_H

#include "report/api.h"

enum { COMMENT_MAX_BYTES = 65535 };

/* Where a forge keeps a request's comments. */
struct thread {
    struct api *api;
    const json_t *receipt;
    const char *list_path;               /* new ones are posted there too */
    const char *edit_method, *edit_path; /* the comment's id follows the path */
    const char *outcome;                 /* created, updated or unchanged */
};

/* A step for `api_settle`, whose context is the thread. */
enum reply comment_publish(void *context, struct error *error);

/* `body` with the run put in. False if it would not fit. */
MUST_USE bool comment_update(const char *body, const json_t *receipt, struct buffer *out);

#endif
