#include "audit/context.h"

#include "audit/route.h"
#include "base/files.h"
#include "base/text.h"

#include <inttypes.h>

enum {
    ROUTE_BYTES = 3500,
    LINES_BEFORE_CALL = 8,
    DEFINITIONS_BYTES = 6000,
    DEFINITION_BYTES = 1500,
    ANSWERS_BYTES = 14000,
    ANSWER_BYTES = 7000,
    SAME_NAME = 2,
    STATEMENT_LINES = 4,
    SHOWN_CALLERS = 12,
    LINES_AROUND_CALLER = 2
};

static uint64_t lines_before(const struct call_site *site, uint64_t count) {
    return site->line > site->holder->first + count ? site->line - count : site->holder->first;
}

static size_t room_for(const struct buffer *out, size_t one, size_t all) {
    return out->size + one < all ? out->size + one : all;
}

const char *context_route(struct excerpts *excerpts, const char *file, uint64_t line) {
    struct call_sites route = route_to(excerpts, file, line);
    struct buffer out = {0};
    FOR_EACH(site, route)
        buffer_printf(&out, "%s%s at %s:%" PRIu64 "\n", site == route.items ? "" : "-> ",
                      site->holder->name, site->file, site->line);
    for (size_t i = route.count; i-- > 1;) /* the nearest calls matter most */
        excerpts_put(excerpts, &out, route.items[i - 1].file,
                     lines_before(&route.items[i - 1], LINES_BEFORE_CALL), route.items[i - 1].line,
                     ROUTE_BYTES);
    if (!route.count)
        buffer_add_text(&out, "It is not known.\n");
    return arena_keep(excerpts->arena, &out).data;
}

static void add_names(struct arena *arena, struct strings *names, const struct outline *outline,
                      uint64_t first, uint64_t last) {
    FOR_EACH(mention, outline->mentions)
        if (first <= mention->line && mention->line <= last)
            strings_add_once(arena, names, arena_copy(arena, mention->name));
}

/* One of `file` hides those of other files. Returns whether there is any. The names in a definition
 * of one or two lines are added to `names`, since it says little without them. */
static bool put_definitions(struct excerpts *excerpts, struct buffer *out, const char *name,
                            const char *file, size_t most, struct strings *names) {
    struct strings files = {0};
    size_t found = 0;
    strings_add(excerpts->arena, &files, file);
    strings_extend(excerpts->arena, &files, excerpts->all);
    for (size_t i = 0; i < files.count && !(i == 1 && found); i++) {
        const struct outline *outline = excerpts_outline(excerpts, files.items[i], name);
        FOR_EACH(one, outline->definitions) {
            if (strcmp(one->name, name) != 0 || found++ >= SAME_NAME)
                continue;
            if (!excerpts_put(excerpts, out, files.items[i], one->first, one->last, most))
                buffer_printf(out, "... to line %" PRIu64 "\n", one->last);
            if (names && one->last <= one->first + 1)
                add_names(excerpts->arena, names, outline, one->first, one->last);
        }
    }
    return found;
}

static bool goes_on(struct bytes line) {
    return line.size && !strchr(";{}:", line.data[line.size - 1]);
}

/* Those of the statement, and then those of the lines where its variables first appear and are
 * last set, which have their types and their origins. */
static struct strings names_used(struct excerpts *excerpts, const char *file, uint64_t line) {
    const struct outline *outline = excerpts_outline(excerpts, file, NULL);
    const struct definition *holder = outline_holder(outline, line);
    struct strings names = {0};
    if (!holder)
        return names;
    struct bytes text = excerpts_source(excerpts, file)->text;
    uint64_t first = line, last = line;
    while (first > holder->line + 1 && first + STATEMENT_LINES > line &&
           goes_on(text_line(text, first - 1)))
        first--;
    while (last < line + STATEMENT_LINES && goes_on(text_line(text, last)))
        last++;
    add_names(excerpts->arena, &names, outline, first, last);
    for (size_t i = 0, used = names.count; i < used; i++) {
        uint64_t declared = 0, set = 0;
        FOR_EACH(mention, outline->mentions) {
            if (mention->line < holder->line || mention->line >= first ||
                !bytes_equal(mention->name, bytes_of(names.items[i])))
                continue;
            const char *after = mention->name.data + mention->name.size;
            after += strspn(after, " \t");
            declared = declared ? declared : mention->line;
            set = after[0] == '=' && after[1] != '=' ? mention->line : set;
        }
        add_names(excerpts->arena, &names, outline, declared, declared);
        add_names(excerpts->arena, &names, outline, set, set);
    }
    /* The function itself is shown around the line. */
    for (size_t i = 0; i < names.count; i++)
        if (strcmp(names.items[i], holder->name) == 0)
            names.items[i] = "";
    return names;
}

