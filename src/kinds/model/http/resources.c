#include "kinds/model/http/resources.h"

#include "base/text.h"
#include "kinds/model/http/schema_check.h"
#include "kinds/model/http/schema_draw.h"
#include "kinds/model/http/vocabulary.h"

#include <ctype.h>

/* An operation's path, with the collection that each placeholder names an entity of. */
struct route {
    struct strings segments;
    struct collection **of;
};

struct inference {
    struct arena *arena;
    const struct openapi *api;
    struct resources found;
    struct route *routes; /* one for each role */
};

static const char *placeholder_in(struct arena *arena, const char *segment) {
    struct strings names = path_placeholders(arena, bytes_of(segment));
    return names.count ? names.items[0] : NULL;
}

static bool is_method(const struct role *role, const char *method) {
    return strcmp(role->operation->method, method) == 0;
}

static struct collection *with_stem(const struct inference *inference, const char *stem) {
    FOR_EACH(one, inference->found.collections)
        if (stem && strcmp((*one)->stem, stem) == 0)
            return *one;
    return NULL;
}

/* Its name is a word, since a dot in `on` or in a link would lead into an object. */
static struct collection *collection_named(struct inference *inference, const char *name) {
    struct arena *arena = inference->arena;
    struct collection *collection = with_stem(inference, name_stem(arena, name));
    char *word = arena_copy(arena, bytes_of(*name ? name : "root"));
    for (char *letter = word; *letter; letter++)
        *letter = isalnum((unsigned char)*letter) ? *letter : '_';
    if (!collection) {
        collection = *LIST_PUSH(arena, &inference->found.collections) =
            arena_take(arena, sizeof *collection);
        *collection = (struct collection){word, name_stem(arena, name)};
    }
    return collection;
}

/* The segment before the placeholder that comes before `index`; NULL if there is none. */
static const char *parent_of(struct strings segments, size_t index) {
    return index >= 2 && strchr(segments.items[index - 1], '{') ? segments.items[index - 2] : NULL;
}

/* The `items` of a cart are not those of an order. */
static struct collection *collection_at(struct inference *inference, struct strings segments,
                                        size_t index) {
    const char *name = segments.items[index], *parent = parent_of(segments, index);
    for (size_t r = 0; parent && r < inference->found.roles.count; r++) {
        struct strings other = inference->routes[r].segments;
        for (size_t i = 0; i + 1 < other.count; i++)
            if (strcmp(other.items[i], name) == 0 && strchr(other.items[i + 1], '{') &&
                parent_of(other, i) && strcmp(parent_of(other, i), parent) != 0)
                return collection_named(inference,
                                        arena_printf(inference->arena, "%s_%s", parent, name));
    }
    return collection_named(inference, name);
}

static void make(struct role *role, struct collection *collection, const struct value *schema) {
    role->makes = collection;
    collection->is_made = true;
    collection->schema = collection->schema ? collection->schema : schema;
}

/* A POST to a collection makes an entity, and a GET of one lists them. */
static void find_maker(struct inference *inference, struct role *role, struct strings segments) {
    const struct value *schema = success_schema(inference->api, role->operation),
                       *item = schema_listed(inference->arena, inference->api, schema);
    size_t last = segments.count - 1;
    if (segments.count && last && !strchr(segments.items[last - 1], '{') &&
        NAME_IS_LIKE(segments.items[last], "create", "add", "new", "register", "list", "all"))
        last--;
    if (!segments.count || strchr(segments.items[last], '{'))
        return;
    if (is_method(role, "POST"))
        make(role, collection_at(inference, segments, last), schema);
    else if (is_method(role, "GET") &&
             (item || !schema_properties(inference->arena, inference->api, schema)->count))
        make(role, collection_at(inference, segments, last), item);
}

