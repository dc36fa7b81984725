#include "kinds/model/http/openapi.h"

#include "base/files.h"
#include "base/text.h"
#include "kinds/model/http/yaml_value.h"
#include "kinds/model/player/pointer.h"

#include <ctype.h>
#include <curl/curl.h>
#include <stdio.h>
#include <strings.h>

enum { FILE_MAX_BYTES = 1 << 26, MAX_CHAINED_REFS = 32 };

bool value_flag(const struct value *object, const char *key) {
    const struct value *flag = value_get(object, key);
    /* YAML 1.1, which many tools still read, has these words for it. */
    return value_equal(flag, &value_true) || value_says(flag, "yes") || value_says(flag, "true");
}

const char *value_chars(struct arena *arena, const struct value *value) {
    return value && value->text.size ? arena_copy(arena, value->text) : "";
}

const struct value *value_items(const struct value *value) {
    return value_is_container(value) ? value : &value_empty_list;
}

bool media_type_is_json(struct bytes media_type) {
    struct bytes type = bytes_trim(bytes_until(media_type, ";"));
    const size_t size = strlen("/json");
    return type.size > size && (strncasecmp(type.data + type.size - size, "/json", size) == 0 ||
                                strncasecmp(type.data + type.size - size, "+json", size) == 0);
}

struct strings path_placeholders(struct arena *arena, struct bytes path) {
    struct strings names = {0};
    while ((path = bytes_after(path, "{")).data && bytes_contain(path, "}"))
        strings_add(arena, &names, arena_copy(arena, bytes_until(path, "}")));
    return names;
}

const char *path_shape(struct arena *arena, struct bytes path) {
    char *shape = arena_take(arena, path.size + 1), *out = shape;
    bool inside = false;
    for (size_t i = 0; i < path.size; i++) {
        inside &= path.data[i] != '}';
        if (!inside)
            *out++ = path.data[i];
        inside |= path.data[i] == '{';
    }
    return shape;
}

struct loader {
    struct openapi *api;
    struct map files; /* from an absolute path to its root */
    struct {
        struct reference {
            const char *file; /* as the user would name it */
            struct value *text;
        } *items;
        size_t count, capacity;
    } references;
    struct map collected; /* the addresses of the texts of references */
    struct error *error;
};

/* Under `properties` and the like, a key is the user's name and no keyword. */
static void collect(struct loader *loader, const char *file, const struct value *value,
                    bool has_names) {
    static const char *const data[] = {"example", "examples", "enum", "const", "x-*", NULL};
    static const char *const naming[] = {"properties", "schemas", "headers", "parameters", NULL};
    SCOPED(arena) scratch = {0};
    FOR_EACH(field, *value) {
        const char *key = has_names || !field->key.size ? "" : arena_copy(&scratch, field->key);
        if (strcmp(key, "$ref") == 0 && field->value->type == VALUE_STRING &&
            map_add(&loader->collected, arena_printf(&scratch, "%p", (const void *)field->value)))
            *LIST_PUSH(&loader->api->arena, &loader->references) =
                (struct reference){file, (struct value *)field->value};
        else if (field->value->count && !text_matches(key, data))
            collect(loader, file, field->value, text_index(key, naming) >= 0);
    }
}

static bool load_file(struct loader *loader, const char *path, const struct value **root) {
    struct arena *arena = &loader->api->arena;
    SCOPED(buffer) text = {0};
    if ((*root = map_get(&loader->files, path_absolute(arena, path))))
        return true;
    if (!file_read(path, FILE_MAX_BYTES, &text, loader->error) ||
        !yaml_value_parse(arena, path, arena_keep(arena, &text), root, loader->error))
        return false;
    map_put(&loader->files, path_absolute(arena, path), *root);
    collect(loader, path, *root, false);
    return true;
}

static const char *unescaped(struct arena *arena, struct bytes text) {
    char *plain = text.size ? curl_easy_unescape(NULL, text.data, (int)text.size, NULL) : NULL;
    const char *copy = arena_text(arena, or_empty(plain));
    curl_free(plain);
    return copy;
}

static const struct value *find_anchor(const struct value *value, const char *name) {
    const struct value *found = value_says(value_get(value, "$anchor"), name) ? value : NULL;
    for (size_t i = 0; value && !found && i < value->count; i++)
        found = find_anchor(value->items[i].value, name);
    return found;
}

static const struct value *find_fragment(struct arena *arena, const struct value *root,
                                         const char *fragment) {
    if (*fragment && *fragment != '/')
        return find_anchor(root, fragment);
    struct pointer pointer = pointer_split(arena, bytes_of(fragment));
    for (size_t i = 1; root && i < pointer.count; i++) {
        size_t place = token_place(arena, root, pointer.items[i]);
        root = place < root->count ? root->items[place].value : NULL;
    }
    return root;
}

/* Rewrites the reference's text so that it means the same in every file. */
static bool resolve(struct loader *loader, struct reference reference) {
    struct openapi *api = loader->api;
    struct arena *arena = &api->arena;
    const char *written = value_chars(arena, reference.text),
               *file = unescaped(arena, bytes_until(bytes_of(written), "#")),
               *fragment = unescaped(arena, bytes_after(bytes_of(written), "#"));
    const struct value *root = &value_null, *target = &value_empty_object;
    bool remote = strchr(file, ':') || *file == '/';
    file = !*file   ? reference.file
           : remote ? file
                    : path_join(arena, path_folder(arena, reference.file), file);
    if (remote)
        strings_add_once(arena, &api->remote, written);
    else if (path_exists(file) && !load_file(loader, file, &root))
        return false;
    else if (!path_exists(file) || !(target = find_fragment(arena, root, fragment)))
        return error_refuse(loader->error, "correct it, or add what it names",
                            "%s: the $ref '%s' leads nowhere", reference.file, written);
    reference.text->text = bytes_of(arena_printf(arena, "%s#%s", file, fragment));
    map_put(&api->targets, reference.text->text.data, target);
    return true;
}

