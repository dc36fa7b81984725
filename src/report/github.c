
#include "base/files.h"
#include "base/text.h"
#include "report/comment.h"
#include "report/facts.h"
#include "report/finding.h"
#include "report/head_lines.h"
#include "report/markdown.h"

#include <inttypes.h>

enum {
    ANNOTATIONS_PER_REQUEST = 50,
    MAX_ANNOTATIONS = 500,
    TITLE_MAX_BYTES = 200,
    NAME_MAX_BYTES = 200,
    STATUS_MAX_BYTES = 140,
    MESSAGE_MAX_BYTES = 8000,
    STEP_SUMMARY_MAX_BYTES = 1 << 20,
    EVENT_MAX_BYTES = 1 << 25,
};

struct github {
    struct publication *publication;
    struct api *api;
    struct arena *arena;
    const struct receipt *receipt;
    const char *repository, *name; /* the first as a path of the API */
    json_t *annotations;
    const char *outcome;
};

/* Escaped for a terminal, and cut between two characters. */
static const char *plain_text(struct arena *arena, const char *text, size_t most, bool lines) {
    struct buffer plain = {0};
    escape_terminal(&plain, bytes_of(text), lines);
    size_t size = plain.size < most ? plain.size : most;
    while (size < plain.size && (plain.data[size] & 0xc0) == 0x80)
        size--;
    buffer_truncate(&plain, size);
    return arena_keep(arena, &plain).data;
}

static const char *headline(const struct github *github, size_t most) {
    return plain_text(github->arena,
                      arena_printf(github->arena, "%s: %s",
                                   verdict_names[github->receipt->verdict.name],
                                   github->receipt->verdict.why.reason),
                      most, false);
}

static void annotate(const struct github *github, struct head_lines *lines, struct spot tested,
                     uint64_t tested_last, const char *level, const char *title,
                     const char *message) {
    struct spot spot = head_lines_find(lines, tested);
    uint64_t last = head_lines_find(lines, (struct spot){tested.path, tested_last}).line;
    if (spot.path && json_array_size(github->annotations) < MAX_ANNOTATIONS)
        json_array_append_new(
            github->annotations,
            json_pack("{s:s, s:I, s:I, s:s, s:s, s:s}", "path", spot.path, "start_line",
                      (json_int_t)spot.line, "end_line",
                      (json_int_t)(last > spot.line ? last : spot.line), "annotation_level", level,
                      "title", title, "message",
                      plain_text(github->arena, message, MESSAGE_MAX_BYTES, true)));
}

static void make_annotations(const struct github *github) {
    struct arena *arena = github->arena;
    struct gaps gaps = unreached_gaps(arena, github->receipt->coverage);
    struct head_lines lines =
        head_lines_open(arena, or_empty(github->receipt->commit), github->publication->commit);
    FOR_EACH(one, github->receipt->findings) {
        const struct finding *finding = *one;
        annotate(github, &lines, finding_spot(arena, github->receipt, finding), 0,
                 finding_fails(finding)             ? "failure"
                 : finding->status == FINDING_FLAKY ? "warning"
                                                    : "notice",
                 arena_printf(arena, "%s finding %s", or_empty(class_names[finding->class]),
                              finding->crash.id),
                 finding_plain_text(arena, finding));
    }
    FOR_EACH(gap, gaps)
        annotate(github, &lines, spot_in_repository(arena, github->receipt, gap->file, gap->first),
                 gap->last, "notice", "Not reached by fuzzing",
                 "No input reached these changed lines.");
}

/* An update adds to the annotations that are there. */
static enum reply list_missing(const struct github *github, const char *check_path, json_t *missing,
                               struct error *error) {
    json_auto_t *present = NULL;
    json_t *wanted, *other;
    const char *path = arena_printf(github->arena, "%s/annotations", or_empty(check_path));
    enum reply reply = check_path ? api_list(github->api, path, NULL, &present, error) : REPLY_DONE;
    JSON_EACH(wanted, github->annotations) {
        JSON_EACH(other, present)
            if (json_text_is(other, "path", json_text(wanted, "path")) &&
                json_text_is(other, "title", json_text(wanted, "title")) &&
                json_count(other, "start_line") == json_count(wanted, "start_line"))
                break;
        if (!other)
            json_array_append(missing, wanted);
    }
    return reply;
}

static json_t *check_body(const struct github *github, const char *conclusion, const char *summary,
                          json_t *missing) {
    json_t *batch = json_array();
    for (; json_array_size(missing) && json_array_size(batch) < ANNOTATIONS_PER_REQUEST;
         json_array_remove(missing, 0))
        json_array_append(batch, json_array_get(missing, 0));
    return json_pack("{s:s, s:s, s:s, s:{s:s, s:s, s:o}}", "name", github->name, "status",
                     "completed", "conclusion", conclusion, "output", "title",
                     headline(github, TITLE_MAX_BYTES), "summary", summary, "annotations", batch);
}

