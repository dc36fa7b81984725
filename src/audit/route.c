#include "audit/route.h"

#include "base/text.h"

#include <inttypes.h>

enum { MAX_SEARCHED = 200, SHOWN_BYTES = 100 };

struct call_sites route_callers(struct excerpts *excerpts, const char *name) {
    struct call_sites sites = {0};
    FOR_EACH(file, excerpts->all) {
        const struct outline *outline = excerpts_outline(excerpts, *file, name);
        uint64_t line = 0;
        FOR_EACH(mention, outline->mentions) {
            if (mention->line == line || !bytes_equal(mention->name, bytes_of(name)))
                continue;
            const struct definition *holder = outline_holder(outline, line = mention->line);
            if (holder && strcmp(holder->name, name) != 0)
                *LIST_PUSH(excerpts->arena, &sites) = (struct call_site){*file, line, holder};
        }
    }
    return sites;
}

/* A line of a macro or a table has no code of its own, and so is never known to be unreached. */
static bool is_unreached(const struct coverage_map *map, const struct call_site *site) {
    const struct coverage_map_item *line = coverage_map_line(map, site->file, site->line);
    return line && !line->reached;
}

struct search {
    struct search_step {
        struct call_site site;
        size_t callee; /* the step that it leads to */
        bool made;     /* inputs have made this call, so only such calls lead to it */
    } *items;
    size_t count, capacity;
};

static void add_callers(struct excerpts *excerpts, struct search *search, struct map *seen,
                        size_t callee) {
    const struct coverage_map *map = &excerpts->subject->coverage_run.map;
    struct search_step step = search->items[callee];
    struct call_sites callers = route_callers(excerpts, step.site.holder->name);
    bool made = step.made;
    FOR_EACH(site, callers)
        made |= coverage_map_reached(map, site->file, site->line);
    FOR_EACH(site, callers)
        if (!(made && is_unreached(map, site)) &&
            map_add(seen, arena_printf(excerpts->arena, "%s %s", site->file, site->holder->name)))
            *LIST_PUSH(excerpts->arena, search) = (struct search_step){*site, callee, made};
}

struct call_sites route_to(struct excerpts *excerpts, const char *file, uint64_t line) {
    struct call_site goal = {file, line,
                             outline_holder(excerpts_outline(excerpts, file, NULL), line)};
    struct call_sites route = {0};
    struct search search = {0};
    SCOPED(map) seen = {0};
    size_t start = 0;
    if (!goal.holder)
        return route;
    *LIST_PUSH(excerpts->arena, &search) = (struct search_step){goal};
    map_add(&seen, arena_printf(excerpts->arena, "%s %s", file, goal.holder->name));
    for (size_t at = 0; at < search.count && at < MAX_SEARCHED; at++) {
        size_t known = search.count;
        add_callers(excerpts, &search, &seen, start = at);
        if (search.count == known && text_equal(search.items[at].site.file, excerpts->harness))
            break;
    }
    for (;; start = search.items[start].callee) {
        *LIST_PUSH(excerpts->arena, &route) = search.items[start].site;
        if (!start)
            return route;
    }
}

/* The last line of the function that was reached, up to that of the site; 0 if there is none. */
static uint64_t last_reached(const struct coverage_map *map, const struct call_site *site,
                             uint64_t from) {
    for (uint64_t line = from; line >= site->holder->first; line--)
        if (coverage_map_reached(map, site->file, line))
            return line;
    return 0;
}

static const char *quote(struct excerpts *excerpts, const char *file, uint64_t line) {
    struct bytes text = text_line(excerpts_source(excerpts, file)->text, line);
    return arena_printf(excerpts->arena, "%s:%" PRIu64 " `%.*s`", file, line,
                        (int)(text.size < SHOWN_BYTES ? text.size : SHOWN_BYTES), text.data);
}

const char *route_progress(struct excerpts *excerpts, struct call_sites route,
                           const struct coverage_map *reached) {
    struct arena *arena = excerpts->arena;
    for (size_t i = route.count; i-- > 0;) {
        const struct call_site *site = &route.items[i];
        uint64_t last = last_reached(reached, site, site->line),
                 before = last ? last_reached(reached, site, last - 1) : 0;
        if (!last)
            continue;
        if (last < site->line)
            return arena_printf(arena, "It entered %s, and turned away at %s%s%s.",
                                site->holder->name, quote(excerpts, site->file, last),
                                before ? ", after " : "",
                                before ? quote(excerpts, site->file, before) : "");
        if (i + 1 < route.count)
            return arena_printf(arena, "It came to %s, and did not enter %s.",
                                quote(excerpts, site->file, last), site[1].holder->name);
        for (uint64_t next = last + 1; next <= site->holder->last; next++)
            if (coverage_map_reached(reached, site->file, next))
                return arena_printf(arena, "It came to the goal's line, and went on to %s.",
                                    quote(excerpts, site->file, next));
        return "It came to the goal's line.";
    }
    return route.count ? arena_printf(arena, "It did not enter %s.", route.items->holder->name)
                       : "";
}
