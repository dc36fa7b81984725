/* What the names in an API and the shapes of its schemas say about its entities. */
#pragma once

#include "kinds/model/http/openapi.h"

/* "order-items" and "OrderItem" both give "orderitem". */
const char *name_stem(struct arena *arena, const char *name);
/* The stem of "task" for "task_id" or "taskIds", and "" for "id". NULL if it names no id. */
const char *name_owner(struct arena *arena, const char *name);
/* Whether the stem of `name` matches one of the shell's `patterns`, which end in NULL. */
bool name_is_like(const char *name, const char *const *patterns);
#define NAME_IS_LIKE(name, ...) name_is_like(name, (const char *const[]){__VA_ARGS__, NULL})

/* These may give NULL. The second is that of the first 2xx response. */
const struct value *request_schema(const struct openapi *api, const struct operation *operation);
const struct value *success_schema(const struct openapi *api, const struct operation *operation);
const struct value *success_response(const struct openapi *api, const struct operation *operation);

/* An object, which may be empty. */
const struct value *schema_properties(struct arena *arena, const struct openapi *api,
                                      const struct value *schema);
/* The same, with those of the objects and lists that it holds. Outer ones come first. */
const struct value *schema_all_properties(struct arena *arena, const struct openapi *api,
                                          const struct value *schema);
/* The schema of an item, if it is a list or wraps one; else NULL. */
const struct value *schema_listed(struct arena *arena, const struct openapi *api,
                                  const struct value *schema);
