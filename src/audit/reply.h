/* The JSON that the model answers with, through either kind of backend. */
#pragma once

#include "core/audit_result.h"

enum question_kind { QUESTION_DEFINITION, QUESTION_CALLERS, QUESTION_LINES };
extern const char *const question_kind_names[]; /* ends in NULL */

/* What the model asks to see of the source. */
struct questions {
    struct question {
        enum question_kind kind;
        const char *subject; /* a name, or the file of the lines */
        uint64_t first, last;
    } *items;
    size_t count, capacity;
};

/* What a second call says about a written report. */
struct report_review {
    bool given, holds;
    const char *reason;
};

/* What a prompt asks for. */
enum reply_form { REPLY_PROPOSALS, REPLY_REVIEW, REPLY_HARNESS };

struct reply {
    struct {
        struct proposed_input {
            struct bytes bytes;
            const char *fault; /* why it is no input, or NULL */
        } *items;
        size_t count, capacity;
    } inputs;
    struct {
        struct bytes *items; /* each is followed by a NUL; empty if it was no string */
        size_t count, capacity;
    } words;
    struct audit_reports reports;
    struct questions questions;
    struct report_review review;
    struct {
        const char *function, *text; /* empty if they are not given */
    } harness;
};

/* Finds the object, bare, in a code fence or after reasoning. Returns ENDING_USABLE, or what is
 * wrong. */
enum ending reply_read(struct arena *arena, const char *text, struct reply *reply);

/* New: the JSON schema that an endpoint is asked to keep to. */
json_t *reply_schema(enum reply_form form);
