#include "audit/cards.h"

#include "audit/history.h"
#include "base/digest.h"
#include "base/files.h"
#include "base/text.h"

#include <time.h>

enum {
    FRONTIER_CARDS = 64,
    MAX_DRY = 2,
    CHANGED_WEIGHT = 1000000,
    REVIEW_WEIGHT = 2 * CHANGED_WEIGHT,
    LEASE_SPARE_SECONDS = 300,
    MAX_RETRIES = 4
};

/* Adds a card to the ranking, and returns it; NULL if its file may not be sent. The id comes from
 * the text of the line, so it outlasts edits that only move lines, and differs for each model. */
static struct card *add_card(struct audit *audit, struct card card) {
    if (*card.file && !map_number(&audit->files, card.file)) {
        map_add(&audit->withheld, card.file);
        return NULL;
    }
    SCOPED(arena) arena = {0};
    struct bytes text = file_contents(&arena, card.file, SOURCE_MAX_BYTES);
    const char *key =
        arena_printf(&arena, "%s %s %s %s %s\n%s%s", backend_name(&audit->link, &arena),
                     or_empty(audit->settings.backend.model), card.target, card.file,
                     arena_copy(&arena, text_line(text, card.line - !!card.line)),
                     arena_copy(&arena, text_line(text, card.line)), or_empty(card.about));
    card.id = card.id ? card.id
                      : arena_printf(&audit->ranking_arena, "%.*s", ID_DIGITS,
                                     digest_sha256(bytes_of(key)).hex);
    card.about = arena_text(&audit->ranking_arena, card.about);
    card.file = arena_text(&audit->ranking_arena, card.file);
    return memcpy(LIST_PUSH(&audit->ranking_arena, &audit->ranking), &card, sizeof card);
}

static void add_changed_lines(struct audit *audit, const char *target,
                              const struct coverage_map *map) {
    struct changed_coverage changed =
        coverage_map_changed(&audit->ranking_arena, map, &audit->gate->change);
    struct card *card = NULL;
    FOR_EACH(one, changed.unreached)
        if (card && strcmp(card->file, one->file) == 0 && card->last_line + 2 >= one->line) {
            card->last_line = one->line;
            card->weight++;
        } else {
            card = add_card(audit, (struct card){NULL, target, CARD_CHANGED, one->file, one->line,
                                                 one->line, CHANGED_WEIGHT});
        }
}

/* Adds a card for each range of unreached lines, if inputs have reached some of the file. */
static void add_unreached_lines(struct audit *audit, const char *target,
                                const struct coverage_map_file *file) {
    struct coverage_map_items lines = file->of[ITEM_LINE];
    bool entered = false;
    for (size_t i = 0; i < lines.count; i++)
        entered |= lines.items[i].reached;
    for (size_t first = 0, last;
         entered && first < lines.count && audit->ranking.count < (size_t)FRONTIER_CARDS * 16;
         first = last + 1) {
        last = coverage_map_range_end(lines, first);
        if (!lines.items[first].reached)
            add_card(audit,
                     (struct card){NULL, target, CARD_LINES, file->path, lines.items[first].line,
                                   lines.items[last].line, last - first + 1});
    }
}

static void add_history(struct audit *audit, struct subject *subject) {
    SCOPED(arena) arena = {0};
    const char *target = subject->run->target->name;
    struct findings findings = {0};
    audit_note(audit,
               finding_store_all(&audit->gate->finding_store, &arena, &findings, &audit->error));
    if (!subject->has_fixes) {
        SCOPED(excerpts) lasting = excerpts_open(audit, &audit->arena, target);
        subject->fixes = history_fixes(&lasting);
        subject->has_fixes = true;
    }
    FOR_EACH(card, subject->fixes)
        add_card(audit, *card);
    if (!findings.count)
        return;
    SCOPED(excerpts) excerpts = excerpts_open(audit, &arena, target);
    struct cards variants = history_variants(&excerpts, findings);
    FOR_EACH(card, variants)
        add_card(audit, *card);
}

static void add_cards_of(struct audit *audit, struct subject *subject, double deadline) {
    const char *target = subject->run->target->name;
    struct coverage_run *coverage_run = &subject->coverage_run;
    add_card(audit, (struct card){NULL, target, CARD_TARGET, ""});
    if (audit->direct)
        return;
    FOR_EACH(report, audit->reports)
        if (report->state == REPORT_UNREVIEWED && strcmp(report->target, target) == 0)
            add_card(audit,
                     (struct card){report->id, target, CARD_REVIEW, report->file, report->line,
                                   .weight = REVIEW_WEIGHT, .about = report->text});
    subject_measure(audit, subject, deadline);
    coverage_run_read(coverage_run, FRONTIER_CARDS);
    if (!coverage_run_has_results(coverage_run))
        return;
    FOR_EACH(one, coverage_run->frontier)
        add_card(audit, (struct card){NULL, target, CARD_BRANCH, one->file, one->line,
                                      .weight = one->hidden_lines});
    /* Only the native engine's counters give a frontier. */
    for (size_t i = 0; !coverage_run->marks && i < coverage_run->map.count; i++)
        add_unreached_lines(audit, target, coverage_run->map.items[i]);
    if (audit->gate->change.commit)
        add_changed_lines(audit, target, &coverage_run->map);
    add_history(audit, subject);
}

