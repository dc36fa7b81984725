#include "kinds/rust/arguments.h"

#include "base/text.h"
#include "config/kind_drafting.h"
#include "kinds/rust/tokens.h"

/* An argument for each type, or for the bounds of a generic one. The first few carry the input. */
static const struct argument {
    const char *pattern, *text;
    bool takes_borrow; /* `&mut` goes before it, if the type has that */
} arguments[] = {
    {"&\\[u8]", "data"},
    {"*AsRef<\\[u8]>*", "data"},
    {"Vec<u8>", "data.to_vec()"},
    {"*Into<Vec<u8>>*", "data.to_vec()"},
    {"&mut&\\[u8]", "&mut &data[..]"},
    {"&str", "text"},
    {"*AsRef<str>*", "text"},
    {"*Into<Cow<*str>>*", "text"},
    {"*Into<String>*", "text"},
    {"String", "text.to_owned()"},
    {"*Read", "std::io::Cursor::new(data)", true},
    {"*Read+*", "std::io::Cursor::new(data)", true},
    {"*fmt::Write", "String::new()", true},
    {"*Write", "std::io::sink()", true},
    {"Option<*", "None"},
};
enum { INPUT_ARGUMENTS = 12 };

/* The index of the first of the marks in `stops` that is in no brackets, from `start` on. */
static size_t find_mark(struct strings tokens, size_t start, const char *stops) {
    int depth = 0;
    for (; start < tokens.count; start++) {
        char mark = *tokens.items[start];
        if (mark == '>' && start && *tokens.items[start - 1] == '-')
            continue;
        if (!depth && strchr(stops, mark))
            break;
        depth += (strchr("([<", mark) != NULL) - (strchr(")]>", mark) != NULL);
    }
    return start;
}

static const char *type_text(struct arena *arena, struct strings tokens, size_t start, size_t end) {
    struct strings kept = {0};
    for (size_t i = start; i < end && strcmp(tokens.items[i], "where") != 0; i++)
        if (*tokens.items[i] != '\'' || strcmp(tokens.items[i], "'static") == 0)
            strings_add(arena, &kept, tokens.items[i]);
    return strings_join(arena, kept, "");
}

/* What `name: …` says in the tokens of a signature or an impl; NULL if nothing does. */
static const char *bounds_in(struct arena *arena, struct strings tokens, const char *name) {
    for (size_t i = 0; i + 2 < tokens.count; i++)
        if (strcmp(tokens.items[i], name) == 0 && *tokens.items[i + 1] == ':' &&
            *tokens.items[i + 2] != ':')
            return type_text(arena, tokens, i + 2, find_mark(tokens, i + 2, ",>"));
    return NULL;
}

static const char *bounds_of(struct arena *arena, const struct rust_function *function,
                             const char *name) {
    const char *own = bounds_in(arena, function->signature, name);
    return own || !function->impl ? own : bounds_in(arena, function->impl->head, name);
}

static size_t argument_for(const char *type) {
    size_t index = 0;
    while (index < LENGTH(arguments) &&
           !text_matches(type, (const char *[]){arguments[index].pattern, NULL}))
        index++;
    return index;
}

/* NULL if none can be made. */
static const char *argument_text(struct arena *arena, const struct rust_function *function,
                                 const char *name, const char *type, struct rust_arguments *call) {
    const char *borrow = text_starts(type, "&mut") ? "&mut " : *type == '&' ? "&" : "";
    const char *base = type + strcspn(borrow, " "), *bounds = bounds_of(arena, function, base);
    size_t index = argument_for(bounds ? bounds : type);
    if (strstr(type, "'static") || strcmp(type, "&mut[u8]") == 0)
        return NULL;
    if (index < LENGTH(arguments)) {
        const struct argument *argument = &arguments[index];
        bool is_text = text_starts(argument->text, "text");
        call->uses_text |= is_text;
        call->guesses += index >= INPUT_ARGUMENTS || call->inputs;
        call->inputs += index < INPUT_ARGUMENTS;
        return is_text && parameter_is_place(name)
                   ? NULL
                   : arena_printf(arena, "%s%s", argument->takes_borrow ? borrow : "",
                                  argument->text);
    }
    if (bounds || text_starts(base, "impl") || text_starts(base, "dyn") || *base == '*')
        return NULL;
    if (strcmp(type, "bool") == 0)
        return arena_printf(arena, "data.len() & %u != 0", 1U << call->guesses++ % 8);
    call->guesses++;
    return *base == '[' ? "&[]" : arena_printf(arena, "%sDefault::default()", borrow);
}

/* The compiler cannot infer a type parameter that no argument has. */
static bool can_infer(struct strings tokens, size_t open, size_t close) {
    struct strings parameters = {tokens.items + open, close - open, 0};
    for (size_t at = 1; at + 1 < open; at = find_mark(tokens, at, ",>") + 1)
        if (rust_is_name_byte(*tokens.items[at]) && !strings_contain(parameters, tokens.items[at]))
            return false;
    return true;
}

struct rust_arguments rust_arguments_for(struct arena *arena,
                                         const struct rust_function *function) {
    struct strings tokens = function->signature, texts = {0};
    size_t open = find_mark(tokens, 0, "("), close = find_mark(tokens, open + 1, ")");
    struct rust_arguments call = {.result = ""};
    if (close >= tokens.count || !can_infer(tokens, open, close))
        return call;
    call.result = type_text(arena, tokens, close + strlen(")->"), tokens.count);
    for (size_t at = open + 1, end; at < close; at = end + 1) {
        end = find_mark(tokens, at, ",)");
        size_t colon = find_mark(tokens, at, ":,)");
        if (colon > at && strcmp(tokens.items[colon - 1], "self") == 0) {
            call.takes_self = true;
            continue;
        }
        const char *text = argument_text(arena, function, type_text(arena, tokens, at, colon),
                                         type_text(arena, tokens, colon + 1, end), &call);
        if (!text)
            return call;
        strings_add(arena, &texts, text);
    }
    call.list = strings_join(arena, texts, ", ");
    return call;
}
