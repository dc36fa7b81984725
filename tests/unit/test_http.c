#include "base/files.h"
#include "base/text.h"
#include "kinds/model/http/arguments.h"
#include "kinds/model/http/changes.h"
#include "kinds/model/http/draft.h"
#include "kinds/model/http/pattern.h"
#include "kinds/model/http/reply_check.h"
#include "kinds/model/player/script.h"
#include "kinds/model/player/value_text.h"
#include "os/ports.h"
#include "unit.h"

#include <netinet/in.h>
#include <time.h>
#include <unistd.h>

static struct arena scratch;

/* JSON with apostrophes for its quotes. */
static const struct value *parsed(const char *text) {
    char *copy = arena_copy(&scratch, bytes_of(text));
    for (char *quote; (quote = strchr(copy, '\''));)
        *quote = '"';
    const struct value *value = value_parse(&scratch, bytes_of(copy), &(const char *){NULL});
    if (!value)
        fail_msg("no JSON: %s", text);
    return value;
}

static void assert_has(const char *text, const char *part) {
    if (!strstr(text, part))
        fail_msg("'%s' is not in:\n%s", part, text);
}

/* Returns the error, or "". `other` is the file other.yaml beside it. */
static const char *load(struct openapi *api, const char *text, const char *other) {
    const char *folder;
    struct error error;
    *api = (struct openapi){0};
    assert_true(
        folder_make_temporary(&scratch, &folder, &error) &&
        file_replace_lazily(path_join(&scratch, folder, "api.yaml"), bytes_of(text), &error) &&
        file_replace_lazily(path_join(&scratch, folder, "other.yaml"), bytes_of(other), &error));
    bool ok = openapi_read(api, path_join(&scratch, folder, "api.yaml"), &error);
    path_remove(folder);
    return ok ? "" : arena_text(&scratch, error.message);
}

TEST(each_param_goes_where_its_name_says_and_stays_text) {
    static const char *const cases[][3] = {
        {"GET /t/{id}", "{'id': 7, 'q': 'a b&c', '?l': [1, 2], '?n': null}",
         "/t/7?q=a%20b%26c&l=1&l=2 []"},
        {"POST /t/{id}", "{'id': 'a/../b?#', '.id': 1}",
         "/t/a%2F..%2Fb%3F%23 [Content-Type: application/json] {\"id\":1}"},
        {"GET /{id}", "{'id': '@host:1'}", "/%40host%3A1 []"},
        {"GET /a b\r\n#\\", "{}", "/a%20b%0D%0A%23%5C []"},
        {"GET /t?x=1", "{'y': 2}", "/t?x=1&y=2 []"},
        {"GET /t", "{'X-A:': 'a\\r\\nX-B: b\\u0000', 'X-C:': ''}",
         "/t [X-A: a%0D%0AX-B: b%00|X-C;]"},
        {"POST /t", "{}", "/t []"},
        {"PUT /t", "{'@': [1]}", "/t [Content-Type: application/json] [1]"},
        {"PUT /t", "{'@': 'a', 'content-type:': 'text/plain'}", "/t [Content-Type: text/plain] a"},
        {"POST /t", "{'a': '&', 'Content-Type:': 'application/x-www-form-urlencoded'}",
         "/t [Content-Type: application/x-www-form-urlencoded] a=%26"},
        {"POST /t",
         "{'f': {'filename': 'a\\'', 'text': 'x'}, 'Content-Type:': 'multipart/form-data'}",
         "name=\"f\"; filename=\"a%22\"\r\n\r\nx\r\n"},
        {"GET /t", "{'host:': 'other'}", "no header that a model can set"},
        {"GET /t", "{'A\\nB:': 'x'}", "no header that a model can set"},
        {"GET /t/{id}", "{'id': '..'}", "no value that can stand for {id}"},
        {"GET /t/{id}", "{}", "no value that can stand for {id}"},
        {"GET http://other.invalid/", "{}", "no method and path"},
        {"GET @other.invalid/", "{}", "no method and path"},
        {"CONNECT /", "{}", "no method and path"},
    };
    for (size_t i = 0; i < LENGTH(cases); i++) {
        struct request made;
        const char *why =
            request_make(&scratch, NULL, bytes_of(cases[i][0]), parsed(cases[i][1]), &made);
        assert_has(why ? why
                       : arena_printf(&scratch, "%s [%s] %s", made.target,
                                      strings_join(&scratch, made.headers, "|"),
                                      or_empty(made.body.data)),
                   cases[i][2]);
    }
    struct request made;
    assert_null(request_make(&scratch, "@other.invalid/v1/", bytes_of("GET /t"), NULL, &made));
    assert_string_equal(made.target, "/@other.invalid/v1/t");
}

