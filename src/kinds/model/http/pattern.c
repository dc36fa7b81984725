/* A pattern is ECMAScript's. It is parsed once, to draw texts from and to be written anew for
 * regcomp, which does the matching. */
#include "kinds/model/http/pattern.h"

#include "base/map.h"
#include "base/text.h"

#include <ctype.h>
#include <regex.h>

enum { ASCII = 128, ENDLESS = -1, MAX_REPEATS = 255, MAX_NESTING = 16, USUAL_REPEATS = 6 };
enum { MAX_STATES = 2000, MAX_DRAWN_BYTES = 4096, MAX_TESTED_BYTES = 4096 };

/* One of a set of characters, an anchor, or a group; and how often it is repeated. */
struct atom {
    bool set[ASCII];
    char anchor;
    struct branches {
        struct branch {
            struct atom *items;
            size_t count, capacity;
        } *items;
        size_t count, capacity;
    } group;
    long least, most;
};

struct parser {
    struct arena *arena;
    const char *at;
    bool failed;
};

static bool take(struct parser *parser, const char *text) {
    bool there = text_starts(parser->at, text);
    parser->at += there ? strlen(text) : 0;
    return there;
}

static int take_character(struct parser *parser) {
    int letter = (unsigned char)*parser->at;
    parser->failed |= !letter;
    parser->at += letter != 0;
    return letter;
}

static int take_hex(struct parser *parser, size_t digits) {
    parser->failed |= strspn(parser->at, "0123456789abcdefABCDEF") < digits;
    if (parser->failed)
        return 0;
    parser->at += digits;
    return (int)bytes_number((struct bytes){parser->at - digits, digits}, 16);
}

/* Returns the one character that comes next, or -1 after adding a whole class to `set`. */
static int parse_member(struct parser *parser, bool set[ASCII]) {
    static const char controls[] = "n\nr\rt\tf\fv\v";
    if (!take(parser, "\\"))
        return take_character(parser);
    int letter = take_character(parser), class = tolower(letter);
    if (letter == 'x' || letter == 'u')
        return take_hex(parser, letter == 'x' ? 2 : 4);
    if (isalpha(letter) && strchr(controls, letter))
        return strchr(controls, letter)[1];
    if (class != 'd' && class != 'w' && class != 's') {
        parser->failed |= isalnum(letter) != 0;
        return letter;
    }
    for (int c = 0; c < ASCII; c++)
        set[c] |= (class == 'd'   ? isdigit(c) != 0
                   : class == 's' ? isspace(c) != 0
                                  : isalnum(c) || c == '_') == (letter == class);
    return -1;
}

static void parse_class(struct parser *parser, bool set[ASCII]) {
    bool negated = take(parser, "^");
    while (!parser->failed && !take(parser, "]")) {
        int first = parse_member(parser, set), last = first;
        if (first >= 0 && !text_starts(parser->at, "-]") && take(parser, "-"))
            parser->failed |= (last = parse_member(parser, set)) < 0;
        for (int c = first; c >= 0 && c <= last && c < ASCII; c++)
            set[c] = true;
    }
    for (int c = 0; negated && c < ASCII; c++)
        set[c] = !set[c];
}

static void parse_repeats(struct parser *parser, struct atom *atom) {
    char *end;
    atom->least = atom->most = 1;
    if (*parser->at == '{' && isdigit((unsigned char)parser->at[1])) {
        atom->least = atom->most = strtol(parser->at + 1, &end, 10);
        if (*end++ == ',')
            atom->most = isdigit((unsigned char)*end) ? strtol(end, &end, 10) : ENDLESS;
        else
            end--;
        parser->at = end;
        parser->failed |= !take(parser, "}") || (atom->most != ENDLESS && atom->most < atom->least);
    } else if (*parser->at && strchr("*+?", *parser->at)) {
        atom->least = *parser->at == '+';
        atom->most = *parser->at++ == '?' ? 1 : ENDLESS;
    } else {
        return;
    }
    take(parser, "?");
}

static struct branches parse_branches(struct parser *parser, int nesting);

