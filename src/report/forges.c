#include "report/forges.h"

#include "base/files.h"
#include "base/text.h"
#include "build/toolchain.h"

#include <stdlib.h>

const char *given_or_set(const char *given, const char *variable) {
    const char *value = given ? given : getenv(variable);
    return value && *value ? value : NULL;
}

bool publication_open(struct publication *publication, const struct forge *forge,
                      struct error *error) {
    struct api *api = &publication->api;
    const char *url = given_or_set(api->url, forge->url_variable), *token = publication->token;
    struct toolchain toolchain;
    publication->repository = given_or_set(publication->repository, forge->repository_variable);
    if (!publication->repository) {
        error_usage(error, "the repository is not known");
        return error_hint(error, "give --repo OWNER/NAME, or set %s", forge->repository_variable);
    }
    if (!token && !api->dry)
        return error_refuse(error, forge->token_fix, "%s is not set", forge->token_variable);
    for (api->url = url ? url : forge->usual_url; text_ends(api->url, "/");)
        api->url = arena_copy(api->arena, (struct bytes){api->url, strlen(api->url) - 1});
    if (!toolchain_init(&toolchain, api->arena, NULL, error) && !api->dry)
        return false;
    api->program = path_join(api->arena, toolchain.support_folder, HTTP_PROGRAM);
    api->headers = forge->headers;
    api->credential = token ? arena_printf(api->arena, "%s %s", forge->token_header, token) : NULL;
    if (!url_is_private(api->url))
        return error_refuse(error, "a token is sent in the clear only to this machine",
                            "the API's address '%s' is not https", api->url);
    return !token || !strpbrk(token, "\r\n") ||
           error_refuse(error, "set the variable to the token alone",
                        "the token has a line break in it");
}