/* A schema, a value that fits it, one that does not, and what is wrong with that. */
static const char *const schemas[][4] = {
    {"{'type': 'integer'}", "1.0", "1.5", " is of type number, not integer"},
    {"{'type': 'string', 'nullable': true}", "null", "1", " is of type number, not string"},
    {"{'type': ['string', 'null']}", "null", "[]", " is of type array, not string or null"},
    {"{'type': 'string', 'enum': [1, 'a']}", "'1'", "'b'",
     " is none of the values that it may have"},
    {"{'const': 2}", "2.0", "3", " is none of the values that it may have"},
    {"{'type': 'integer', 'minimum': 1, 'exclusiveMinimum': true}", "2", "1",
     " is not above its exclusiveMinimum"},
    {"{'type': 'number', 'exclusiveMaximum': -5}", "-5.5", "-5",
     " is not below its exclusiveMaximum"},
    {"{'type': 'number', 'minimum': 0.1, 'maximum': 0.2}", "0.2", "0.3", " is above its maximum"},
    {"{'type': 'string', 'minLength': 1, 'maxLength': 1}", "'\\u00e9'", "'ab'",
     " is above its maxLength"},
    {"{'type': 'string', 'pattern': '^[A-Z]{2}-\\\\d+$'}", "'AB-1'", "'AB-'",
     " does not match its pattern"},
    {"{'type': 'string', 'format': 'date-time'}", "'2020-01-02T03:04:05.6+01:00'",
     "'2020-01-02T03:04:05'", " is no date-time"},
    {"{'type': 'string', 'format': 'uuid'}", "'123e4567-e89b-12d3-a456-426614174000'", "'1'",
     " is no uuid"},
    {"{'type': 'array', 'items': {'type': 'boolean'}, 'uniqueItems': true}", "[true]",
     "[true, true]", " has an item twice"},
    {"{'type': 'array', 'prefixItems': [{'type': 'string'}], 'minItems': 1, 'maxItems': 1}",
     "['a']", "[1]", "[] is of type number, not string"},
    {"{'required': ['a', 'p'], 'properties': {'p': {'writeOnly': true}}}", "{'a': 1}", "{}",
     "a is missing"},
    {"{'type': 'object', 'additionalProperties': false}", "{}", "{'b': 1}", "b is not allowed"},
    {"{'type': 'object', 'additionalProperties': {'type': 'integer'}}", "{'k': 1}", "{'k': ''}",
     "* is of type string, not integer"},
    {"{'allOf': [{'required': ['a']}, {'required': ['b']}]}", "{'a': 1, 'b': 1}", "{'a': 1}",
     "b is missing"},
    {"{'anyOf': [{'type': 'null'}, {'type': 'object', 'required': ['a']}]}", "null", "{}",
     "a is missing"},
    {"{'$ref': '#/components/schemas/Tree'}", "{'kids': [{'kids': []}]}", "{'kids': [{}]}",
     "kids[].kids is missing"},
    {"{'$ref': 'other.yaml#/a~1b'}", "3", "0", " is below its minimum"},
    {"{'type': 'array', 'maxItems': 1, 'items': {'$ref': 'https://other.invalid/x'}}", "[1]",
     "[1, 2]", " is above its maxItems"},
};

