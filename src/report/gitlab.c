/* The ledger as a note on a merge request. */
#include "base/text.h"
#include "report/comment.h"
#include "report/forges.h"

#include <inttypes.h>

bool gitlab_publish(struct publication *publication, struct error *error) {
    static const char *const no_headers[] = {NULL};
    struct api *api = &publication->api;
    struct arena *arena = api->arena;
    const char *url = given_or_set(api->url, "CI_API_V4_URL"),
               *number = given_or_set(NULL, "CI_MERGE_REQUEST_IID");
    api->url = url ? url : "https://gitlab.com/api/v4";
    api->headers = no_headers;
    api->credential =
        publication->token ? arena_printf(arena, "PRIVATE-TOKEN: %s", publication->token) : NULL;
    publication->repository = given_or_set(publication->repository, "CI_MERGE_REQUEST_PROJECT_ID");
    if (!publication->request && number)
        publication->request = bytes_number(bytes_of(number), 10);
    if (!publication->request) {
        error_usage(error, "the merge request is not known");
        return error_hint(error, "run in a merge request pipeline, or give --pr NUMBER");
    }
    if (!publication_open(publication, "GITLAB_TOKEN", "CI_PROJECT_ID", error))
        return publication->token || !publication->repository
                   ? false
                   : error_hint(
                         error,
                         "it needs a token with the api scope: CI_JOB_TOKEN cannot write notes");
    const char *notes =
        arena_printf(arena, "/projects/%s/merge_requests/%" PRIu64 "/notes",
                     url_quote(arena, publication->repository, false), publication->request);
    struct thread thread = {api, publication->receipt, arena_printf(arena, "%s?sort=asc", notes),
                            "PUT", notes};
    if (api_settle(api, comment_publish, &thread, error) != REPLY_DONE)
        return false;
    json_put_text(publication->outcomes, "note", thread.outcome);
    return true;
}
