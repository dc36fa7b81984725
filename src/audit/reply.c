#include "audit/reply.h"

#include "base/text.h"

#include <ctype.h>

enum { MAX_PASSES = 16 }; /* over a reply, which bounds the search among nested braces */

enum { SUBJECT_BYTES = 200, USUAL_LINES = 40 };

const char *const question_kind_names[] = {"definition", "callers", "lines", NULL};
static const char *const keys[] = {"inputs", "words", "reports", "questions"};

/* An empty object has nothing to propose. One that has only other keys is something else. */
static bool keeps_contract(const json_t *reply) {
    size_t known = json_is_boolean(json_object_get(json_object_get(reply, "review"), "holds")) +
                   json_is_string(json_object_get(reply, "harness"));
    for (size_t i = 0; i < LENGTH(keys); i++) {
        const json_t *value = json_object_get(reply, keys[i]);
        if (value && !json_is_array(value) && !json_is_null(value))
            return false;
        known += value != NULL;
    }
    return json_is_object(reply) && (known || !json_object_size(reply));
}

/* Returns a new object, or NULL. Reasoning may come first, with code and drafts in it, so the last
 * object that keeps the contract is the answer. */
static json_t *find_object(const char *text, enum ending *ending) {
    struct bytes all = bytes_trim(bytes_without_bom(bytes_of(text)));
    json_t *found = NULL;
    if (bytes_start(all, "<think>"))
        all = bytes_after(all, "</think>");
    *ending = all.data ? ENDING_MALFORMED : ENDING_CUT_OFF;
    all = all.size ? bytes_trim(all) : all;
    for (size_t at = 0, parsed = 0; at < all.size && parsed <= MAX_PASSES * all.size; at++) {
        if (all.data[at] != '{')
            continue;
        json_error_t end = {0};
        json_auto_t *object =
            json_loadb(all.data + at, all.size - at, JSON_ALLOW_NUL | JSON_DISABLE_EOF_CHECK, &end);
        parsed += (size_t)end.position;
        /* Braces in prose are no empty reply. */
        if (keeps_contract(object) && (json_object_size(object) || at <= strlen("```json\r\n"))) {
            json_decref(found);
            found = json_incref(object);
        }
        if (object)
            at += (size_t)end.position - 1;
        else if (json_error_code(&end) == json_error_premature_end_of_input)
            *ending = ENDING_CUT_OFF;
    }
    *ending = found ? ENDING_USABLE : *ending;
    return found;
}

static json_t *closed_object(json_t *properties) {
    json_t *required = json_array();
    for (void *at = json_object_iter(properties); at; at = json_object_iter_next(properties, at))
        json_push_text(required, json_object_iter_key(at));
    return json_pack("{s:s, s:o, s:o, s:b}", "type", "object", "properties", properties, "required",
                     required, "additionalProperties", false);
}

static json_t *list_of(json_t *item, int most) {
    return json_pack("{s:s, s:o, s:i}", "type", "array", "items", item, "maxItems", most);
}

static json_t *text_of(int most) {
    return json_pack("{s:s, s:i}", "type", "string", "maxLength", most);
}

/* The bounds make a small model come to an end. */
json_t *reply_schema(enum reply_form form) {
    /* llama.cpp's grammars cannot count as far as a harness is long. */
    if (form == REPLY_HARNESS)
        return closed_object(
            json_pack("{s:o, s:{s:s}}", "function", text_of(100), "harness", "type", "string"));
    json_t *questions = list_of(
        json_pack("{s:[o, o, o]}", "anyOf",
                  closed_object(json_pack("{s:o}", "definition", text_of(60))),
                  closed_object(json_pack("{s:o}", "callers", text_of(60))),
                  closed_object(json_pack("{s:o, s:{s:s}, s:{s:s}}", "file", text_of(200), "first",
                                          "type", "integer", "last", "type", "integer"))),
        4);
    if (form == REPLY_REVIEW)
        return closed_object(
            json_pack("{s:o, s:{s:[o, {s:s}]}}", "questions", questions, "review", "anyOf",
                      closed_object(json_pack("{s:o, s:{s:s}}", "reason", text_of(300), "holds",
                                              "type", "boolean")),
                      "type", "null"));
    json_t *input =
        json_pack("{s:[o, o]}", "anyOf", closed_object(json_pack("{s:o}", "text", text_of(400))),
                  closed_object(json_pack("{s:{s:s, s:s}}", "hex", "type", "string", "pattern",
                                          "^([0-9a-f][0-9a-f]){1,300}$")));
    json_t *report = closed_object(json_pack("{s:o, s:{s:s}, s:o}", "file", text_of(200), "line",
                                             "type", "integer", "text", text_of(300)));
    return closed_object(json_pack("{s:o, s:o, s:o, s:o}", "questions", questions, "inputs",
                                   list_of(input, 8), "words", list_of(text_of(32), 8), "reports",
                                   list_of(report, 2)));
}