static const struct value *load_schema(struct openapi *api, const char *schema) {
    assert_string_equal(
        load(api,
             arena_printf(
                 &scratch,
                 "openapi: 3.1.0\npaths: {/a: {get: {}}}\ncomponents:\n  schemas:\n    It: %s\n"
                 "    Tree: {required: [kids], properties: {kids: {type: array, items: {$ref: "
                 "'#/components/schemas/Tree'}}}}",
                 value_print(&scratch, parsed(schema), SIZE_MAX)),
             "a/b: {$ref: '#/c'}\nc: {type: integer, minimum: 1}"),
        "");
    return value_get(value_get(value_get(api->root, "components"), "schemas"), "It");
}

TEST(a_reply_is_held_to_its_schema) {
    for (size_t i = 0; i < LENGTH(schemas); i++) {
        struct openapi api;
        const struct value *schema = load_schema(&api, schemas[i][0]);
        struct violations found = schema_check(&scratch, &api, schema, parsed(schemas[i][2]));
        assert_int_equal(schema_check(&scratch, &api, schema, parsed(schemas[i][1])).count, 0);
        assert_int_equal(found.count, 1);
        assert_string_equal(
            arena_printf(&scratch, "%s %s", found.items->place, found.items->breach),
            schemas[i][3]);
        openapi_release(&api);
    }
}

TEST(what_is_drawn_fits_its_schema) {
    struct rng rng = {1};
    for (size_t i = 0; i < LENGTH(schemas); i++) {
        struct openapi api;
        const struct value *schema = load_schema(&api, schemas[i][0]);
        for (size_t round = 0; round < 200; round++) {
            struct schema_draw draw = {{&scratch, &rng, &(struct model){0}},
                                       &api,
                                       .rarity = round % 3,
                                       .optional_eighths = 4};
            const struct value *value = schema_draw(&draw, bytes_of(""), schema, true);
            if (schema_check(&scratch, &api, schema, value).count)
                fail_msg("%s does not fit %s", value_print(&scratch, value, 200), schemas[i][0]);
        }
        openapi_release(&api);
    }
}

TEST(patterns_are_read_as_ecmascript_or_not_at_all) {
    static const struct {
        const char *pattern, *text;
        enum pattern_result result;
    } cases[] = {{"b", "abc", PATTERN_MATCHES},
                 {"^[\\w.\\]^-]+$", "a.]^-_", PATTERN_MATCHES},
                 {"^[^\\s/]{2,}?$", "a/", PATTERN_FAILS},
                 {"^(?:a|bc)*\\.$", "abc.", PATTERN_MATCHES},
                 {"^(a|)\\x41$", "B", PATTERN_FAILS},
                 {"^.$", "\xc3\xa9", PATTERN_UNKNOWN},
                 {"^(?!a)", "a", PATTERN_UNKNOWN},
                 {"\\p{L}", "1", PATTERN_UNKNOWN},
                 {"((a{200}){200}){200}", "a", PATTERN_UNKNOWN},
                 {"[a", "a", PATTERN_UNKNOWN}};
    for (size_t i = 0; i < LENGTH(cases); i++)
        assert_int_equal(pattern_test(bytes_of(cases[i].pattern), bytes_of(cases[i].text)),
                         cases[i].result);
}