static void find_entities(struct inference *inference, struct route *route) {
    struct arena *arena = inference->arena;
    route->of = (struct collection **)arena_take(arena, route->segments.count * sizeof *route->of);
    for (size_t i = 0; i < route->segments.count; i++) {
        const char *name = placeholder_in(arena, route->segments.items[i]);
        if (!name)
            continue;
        struct collection *named = with_stem(inference, name_owner(arena, name)),
                          *before = i && !strchr(route->segments.items[i - 1], '{')
                                        ? collection_at(inference, route->segments, i - 1)
                                        : NULL;
        /* In /tasks/{id}/watchers/{user_id}, the last id is a user's. */
        route->of[i] = named && named->is_made && !(before && text_ends(before->stem, named->stem))
                           ? named
                           : before;
        if (route->of[i])
            route->of[i]->is_wanted = true;
    }
}

static const struct role *linked_role(const struct inference *inference, const struct value *link) {
    const char *reference = value_chars(inference->arena, value_get(link, "operationRef"));
    FOR_EACH(role, inference->found.roles) {
        const struct value *id = value_get(role->operation->definition, "operationId");
        struct strings parts = bytes_split(inference->arena, bytes_of(role->operation->path), "/");
        const char *pointer = arena_printf(inference->arena, "#/paths/~1%s/%s",
                                           strings_join(inference->arena, parts, "~1"),
                                           name_stem(inference->arena, role->operation->method));
        if ((id && value_equal(id, value_get(link, "operationId"))) ||
            text_starts(reference, pointer))
            return role;
    }
    return NULL;
}

/* A link such as `{taskId: $response.body#/id}` says outright what the names only suggest. */
static void follow_link(struct inference *inference, struct role *role, const struct value *link) {
    struct arena *arena = inference->arena;
    const struct role *target = linked_role(inference, link);
    struct route *route = target ? &inference->routes[target - inference->found.roles.items] : NULL;
    const struct route *own = &inference->routes[role - inference->found.roles.items];
    for (size_t i = route ? route->segments.count : 0; i-- > 0;) {
        const char *name = placeholder_in(arena, route->segments.items[i]);
        if (!name)
            continue;
        const struct value *parameters = value_get(link, "parameters"),
                           *source = value_get(parameters, name);
        source = source ? source : value_get(parameters, arena_printf(arena, "path.%s", name));
        if (!source || !bytes_start(source->text, "$response.body#/"))
            return;
        route->of[i] = route->of[i] ? route->of[i] : collection_named(inference, name);
        route->of[i]->is_wanted = true;
        bool is_own = false;
        for (size_t k = 0; k < own->segments.count; k++)
            is_own |= own->of[k] == route->of[i];
        if (!is_own && is_method(role, "POST") && !(role->makes && role->makes->is_wanted))
            make(role, route->of[i], success_schema(inference->api, role->operation));
        if (role->makes == route->of[i] && !role->makes->key)
            role->makes->key = arena_copy(arena, bytes_after_last(source->text, "/"));
        return;
    }
}

/* A verb such as `checkout` makes what its reply's schema is of. A PUT makes what no POST does. */
static void find_other_maker(struct inference *inference, struct role *role, struct route route) {
    const struct openapi *api = inference->api;
    const struct value *schema = openapi_follow(api, success_schema(api, role->operation));
    struct collection *last = route.segments.count ? route.of[route.segments.count - 1] : NULL;
    bool is_posted = false;
    FOR_EACH(other, inference->found.roles) {
        const struct route *its = &inference->routes[other - inference->found.roles.items];
        struct collection *read = its->segments.count ? its->of[its->segments.count - 1] : NULL;
        bool is_own = false;
        for (size_t i = 0; i < route.segments.count; i++)
            is_own |= route.of[i] == read;
        is_posted |= last && other->makes == last && is_method(other, "POST");
        if (read && schema && is_method(role, "POST") && is_method(other, "GET") &&
            !(role->makes && role->makes->is_wanted) &&
            schema == openapi_follow(api, success_schema(api, other->operation)) &&
            (!is_own || value_get(value_get(role->operation->definition, "responses"), "201")))
            make(role, read, schema);
    }
    if (last && !is_posted && (is_method(role, "PUT") || is_method(role, "POST"))) {
        make(role, last, schema);
        last->is_named_by_client = true;
        last->key =
            placeholder_in(inference->arena, route.segments.items[route.segments.count - 1]);
    }
}

