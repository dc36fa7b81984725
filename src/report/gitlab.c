
#include "base/text.h"
#include "report/comment.h"

#include <inttypes.h>

static bool publish(struct publication *publication, struct error *error) {
    struct arena *arena = publication->api.arena;
    const char *number = given_or_set(NULL, "CI_MERGE_REQUEST_IID");
    publication->repository = given_or_set(publication->repository, "CI_MERGE_REQUEST_PROJECT_ID");
    if (!publication->request && number)
        publication->request = bytes_number(bytes_of(number), 10);
    /* A branch pipeline lists its requests as PROJECT!NUMBER, with commas. */
    const char *open = given_or_set(NULL, "CI_OPEN_MERGE_REQUESTS");
    if (!publication->request && open && strchr(open, '!')) {
        publication->request = bytes_number(bytes_after(bytes_of(open), "!"), 10);
        if (!publication->repository)
            publication->repository = arena_copy(arena, bytes_until(bytes_of(open), "!"));
    }
    if (!publication->request)
        return error_refuse(
            error, "run in a pipeline of a merge request or of its branch, or give --pr NUMBER",
            "the merge request is not known");
    if (!publication_open(publication, &gitlab_forge, error))
        return false;
    const char *notes =
        arena_printf(arena, "/projects/%s/merge_requests/%" PRIu64 "/notes",
                     url_quote(arena, publication->repository, false), publication->request);
    struct thread thread = {publication, arena_printf(arena, "%s?sort=asc", notes), "PUT", notes};
    if (comment_publish(&thread, error) != REPLY_DONE)
        return false;
    json_put_text(publication->outcomes, "note", thread.outcome);
    return true;
}

const struct forge gitlab_forge = {
    .url_variable = "CI_API_V4_URL",
    .usual_url = "https://gitlab.com/api/v4",
    .repository_variable = "CI_PROJECT_ID",
    .token_variable = "GITLAB_TOKEN",
    .token_header = "PRIVATE-TOKEN:",
    .token_fix = "it needs a token with the api scope: CI_JOB_TOKEN cannot write notes",
    .headers = (const char *const[]){NULL},
    .publish = publish};
