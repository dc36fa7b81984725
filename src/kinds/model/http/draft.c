#include "kinds/model/http/draft.h"

#include "base/files.h"
#include "base/text.h"
#include "core/comparison.h"
#include "engine/basics.h"
#include "kinds/model/http/resources.h"
#include "kinds/model/http/vocabulary.h"

#include <ctype.h>

enum { COMMENT_MAX_BYTES = 90 };

struct drafter {
    struct arena *arena;
    const struct openapi *api;
    struct resources resources;
    struct buffer out;
    struct strings warnings;
};

static const char *lua_string(struct arena *arena, const char *text) {
    struct buffer out = {0};
    buffer_add_text(&out, "\"");
    for (; *text; text++)
        if (*text == '"' || *text == '\\')
            buffer_printf(&out, "\\%c", *text);
        else
            buffer_printf(&out, isprint((unsigned char)*text) ? "%c" : "\\%03d",
                          (unsigned char)*text);
    buffer_add_text(&out, "\"");
    return arena_keep(arena, &out).data;
}

static const char *lua_key(struct arena *arena, const char *name) {
    static const char *const keywords[] = {
        "and",      "break",  "do",   "else", "elseif", "end",   "false", "for",
        "function", "goto",   "if",   "in",   "local",  "nil",   "not",   "or",
        "repeat",   "return", "then", "true", "until",  "while", NULL};
    bool plain = isalpha((unsigned char)*name) && text_index(name, keywords) < 0;
    for (const char *letter = name; *letter; letter++)
        plain &= isalnum((unsigned char)*letter) || *letter == '_';
    return plain ? name : arena_printf(arena, "[%s]", lua_string(arena, name));
}

/* The space behind the dashes keeps a text from opening a long comment. */
static void write_comment(struct drafter *drafter, const struct value *text) {
    struct bytes line = bytes_trim(bytes_until(text ? text->text : bytes_of(""), "\r\n"));
    if (!line.size)
        return;
    buffer_add_text(&drafter->out, " -- ");
    escape_terminal(&drafter->out, (struct bytes){line.data, smaller(line.size, COMMENT_MAX_BYTES)},
                    false);
}

/* Only the path of the first server's URL is used. Its host never is. */
static const char *prefix_of(struct arena *arena, const struct openapi *api) {
    const struct value *servers = value_items(value_get(api->root, "servers")),
                       *server = servers->count ? servers->items->value : NULL;
    struct bytes rest = bytes_of(value_chars(arena, value_get(server, "url")));
    struct strings names = path_placeholders(arena, rest);
    const char *url = "";
    FOR_EACH(name, names) {
        const struct value *variable = value_get(value_get(server, "variables"), *name);
        url = arena_printf(arena, "%s%s%s", url, arena_copy(arena, bytes_until(rest, "{")),
                           value_chars(arena, value_get(variable, "default")));
        rest = bytes_after(bytes_after(rest, "{"), "}");
    }
    rest = bytes_until(bytes_of(arena_printf(arena, "%s%s", url, rest.data)), "?#");
    bool has_host =
        bytes_contain(rest, "//") || (!bytes_start(rest, "/") && !bytes_start(rest, ".") &&
                                      bytes_until(rest, ".:").size < bytes_until(rest, "/").size);
    if (has_host)
        rest = bytes_after(bytes_contain(rest, "//") ? bytes_after(rest, "//") : rest, "/");
    struct strings folders = bytes_split(arena, rest.data ? rest : bytes_of(""), "/");
    const char *prefix = "";
    FOR_EACH(folder, folders)
        prefix = **folder == '.' ? prefix : arena_printf(arena, "%s/%s", prefix, *folder);
    return prefix;
}

static bool is_reset(const struct drafter *drafter, const struct role *role) {
    const struct operation *operation = role->operation;
    return (strcmp(operation->method, "POST") == 0 || strcmp(operation->method, "DELETE") == 0) &&
           !strchr(operation->path, '{') && !request_schema(drafter->api, operation) &&
           NAME_IS_LIKE(operation->path, "reset", "*testreset", "*testingreset", "*adminreset",
                        "*debugreset", "apireset");
}

static const char *hold_of(const struct drafter *drafter, const struct role *role) {
    const struct value *content =
        value_get(success_response(drafter->api, role->operation), "content");
    if (value_items(content)->count == 1 && bytes_start(content->items->key, "text/event-stream"))
        return "its reply is a stream that does not end";
    if (!strchr(role->operation->path, '{') &&
        NAME_IS_LIKE(path_name(role->operation->path), "shutdown", "quit", "exit"))
        return "it may end the server";
    return NULL;
}