static const char *first_placeholder(const struct inference *inference,
                                     const struct collection *collection) {
    for (size_t r = 0; r < inference->found.roles.count; r++)
        for (size_t i = 0; i < inference->routes[r].segments.count; i++)
            if (inference->routes[r].of[i] == collection)
                return placeholder_in(inference->arena, inference->routes[r].segments.items[i]);
    return "id";
}

/* "name" or "slug", if a placeholder such as {database} is described as that and as no id. */
static const char *described_key(const struct inference *inference,
                                 const struct collection *collection, const char *placeholder) {
    struct arena *arena = inference->arena;
    const char *key = NULL;
    bool is_id = name_owner(arena, placeholder) != NULL;
    for (size_t r = 0; r < inference->found.roles.count; r++)
        FOR_EACH(one, *inference->found.roles.items[r].operation->parameters) {
            const struct value *description = value_get(one->value, "description");
            if (!value_says(value_get(one->value, "name"), placeholder) ||
                !value_says(value_get(one->value, "in"), "path") || !description)
                continue;
            struct strings words = bytes_split(arena, description->text, " ");
            FOR_EACH(word, words) {
                is_id |= NAME_IS_LIKE(*word, "id", "uuid");
                key = NAME_IS_LIKE(*word, "name", "slug") ? name_stem(arena, *word) : key;
            }
        }
    const struct value *fields = schema_properties(arena, inference->api, collection->schema);
    return key && !is_id && (!fields->count || value_get(fields, key)) ? key : NULL;
}

static const char *key_among(struct arena *arena, const struct collection *collection,
                             const char *placeholder, const struct value *fields) {
    const char *keys[] = {placeholder, "id", "uuid", "_id", "pk", "ID", "Id"},
               *owner = name_owner(arena, placeholder);
    for (size_t i = 0; i < LENGTH(keys); i++) {
        /* {bucket_name} is the field `name`. */
        for (size_t k = 0; i == 1 && k < fields->count; k++) {
            const char *field = arena_copy(arena, fields->items[k].key);
            if (text_equal(name_stem(arena, placeholder),
                           arena_printf(arena, "%s%s", owner && *owner ? owner : collection->stem,
                                        name_stem(arena, field))))
                return field;
        }
        if (value_get(fields, keys[i]))
            return keys[i];
    }
    FOR_EACH(field, *fields)
        if (*collection->stem &&
            text_equal(name_owner(arena, arena_copy(arena, field->key)), collection->stem))
            return arena_copy(arena, field->key);
    return NULL;
}

static void find_key(struct inference *inference, struct collection *collection) {
    struct arena *arena = inference->arena;
    const struct openapi *api = inference->api;
    const char *placeholder = first_placeholder(inference, collection), *key = collection->key,
               *owner = name_owner(arena, placeholder);
    const struct value *fields = schema_properties(arena, api, collection->schema);
    key = key ? key : described_key(inference, collection, placeholder);
    key = key ? key : key_among(arena, collection, placeholder, fields);
    fields = schema_all_properties(arena, api, collection->schema);
    key = key ? key : key_among(arena, collection, placeholder, fields);
    FOR_EACH(role, inference->found.roles) {
        if (role->makes != collection || !is_method(role, "POST"))
            continue;
        const struct value *given =
            schema_properties(arena, api, request_schema(api, role->operation));
        FOR_EACH(header, *value_items(value_get(success_response(api, role->operation), "headers")))
            key =
                !key && NAME_IS_LIKE(arena_copy(arena, header->key), "location") ? "location" : key;
        key = key ? key : key_among(arena, collection, placeholder, given);
        collection->is_named_by_client |= key && value_get(given, key) && !name_owner(arena, key);
    }
    collection->key = key ? key : "id";
    collection->param =
        owner && *owner && text_ends(collection->stem, owner) && !text_equal(placeholder, key)
            ? placeholder
            : arena_printf(arena, "%s_%s", collection->stem,
                           key && !name_owner(arena, key) ? key : "id");
}