const char *context_definitions(struct excerpts *excerpts, const char *file, uint64_t line) {
    struct strings names = names_used(excerpts, file, line);
    struct buffer out = {0};
    for (size_t i = 0; i < names.count && out.size < DEFINITIONS_BYTES; i++)
        if (*names.items[i])
            put_definitions(excerpts, &out, names.items[i], file,
                            room_for(&out, DEFINITION_BYTES, DEFINITIONS_BYTES), &names);
    if (!out.size)
        buffer_add_text(&out, "Nothing more.\n");
    return arena_keep(excerpts->arena, &out).data;
}

static bool put_callers(struct excerpts *excerpts, struct buffer *out, const char *name,
                        size_t most) {
    struct call_sites sites = route_callers(excerpts, name);
    for (size_t i = 0; i < sites.count && i < SHOWN_CALLERS && out->size < most; i++) {
        const struct call_site *site = &sites.items[i];
        buffer_printf(out, "%s at %s:%" PRIu64 "\n", site->holder->name, site->file, site->line);
        excerpts_put(excerpts, out, site->file, lines_before(site, LINES_AROUND_CALLER), site->line,
                     most);
    }
    if (sites.count > SHOWN_CALLERS)
        buffer_printf(out, "... and %zu more\n", sites.count - SHOWN_CALLERS);
    return sites.count;
}

static void put_answer(struct excerpts *excerpts, struct buffer *out, struct question question) {
    const char *subject = question.subject;
    size_t most = room_for(out, ANSWER_BYTES, ANSWERS_BYTES);
    if (question.kind == QUESTION_LINES)
        buffer_printf(out, "Lines %" PRIu64 " to %" PRIu64 " of %s:\n", question.first,
                      question.last, subject);
    else
        buffer_printf(out, "The %s of %s:\n", question_kind_names[question.kind], subject);
    size_t start = out->size;
    bool known;
    if (question.kind == QUESTION_LINES) {
        const char *file = path_relative(excerpts->audit->gate->project->root,
                                         path_absolute(excerpts->arena, subject));
        const struct source *source = excerpts_source(excerpts, file);
        known = source && question.first <= question.last;
        if (known && !excerpts_put(excerpts, out, file, question.first, question.last, most))
            buffer_add_text(out, "... ask again for the rest\n");
    } else {
        subject = strrchr(subject, ' ') ? strrchr(subject, ' ') + 1 : subject; /* struct s */
        subject = strrchr(subject, ':') ? strrchr(subject, ':') + 1 : subject;
        known = *subject && (question.kind == QUESTION_CALLERS
                                 ? put_callers(excerpts, out, subject, most)
                                 : put_definitions(excerpts, out, subject, "", most, NULL));
    }
    if (out->size == start)
        buffer_add_text(out, known ? "All that there is of it is shown elsewhere here.\n"
                                   : "That is not in the source that may be shown.\n");
}

const char *context_answers(struct excerpts *excerpts, struct questions questions) {
    struct buffer out = {0};
    for (size_t i = questions.count; i-- > 0 && out.size < ANSWERS_BYTES;) /* the newest first */
        put_answer(excerpts, &out, questions.items[i]);
    if (!questions.count)
        buffer_add_text(&out, "There were none.\n");
    return arena_keep(excerpts->arena, &out).data;
}
