/* A YAML file as a tree that remembers its lines. */
#pragma once

#include "base/error.h"

enum {
    DOCUMENT_MAX_DEPTH = 16,
    DOCUMENT_MAX_NODES = 200000, /* with every alias counted as what it stands for */
};

enum node_kind { NODE_NULL, NODE_TEXT, NODE_LIST, NODE_MAP };

struct node {
    enum node_kind kind;
    size_t line, column, last_line; /* from 1 */
    bool flow;                      /* in brackets or braces */
    const char *text;
    size_t weight;
    struct pair {
        const struct node *key, *value; /* a list has no keys */
    } *items;
    size_t count, capacity;
};

/* An empty file gives a null node. Merge keys (`<<`) are resolved, and a repeated key is an error.
 */
MUST_USE bool document_parse(struct arena *arena, const char *path, struct bytes text,
                             const struct node **root, struct error *error);

const struct node *node_get(const struct node *map, const char *key);
