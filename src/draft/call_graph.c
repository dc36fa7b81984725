#include "draft/call_graph.h"

#include "base/files.h"
#include "base/text.h"
#include "draft/names.h"

struct nodes {
    struct node **items;
    size_t count, capacity;
};

struct node {
    const char *name;
    uint64_t lines; /* that mention a name, so that a table of numbers weighs nothing */
    bool is_defined;
    struct {
        struct hazard {
            const char *call, *folder;
        } *items;
        size_t count, capacity;
    } hazards; /* that it calls itself */
    uint64_t visit;
    struct nodes mentioned;
};

static struct node *node_named(struct call_graph *graph, const char *name) {
    struct node *node = map_get(&graph->nodes, name);
    if (!node) {
        node = arena_take(&graph->arena, sizeof *node);
        node->name = arena_text(&graph->arena, name);
        map_put(&graph->nodes, name, node);
    }
    return node;
}

static size_t first_mention(struct mentions mentions, uint64_t line) {
    size_t low = 0, high = mentions.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (mentions.items[middle].line < line)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* Whether the ioctl at the start of `call` has a request that plain files, pipes or terminals
 * answer. Any other may control a device. */
static bool is_plain_request(struct bytes call) {
    static const char *const requests[] = {"FICLONE",  "_IOC_CLONE", "_IOC_FIEMAP", "_IOC_GETFLAGS",
                                           "FIONREAD", "FIONBIO",    "TIOCGWINSZ"};
    for (size_t i = 0; i < LENGTH(requests); i++)
        if (bytes_contain(bytes_until(call, ";{"), requests[i]))
            return true;
    return false;
}

/* The call that starts at `name`, if it is a hazard; else NULL. */
static const char *hazard_at(const struct call_graph *graph, struct bytes source, struct bytes name,
                             const char *text) {
    static const char *const calls[] = {
        "socket", "getaddrinfo", "gethostbyname", "res_query",    "curl_easy_perform",
        "system", "popen",       "execl",         "execlp",       "execv",
        "execve", "execvp",      "posix_spawn",   "posix_spawnp", "kill",
        "ioctl",  "mount",       "umount",        "umount2",      "reboot",
        "ptrace", NULL};
    size_t start = (size_t)(name.data - source.data), end = start + name.size;
    for (const char *const *hazard = graph->hazards; hazard && *hazard; hazard++)
        if (bytes_start((struct bytes){name.data, source.size - start}, *hazard))
            return *hazard;
    /* These run an input in the kernel, and libc has no function for them. */
    if ((text_starts(text, "__NR_") || text_starts(text, "SYS_")) &&
        (text_ends(text, "_bpf") || text_ends(text, "init_module")))
        return "syscall";
    struct bytes rest = bytes_trim((struct bytes){source.data + end, source.size - end});
    if (strcmp(text, "ioctl") == 0 && is_plain_request(rest))
        return NULL;
    bool is_member = start && strchr(".>", name.data[-1]);
    return text_index(text, calls) >= 0 && !is_member && bytes_start(rest, "(") ? text : NULL;
}

/* As in weak_alias(a, b) or DEFAULT_VERSION(a, b, ...), where either name may be the public one. */
static void add_aliases(struct call_graph *graph, struct mentions mentions) {
    SCOPED(arena) scratch = {0};
    for (size_t i = 0; i + 2 < mentions.count; i++) {
        const struct mention *all = &mentions.items[i];
        if (all[2].line != all->line || all->name.data[all->name.size] != '(' ||
            !name_has(arena_copy(&scratch, all->name), "alias symver version") ||
            all[1].name.data[all[1].name.size] != ',' || all[1].name.data[-1] != '(')
            continue;
        struct node *pair[] = {node_named(graph, arena_copy(&scratch, all[1].name)),
                               node_named(graph, arena_copy(&scratch, all[2].name))};
        for (size_t k = 0; k < LENGTH(pair); k++) {
            *LIST_PUSH(&graph->arena, &pair[k]->mentioned) = pair[!k];
            pair[k]->lines += !pair[k]->lines;
        }
    }
}

void call_graph_add(struct call_graph *graph, const char *path, struct bytes source,
                    struct outline outline) {
    SCOPED(arena) scratch = {0};
    add_aliases(graph, outline.mentions);
    FOR_EACH(definition, outline.definitions) {
        struct node *node = node_named(graph, definition->name);
        uint64_t line = 0;
        node->is_defined = true;
        graph->visit++;
        for (size_t i = first_mention(outline.mentions, definition->line);
             definition->holds_code && i < outline.mentions.count &&
             outline.mentions.items[i].line <= definition->last;
             i++) {
            const struct mention *mention = &outline.mentions.items[i];
            struct node *other = node_named(graph, arena_copy(&scratch, mention->name));
            node->lines += mention->line != line;
            line = mention->line;
            const char *call = hazard_at(graph, source, mention->name, other->name);
            if (call)
                *LIST_PUSH(&graph->arena, &node->hazards) =
                    (struct hazard){call, path_folder(&graph->arena, path)};
            graph->throws |= text_equal(other->name, "throw");
            if (other->visit != graph->visit)
                *LIST_PUSH(&graph->arena, &node->mentioned) = other;
            other->visit = graph->visit;
        }
    }
}

void call_graph_release(struct call_graph *graph) {
    map_release(&graph->nodes);
    arena_release(&graph->arena);
}

bool call_graph_defines(const struct call_graph *graph, const char *name) {
    const struct node *node = map_get(&graph->nodes, name);
    return node && node->is_defined;
}

static void enter(struct arena *arena, struct call_graph *graph, struct node *node,
                  struct nodes *found) {
    if (!node || !node->lines || node->visit == graph->visit)
        return;
    node->visit = graph->visit;
    *LIST_PUSH(arena, found) = node;
}

static struct nodes behind(struct arena *arena, struct call_graph *graph, struct strings names) {
    struct nodes found = {0};
    graph->visit++;
    FOR_EACH(name, names)
        enter(arena, graph, map_get(&graph->nodes, *name), &found);
    for (size_t i = 0; i < found.count; i++) {
        struct nodes mentioned = found.items[i]->mentioned;
        FOR_EACH(node, mentioned)
            enter(arena, graph, *node, &found);
    }
    return found;
}

uint64_t call_graph_weight(struct call_graph *graph, struct strings names,
                           const struct map *reached) {
    SCOPED(arena) arena = {0};
    struct nodes found = behind(&arena, graph, names);
    uint64_t lines = 0;
    FOR_EACH(node, found)
        lines += map_has(reached, (*node)->name) ? 0 : (*node)->lines;
    return lines;
}

const char *call_graph_hazard(struct call_graph *graph, struct strings names,
                              struct strings folders) {
    SCOPED(arena) arena = {0};
    struct nodes found = behind(&arena, graph, names);
    FOR_EACH(node, found)
        FOR_EACH(hazard, (*node)->hazards)
            if (!folders.count || strings_contain(folders, hazard->folder))
                return hazard->call;
    return NULL;
}

void call_graph_reach(struct call_graph *graph, struct strings names, struct map *reached) {
    SCOPED(arena) arena = {0};
    struct nodes found = behind(&arena, graph, names);
    FOR_EACH(node, found)
        map_add(reached, (*node)->name);
}