TEST(a_file_is_read_as_people_save_it_or_its_fault_is_named) {
    static const char *const cases[][2] = {
        {"\xef\xbb\xbfopenapi: 3.0\r\npaths:\r\n  /a:\r\n    get: {responses: {200: {}}}\r\n", ""},
        {"\xef\xbb\xbf{\n\t\"openapi\": \"3.1.0\", \"x\": \"\\ud83d\\ude00\", \"paths\": {\"/a\": "
         "{\"get\": {}}}}",
         ""},
        {"{\"openapi\": \"3.1.0\", \"paths\": {\"/a\": {\"get\": {},},},}", ""},
        {"---\nopenapi: '3.0.3'\nx: &x {get: {}}\npaths: {/a: {<<: *x}}\n", ""},
        {"swagger: '2.0'\npaths: {}", "is a Swagger 2 file"},
        {"", "is no OpenAPI 3 file"},
        {"openapi: 3.0.0\npaths: {}", "has no operation"},
        {"openapi: 3.0.0\npaths: {/a: {$ref: '#/b'}}", "the $ref '#/b' leads nowhere"},
        {"openapi: 3.0.0\npaths: {/a: {$ref: gone.yaml}}", "the $ref 'gone.yaml' leads nowhere"},
        {"openapi: 3.0.0\npaths:\n  /a: {}\n  /a: {}", "api.yaml:4: '/a' is given twice"},
        {"openapi: 3.0.0\npaths:\n\t/a: {}", "api.yaml:3: it is neither JSON nor YAML"},
        {"openapi: 3.0.0\npaths: &p {/a: *p}", "too deep or too large"},
    };
    for (size_t i = 0; i < LENGTH(cases); i++) {
        struct openapi api;
        const char *error = load(&api, cases[i][0], "");
        assert_has(error, cases[i][1]);
        assert_true(*cases[i][1] || (!*error && openapi_operation(&api, bytes_of("GET /a"))));
        openapi_release(&api);
    }
}

TEST(a_reply_is_accepted_refused_or_at_fault) {
    static const struct {
        long status;
        const char *headers, *body, *result, *violation;
    } cases[] = {
        {200, "content-type: application/json; charset=utf-8\r\nTag: 1", "{\"a\":1}", "{\"a\":1}",
         ""},
        {200, "Content-Type: application/json", "{}", "{}", "the header Tag is missing"},
        {200, "Content-Type: application/json\r\nTag: 1", "<p>", "{\"text\":\"<p>\"}",
         " is no JSON"},
        {200, "Content-Type: text/html\r\nTag: 1", "7", "{\"value\":7}",
         " is of a media type that is not listed"},
        {201, "Location: /a/x%20y/?z", "", "{\"location\":\"x y\"}", "the status is not listed"},
        {301, "", "", "{}", ""},
        {302, "Location: /login", "", NULL, ""},
        {401, "", "no", NULL, ""},
    };
    struct openapi api;
    assert_string_equal(load(&api,
                             "openapi: 3.0.0\npaths: {/a: {get: {responses: {301: {}, 200: "
                             "{headers: {Tag: {required: true}}, "
                             "content: {application/json: {}}}}}}}",
                             ""),
                        "");
    for (size_t i = 0; i < LENGTH(cases); i++) {
        struct reply reply = {cases[i].status,
                              {(char *)cases[i].headers, strlen(cases[i].headers)},
                              {(char *)cases[i].body, strlen(cases[i].body)}};
        struct view view;
        reply_read(&scratch, &reply, api.operations.items, &view);
        struct violations found = reply_violations(&scratch, &api, api.operations.items, &reply);
        assert_string_equal(view.result ? value_print(&scratch, view.result, 100) : "",
                            or_empty(cases[i].result));
        assert_string_equal(
            found.count ? arena_printf(&scratch, "%s %s", found.items->place, found.items->breach)
                        : "",
            cases[i].violation);
    }
    openapi_release(&api);
}

TEST(the_cause_of_an_error_has_nothing_that_varies) {
    static const char *const cases[][2] = {
        {"{'error': {'message': 'no task abc in 7'}}", "no task"},
        {"{'detail': 'KeyError: 12'}", "KeyError"},
        {"{'text': '<html>'}", ""},
        {"{}", ""}};
    for (size_t i = 0; i < LENGTH(cases); i++)
        assert_string_equal(message_cause(&scratch, parsed(cases[i][0]), parsed("{'id': 'abc'}")),
                            cases[i][1]);
}