static enum reply publish_check(void *context, struct error *error) {
    struct github *github = context;
    struct arena *arena = github->arena;
    const char *summary = markdown_within(arena, github->receipt, COMMENT_MAX_BYTES);
    json_auto_t *checks = NULL, *missing = json_array();
    json_t *check;
    /* GitHub lets `neutral` and `skipped` satisfy a required check. */
    const char *conclusion = github->receipt->verdict.name == VERDICT_PASS      ? "success"
                             : github->receipt->verdict.name == VERDICT_SKIPPED ? "skipped"
                                                                                : "failure";
    enum reply reply =
        api_list(github->api,
                 arena_printf(arena, "%s/commits/%s/check-runs?check_name=%s", github->repository,
                              github->publication->commit, url_quote(arena, github->name, false)),
                 "check_runs", &checks, error);
    JSON_EACH(check, checks)
        if (json_text_is(check, "name", github->name))
            break;
    const char *all = arena_printf(arena, "%s/check-runs", github->repository),
               *path =
                   check ? arena_printf(arena, "%s/%" PRIu64, all, json_count(check, "id")) : NULL;
    reply = reply == REPLY_DONE ? list_missing(github, path, missing, error) : reply;
    bool stale =
        !json_text_is(check, "conclusion", conclusion) ||
        !bytes_equal(bytes_trim(bytes_of(json_text(json_object_get(check, "output"), "summary"))),
                     bytes_trim(bytes_of(summary)));
    if (!github->outcome)
        github->outcome = !check                              ? "created"
                          : stale || json_array_size(missing) ? "updated"
                                                              : "unchanged";
    for (; reply == REPLY_DONE && (stale || json_array_size(missing)); stale = false) {
        json_auto_t *answer = NULL;
        json_t *body = check_body(github, conclusion, summary, missing);
        json_put_text(body, "head_sha", path ? NULL : github->publication->commit);
        reply =
            api_send(github->api, path ? "PATCH" : "POST", path ? path : all, body, &answer, error);
        path = path ? path : arena_printf(arena, "%s/%" PRIu64, all, json_count(answer, "id"));
    }
    return reply;
}

static enum reply publish_status(void *context, struct error *error) {
    struct github *github = context;
    const char *commit = github->publication->commit,
               *description = headline(github, STATUS_MAX_BYTES);
    const char *state = github->receipt->verdict.name == VERDICT_FAIL           ? "failure"
                        : github->receipt->verdict.name == VERDICT_INCONCLUSIVE ? "error"
                                                                                : "success";
    json_t *statuses, *newest;
    enum reply reply =
        api_list(github->api,
                 arena_printf(github->arena, "%s/commits/%s/statuses", github->repository, commit),
                 NULL, &statuses, error);
    JSON_EACH(newest, statuses)
        if (json_text_is(newest, "context", github->name))
            break;
    bool same =
        json_text_is(newest, "state", state) && json_text_is(newest, "description", description);
    json_decref(statuses);
    github->outcome = same ? "unchanged" : "created";
    if (same || (reply != REPLY_DONE && reply != REPLY_REFUSED))
        return reply;
    return api_send(github->api, "POST",
                    arena_printf(github->arena, "%s/statuses/%s", github->repository, commit),
                    json_pack("{s:s, s:s, s:s}", "state", state, "context", github->name,
                              "description", description),
                    NULL, error);
}

static void add_encoded(struct buffer *out, const char *text, const char *special) {
    for (; *text; text++)
        buffer_printf(out, strchr(special, *text) ? "%%%02X" : "%c", *text);
}

static void write_commands(const struct github *github) {
    struct buffer *out = &github->publication->commands;
    const json_t *note;
    JSON_EACH(note, github->annotations) {
        buffer_printf(out, "::%s file=",
                      json_text_is(note, "annotation_level", "failure")
                          ? "error"
                          : json_text(note, "annotation_level"));
        add_encoded(out,
                    plain_text(github->arena, json_text(note, "path"), MESSAGE_MAX_BYTES, false),
                    "%:,");
        buffer_printf(out, ",line=%" PRIu64 ",endLine=%" PRIu64 ",title=",
                      json_count(note, "start_line"), json_count(note, "end_line"));
        add_encoded(out, json_text(note, "title"), "%:,\r\n");
        buffer_add_text(out, "::");
        add_encoded(out, json_text(note, "message"), "%\r\n");
        buffer_add_text(out, "\n");
    }
    if (github->receipt->verdict.name == VERDICT_INCONCLUSIVE) {
        buffer_add_text(out, "::error title=fuzzgate::");
        add_encoded(out, headline(github, MESSAGE_MAX_BYTES), "%");
        buffer_add_text(out, "\n");
    }
}

