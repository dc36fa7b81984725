/* The ledger: one comment on a pull request, which several gates share. We change only our row, our
 * lines of its hop log, our warning and the decision. */
#pragma once

#include "report/forges.h"

enum { COMMENT_MAX_BYTES = 65535 };

/* Where a forge keeps a request's comments. */
struct thread {
    struct publication *publication;
    const char *list_path;               /* new ones are posted there too */
    const char *edit_method, *edit_path; /* the comment's id follows the path */
    const char *outcome;                 /* created, updated or unchanged */
    bool wrote;                          /* in the last attempt */
};

enum reply comment_publish(struct thread *thread, struct error *error);

/* `body` with the run put in. False if it would not fit. A job with a `name` has its own row. */
MUST_USE bool comment_update(const char *body, const struct receipt *receipt, const char *name,
                             struct buffer *out);
