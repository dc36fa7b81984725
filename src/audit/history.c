#include "audit/history.h"

#include "audit/prompt.h"
#include "audit/route.h"
#include "base/files.h"
#include "base/text.h"
#include "os/git.h"

#include <limits.h>

/* The weights rank them among branches with that many lines behind them. */
enum { VARIANT_WEIGHT = 200, FIX_WEIGHT = 50 };
enum {
    VARIANTS_EACH = 3,
    MAX_VARIANTS_SHOWN = 9,
    MAX_FIXES = 5,
    LEAST_NAMES = 3,
    INPUT_BYTES = 512
};

static bool is_on_stack(const struct finding *finding, const struct call_site *site) {
    FOR_EACH(frame, finding->details.frames)
        if (text_equal(frame->file, site->file) && frame->line == site->line)
            return true;
    return false;
}

static struct strings names_at(struct arena *arena, const struct outline *outline, uint64_t line) {
    struct strings names = {0};
    FOR_EACH(mention, outline->mentions)
        if (mention->line == line)
            strings_add_once(arena, &names, arena_copy(arena, mention->name));
    return names;
}

/* Lines that can run and have all the names of the faulty one, or all but one. */
static void add_similar_lines(struct excerpts *excerpts, const struct frame *top,
                              struct call_sites *sites) {
    struct strings names =
        names_at(excerpts->arena, excerpts_outline(excerpts, top->file, NULL), top->line);
    size_t needed = names.count - (names.count > LEAST_NAMES);
    for (size_t i = 0; names.count >= LEAST_NAMES && i < excerpts->compiled.count; i++) {
        const char *file = excerpts->compiled.items[i];
        const struct outline *outline = excerpts_outline(excerpts, file, names.items[0]);
        uint64_t line = 0, found = 0;
        FOR_EACH(mention, outline->mentions) {
            found = mention->line == line ? found : 0;
            line = mention->line;
            int before = __builtin_popcountll(found);
            for (size_t k = 0; k < names.count && k < sizeof found * CHAR_BIT; k++)
                found |= (uint64_t)bytes_equal(mention->name, bytes_of(names.items[k])) << k;
            const struct definition *holder =
                (size_t)before < needed && (size_t)__builtin_popcountll(found) == needed
                    ? outline_holder(outline, line)
                    : NULL;
            if (holder && line != holder->line &&
                coverage_map_line(&excerpts->subject->coverage_run.map, file, line))
                *LIST_PUSH(excerpts->arena, sites) = (struct call_site){file, line, holder};
        }
    }
}

static void add_variants_of(struct excerpts *excerpts, const struct finding *finding,
                            const struct frame *top, struct cards *cards) {
    struct arena *arena = excerpts->arena;
    const struct definition *faulty =
        outline_holder(excerpts_outline(excerpts, top->file, NULL), top->line);
    if (!faulty)
        return;
    struct call_sites sites = route_callers(excerpts, faulty->name);
    size_t calls = sites.count, start = cards->count;
    const char *input = finding_store_file(arena, &excerpts->audit->gate->finding_store,
                                           finding->crash.id, "input");
    add_similar_lines(excerpts, top, &sites);
    for (size_t i = 0; i < sites.count && cards->count < start + VARIANTS_EACH; i++)
        if (!is_on_stack(finding, &sites.items[i]))
            *LIST_PUSH(arena, cards) = (struct card){
                NULL,
                excerpts->subject->run->target->name,
                CARD_VARIANT,
                sites.items[i].file,
                sites.items[i].line,
                .weight = VARIANT_WEIGHT,
                .about = arena_printf(
                    arena, "The input %s showed a defect at %s:%u: %s. This line %s.",
                    input_text(arena, file_contents(arena, input, FINDING_MAX_BYTES), INPUT_BYTES),
                    top->file, top->line, or_empty(finding->summary),
                    i < calls ? "calls the same function" : "is like that one")};
}

struct cards history_variants(struct excerpts *excerpts, struct findings findings) {
    struct cards cards = {0};
    for (size_t i = findings.count; i-- > 0 && cards.count < MAX_VARIANTS_SHOWN;) {
        const struct finding *finding = findings.items[i];
        const struct frame *top = NULL;
        FOR_EACH(frame, finding->details.frames)
            top = !top && frame->file && excerpts_source(excerpts, frame->file) ? frame : top;
        if (top && finding->reproduced &&
            strings_contain(finding->targets, excerpts->subject->run->target->name))
            add_variants_of(excerpts, finding, top, &cards);
    }
    return cards;
}

/* The first line of today's file that the commit wrote and that can run; 0 if there is none. */
static uint64_t line_of_commit(struct excerpts *excerpts, const char *commit, const char *file) {
    struct bytes blame, line;
    if (!GIT_QUICK(excerpts->arena, &blame, "blame", "-s", "-l",
                   arena_printf(excerpts->arena, "^%s^", commit), "--", file))
        return 0;
    for (uint64_t number = 1; bytes_next_line(&blame, &line); number++)
        if (bytes_start(line, commit) &&
            coverage_map_line(&excerpts->subject->coverage_run.map, file, number))
            return number;
    return 0;
}

struct cards history_fixes(struct excerpts *excerpts) {
    static const char *const speaks_of_a_fix[] = {
        "*[Ff]ix*", "*[Oo]verflow*", "*[Cc]rash*", "*[Ll]eak*", "*[Bb]ounds*", "*CVE-*", NULL};
    struct arena *arena = excerpts->arena;
    struct cards cards = {0};
    struct bytes log = {0}, line;
    const char *commit = NULL, *subject = NULL;
    bool listed =
        GIT_QUICK(arena, &log, "-c", "core.quotePath=false", "log", "-n", "100", "--no-merges",
                  "--no-show-signature", "--relative", "--name-only", "--format=/%H %s");
    while (listed && cards.count < MAX_FIXES && bytes_next_line(&log, &line)) {
        const char *text = arena_copy(arena, line);
        if (*text == '/') {
            subject = or_empty(bytes_after(bytes_of(text), " ").data);
            commit = text_matches(subject, speaks_of_a_fix)
                         ? arena_copy(arena, bytes_until(bytes_of(text + 1), " "))
                         : NULL;
            continue;
        }
        uint64_t number = commit && !text_equal(text, excerpts->harness) &&
                                  strings_contain(excerpts->compiled, text)
                              ? line_of_commit(excerpts, commit, text)
                              : 0;
        if (!number)
            continue;
        *LIST_PUSH(arena, &cards) = (struct card){
            NULL,
            excerpts->subject->run->target->name,
            CARD_FIX,
            text,
            number,
            .weight = FIX_WEIGHT,
            .about = arena_printf(arena, "A recent commit wrote it: \"%.200s\".", subject)};
        commit = NULL;
    }
    return cards;
}