static bool write_summary(const struct github *github, const char *path, struct error *error) {
    struct bytes before = file_contents(github->arena, path, STEP_SUMMARY_MAX_BYTES);
    const char *ours = markdown_within(github->arena, github->receipt, STEP_SUMMARY_MAX_BYTES / 2),
               *all = arena_printf(github->arena, "%s%s%s", before.data, before.size ? "\n" : "",
                                   ours);
    bool there = bytes_contain(before, ours);
    json_put_text(github->publication->outcomes, "summary", there ? "unchanged" : "created");
    return there || github->api->dry || file_replace_lazily(path, bytes_of(all), error);
}

/* On a pull request, GITHUB_SHA and the checkout are a merge commit, which nobody sees. */
static bool find_subject(struct publication *publication, struct error *error) {
    struct arena *arena = publication->api.arena;
    const char *path = given_or_set(NULL, "GITHUB_EVENT_PATH");
    json_auto_t *event =
        path ? json_loads(file_contents(arena, path, EVENT_MAX_BYTES).data, JSON_ALLOW_NUL, NULL)
             : NULL;
    const json_t *request = json_object_get(event, "pull_request");
    const char *head = json_text(json_object_get(request, "head"), "sha");
    if (!publication->request && request)
        publication->request =
            json_count(json_count(request, "number") ? request : event, "number");
    const char *commit =
        given_or_set(publication->commit || !*head ? publication->commit : head, "GITHUB_SHA");
    publication->commit = commit =
        arena_printf(arena, "%s", commit ? commit : or_empty(publication->receipt->commit));
    return (*commit && !commit[strspn(commit, "0123456789abcdefABCDEF")]) ||
           error_refuse(error, "give --sha, with the head of the pull request",
                        "the commit to report on is not known, or is no hash");
}

static const char *outcome_of(enum reply reply, const char *done) {
    return reply == REPLY_DONE ? done : reply == REPLY_REFUSED ? "refused" : "failed";
}

/* A part that the token may not write is left out, as long as the verdict shows somewhere. */
static bool publish_parts(struct github *github, struct error *error) {
    struct publication *publication = github->publication;
    const char *summary = given_or_set(NULL, "GITHUB_STEP_SUMMARY");
    struct error failure;
    if (summary && !write_summary(github, summary, error))
        return false;
    enum reply shown = api_settle(github->api, publish_check, github, error);
    bool as_status = shown == REPLY_REFUSED;
    if (as_status)
        shown = api_settle(github->api, publish_status, github, error);
    json_put_text(publication->outcomes, as_status ? "status" : "check",
                  outcome_of(shown, github->outcome));
    if (summary && (shown != REPLY_DONE || as_status))
        write_commands(github);
    const char *issues = arena_printf(github->arena, "%s/issues", github->repository);
    struct thread thread = {
        publication,
        arena_printf(github->arena, "%s/%" PRIu64 "/comments", issues, publication->request),
        "PATCH", arena_printf(github->arena, "%s/comments", issues)};
    enum reply said = publication->request && shown != REPLY_FAILED
                          ? comment_publish(&thread, &failure)
                          : REPLY_DONE;
    if (thread.outcome)
        json_put_text(publication->outcomes, "comment", outcome_of(said, thread.outcome));
    if (said == REPLY_FAILED)
        *error = failure;
    return said != REPLY_FAILED && (shown == REPLY_DONE || (shown == REPLY_REFUSED && summary));
}

static bool publish(struct publication *publication, struct error *error) {
    struct api *api = &publication->api;
    const char *name = or_empty(publication->receipt->check);
    if (!publication_open(publication, &github_forge, error) || !find_subject(publication, error))
        return false;
    const char *slash = strchr(publication->repository, '/');
    if (!slash || strchr(slash + 1, '/') || !slash[1] || strstr(publication->repository, ".."))
        return error_refuse(error, "pass it like --repo octo/widget",
                            "'%s' is not a repository's OWNER/NAME", publication->repository);
    name = *name ? name : "gate:fuzz";
    if (publication->name)
        name = arena_printf(api->arena, "%s (%s)", name,
                            plain_text(api->arena, publication->name, NAME_MAX_BYTES, false));
    const char *path =
        arena_printf(api->arena, "/repos/%s", url_quote(api->arena, publication->repository, true));
    json_auto_t *annotations = json_array();
    struct github github = {publication, api,  api->arena, publication->receipt,
                            path,        name, annotations};
    make_annotations(&github);
    return publish_parts(&github, error);
}

const struct forge github_forge = {
    .url_variable = "GITHUB_API_URL",
    .usual_url = "https://api.github.com",
    .repository_variable = "GITHUB_REPOSITORY",
    .token_variable = "GITHUB_TOKEN",
    .token_header = "Authorization: Bearer",
    .token_fix = "give that variable to this step, with a token that may write comments",
    .headers = (const char *const[]){"Accept: application/vnd.github+json",
                                     "X-GitHub-Api-Version: 2022-11-28", NULL},
    .publish = publish};