const struct value *openapi_target(const struct openapi *api, const struct value *value) {
    const struct value *text = value_get(value, "$ref");
    SCOPED(arena) scratch = {0};
    return value_is(text, VALUE_STRING) ? map_get(&api->targets, value_chars(&scratch, text))
                                        : NULL;
}

const struct value *openapi_follow(const struct openapi *api, const struct value *value) {
    const struct value *target;
    for (int i = 0; i < MAX_CHAINED_REFS && (target = openapi_target(api, value)); i++)
        value = target;
    return value;
}

static void add_parameters(struct openapi *api, struct value *all, const struct value *holder) {
    FOR_EACH(item, *value_items(value_get(holder, "parameters"))) {
        const struct value *parameter = openapi_follow(api, item->value);
        bool skipped = !value_get(parameter, "name");
        FOR_EACH(other, *all)
            skipped |= value_equal(value_get(other->value, "name"), value_get(parameter, "name")) &&
                       value_equal(value_get(other->value, "in"), value_get(parameter, "in"));
        if (!skipped)
            value_put(&api->arena, all, "", parameter);
    }
}

static void add_operations(struct openapi *api, struct bytes path, const struct value *item) {
    static const char *const methods[] = {"post",   "get",  "put",     "patch",
                                          "delete", "head", "options", "trace"};
    struct arena *arena = &api->arena;
    for (size_t i = 0; i < LENGTH(methods); i++) {
        const struct value *definition = openapi_follow(api, value_get(item, methods[i]));
        if (!value_is(definition, VALUE_OBJECT))
            continue;
        struct value *parameters = value_new(arena, VALUE_LIST);
        char *method = arena_copy(arena, bytes_of(methods[i]));
        for (char *letter = method; *letter; letter++)
            *letter = (char)toupper((unsigned char)*letter);
        add_parameters(api, parameters, definition);
        add_parameters(api, parameters, item);
        *LIST_PUSH(arena, &api->operations) =
            (struct operation){arena_printf(arena, "%s %s", method, arena_copy(arena, path)),
                               method, arena_copy(arena, path), definition, parameters};
    }
}

static bool check_version(const struct value *root, const char *path, struct error *error) {
    const struct value *version = value_get(root, "openapi");
    if (value_get(root, "swagger"))
        return error_refuse(error, "convert it to OpenAPI 3", "%s is a Swagger 2 file", path);
    return (version && bytes_start(version->text, "3")) ||
           error_refuse(error, "it needs a line such as `openapi: 3.1.0`",
                        "%s is no OpenAPI 3 file", path);
}

bool openapi_read(struct openapi *api, const char *path, struct error *error) {
    struct loader loader = {api, .error = error};
    bool ok = load_file(&loader, path, &api->root) && check_version(api->root, path, error);
    for (size_t i = 0; ok && i < loader.references.count; i++)
        ok = resolve(&loader, loader.references.items[i]);
    map_release(&loader.files);
    map_release(&loader.collected);
    if (!ok)
        return false;
    FOR_EACH(item, *value_items(openapi_follow(api, value_get(api->root, "paths"))))
        if (bytes_start(item->key, "/"))
            add_operations(api, item->key, openapi_follow(api, item->value));
    FOR_EACH(operation, api->operations)
        map_put(&api->by_shape, path_shape(&api->arena, bytes_of(operation->name)), operation);
    return api->operations.count ||
           error_refuse(error, "list them under `paths`, each starting with /",
                        "%s has no operation", path);
}

void openapi_release(struct openapi *api) {
    map_release(&api->targets);
    map_release(&api->by_shape);
    arena_release(&api->arena);
}

const struct operation *openapi_operation(const struct openapi *api, struct bytes name) {
    SCOPED(arena) scratch = {0};
    return map_get(&api->by_shape, path_shape(&scratch, name));
}

const struct value *openapi_response(const struct openapi *api, const struct operation *operation,
                                     int status) {
    const struct value *responses = value_get(operation->definition, "responses"), *found = NULL;
    char keys[][16] = {"", "", "", "default"};
    snprintf(keys[0], sizeof *keys, "%d", status);
    snprintf(keys[1], sizeof *keys, "%dXX", status / 100);
    snprintf(keys[2], sizeof *keys, "%dxx", status / 100);
    for (size_t i = 0; !found && i < LENGTH(keys); i++)
        found = value_get(responses, keys[i]);
    return openapi_follow(api, found);
}

static bool same_letters(struct bytes a, struct bytes b) {
    return a.size == b.size && (!a.size || strncasecmp(a.data, b.data, a.size) == 0);
}

const struct value *openapi_content(const struct value *holder, struct bytes media_type) {
    const struct value *ranged = NULL;
    struct bytes wanted = bytes_trim(bytes_until(media_type, ";"));
    FOR_EACH(entry, *value_items(value_get(holder, "content"))) {
        struct bytes type = bytes_trim(bytes_until(entry->key, ";"));
        if (same_letters(type, wanted))
            return entry->value;
        if ((!ranged && bytes_start(type, "*/")) ||
            (bytes_contain(type, "/*") &&
             same_letters(bytes_until(type, "/"), bytes_until(wanted, "/"))))
            ranged = entry->value;
    }
    return ranged;
}