static void add_link(struct inference *inference, const char *name, struct collection *collection,
                     const char *field) {
    struct arena *arena = inference->arena;
    if (value_get(inference->found.links, name))
        return;
    collection->is_wanted = true;
    value_put(arena, inference->found.links, name,
              value_string(arena, arena_printf(arena, "%s.%s", collection->name, field)));
    if (!collection->is_named_by_client && text_equal(field, collection->key))
        strings_add_once(arena, &inference->found.ids, name);
}

/* The entity of the last placeholder is acted on. Those before it are its parents. */
static void cast(struct inference *inference, struct role *role, struct route route) {
    struct arena *arena = inference->arena;
    role->action = arena_printf(arena, "%s ", role->operation->method);
    size_t own = SIZE_MAX;
    for (size_t i = 0; i < route.segments.count; i++) {
        bool is_new = i + 1 == route.segments.count && role->makes == route.of[i];
        own = route.of[i] && route.of[i]->is_made && !is_new ? i : own;
    }
    for (size_t i = 0; i < route.segments.count; i++) {
        const char *segment = route.segments.items[i], *name = placeholder_in(arena, segment);
        bool is_parent = own != SIZE_MAX && route.of[i] && route.of[i]->is_made &&
                         (i < own || (i == own && role->makes && role->makes->is_wanted));
        if (is_parent && !bytes_contain(bytes_of(role->action),
                                        arena_printf(arena, "{%s}", route.of[i]->param))) {
            add_link(inference, name = route.of[i]->param, route.of[i], route.of[i]->key);
            segment = arena_printf(arena, "%s{%s}%s",
                                   arena_copy(arena, bytes_until(bytes_of(segment), "{")), name,
                                   strchr(strchr(segment, '{'), '}') + 1);
        }
        role->action = arena_printf(arena, "%s/%s", role->action, segment);
        role->id = i == own ? name : role->id;
    }
    if (text_ends(role->operation->path, "/"))
        role->action = arena_printf(arena, "%s/", role->action);
    role->on = own == SIZE_MAX ? NULL : route.of[own];
    role->drops = role->on && own + 1 == route.segments.count && is_method(role, "DELETE");
}

/* Which entities a field such as `project_id`, `owner` or `parent_id` names; NULL if none. */
static struct collection *named_by(const struct inference *inference, const struct role *role,
                                   struct collection *subject, const char *name) {
    const char *owner = name_owner(inference->arena, name),
               *stem = owner ? owner : name_stem(inference->arena, name);
    bool is_person = NAME_IS_LIKE(stem, "owner", "assignee", "author", "creator", "reviewer",
                                  "approver", "member", "sender", "recipient");
    struct collection *best = NULL, *first = NULL;
    FOR_EACH(one, inference->found.collections) {
        struct collection *each = *one;
        if (!each->is_made || !*each->stem || (!owner && !each->is_wanted))
            continue;
        if (!first && each != role->makes && each->is_wanted)
            first = each;
        if ((owner ? text_ends(stem, each->stem) : text_equal(stem, each->stem)) ||
            (!best && owner && is_person && NAME_IS_LIKE(each->stem, "user", "person", "account")))
            best = !best || strlen(each->stem) > strlen(best->stem) ? each : best;
    }
    if (best || !*stem)
        return best;
    if (NAME_IS_LIKE(stem, "parent"))
        return role->makes && role->makes->is_wanted ? role->makes : subject;
    bool is_other = NAME_IS_LIKE(stem, "other", "blocker", "blockedby", "dependson", "into") ||
                    (owner && NAME_IS_LIKE(stem, "from", "to", "source", "target", "destination"));
    return !is_other ? NULL : subject ? subject : first;
}