TEST(what_differs_by_nature_is_no_change) {
    long moment = time(NULL);
    /* The head's reply, the base's, its twin's, and what has changed. */
    const char *const cases[][4] = {
        {"{'at': '2031-01-01T00:00:00.5Z'}", "{'at': '2030-12-31T23:59:59Z'}", NULL, ""},
        {"{'at': '2031-01-02T00:00:00Z'}", "{'at': '2031-01-01T00:00:00Z'}", NULL,
         "at has another value;"},
        {"{'at': '2031-01-01 00:00:00Z'}", "{'at': '2031-01-01T00:00:00Z'}", NULL,
         "at has another value;"},
        {arena_printf(&scratch, "[%ld001]", moment), arena_printf(&scratch, "[%ld999]", moment),
         NULL, ""},
        {arena_printf(&scratch, "[%ld000]", moment), arena_printf(&scratch, "[%ld]", moment), NULL,
         "[] has another value;"},
        {"['http://127.0.0.1:20001/t/a1']", "['http://127.0.0.1:20002/t/b1']", NULL, ""},
        {"['http://127.0.0.1:20001/x']", "['http://127.0.0.1:20002/y']", NULL,
         "[] has another value;"},
        {"{'tag': 'x', 'n': 1}", "{'tag': 'y', 'n': 2}", "{'tag': 'z', 'n': 2}",
         "n has another value;"},
        {"{'tag': 1}", "{'tag': 'y'}", "{'tag': 'z'}", "tag has another type;"},
        {"{'a': 1, 'm': 1}", "{'b': 1, 'm': 2}", NULL, "a is new;b is gone;"},
        {"[1, 2]", "[2, 1]", NULL, " has another order;"},
        {"[1, 2]", "[2, 1]", "[1, 2]", ""},
        {"[1]", "[]", NULL, " has another length;"},
        {"[{'id': 'a1', 'n': 1}, {'id': 'a2', 'n': 2}]",
         "[{'id': 'b0', 'n': 3}, {'id': 'b1', 'n': 1}]", NULL, "[].n has another value;"},
        {"{'a1': {'n': 1}}", "{'b1': {'n': 1}}", NULL, ""},
    };
    struct model model = {.ids = parsed("['id']"), .mask = parsed("['m']")};
    struct names ours = {0}, theirs = {0};
    names_bind(&ours, &scratch, &model, parsed("{'id': ['a1', 'a2']}"), 1);
    names_bind(&theirs, &scratch, &model, parsed("{'id': ['b1', 'b0']}"), 1);
    for (size_t i = 0; i < LENGTH(cases); i++) {
        SCOPED(map) noise = {0};
        const char *said = "";
        if (cases[i][2])
            changes_learn(&(struct comparison){&scratch, &model, {&theirs, &theirs}}, &noise,
                          "GET /", parsed(cases[i][1]), parsed(cases[i][2]));
        struct reply_changes found =
            changes_find(&(struct comparison){&scratch, &model, {&ours, &theirs}}, &noise, "GET /",
                         parsed(cases[i][0]), parsed(cases[i][1]));
        FOR_EACH(change, found)
            said =
                arena_printf(&scratch, "%s%s %s;", said, change->place, change_words(change->kind));
        assert_string_equal(said, cases[i][3]);
    }
}

#define BODY(fields)                                                                               \
    "requestBody: {content: {application/json: {schema: {properties: {" fields "}}}}}"
#define REPLY(schema) "responses: {200: {content: {application/json: {schema: " schema "}}}}"

static const char *drafted(const char *rest) {
    struct openapi api;
    assert_string_equal(load(&api, arena_printf(&scratch, "openapi: 3.0.0\n%s", rest), ""), "");
    const char *text = draft_model(&scratch, &api, "api.yaml").text;
    openapi_release(&api);
    return text;
}