static void write_headers(struct drafter *drafter) {
    struct arena *arena = drafter->arena;
    const struct value *schemes =
        value_get(value_get(drafter->api->root, "components"), "securitySchemes");
    if (!value_items(schemes)->count)
        return;
    const struct value *scheme = openapi_follow(drafter->api, schemes->items->value);
    const char *kind = value_chars(arena, value_get(scheme, "scheme")),
               *token = drafter->resources.token;
    bool has_name = value_says(value_get(scheme, "in"), "header");
    const char *header = has_name ? value_chars(arena, value_get(scheme, "name")) : "Authorization",
               *start = has_name                      ? ""
                        : NAME_IS_LIKE(kind, "basic") ? "Basic "
                                                      : "Bearer ";
    if (value_says(value_get(scheme, "in"), "cookie"))
        return;
    buffer_printf(&drafter->out, "  %sheaders = {%s = %s},\n", token ? "" : "-- ",
                  lua_key(arena, header),
                  lua_string(arena, token ? arena_printf(arena, "%s{%s}", start, token)
                                          : arena_printf(arena, "%s...", start)));
    if (!token)
        strings_add(arena, &drafter->warnings,
                    "the API asks for credentials: put test ones into the model's `headers`");
}

static void write_settings(struct drafter *drafter, const char *path, const struct role *reset) {
    struct arena *arena = drafter->arena;
    struct buffer *out = &drafter->out;
    const char *prefix = prefix_of(arena, drafter->api);
    struct strings ids = {0};
    buffer_printf(out, "model {\n  openapi = %s,\n", lua_string(arena, path));
    if (*prefix)
        buffer_printf(out, "  prefix = %s,\n", lua_string(arena, prefix));
    if (reset)
        buffer_printf(out, "  reset = %s,\n", lua_string(arena, reset->action));
    else
        buffer_add_text(
            out, "  -- reset = \"POST /reset\", -- quicker than a new server for each episode\n");
    write_headers(drafter);
    FOR_EACH(id, drafter->resources.ids)
        strings_add(arena, &ids, lua_string(arena, *id));
    if (ids.count)
        buffer_printf(out, "  ids = {%s},\n", strings_join(arena, ids, ", "));
    if (drafter->resources.links->count)
        buffer_add_text(out, "  links = { -- the entities that a field of a request names\n");
    FOR_EACH(link, *drafter->resources.links)
        buffer_printf(out, "    %s = %s,\n", lua_key(arena, arena_copy(arena, link->key)),
                      lua_string(arena, value_chars(arena, link->value)));
    buffer_printf(out, "%s  big_integers = true,\n}\n",
                  drafter->resources.links->count ? "  },\n" : "");
}

static void add_option(struct arena *arena, struct strings *options, const char *name,
                       const char *value, const char *usual) {
    if (value && !text_equal(value, usual))
        STRINGS_PRINTF(arena, options, "%s = %s", name, lua_string(arena, value));
}

static void write_action(struct drafter *drafter, const struct role *role) {
    struct arena *arena = drafter->arena;
    struct strings options = {0};
    add_option(arena, &options, "on", role->on ? role->on->name : NULL, "");
    add_option(arena, &options, "id", role->id, "id");
    add_option(arena, &options, "makes", role->makes ? role->makes->name : NULL, "");
    add_option(arena, &options, "key", role->makes ? role->makes->key : NULL, "id");
    add_option(arena, &options, "hold", hold_of(drafter, role), "");
    if (role->drops)
        strings_add(arena, &options, "drops = true");
    buffer_printf(&drafter->out, "action(%s%s)", lua_string(arena, role->action),
                  options.count ? arena_printf(arena, ", {%s}", strings_join(arena, options, ", "))
                                : "");
    write_comment(drafter, value_get(role->operation->definition, "summary"));
    buffer_add_text(&drafter->out, "\n");
}

struct draft draft_model(struct arena *arena, const struct openapi *api, const char *path) {
    struct drafter drafter = {arena, api, resources_infer(arena, api)};
    const struct role *reset = NULL;
    struct strings written = {0};
    FOR_EACH(role, drafter.resources.roles)
        reset = !reset && api->operations.count > 1 && is_reset(&drafter, role) ? role : reset;
    buffer_add_text(&drafter.out, "-- Each action's arguments are drawn from its schemas, and its "
                                  "`args` are laid over them.\n"
                                  "-- The reply to an action that `makes` an entity supplies the "
                                  "id for those that are `on` it.\n");
    write_settings(&drafter, path, reset);
    buffer_add_text(&drafter.out, "\n");
    FOR_EACH(role, drafter.resources.roles) {
        if (role == reset || !strings_add_once(arena, &written, role->action))
            continue;
        buffer_add_text(&drafter.out, written.count > MAX_ACTIONS ? "-- " : "");
        write_action(&drafter, role);
    }
    if (written.count > MAX_ACTIONS)
        STRINGS_PRINTF(arena, &drafter.warnings,
                       "a model has at most %d actions, so the last %zu are comments: move them to "
                       "a second one",
                       MAX_ACTIONS, written.count - MAX_ACTIONS);
    return (struct draft){arena_keep(arena, &drafter.out).data, reset != NULL, drafter.warnings};
}
