/* Calls to a language model: a command or an OpenAI-compatible endpoint, under one contract. */
#pragma once

#include "audit/reply.h"
#include "base/json.h"
#include "config/config.h"
#include "os/process.h"

struct connection {
    const struct audit_settings *settings;
    const char *key;       /* may be NULL */
    const char *helper;    /* ask-endpoint */
    const char *folder;    /* where a command runs; NULL for our own */
    uint64_t reply_tokens; /* the present limit of a reply */
    /* What the endpoint has shown: it refuses a schema; it refuses the name `max_tokens`. */
    bool unconstrained, wants_completion_tokens;
};

struct prompt {
    const char *text; /* NULL if there is none */
    enum reply_form form;
};

struct call_result {
    enum ending ending;
    const char *text; /* the reply, or why there is none; never with the key in it */
    double pause;     /* that a rate limit asks for; may be 0 */
    uint64_t tokens;  /* by the provider's count; may be 0 */
    bool adapted;     /* the next request differs in what made this one fail */
};

/* Refuses a backend that is missing or unsafe, and takes its key out of our environment. */
MUST_USE bool backend_open(struct connection *link, struct arena *arena,
                           const struct audit_settings *settings, bool dry, struct error *error);
const char *backend_name(const struct connection *link, struct arena *arena);
/* The very bytes that it is sent. */
const char *backend_request(const struct connection *link, struct arena *arena,
                            struct prompt prompt);

/* A command's stderr goes to `errors`. */
MUST_USE bool backend_call(const struct connection *link, struct task *task, struct prompt prompt,
                           int errors, struct error *error);
struct call_result backend_answer(struct connection *link, struct arena *arena,
                                  const struct task *task);
/* `text`, without the key. */
const char *backend_mask(const struct connection *link, struct arena *arena, struct bytes text);
/* Why a call gave nothing, for a person. */
const char *backend_failure(struct arena *arena, struct call_result result);

/* An estimate, for a provider that gives no count. */
uint64_t tokens_of(const char *text);