TEST(the_draft_knows_which_replies_supply_which_ids) {
    static const char *const cases[][4] = {
        {"paths: {/tasks: {post: {}}, '/tasks/{taskId}': {delete: {}}, "
         "'/tasks/{taskId}/close': {post: {}}}",
         "action(\"POST /tasks\", {makes = \"tasks\"})",
         "action(\"DELETE /tasks/{taskId}\", {on = \"tasks\", id = \"taskId\", "
         "drops = true})",
         "action(\"POST /tasks/{taskId}/close\", {on = \"tasks\", id = "
         "\"taskId\"})"},
        {"paths: {/lists: {post: {}}, '/lists/{id}/cards': {post: {}}, "
         "'/lists/{id}/cards/{card}': {get: {}}}",
         "action(\"POST /lists/{list_id}/cards\", {on = \"lists\", id = "
         "\"list_id\", makes = \"cards\"})",
         "action(\"GET /lists/{list_id}/cards/{card}\", {on = \"cards\", id = "
         "\"card\"})",
         "list_id = \"lists.id\""},
        {"paths: {/users: {post: {" REPLY(
             "{properties: {data: {properties: {uuid: "
             "{}}}}}") "}}, /notes: {post: {" BODY("owner_id: {}, lines: {items: {properties: "
                                                   "{userId: {}}}}") "}}, "
                                                                     "'/users/"
                                                                     "{id}': "
                                                                     "{get: "
                                                                     "{}}}",
         "{makes = \"users\", key = \"uuid\"}", "owner_id = \"users.uuid\"",
         "userId = \"users.uuid\""},
        {"paths: {/shelves: {post: {}}, '/shelves/{shelf}': {get: {parameters: "
         "[{name: shelf, in: path, description: The name of the shelf.}]}}}",
         "action(\"POST /shelves\", {makes = \"shelves\", key = \"name\"})", "", ""},
        {"paths: {'/buckets/{name}': {put: {}, get: {}}}",
         "action(\"PUT /buckets/{name}\", {makes = \"buckets\", key = \"name\"})",
         "action(\"GET /buckets/{name}\", {on = \"buckets\", id = \"name\"})", ""},
        {"x-o: {}\npaths: {/checkout: {post: {" REPLY(
             "{$ref: '#/x-o'}") "}}, '/orders/{id}': {get: {" REPLY("{$ref: "
                                                                    "'#/x-o'}") "}}"
                                                                                "}",
         "action(\"POST /checkout\", {makes = \"orders\"})", "", ""},
        {"paths: {/start: {post: {responses: {201: {links: {a: {operationId: look, "
         "parameters: {t: '$response.body#/ticket'}}}}}}}, "
         "'/jobs/{t}': {get: {operationId: look}}}",
         "action(\"POST /start\", {makes = \"jobs\", key = \"ticket\"})", "ids = {\"ticket\"}", ""},
        {"servers: [{url: 'https://{h}.invalid/{v}/', variables: {v: {default: "
         "v2}}}]\npaths: {/reset: {post: {}}, /shutdown: {post: {}}}",
         "prefix = \"/v2\"", "  reset = \"POST /reset\"", "hold = "},
        {"components: {securitySchemes: {a: {type: http, scheme: bearer}}}\npaths: "
         "{/signup: {post: {" BODY("email: {}, password: {}") "}}, /login: {post: "
                                                              "{" BODY("email: {}, "
                                                                       "password: "
                                                                       "{}") ","
                                                                             " " REPLY("{"
                                                                                       "p"
                                                                                       "r"
                                                                                       "o"
                                                                                       "p"
                                                                                       "e"
                                                                                       "r"
                                                                                       "t"
                                                                                       "i"
                                                                                       "e"
                                                                                       "s"
                                                                                       ":"
                                                                                       " "
                                                                                       "{"
                                                                                       "a"
                                                                                       "c"
                                                                                       "c"
                                                                                       "e"
                                                                                       "s"
                                                                                       "s"
                                                                                       "_"
                                                                                       "t"
                                                                                       "o"
                                                                                       "k"
                                                                                       "e"
                                                                                       "n"
                                                                                       ":"
                                                                                       " "
                                                                                       "{"
                                                                                       "}"
                                                                                       "}"
                                                                                       "}") "}}}",
         "  headers = {Authorization = \"Bearer {access_token}\"}",
         "password = \"signup.password\"", "{makes = \"signup\", key = \"email\"}"},
    };
    for (size_t i = 0; i < LENGTH(cases); i++)
        for (size_t k = 1; k < LENGTH(*cases); k++)
            assert_has(drafted(cases[i][0]), cases[i][k]);
}