/* Returns why the item is no input, or NULL. */
static const char *read_input(const json_t *item, struct buffer *input) {
    const json_t *text = json_is_string(item) ? item : json_object_get(item, "text"),
                 *hex = json_object_get(item, "hex");
    int high = -1;
    if (json_is_string(text) && !json_string_length(hex)) {
        buffer_add(input, (struct bytes){json_string_value(text), json_string_length(text)});
        return NULL;
    }
    if (!json_is_string(hex))
        return "it has neither `text` nor `hex`";
    for (size_t i = text_starts(json_string_value(hex), "0x") ? 2 : 0; i < json_string_length(hex);
         i++) {
        int letter = tolower((unsigned char)json_string_value(hex)[i]),
            digit = isdigit(letter) ? letter - '0' : letter - 'a' + 10;
        if (isspace(letter))
            continue;
        if (!isxdigit(letter))
            return "it is not hex";
        if (high >= 0)
            buffer_add(input, (struct bytes){&(char){(char)(high << 4 | digit)}, 1});
        high = high < 0 ? digit : -1;
    }
    return high < 0 ? NULL : "it has an odd number of hex digits";
}

static void read_question(struct arena *arena, const json_t *item, struct questions *questions) {
    struct question question = {*json_text(item, "definition") ? QUESTION_DEFINITION
                                : *json_text(item, "callers")  ? QUESTION_CALLERS
                                                               : QUESTION_LINES};
    const char *subject = json_text(
        item, question.kind == QUESTION_LINES ? "file" : question_kind_names[question.kind]);
    question.subject = arena_printf(arena, "%.*s", SUBJECT_BYTES, subject);
    if (question.kind == QUESTION_LINES) {
        question.first = max_count(1, json_count(item, "first"));
        question.last =
            json_count(item, "last") ? json_count(item, "last") : question.first + USUAL_LINES;
    }
    if (*subject)
        *LIST_PUSH(arena, questions) = question;
}

enum ending reply_read(struct arena *arena, const char *text, struct reply *reply) {
    enum ending ending;
    json_auto_t *object = find_object(text, &ending);
    const json_t *item;
    *reply = (struct reply){0};
    JSON_EACH(item, json_object_get(object, "inputs")) {
        struct buffer input = {0};
        const char *fault = read_input(item, &input);
        *LIST_PUSH(arena, &reply->inputs) =
            (struct proposed_input){arena_keep(arena, &input), fault};
    }
    JSON_EACH(item, json_object_get(object, "words"))
        *LIST_PUSH(arena, &reply->words) =
            arena_bytes(arena, (struct bytes){json_string_value(item), json_string_length(item)});
    JSON_EACH(item, json_object_get(object, "reports"))
        *LIST_PUSH(arena, &reply->reports) =
            (struct audit_report){.file = arena_text(arena, json_text(item, "file")),
                                  .text = arena_text(arena, json_text(item, "text")),
                                  .line = json_count(item, "line")};
    JSON_EACH(item, json_object_get(object, "questions"))
        read_question(arena, item, &reply->questions);
    const json_t *review = json_object_get(object, "review"),
                 *holds = json_object_get(review, "holds");
    reply->review = (struct report_review){json_is_boolean(holds), json_is_true(holds),
                                           arena_text(arena, json_text(review, "reason"))};
    reply->harness.function = arena_text(arena, json_text(object, "function"));
    reply->harness.text = arena_text(arena, json_text(object, "harness"));
    return ending;
}
