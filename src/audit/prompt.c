#include "audit/prompt.h"

#include "audit/context.h"
#include "base/files.h"
#include "base/text.h"
#include "base/units.h"
#include "corpus/folder.h"
#include "coverage/kind_measuring.h"

#include <inttypes.h>
#include <stdlib.h>

enum { HARNESS_BYTES = 4000, EXCERPT_BYTES = 5000, SOURCES_BYTES = 12000 };
enum { LINES_BEFORE = 30, LINES_AFTER = 15, HEAD_LINES = 3, INPUT_BYTES = 512, SHOWN_TRIES = 8 };

static const char *const holes[] = {"harness", "goal",        "source",  "input", "tries",
                                    "path",    "definitions", "answers", NULL};
static const double nearest_seconds = 2;

static bool load_template(struct audit *audit, const char *name, struct template *template,
                          struct error *error) {
    template->holes = holes;
    return template_load(&audit->arena, audit->settings.prompts,
                         audit->gate->builder.toolchain.support_folder, name, template, error);
}

bool prompt_load(struct audit *audit, struct error *error) {
    return load_template(audit, audit->direct ? "direct.txt" : "card.txt", &audit->template,
                         error) &&
           load_template(audit, "review.txt", &audit->review_template, error);
}

/* The first line to show: of a long file, a line shortly before the entry point. */
static uint64_t harness_start(struct arena *arena, const struct target *target, const char *file) {
    const struct kind_measuring *kind = kind_of(target)->measuring;
    const char *entry = kind->entry_point ? kind->entry_point(arena, target) : "TestOneInput";
    struct bytes text = file_contents(arena, file, SOURCE_MAX_BYTES),
                 at = bytes_after_last(text, entry);
    uint64_t line = 1;
    for (const char *byte = text.data;
         at.data && text.size > HARNESS_BYTES && byte + HARNESS_BYTES / 4 < at.data; byte++)
        line += *byte == '\n';
    return line;
}

const char *input_text(struct arena *arena, struct bytes input, size_t most) {
    SCOPED(buffer) text = {0};
    struct bytes part = {input.data, input.size < most ? input.size : most};
    bool plain = true;
    for (size_t i = 0; i < part.size; i++)
        plain &= (part.data[i] >= ' ' && part.data[i] <= '~') || part.data[i] == '\n' ||
                 part.data[i] == '\t' || part.data[i] == '\r';
    for (size_t i = 0; !plain && i < part.size; i++)
        buffer_printf(&text, "%02x", (unsigned char)part.data[i]);
    json_auto_t *item = json_pack("{s:o}", plain ? "text" : "hex",
                                  json_from_bytes(plain ? part : buffer_view(&text)));
    char *written = json_dumps(item, 0);
    const char *result = part.size < input.size ? arena_printf(arena, "%s and %zu more bytes",
                                                               written, input.size - part.size)
                                                : arena_printf(arena, "%s", written);
    free(written);
    return result;
}

static const char *nearest_input(struct arena *arena, struct subject *subject,
                                 const struct card *card, double deadline) {
    struct corpus corpus;
    struct strings paths = {0};
    strings_extend(arena, &paths, subject->run->seeds);
    bool listed = corpus_list(arena, subject->run->corpus_folder, &corpus, &(struct error){0});
    for (size_t i = 0; listed && i < corpus.count; i++)
        strings_add(arena, &paths, corpus.items[i].path);
    const char *path = coverage_run_nearest(&subject->coverage_run, paths, card->file, card->line,
                                            fmin(deadline, now() + nearest_seconds));
    const char *preface = path ? "" : "None is known. This is another of its inputs: ";
    if (!paths.count)
        return "There is none.";
    path = path ? path : paths.items[subject->run->seeds.count ? 0 : paths.count - 1];
    return arena_printf(
        arena, "%s%s", preface,
        input_text(arena, file_contents(arena, path, INPUT_MAX_BYTES), INPUT_BYTES));
}

static const char *goal_of(struct arena *arena, const struct card *card) {
    const char *place = arena_printf(arena, "%s:%" PRIu64, card->file, card->line);
    if (card->kind == CARD_BRANCH)
        return arena_printf(
            arena,
            "Inputs come to the branch at %s, but none has taken one of its ways. %" PRIu64
            " line%s behind it.",
            place, card->weight, card->weight == 1 ? " lies" : "s lie");
    if (card->kind == CARD_REVIEW)
        return arena_printf(arena, "At %s: %s", place, card->about);
    if (card->about)
        return arena_printf(arena, "An input that shows a defect at or beside %s. %s", place,
                            card->about);
    if (card->kind == CARD_TARGET)
        return arena_printf(
            arena, "Any input for the target %s that a fuzzer is unlikely to find by itself.",
            card->target);
    return arena_printf(arena, "No input has reached %s to line %" PRIu64 "%s.", place,
                        card->last_line,
                        card->kind == CARD_CHANGED ? ", which a change has touched" : "");
}

static void put_source(struct excerpts *excerpts, struct buffer *out, const struct card *card) {
    uint64_t line = card->line, first = line > LINES_BEFORE ? line - LINES_BEFORE : 1;
    size_t room = excerpts->audit->direct ? SOURCES_BYTES : EXCERPT_BYTES;
    if (!line) {
        FOR_EACH(file, excerpts->compiled)
            if (out->size < room && !text_equal(*file, excerpts->harness))
                excerpts_put(excerpts, out, *file, 1, UINT64_MAX, room);
        return;
    }
    const struct definition *holder =
        outline_holder(excerpts_outline(excerpts, card->file, NULL), line);
    if (holder && holder->first < first)
        excerpts_put(excerpts, out, card->file, holder->first, holder->line + HEAD_LINES, room);
    excerpts_put(excerpts, out, card->file, first, line + LINES_AFTER, room);
}

struct prompt prompt_write(struct audit *audit, struct arena *arena, const struct card *card,
                           double deadline) {
    SCOPED(excerpts) excerpts = excerpts_open(audit, arena, card->target);
    SCOPED(buffer) harness = {0}, source = {0};
    struct subject *subject = excerpts.subject;
    struct strings tries = card->history.tries;
    bool is_review = card->kind == CARD_REVIEW;
    if (excerpts.harness)
        excerpts_put(&excerpts, &harness, excerpts.harness,
                     harness_start(arena, subject->run->target, excerpts.harness), UINT64_MAX,
                     HARNESS_BYTES);
    put_source(&excerpts, &source, card);
    /* No line is shown twice, so what was asked for comes before what is offered. */
    const char *answers = context_answers(&excerpts, card->history.questions);
    const char *definitions = context_definitions(&excerpts, card->file, card->line);
    const char *route = context_route(&excerpts, card->file, card->line);
    size_t old = tries.count > SHOWN_TRIES ? tries.count - SHOWN_TRIES : 0;
    const char *fillings[] = {
        harness.size ? buffer_text(&harness) : "Its source is not shown.\n",
        goal_of(arena, card),
        buffer_text(&source),
        audit->direct || is_review ? "" : nearest_input(arena, subject, card, deadline),
        tries.count
            ? strings_join(arena, (struct strings){tries.items + old, tries.count - old, 0}, "\n")
            : "There were none.",
        route,
        definitions,
        answers};
    return (struct prompt){
        template_fill(arena, is_review ? audit->review_template : audit->template, fillings),
        is_review ? REPLY_REVIEW : REPLY_PROPOSALS};
}
