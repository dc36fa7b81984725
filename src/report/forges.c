#include "report/forges.h"

#include "base/text.h"

#include <stdlib.h>

const char *given_or_set(const char *given, const char *variable) {
    const char *value = given ? given : getenv(variable);
    return value && *value ? value : NULL;
}

bool publication_open(struct publication *publication, const char *token_variable,
                      const char *repository_variable, struct error *error) {
    struct api *api = &publication->api;
    if (!(publication->repository = given_or_set(publication->repository, repository_variable))) {
        error_usage(error, "the repository is not known");
        return error_hint(error, "give --repo OWNER/NAME, or set %s", repository_variable);
    }
    if (!publication->token && !api->dry) {
        error_usage(error, "%s is not set", token_variable);
        return error_hint(error,
                          "give that variable to this step, with a token that may write comments");
    }
    while (text_ends(api->url, "/"))
        api->url = arena_copy(api->arena, (struct bytes){api->url, strlen(api->url) - 1});
    return api_open(api, error);
}
