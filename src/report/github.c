/* A check run, or else a commit status; the ledger comment; and the job's own summary. */
#include "base/files.h"
#include "base/text.h"
#include "report/comment.h"
#include "report/facts.h"
#include "report/forges.h"
#include "report/formats.h"

#include <inttypes.h>

enum {
    ANNOTATIONS_PER_REQUEST = 50,
    MAX_ANNOTATIONS = 500,
    TITLE_MAX_BYTES = 200,
    STATUS_MAX_BYTES = 140,
    MESSAGE_MAX_BYTES = 8000,
    STEP_SUMMARY_MAX_BYTES = 1 << 20,
    EVENT_MAX_BYTES = 1 << 25,
};

struct github {
    struct publication *publication;
    struct api *api;
    struct arena *arena;
    const json_t *receipt;
    const char *repository, *name; /* the first as a path of the API */
    json_t *annotations;
    const char *outcome;
};

/* Inert, and cut between two characters. */
static const char *plain_text(struct arena *arena, const char *text, size_t most, bool lines) {
    struct buffer plain = {0};
    escape_terminal(&plain, bytes_of(text), lines);
    size_t size = plain.size < most ? plain.size : most;
    while (size < plain.size && (plain.data[size] & 0xc0) == 0x80)
        size--;
    text = arena_copy(arena, (struct bytes){buffer_text(&plain), size});
    buffer_release(&plain);
    return text;
}

static const char *headline(const struct github *github, size_t most) {
    return plain_text(github->arena,
                      arena_printf(github->arena, "%s: %s", json_text(github->receipt, "verdict"),
                                   json_text(github->receipt, "reason")),
                      most, false);
}

static void annotate(const struct github *github, struct spot spot, uint64_t last,
                     const char *level, const char *title, const char *message) {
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
    struct gaps gaps = unreached_gaps(arena, json_object_get(github->receipt, "coverage"));
    const json_t *finding;
    JSON_EACH(finding, json_object_get(github->receipt, "findings"))
        annotate(github, finding_spot(arena, github->receipt, finding), 0,
                 finding_fails(finding)                     ? "failure"
                 : json_text_is(finding, "status", "flaky") ? "warning"
                                                            : "notice",
                 arena_printf(arena, "%s finding %s", json_text(finding, "class"),
                              json_text(finding, "id")),
                 finding_story(arena, finding));
    for (const struct gap *gap = gaps.items; gap < LIST_END(&gaps); gap++)
        annotate(github, spot_in_repository(arena, github->receipt, gap->file, gap->first),
                 gap->last, "notice", "Not reached by fuzzing",
                 "No input reached these changed lines.");
}

/* An update adds to the annotations that are there. */
static enum reply list_missing(const struct github *github, const char *check_path, json_t *missing,
                               struct error *error) {
    json_t *present = NULL, *wanted, *other;
    enum reply reply =
        check_path
            ? api_list(github->api, arena_printf(github->arena, "%s/annotations", check_path), NULL,
                       &present, error)
            : REPLY_DONE;
    JSON_EACH(wanted, github->annotations) {
        JSON_EACH(other, present)
            if (json_text_is(other, "path", json_text(wanted, "path")) &&
                json_text_is(other, "title", json_text(wanted, "title")) &&
                json_count(other, "start_line") == json_count(wanted, "start_line"))
                break;
        if (!other)
            json_array_append(missing, wanted);
    }
    json_decref(present);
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
    struct buffer summary = {0};
    json_t *checks, *check, *missing = json_array(), *answer = NULL;
    /* GitHub lets `neutral` and `skipped` satisfy a required check. */
    const char *conclusion = json_text_is(github->receipt, "verdict", "pass")      ? "success"
                             : json_text_is(github->receipt, "verdict", "skipped") ? "skipped"
                                                                                   : "failure";
    markdown_write_within(&summary, github->receipt, COMMENT_MAX_BYTES);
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
                     bytes_trim(buffer_view(&summary)));
    if (!github->outcome)
        github->outcome = !check                              ? "created"
                          : stale || json_array_size(missing) ? "updated"
                                                              : "unchanged";
    for (; reply == REPLY_DONE && (stale || json_array_size(missing)); stale = false) {
        json_t *body = check_body(github, conclusion, summary.data, missing);
        if (!path)
            json_put_text(body, "head_sha", github->publication->commit);
        reply =
            api_send(github->api, path ? "PATCH" : "POST", path ? path : all, body, &answer, error);
        path = path ? path : arena_printf(arena, "%s/%" PRIu64, all, json_count(answer, "id"));
        json_decref(answer);
    }
    json_decref(checks);
    json_decref(missing);
    buffer_release(&summary);
    return reply;
}

static enum reply publish_status(void *context, struct error *error) {
    struct github *github = context;
    const char *commit = github->publication->commit,
               *description = headline(github, STATUS_MAX_BYTES);
    const char *state = json_text_is(github->receipt, "verdict", "fail")           ? "failure"
                        : json_text_is(github->receipt, "verdict", "inconclusive") ? "error"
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
    if (json_text_is(github->receipt, "verdict", "inconclusive")) {
        buffer_add_text(out, "::error title=fuzzgate::");
        add_encoded(out, headline(github, MESSAGE_MAX_BYTES), "%");
        buffer_add_text(out, "\n");
    }
}

