#include "audit/proposals.h"

#include "audit/prompt.h"
#include "audit/reviews.h"
#include "audit/route.h"
#include "base/digest.h"
#include "base/files.h"
#include "base/text.h"
#include "base/units.h"
#include "corpus/folder.h"
#include "runner/kind_running.h"

enum {
    MAX_PROPOSALS = 64,
    MAX_WORDS = 64,
    WORD_MAX_BYTES = 64,
    USUAL_MAX_BYTES = 1 << 20,
    KEPT_TRIES = 16,
    KEPT_QUESTIONS = 8,
    QUESTION_ROUNDS = 4,
    TRACED_INPUTS = 4,
    KEPT_WORDS = 256,
    SHOWN_BYTES = 80
};

/* Adds `text` unless it is there, and keeps the last `most`. */
static void remember(struct arena *arena, struct strings *list, const char *text, size_t most) {
    strings_add_once(arena, list, text);
    if (list->count > most) /* the NULL after the last moves too */
        memmove((void *)list->items, (void *)(list->items + 1),
                list->count-- * sizeof *list->items);
}

static void add_word(const struct subject *subject, struct bytes word) {
    FOR_EACH(engine_run, subject->run->engines)
        if (engine_run->fuzzer && engine_run->driver->teach)
            engine_run->driver->teach(engine_run->fuzzer, word);
}

void proposals_add_words(struct audit *audit, const struct card *card) {
    struct subject *subject = subject_of(audit, card->target);
    for (size_t i = 0; subject && i < card->history.words.count; i++)
        add_word(subject, bytes_of(card->history.words.items[i]));
}

static void take_words(struct audit *audit, struct arena *arena, struct card *card,
                       const struct reply *reply) {
    for (size_t i = 0; i < reply->words.count; i++) {
        struct bytes word = reply->words.items[i];
        if (i == MAX_WORDS) {
            audit_reject(audit, card, PROPOSAL_WORD, "the rest", "a reply may have 64 words");
            return;
        }
        if (!word.size || word.size > WORD_MAX_BYTES) {
            audit_reject(audit, card, PROPOSAL_WORD, input_text(arena, word, SHOWN_BYTES),
                         "a word is a string of 1 to 64 bytes");
            continue;
        }
        audit->metrics.words++;
        add_word(subject_of(audit, card->target), word);
        if (strlen(word.data) == word.size)
            remember(arena, &card->history.words, word.data, KEPT_WORDS);
    }
}

static bool has_question(struct questions questions, const struct question *wanted) {
    FOR_EACH(one, questions)
        if (one->kind == wanted->kind && strcmp(one->subject, wanted->subject) == 0 &&
            one->first == wanted->first && one->last == wanted->last)
            return true;
    return false;
}

/* Returns whether the card's next prompt has new answers. */
static bool take_questions(struct audit *audit, struct arena *arena, struct card_history *history,
                           struct questions asked) {
    struct questions *kept = &history->questions;
    size_t fresh = 0;
    FOR_EACH(question, asked)
        if (history->question_rounds < QUESTION_ROUNDS && fresh < KEPT_QUESTIONS &&
            !has_question(*kept, question)) {
            *LIST_PUSH(arena, kept) = *question;
            fresh++;
        }
    size_t old = kept->count > KEPT_QUESTIONS ? kept->count - KEPT_QUESTIONS : 0;
    if (old)
        *kept = (struct questions){kept->items + old, kept->count - old, kept->capacity - old};
    audit->metrics.questions += fresh;
    history->question_rounds += fresh > 0;
    return fresh;
}

/* How far the input comes toward the card's line. */
static const char *progress_of(struct audit *audit, struct arena *arena, const struct card *card,
                               struct bytes input, double deadline) {
    SCOPED(arena) scratch = {0};
    SCOPED(excerpts) excerpts = excerpts_open(audit, &scratch, card->target);
    const char *path = path_join(&scratch, audit->gate->folder, "proposal");
    audit_note(audit, file_replace_lazily(path, input, &audit->error));
    SCOPED(coverage_map) reached =
        coverage_run_alone(&excerpts.subject->coverage_run, path, deadline);
    unlink(path);
    const char *progress =
        coverage_map_totals(&reached).lines.covered
            ? route_progress(&excerpts, route_to(&excerpts, card->file, card->line), &reached)
            : "";
    return *progress ? arena_printf(arena, ". %s", progress) : "";
}

enum worth { WORTH_NOTHING, WORTH_KEEPING, WORTH_FINDING, WORTH_UNKNOWN };