static void link_fields(struct inference *inference, const struct role *role, struct route route) {
    struct arena *arena = inference->arena;
    const struct openapi *api = inference->api;
    const struct value *fields =
        schema_all_properties(arena, api, request_schema(api, role->operation));
    struct collection *subject = NULL;
    for (size_t i = 0; i < route.segments.count; i++)
        subject = route.of[i] && route.of[i]->is_made ? route.of[i] : subject;
    FOR_EACH(one, *role->operation->parameters)
        if (value_says(value_get(one->value, "in"), "query"))
            fields = value_with_key(arena, fields, value_get(one->value, "name")->text, one->value);
    FOR_EACH(field, *fields) {
        const char *name = arena_copy(arena, field->key);
        const struct value *schema = schema_flatten(arena, NULL, api, field->value);
        struct collection *collection = named_by(inference, role, subject, name);
        if (collection && !value_get(schema, "enum") && !schema_has_type(schema, "object") &&
            (name_owner(arena, name) || !schema_has_type(schema, "array")))
            add_link(inference, name, collection, collection->key);
    }
}

static bool is_login(const struct role *role) {
    return NAME_IS_LIKE(role->operation->path, "*login*", "*signin*", "*token", "*session", "*auth",
                        "*authenticate");
}

/* A login takes what a registration was given, and its reply has the token. */
static void find_login(struct inference *inference, const struct role *login) {
    struct arena *arena = inference->arena;
    const struct openapi *api = inference->api;
    const struct value *wanted =
                           schema_all_properties(arena, api, request_schema(api, login->operation)),
                       *replied =
                           schema_all_properties(arena, api, success_schema(api, login->operation));
    FOR_EACH(field, *replied)
        if (!inference->found.token &&
            NAME_IS_LIKE(arena_copy(arena, field->key), "token", "accesstoken", "authtoken", "jwt"))
            inference->found.token = arena_copy(arena, field->key);
    FOR_EACH(role, inference->found.roles) {
        const struct value *given =
            schema_properties(arena, api, request_schema(api, role->operation));
        if (!value_get(wanted, "password") || !value_get(given, "password") || is_login(role) ||
            !role->makes || strchr(role->operation->path, '{'))
            continue;
        FOR_EACH(field, *wanted) {
            const char *name = arena_copy(arena, field->key);
            if (!value_get(given, name))
                continue;
            if (!role->makes->is_wanted) {
                role->makes->key = name;
                role->makes->is_named_by_client = true;
            }
            add_link(inference, name, role->makes, name);
        }
        return;
    }
}

struct resources resources_infer(struct arena *arena, const struct openapi *api) {
    size_t count = api->operations.count;
    struct route *routes = arena_take(arena, count * sizeof *routes);
    struct inference inference = {arena, api, {.links = value_new(arena, VALUE_OBJECT)}, routes};
    struct resources *found = &inference.found;
    struct role *roles = found->roles.items = arena_take(arena, count * sizeof *roles);
    found->roles.count = count;
    for (size_t i = 0; i < count; i++) {
        roles[i].operation = &api->operations.items[i];
        routes[i].segments = bytes_split(arena, bytes_of(roles[i].operation->path), "/");
    }
    for (size_t i = 0; i < count; i++)
        find_maker(&inference, &roles[i], routes[i].segments);
    for (size_t i = 0; i < count; i++)
        find_entities(&inference, &routes[i]);
    FOR_EACH(role, found->roles)
        FOR_EACH(link, *value_items(value_get(success_response(api, role->operation), "links")))
            follow_link(&inference, role, openapi_follow(api, link->value));
    for (size_t i = 0; i < count; i++)
        find_other_maker(&inference, &roles[i], routes[i]);
    FOR_EACH(collection, found->collections)
        find_key(&inference, *collection);
    for (size_t i = 0; i < count; i++)
        link_fields(&inference, &roles[i], routes[i]);
    FOR_EACH(role, found->roles)
        if (is_method(role, "POST") && is_login(role))
            find_login(&inference, role);
    for (size_t i = 0; i < count; i++)
        cast(&inference, &roles[i], routes[i]);
    struct strings keys = {0};
    FOR_EACH(role, found->roles) {
        role->makes = role->makes && role->makes->is_wanted ? role->makes : NULL;
        if (role->makes && !role->makes->is_named_by_client)
            strings_add_once(arena, &keys, role->makes->key);
    }
    FOR_EACH(name, found->ids)
        strings_add_once(arena, &keys, *name);
    found->ids = keys;
    return *found;
}