static bool write_summary(const struct github *github, const char *path, struct error *error) {
    struct buffer ours = {0}, all = {0};
    struct bytes before = file_contents(github->arena, path, STEP_SUMMARY_MAX_BYTES);
    markdown_write_within(&ours, github->receipt, STEP_SUMMARY_MAX_BYTES / 2);
    bool there = bytes_contain(before, ours.data);
    buffer_printf(&all, "%s%s%s", before.data, before.size ? "\n" : "", ours.data);
    bool ok = there || github->api->dry || file_replace_lazily(path, buffer_view(&all), error);
    json_put_text(github->publication->outcomes, "summary", there ? "unchanged" : "created");
    buffer_release(&ours);
    buffer_release(&all);
    return ok;
}

/* On a pull request, GITHUB_SHA and the checkout are a merge commit, which nobody sees. */
static bool find_subject(struct publication *publication, struct error *error) {
    struct arena *arena = publication->api.arena;
    const char *path = given_or_set(NULL, "GITHUB_EVENT_PATH");
    json_t *event =
        path ? json_loads(file_contents(arena, path, EVENT_MAX_BYTES).data, JSON_ALLOW_NUL, NULL)
             : NULL;
    const json_t *request = json_object_get(event, "pull_request");
    const char *head = json_text(json_object_get(request, "head"), "sha");
    if (!publication->request)
        publication->request = json_count(request, "number") ? json_count(request, "number")
                               : request                     ? json_count(event, "number")
                                                             : 0;
    const char *commit = given_or_set(publication->commit ? publication->commit
                                      : *head             ? head
                                                          : NULL,
                                      "GITHUB_SHA");
    publication->commit = commit =
        arena_printf(arena, "%s", commit ? commit : json_text(publication->receipt, "commit"));
    json_decref(event);
    if (*commit && !commit[strspn(commit, "0123456789abcdefABCDEF")])
        return true;
    error_usage(error, "the commit to report on is not known, or is no hash");
    return error_hint(error, "give --sha, with the head of the pull request");
}

/* A part that the token may not write is left out, as long as the verdict shows somewhere. */
static bool publish_parts(struct github *github, struct error *error) {
    struct publication *publication = github->publication;
    const char *summary = given_or_set(NULL, "GITHUB_STEP_SUMMARY"), *part = "check";
    struct error failure;
    if (summary && !write_summary(github, summary, error))
        return false;
    enum reply shown = api_settle(github->api, publish_check, github, error);
    if (shown == REPLY_REFUSED) {
        part = "status";
        shown = api_settle(github->api, publish_status, github, error);
    }
    json_put_text(publication->outcomes, part,
                  shown == REPLY_DONE      ? github->outcome
                  : shown == REPLY_REFUSED ? "refused"
                                           : "failed");
    if (summary && (shown != REPLY_DONE || strcmp(part, "check") != 0))
        write_commands(github);
    struct thread thread = {github->api, github->receipt,
                            arena_printf(github->arena, "%s/issues/%" PRIu64 "/comments",
                                         github->repository, publication->request),
                            "PATCH",
                            arena_printf(github->arena, "%s/issues/comments", github->repository)};
    enum reply said = publication->request && shown != REPLY_FAILED
                          ? api_settle(github->api, comment_publish, &thread, &failure)
                          : REPLY_DONE;
    if (thread.outcome)
        json_put_text(publication->outcomes, "comment",
                      said == REPLY_DONE      ? thread.outcome
                      : said == REPLY_REFUSED ? "refused"
                                              : "failed");
    if (said == REPLY_FAILED)
        *error = failure;
    return said != REPLY_FAILED && (shown == REPLY_DONE || (shown == REPLY_REFUSED && summary));
}

bool github_publish(struct publication *publication, struct error *error) {
    static const char *const headers[] = {"Accept: application/vnd.github+json",
                                          "X-GitHub-Api-Version: 2022-11-28", NULL};
    struct api *api = &publication->api;
    const char *url = given_or_set(api->url, "GITHUB_API_URL"),
               *name = json_text(publication->receipt, "check");
    api->url = url ? url : "https://api.github.com";
    api->headers = headers;
    api->credential = publication->token
                          ? arena_printf(api->arena, "Authorization: Bearer %s", publication->token)
                          : NULL;
    if (!publication_open(publication, "GITHUB_TOKEN", "GITHUB_REPOSITORY", error) ||
        !find_subject(publication, error))
        return false;
    const char *slash = strchr(publication->repository, '/');
    if (!slash || strchr(slash + 1, '/') || !slash[1] || strstr(publication->repository, ".."))
        return error_refuse(error, "pass it like --repo octo/widget",
                            "'%s' is not a repository's OWNER/NAME", publication->repository);
    struct github github = {
        publication,
        api,
        api->arena,
        publication->receipt,
        arena_printf(api->arena, "/repos/%s", url_quote(api->arena, publication->repository, true)),
        *name ? name : "gate:fuzz",
        json_array()};
    make_annotations(&github);
    bool ok = publish_parts(&github, error);
    json_decref(github.annotations);
    return ok;
}
