/* Works out from an OpenAPI file which replies supply the ids of which requests: by its links, by
 * its paths, and by the names and schemas of its fields. */
#pragma once

#include "kinds/model/http/openapi.h"

/* The entities of one kind, as a list of the model's state. */
struct collection {
    const char *name;
    const char *stem;  /* "task": singular, and in small letters alone */
    const char *key;   /* the field that holds an entity's id */
    const char *param; /* "task_id": stands for that id in the path of a child */
    const struct value *schema;
    bool is_made, is_wanted, is_named_by_client;
};

struct role {
    const struct operation *operation;
    const char *action; /* its name, with a parent's placeholder named as its children know it */
    struct collection *on, *makes; /* may be NULL */
    const char *id;                /* the placeholder that gets the id of `on` */
    bool drops;
};

struct resources {
    struct {
        struct collection **items;
        size_t count, capacity;
    } collections;
    struct {
        struct role *items;
        size_t count, capacity;
    } roles;
    struct value *links; /* from a field's name to "tasks.id" */
    struct strings ids;  /* the fields whose values a server mints */
    const char *token;   /* the field of a reply that is a bearer token; may be NULL */
};

struct resources resources_infer(struct arena *arena, const struct openapi *api);
