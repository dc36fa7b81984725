#include "draft/usage.h"

#include "audit/source_tokens.h"
#include "base/text.h"

enum { MAX_CALLS = 20000, CONSTANT_MAX_BYTES = 60 };

struct calls {
    struct call_site {
        uint64_t caller, position;
        struct strings arguments; /* each is empty unless it is a constant */
    } *items;
    size_t count, capacity;
};

static bool is(const struct token *token, char character) {
    return token->text.size == 1 && *token->text.data == character;
}

/* Of the tokens between `before` and `after`, which are punctuation of the source. */
static const char *constant_between(struct arena *arena, const struct token *before,
                                    const struct token *after, const struct map *constants) {
    struct bytes text = bytes_trim(
        (struct bytes){before->text.data + 1, (size_t)(after->text.data - before->text.data) - 1});
    if (text.size > CONSTANT_MAX_BYTES || before->line != after->line || bytes_contain(text, "/") ||
        bytes_start(text, "&"))
        return "";
    if (bytes_equal(text, bytes_of("NULL")) || bytes_equal(text, bytes_of("nullptr")))
        return "NULL";
    for (const struct token *token = before + 1; token < after; token++)
        if (token->is_name && !map_has(constants, arena_copy(arena, token->text)))
            return "";
    return arena_copy(arena, text);
}

static void add_call(struct usage *usage, const struct token *tokens, size_t name,
                     const struct map *constants) {
    struct arena *arena = &usage->arena;
    const char *function = arena_copy(arena, tokens[name].text);
    struct calls *calls = map_get(&usage->calls, function);
    if (!calls)
        map_put(&usage->calls, function, calls = arena_take(arena, sizeof *calls));
    if (calls->count == MAX_CALLS)
        return;
    struct call_site site = {usage->callers, usage->count++};
    size_t open = name + 1, close = tokens[open].partner;
    for (size_t at = open + 1, before = open; at <= close; at++)
        if (at == close || (tokens[at].parent == open && is(&tokens[at], ','))) {
            strings_add(arena, &site.arguments,
                        constant_between(arena, &tokens[before], &tokens[at], constants));
            before = at;
        }
    *LIST_PUSH(arena, calls) = site;
}

void usage_add(struct usage *usage, struct bytes source, const struct map *constants) {
    SCOPED(arena) scratch = {0};
    struct source_tokens tokens =
        source_tokens_read(&scratch, source, &(struct definitions){0}, &(struct mentions){0});
    size_t body_end = 0;
    for (size_t at = 1; at < tokens.count; at++) {
        const struct token *token = &tokens.items[at];
        if (at > body_end && is(token, '{') && is(token - 1, ')')) {
            body_end = token->partner;
            usage->callers++;
        }
        if (at < body_end && token->is_name && is(token + 1, '(') && token[1].partner)
            add_call(usage, tokens.items, at, constants);
    }
}

void usage_release(struct usage *usage) {
    map_release(&usage->calls);
    arena_release(&usage->arena);
}

static struct calls calls_of(const struct usage *usage, const char *function) {
    const struct calls *calls = map_get(&usage->calls, function);
    return calls ? *calls : (struct calls){0};
}

const char *usage_constant(const struct usage *usage, const char *function, size_t argument,
                           double *share) {
    struct calls calls = calls_of(usage, function);
    SCOPED(map) counts = {0};
    const char *best = NULL;
    FOR_EACH(site, calls) {
        const char *text = argument < site->arguments.count ? site->arguments.items[argument] : "";
        map_put_number(&counts, text, map_number(&counts, text) + 1);
        if (*text && (!best || map_number(&counts, text) > map_number(&counts, best)))
            best = text;
    }
    *share = best ? (double)map_number(&counts, best) / (double)calls.count : 0;
    return best;
}

uint64_t usage_in_order(const struct usage *usage, const char *first, const char *second) {
    struct calls earlier = calls_of(usage, first ? first : second), later = calls_of(usage, second);
    uint64_t count = 0, counted = 0;
    const struct call_site *a = earlier.items;
    FOR_EACH(b, later) {
        while (a < LIST_END(&earlier) && a->caller < b->caller)
            a++;
        if (a < LIST_END(&earlier) && a->caller == b->caller && a->position <= b->position &&
            counted != b->caller) {
            counted = b->caller;
            count++;
        }
    }
    return count;
}