static enum worth probe_input(struct audit *audit, struct arena *arena, struct subject *subject,
                              struct bytes input, double deadline) {
    struct target_run *run = subject->run;
    const char *path = path_join(arena, audit->gate->folder, "proposal");
    struct outcome outcome = triage_examine(
        &run->triage, &(struct engine_crash){.input = input, .unseen = true}, deadline);
    if (outcome.ids.count || outcome.result != TRIAL_CLEAN)
        return outcome.ids.count ? WORTH_FINDING : WORTH_UNKNOWN;
    /* An engine may see progress in it that no counter shows. */
    FOR_EACH(engine_run, run->engines)
        if (engine_run->fuzzer && engine_run->driver->feed)
            engine_run->driver->feed(engine_run->fuzzer, input);
    if (subject->coverage_run.build.blocker.reason)
        return WORTH_KEEPING;
    audit_note(audit, file_replace_lazily(path, input, &audit->error));
    uint64_t before = subject->reached, ran = subject->coverage_run.ran;
    subject->reached =
        coverage_run_feed(&subject->coverage_run, (struct strings){&path, 1, 0}, deadline);
    unlink(path);
    return subject->reached > before         ? WORTH_KEEPING
           : subject->coverage_run.ran > ran ? WORTH_NOTHING
                                             : WORTH_UNKNOWN;
}

static enum worth judge(struct audit *audit, struct arena *arena, struct card *card,
                        struct proposed_input proposed, bool traced, double deadline) {
    struct subject *subject = subject_of(audit, card->target);
    const struct target *target = subject->run->target;
    SCOPED(buffer) encoded = {0};
    const char *fault = proposed.fault, *shown = input_text(arena, proposed.bytes, SHOWN_BYTES);
    input_encode(target, proposed.bytes, &encoded);
    struct bytes input = buffer_view(&encoded);
    struct digest digest = digest_sha1(input);
    if (!fault && (proposed.bytes.size > (target->max_len ? target->max_len : USUAL_MAX_BYTES) ||
                   is_sequence_file(input)))
        fault = "it is longer than the target's inputs may be, or is a sequence of them";
    else if (!fault && map_has(&subject->proposed, digest.hex))
        fault = "it was proposed before";
    enum worth worth = fault           ? WORTH_NOTHING
                       : audit->direct ? WORTH_KEEPING
                                       : probe_input(audit, arena, subject, input, deadline);
    if (worth != WORTH_UNKNOWN) {
        map_add(&subject->proposed, digest.hex);
        audit->metrics.proposals++;
        audit->metrics.kept += worth == WORTH_KEEPING;
        audit->metrics.crashing += worth == WORTH_FINDING;
        const char *progress = traced && !fault && card->line && worth != WORTH_FINDING
                                   ? progress_of(audit, arena, card, input, deadline)
                                   : "";
        fault = fault || worth != WORTH_NOTHING ? fault : "it adds no coverage";
        remember(arena, &card->history.tries,
                 arena_printf(arena, "%s: %s%s", shown,
                              fault                    ? fault
                              : worth == WORTH_FINDING ? "it met a defect"
                                                       : "it was kept",
                              progress),
                 KEPT_TRIES);
    }
    if (fault)
        audit_reject(audit, card, PROPOSAL_INPUT, shown, fault);
    if (worth == WORTH_KEEPING)
        audit_note(audit,
                   corpus_save(subject->run->corpus_folder, input, &(bool){false}, &audit->error));
    return worth;
}

bool proposals_judge(struct audit *audit, struct arena *arena, struct card *card, double deadline) {
    struct subject *subject = subject_of(audit, card->target);
    struct reply reply;
    reply_read(arena, card->history.reply, &reply);
    size_t findings = audit->gate->finding_store.met.count;
    bool gained = false, whole = true,
         asked = !audit->direct && !reply.review.given &&
                 take_questions(audit, arena, &card->history, reply.questions);
    if (card->kind == CARD_REVIEW) {
        if (reply.review.given)
            reviews_take_review(audit, card, reply.review);
        reply = (struct reply){0};
    }
    if (!audit->direct) {
        take_words(audit, arena, card, &reply);
        reviews_take_reports(audit, card, reply.reports);
        subject_measure(audit, subject, deadline);
    }
    for (size_t i = 0; i < reply.inputs.count; i++) {
        if (i == MAX_PROPOSALS) {
            audit_reject(audit, card, PROPOSAL_INPUT, "the rest", "a reply may have 64 inputs");
            break;
        }
        enum worth worth = now() < deadline
                               ? judge(audit, arena, card, reply.inputs.items[i],
                                       i + TRACED_INPUTS >= reply.inputs.count, deadline)
                               : WORTH_UNKNOWN;
        gained |= worth == WORTH_KEEPING ||
                  (worth == WORTH_FINDING && audit->gate->finding_store.met.count > findings);
        if (!(whole = worth != WORTH_UNKNOWN))
            break;
    }
    if (whole) {
        card->history.reply = NULL;
        card->history.judged = true;
        card->history.dry =
            gained && !subject->coverage_run.build.blocker.reason ? 0 : card->history.dry + !asked;
    }
    if (gained)
        audit->next_ranking = 0;
    return whole;
}