static void parse_atom(struct parser *parser, struct atom *atom, int nesting) {
    if (*parser->at == '^' || *parser->at == '$') {
        atom->anchor = *parser->at++;
    } else if (take(parser, "(")) {
        take(parser, "?:");
        atom->group = parse_branches(parser, nesting + 1);
        parser->failed |= !take(parser, ")");
    } else if (take(parser, "[")) {
        parse_class(parser, atom->set);
    } else if (take(parser, ".")) {
        memset(atom->set, true, sizeof atom->set);
        atom->set['\n'] = atom->set['\r'] = false;
    } else {
        parser->failed |= strchr("*+?", *parser->at) != NULL;
        int letter = parse_member(parser, atom->set);
        parser->failed |= letter >= ASCII;
        if (letter >= 0 && letter < ASCII)
            atom->set[letter] = true;
    }
    parse_repeats(parser, atom);
}

static struct branches parse_branches(struct parser *parser, int nesting) {
    struct branches all = {0};
    parser->failed |= nesting > MAX_NESTING;
    do {
        struct branch branch = {0};
        while (!parser->failed && *parser->at && !strchr("|)", *parser->at))
            parse_atom(parser, LIST_PUSH(parser->arena, &branch), nesting);
        *LIST_PUSH(parser->arena, &all) = branch;
    } while (!parser->failed && take(parser, "|"));
    return all;
}

/* Returns about how many states regcomp makes of it, since it copies what is repeated. */
static double write_posix(struct buffer *out, struct branches branches) {
    double states = 0;
    FOR_EACH(branch, branches) {
        buffer_add_text(out, branch == branches.items ? "(" : "|");
        FOR_EACH(atom, *branch) {
            double own = 1;
            if (atom->anchor) {
                buffer_printf(out, "%c", atom->anchor);
                continue;
            }
            if (atom->group.count) {
                own = write_posix(out, atom->group);
            } else {
                /* No tested text has the first character, which keeps the set from being empty. */
                buffer_add_text(out, "[\xff");
                for (int c = 1; c < ASCII; c++)
                    if (atom->set[c])
                        buffer_printf(out, "[.%c.]", c);
                buffer_add_text(out, "]");
            }
            buffer_printf(out, atom->most == ENDLESS ? "{%ld,}" : "{%ld,%ld}", atom->least,
                          atom->most);
            states += own * ((double)(atom->most == ENDLESS ? atom->least : atom->most) + 1);
        }
    }
    buffer_add_text(out, ")");
    return states;
}

struct pattern {
    struct branches branches; /* none if it is not understood */
    bool compiled;
    regex_t regex;
};

/* A file has few patterns and each is used again and again, so they stay for the whole process. */
static const struct pattern *pattern_of(struct bytes source) {
    static struct arena arena;
    static struct map known;
    SCOPED(buffer) text = {0}, posix = {0};
    buffer_set(&text, source);
    struct pattern *pattern = map_get(&known, buffer_text(&text));
    if (pattern)
        return pattern;
    struct parser parser = {&arena, buffer_text(&text)};
    struct branches branches = parse_branches(&parser, 0);
    map_put(&known, buffer_text(&text), pattern = arena_take(&arena, sizeof *pattern));
    if (parser.failed || *parser.at)
        return pattern;
    pattern->branches = branches;
    pattern->compiled = write_posix(&posix, branches) <= MAX_STATES &&
                        regcomp(&pattern->regex, posix.data, REG_EXTENDED | REG_NOSUB) == 0;
    return pattern;
}

enum pattern_result pattern_test(struct bytes source, struct bytes text) {
    const struct pattern *pattern = pattern_of(source);
    char copy[MAX_TESTED_BYTES + 1];
    if (!pattern->compiled || text.size > MAX_TESTED_BYTES)
        return PATTERN_UNKNOWN;
    for (size_t i = 0; i < text.size; i++)
        if (!(copy[i] = text.data[i]) || (unsigned char)text.data[i] >= ASCII)
            return PATTERN_UNKNOWN;
    copy[text.size] = '\0';
    return regexec(&pattern->regex, copy, 0, NULL, 0) == 0 ? PATTERN_MATCHES : PATTERN_FAILS;
}

/* Mostly a letter or a digit, where the set has one. */
static void draw_character(struct buffer *out, struct rng *rng, const bool set[ASCII]) {
    char members[ASCII];
    size_t count = 0;
    for (int round = rng_one_in(rng, 8); round < 3 && !count; round++)
        for (int c = 1; c < ASCII; c++)
            if (set[c] && (round == 0 ? isalnum(c) : round == 1 ? isprint(c) : 1))
                members[count++] = (char)c;
    buffer_add(out, (struct bytes){members + rng_below(rng, count), count > 0});
}