static int by_weight(const void *left, const void *right) {
    const struct card *a = left, *b = right;
    if (a->weight != b->weight)
        return a->weight > b->weight ? -1 : 1;
    int order = strcmp(a->target, b->target);
    order = order ? order : strcmp(a->file, b->file);
    return order ? order : (a->line > b->line) - (a->line < b->line);
}

void cards_rank(struct audit *audit, double deadline) {
    struct cards *ranking = &audit->ranking;
    SCOPED(map) ids = {0};
    arena_release(&audit->ranking_arena);
    *ranking = (struct cards){0};
    FOR_EACH(one, audit->subjects)
        if (target_run_is_fit(one->run))
            add_cards_of(audit, one, deadline);
    LIST_SORT(*ranking, by_weight);
    size_t kept = 0;
    for (size_t i = 0; i < ranking->count; i++)
        if (map_add(&ids, ranking->items[i].id))
            ranking->items[kept++] = ranking->items[i];
    ranking->count = kept;
}

void card_return(struct audit *audit, struct card *card) {
    card->history.lease = (struct lease){0};
    card->history.last_run = audit->gate->id;
    audit->metrics.cards_dropped += card->history.dry == MAX_DRY && !audit->direct;
    audit_store(audit, COLLECTION_CARDS, card_fields, card);
}

/* A lease ends when its time is up, or when the audit that took it has ended. */
static bool is_leased(const char *state, struct lease lease) {
    if (!lease.run || lease.until <= (uint64_t)time(NULL))
        return false;
    SCOPED(arena) arena = {0};
    return lock_is_held(arena_printf(&arena, "%s/runs/%s/audit.lock", state, lease.run));
}

bool card_add_history(const struct audit *audit, struct card *card, struct cards stored) {
    struct card_history *history = &card->history;
    for (size_t i = 0; i < stored.count; i++)
        if (strcmp(stored.items[i].id, card->id) == 0)
            *history = stored.items[i].history;
    /* The card of a whole target, or of a review, is open again in each run. */
    if ((card->kind == CARD_TARGET || card->kind == CARD_REVIEW) &&
        (audit->direct || !history->last_run || strcmp(history->last_run, audit->gate->id) != 0)) {
        history->judged = false;
        history->dry = history->question_rounds = 0;
    }
    return history->dry < (card->kind == CARD_REVIEW ? 1 : MAX_DRY);
}

/* Cards with fewer of these go first, whatever their weight. */
static uint64_t turns_had(const struct audit *audit, const struct card *card) {
    return audit->direct ? card->history.asked : card->history.dry;
}

/* Its id is NULL if there is none. */
static struct card best_card(const struct audit *audit, struct cards stored) {
    const char *state = audit->gate->project->state;
    struct card best = {0};
    FOR_EACH(card, stored)
        if (card->history.reply && subject_of(audit, card->target) &&
            !is_leased(state, card->history.lease))
            return *card;
    for (size_t i = 0; i < audit->ranking.count; i++) {
        struct card card = audit->ranking.items[i];
        if (card_add_history(audit, &card, stored) &&
            (!best.id || turns_had(audit, &card) < turns_had(audit, &best)) &&
            !is_leased(state, card.history.lease))
            best = card;
    }
    return best;
}

struct card *cards_lease(struct audit *audit, struct arena *arena) {
    SCOPED(arena) scratch = {0};
    struct lock lock = {0};
    audit_note(audit,
               lock_acquire(&lock, path_join(&scratch, audit->gate->project->state, "cards.lock"),
                            &audit->error));
    struct card best =
        lock.held ? best_card(audit, audit_stored_cards(audit, &scratch)) : (struct card){0};
    struct card *card = best.id ? arena_take(arena, sizeof *card) : NULL;
    if (card) {
        uint64_t seconds = (uint64_t)(MAX_RETRIES * audit->settings.timeout) + LEASE_SPARE_SECONDS;
        best.history.lease = (struct lease){audit->gate->id, (uint64_t)time(NULL) + seconds};
        audit_store(audit, COLLECTION_CARDS, card_fields, &best);
        json_auto_t *object = fields_write(json_object(), card_fields, &best);
        fields_read(arena, object, card_fields, card); /* a deep copy */
    }
    lock_close(&lock);
    return card;
}