TEST(text_of_the_file_stays_text_in_the_draft) {
    static struct script script;
    const char *folder,
        *text = drafted(
            "servers: [{url: '/\"..error()..\"'}]\n"
            "paths: {\"/a\\\") error() --\\\\\\n]]\": {post: {summary: \"[[\\rerror()\", " BODY(
                "'a\") error() --\\\\_id': {}, end: {}") "}}, "
                                                         "/ends: {post: {}}, '/ends/{x\"y}': {get: "
                                                         "{summary: \"\\u2028\\nerror()\"}}}");
    struct error error;
    assert_true(folder_make_temporary(&scratch, &folder, &error));
    const char *path = path_join(&scratch, folder, "m.lua");
    bool ok =
        file_replace_lazily(path, bytes_of(text), &error) && script_open(&script, path, 1, &error);
    path_remove(folder);
    if (!ok)
        fail_msg("%s\n%s", error.message, text);
    assert_string_equal(script.model.actions.items[0].name, "POST /a\") error() --\\\n]]");
    assert_string_equal(script.model.actions.items[2].id, "x\"y");
    assert_string_equal(script.model.prefix, "/\"..error()..\"");
}

TEST(a_port_counts_only_if_the_servers_own_group_listens_on_it) {
    struct port port;
    struct listener listener;
    assert_true(port_claim(&port, &(struct error){0}));
    SCOPED_FD int fd = socket(AF_INET, SOCK_STREAM, 0);
    struct sockaddr_in address = {AF_INET, htons(port.number), {htonl(INADDR_LOOPBACK)}};
    assert_false(listener_find(port.number, getpgrp(), &listener));
    assert_true(fd >= 0 && bind(fd, (struct sockaddr *)&address, sizeof address) == 0 &&
                listen(fd, 1) == 0);
    assert_true(listener_find(port.number, getpgrp(), &listener) && !listener.ipv6);
    assert_false(listener_find(port.number, INT32_MAX, &listener));
    port_release(&port);
}

TEST(no_port_is_claimed_twice) {
    enum { CLAIMS = 600 }; /* so many that some would collide by chance */
    static struct port ports[CLAIMS];
    for (size_t i = 0; i < CLAIMS; i++) {
        assert_true(port_claim(&ports[i], &(struct error){0}));
        for (size_t k = 0; k < i; k++)
            assert_int_not_equal(ports[i].number, ports[k].number);
    }
    for (size_t i = 0; i < CLAIMS; i++)
        port_release(&ports[i]);
}

RUN(cmocka_unit_test(each_param_goes_where_its_name_says_and_stays_text),
    cmocka_unit_test(a_reply_is_held_to_its_schema),
    cmocka_unit_test(what_is_drawn_fits_its_schema),
    cmocka_unit_test(patterns_are_read_as_ecmascript_or_not_at_all),
    cmocka_unit_test(a_file_is_read_as_people_save_it_or_its_fault_is_named),
    cmocka_unit_test(a_reply_is_accepted_refused_or_at_fault),
    cmocka_unit_test(the_cause_of_an_error_has_nothing_that_varies),
    cmocka_unit_test(what_differs_by_nature_is_no_change),
    cmocka_unit_test(the_draft_knows_which_replies_supply_which_ids),
    cmocka_unit_test(text_of_the_file_stays_text_in_the_draft),
    cmocka_unit_test(a_port_counts_only_if_the_servers_own_group_listens_on_it),
    cmocka_unit_test(no_port_is_claimed_twice))