static void draw_branch(struct buffer *out, struct rng *rng, struct branches branches,
                        size_t *steps) {
    const struct branch *branch = &branches.items[rng_below(rng, branches.count)];
    FOR_EACH(atom, *branch) {
        size_t span = atom->most == ENDLESS ? USUAL_REPEATS : (size_t)(atom->most - atom->least);
        span = smaller(span, rng_one_in(rng, 16) ? MAX_REPEATS : USUAL_REPEATS);
        for (size_t count = (size_t)atom->least + rng_below(rng, span + 1);
             count && ++*steps < MAX_DRAWN_BYTES; count--)
            if (atom->group.count)
                draw_branch(out, rng, atom->group, steps);
            else
                draw_character(out, rng, atom->set);
    }
}

struct bytes pattern_draw(struct arena *arena, struct rng *rng, struct bytes source) {
    const struct pattern *pattern = pattern_of(source);
    SCOPED(buffer) text = {0};
    if (!pattern->branches.count)
        return (struct bytes){0};
    draw_branch(&text, rng, pattern->branches, &(size_t){0});
    return arena_bytes(arena, buffer_view(&text));
}

#define DATE "\\d{4}-(0[1-9]|1[0-2])-(0[1-9]|[12]\\d|3[01])"
#define DRAWN_DATE "(19[79]|20[0-4])\\d-(0[1-9]|1[0-2])-(0[1-9]|1\\d|2[0-8])"
#define DRAWN_TIME "([01]\\d|2[0-3]):[0-5]\\d:[0-5]\\d(Z|Z|Z|\\.\\d{3}Z|[+-]0[1-9]:00)"

static const struct format {
    const char *name, *drawn, *tested;
} formats[] = {
    {"date-time", DRAWN_DATE "T" DRAWN_TIME,
     "^" DATE "[Tt ]\\d\\d:\\d\\d:\\d\\d(\\.\\d+)?([Zz]|[+-]\\d\\d:\\d\\d)$"},
    {"date", DRAWN_DATE, "^" DATE "$"},
    {"uuid", "[0-9a-f]{8}-[0-9a-f]{4}-4[0-9a-f]{3}-[89ab][0-9a-f]{3}-[0-9a-f]{12}",
     "^[0-9a-fA-F]{8}(-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}$"},
    {"time", DRAWN_TIME},
    {"duration", "P[1-9]D|PT[1-9][HMS]"},
    {"email", "[a-z]{1,6}@example\\.com"},
    {"idn-email", "[a-z]{1,6}@example\\.com"},
    /* A server may fetch what it is given, so these lead nowhere. */
    {"uri", "https://[a-z]{1,6}\\.invalid/[a-z]{0,4}"},
    {"url", "https://[a-z]{1,6}\\.invalid/[a-z]{0,4}"},
    {"iri", "https://[a-z]{1,6}\\.invalid/[a-z]{0,4}"},
    {"hostname", "[a-z]{1,6}\\.invalid"},
    {"ipv4", "192\\.0\\.2\\.[1-9]\\d?"},
    {"ipv6", "2001:db8::[1-9a-f]{1,4}"},
    {"uri-reference", "/[a-z]{1,6}"},
    {"json-pointer", "(/[a-z]{1,3}){0,2}"},
    {"byte", "([A-Za-z0-9]{4}){0,4}"},
    {"password", "[A-Z][a-z]{8}\\d\\d!"},
};

static const struct format *format_named(struct bytes name) {
    for (size_t i = 0; i < LENGTH(formats); i++)
        if (bytes_equal(name, bytes_of(formats[i].name)))
            return &formats[i];
    return NULL;
}

enum pattern_result format_test(struct bytes name, struct bytes text) {
    const struct format *format = format_named(name);
    return format && format->tested ? pattern_test(bytes_of(format->tested), text)
                                    : PATTERN_UNKNOWN;
}

struct bytes format_draw(struct arena *arena, struct rng *rng, struct bytes name) {
    const struct format *format = format_named(name);
    return format ? pattern_draw(arena, rng, bytes_of(format->drawn)) : (struct bytes){0};
}
