/* Calls to a language model: a command or an OpenAI-compatible endpoint, under one contract. */
#ifndef FUZZGATE_AUDIT_BACKEND_H
#define FUZZGATE_AUDIT_BACKEND_H

#include "base/json.h"
#include "base/process.h"
#include "catalog/config.h"

struct line_out {
    const struct audit_settings *settings;
    const char *key;    /* may be NULL */
    const char *helper; /* ask-endpoint */
    bool unconstrained; /* the endpoint has refused a schema */
};

enum ending {
    ENDING_USABLE,
    ENDING_TIMED_OUT,
    ENDING_RATE_LIMITED,
    ENDING_CUT_OFF,
    ENDING_MALFORMED,
    ENDING_FAILED,
    ENDING_REFUSED,
    ENDING_COUNT
};
extern const char *const ending_names[];

struct heard {
    enum ending ending;
    const char *text; /* the reply, or why there is none; never with the key in it */
    double pause;     /* that a rate limit asks for; may be 0 */
    uint64_t tokens;  /* by the provider's count; may be 0 */
};

/* Refuses a backend that is missing or unsafe, and takes its key out of our environment. */
MUST_USE bool backend_open(struct line_out *line, struct arena *arena,
                           const struct audit_settings *settings, bool dry, struct error *error);
const char *backend_name(const struct line_out *line, struct arena *arena);
/* The very bytes that it is sent. */
const char *backend_request(const struct line_out *line, struct arena *arena, const char *prompt);

/* A command's stderr goes to `errors`. */
MUST_USE bool backend_call(const struct line_out *line, struct task *task, const char *prompt,
                           int errors, struct error *error);
struct heard backend_answer(struct line_out *line, struct arena *arena, const struct task *task);
/* `text`, without the key. */
const char *backend_mask(const struct line_out *line, struct arena *arena, struct bytes text);

/* reply.c. New: the object in a reply, bare or in a code fence. NULL, with why, if there is none.
 */
json_t *reply_parse(const char *text, enum ending *ending);
/* New: what the endpoint is asked to keep to. */
json_t *reply_schema(void);
/* NULL, or why it is no input. */
const char *reply_input(const json_t *item, struct buffer *input);

#endif
