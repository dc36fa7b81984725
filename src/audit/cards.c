/* Ranks what inputs have not reached into cards, and leases those to callers. */
#include "audit/audit.h"

#include "base/digest.h"
#include "base/files.h"
#include "base/lock.h"
#include "base/text.h"
#include "base/units.h"
#include "corpus/folder.h"
#include "coverage/sheet.h"
#include "triage/signature.h"

#include <stdlib.h>

enum {
    FRONTIER_CARDS = 64,
    MAX_DRY = 2,
    CHANGED_WEIGHT = 1000000,
    LEASE_SPARE_SECONDS = 300,
    MAX_RETRIES = 4
};

struct subject *subject_of(const struct audit *audit, const json_t *card) {
    for (size_t i = 0; i < audit->subjects.count; i++)
        if (json_text_is(card, "target", audit->subjects.items[i].entrant->target->name) &&
            entrant_is_fit(audit->subjects.items[i].entrant))
            return &audit->subjects.items[i];
    return NULL;
}

void subject_measure(struct audit *audit, struct subject *subject, double deadline) {
    struct arena arena = {0};
    struct strings all = {0}, fresh = {0};
    struct error error;
    /* With no input at all, the empty one shows where the first branches are. */
    if (subject->entrant->target->kind != KIND_GO)
        strings_add(&arena, &all, "/dev/null");
    strings_extend(&arena, &all, subject->entrant->seeds);
    ledger_note(&audit->gate->ledger,
                corpus_inherited(&arena, subject->entrant->corpus_folder,
                                 subject->entrant->build.corpus, &all, &error),
                &error);
    for (size_t i = 0; i < all.count; i++)
        if (!json_object_get(subject->measured, all.items[i]))
            strings_add(&arena, &fresh, all.items[i]);
    uint64_t before = subject->gauge.ran;
    subject->gauge.pastime = subject->entrant->triage.probe.pastime;
    if (fresh.count)
        subject->reached = gauge_feed(&subject->gauge, fresh, deadline);
    for (size_t i = 0; i < fresh.count && i < subject->gauge.ran - before; i++)
        json_object_set_new_nocheck(subject->measured, fresh.items[i], json_true());
    arena_release(&arena);
}

struct drafts {
    struct arena arena;
    json_t **items;
    size_t count, capacity;
};

/* Its id outlasts edits that only move lines. Another model gets its own chance. */
static json_t *draft(struct audit *audit, struct drafts *drafts, const struct subject *subject,
                     const char *kind, const char *file, uint64_t line, uint64_t weight) {
    struct arena arena = {0};
    struct bytes rest = file_contents(&arena, file, SOURCE_MAX_BYTES), text = bytes_of(""),
                 before = text;
    if (*file && !json_is_true(json_object_get(audit->files, file))) {
        json_object_set_new_nocheck(audit->withheld, file, json_true());
        arena_release(&arena);
        return NULL;
    }
    for (uint64_t number = 0; number < line; number++) {
        before = text;
        bytes_next_line(&rest, &text);
    }
    const char *model = audit->settings.backend.model;
    const char *key =
        arena_printf(&arena, "%s %s %s %s %s\n%s", backend_name(&audit->line, &arena),
                     model ? model : "", subject->entrant->target->name, file,
                     arena_copy(&arena, bytes_trim(before)), arena_copy(&arena, bytes_trim(text)));
    json_t *card =
        json_pack("{s:s%, s:s, s:s}", "id", digest_sha256(bytes_of(key)).hex, (size_t)ID_DIGITS,
                  "target", subject->entrant->target->name, "kind", kind);
    json_put_text(card, "file", *file ? file : NULL);
    if (line)
        json_put_count(card, "line", line);
    json_put_count(card, "weight", weight);
    *LIST_PUSH(&drafts->arena, drafts) = card;
    arena_release(&arena);
    return card;
}

static void draft_changed_lines(struct audit *audit, struct drafts *drafts,
                                const struct subject *subject) {
    json_t *changed = sheet_changed(subject->gauge.sheet, &audit->gate->change), *item,
           *card = NULL;
    JSON_EACH(item, json_object_get(changed, "unreached"))
        if (card && json_text_is(card, "file", json_text(item, "file")) &&
            json_count(card, "last_line") + 2 >= json_count(item, "line")) {
            json_put_count(card, "last_line", json_count(item, "line"));
            json_put_count(card, "weight", json_count(card, "weight") + 1);
        } else if ((card = draft(audit, drafts, subject, "changed", json_text(item, "file"),
                                 json_count(item, "line"), CHANGED_WEIGHT))) {
            json_put_count(card, "last_line", json_count(item, "line"));
        }
    json_decref(changed);
}

/* Go and Python have no frontier: there, the stretches of lines that nothing reached have to do. */
static void draft_gaps(struct audit *audit, struct drafts *drafts, const struct subject *subject) {
    json_t *files = sheet_files(subject->gauge.sheet), *file;
    JSON_EACH(file, files)
        for (const char *at = json_text(file, "unreached");
             *at && *json_text(file, "reached") && drafts->count < (size_t)FRONTIER_CARDS * 16;) {
            char *end;
            uint64_t first = strtoull(at, &end, 10),
                     last = *end == '-' ? strtoull(end + 1, &end, 10) : first;
            json_t *card = draft(audit, drafts, subject, "lines", json_text(file, "path"), first,
                                 last - first + 1);
            if (card)
                json_put_count(card, "last_line", last);
            at = end + (*end != '\0');
        }
    json_decref(files);
}

static int by_weight(const void *left, const void *right) {
    const json_t *a = *(json_t *const *)left, *b = *(json_t *const *)right;
    int order = strcmp(json_text(a, "target"), json_text(b, "target"));
    order = order ? order : strcmp(json_text(a, "file"), json_text(b, "file"));
    order = order ? order
                  : (json_count(a, "line") > json_count(b, "line")) -
                        (json_count(a, "line") < json_count(b, "line"));
    return json_count(a, "weight") == json_count(b, "weight")  ? order
           : json_count(a, "weight") > json_count(b, "weight") ? -1
                                                               : 1;
}

void cards_rank(struct audit *audit, double deadline) {
    struct drafts drafts = {0};
    json_t *entry, *ids = json_object();
    for (struct subject *subject = audit->subjects.items; subject < LIST_END(&audit->subjects);
         subject++) {
        if (!entrant_is_fit(subject->entrant))
            continue;
        draft(audit, &drafts, subject, "target", "", 0, 0);
        if (audit->direct)
            continue;
        subject_measure(audit, subject, deadline);
        gauge_read(&subject->gauge, FRONTIER_CARDS);
        if (!gauge_has_figures(&subject->gauge))
            continue;
        JSON_EACH(entry, subject->gauge.frontier)
            draft(audit, &drafts, subject, "branch", json_text(entry, "file"),
                  json_count(entry, "line"), json_count(entry, "hidden_lines"));
        if (!subject->gauge.frontier)
            draft_gaps(audit, &drafts, subject);
        if (audit->gate->change.commit)
            draft_changed_lines(audit, &drafts, subject);
    }
    if (drafts.count)
        qsort((void *)drafts.items, drafts.count, sizeof *drafts.items, by_weight);
    json_array_clear(audit->ranking);
    for (size_t i = 0; i < drafts.count; i++) {
        if (!json_object_get(ids, json_text(drafts.items[i], "id")))
            json_array_append(audit->ranking, drafts.items[i]);
        json_object_set_new(ids, json_text(drafts.items[i], "id"), drafts.items[i]);
    }
    json_decref(ids);
    arena_release(&drafts.arena);
}

void card_save(struct audit *audit, json_t *card) {
    struct error error;
    ledger_note(&audit->gate->ledger,
                store_put(audit->gate->ledger.store, SHELF_CARDS, card, &error), &error);
}

void card_return(struct audit *audit, json_t *card) {
    json_object_del(card, "lease");
    json_put_text(card, "last_run", audit->gate->id);
    audit->cards_dropped += json_count(card, "dry") == MAX_DRY && !audit->direct;
    card_save(audit, card);
    json_decref(card);
}

/* A lease ends with its time, or with the audit that took it. */
static bool is_leased(const struct audit *audit, const json_t *card) {
    const json_t *lease = json_object_get(card, "lease");
    struct arena arena = {0};
    const char *path = arena_printf(&arena, "%s/runs/%s/audit.lock", audit->gate->project->state,
                                    json_text(lease, "run"));
    bool due = json_count(lease, "until") > (uint64_t)time(NULL) && path_exists(path);
    int lock = due ? lock_take(path, 0) : LOCK_FAILED;
    lock_release(lock);
    arena_release(&arena);
    return due && lock < 0;
}

/* That of a whole target is open again in each run. */
json_t *card_with_past(const struct audit *audit, const json_t *card, const json_t *stored) {
    json_t *merged = json_deep_copy(card), *before;
    JSON_EACH(before, stored)
        if (json_text_is(before, "id", json_text(card, "id")))
            json_object_update_missing(merged, before);
    if (json_text_is(card, "kind", "target") &&
        (audit->direct || !json_text_is(merged, "last_run", audit->gate->id)))
        json_object_del(merged, "dry");
    if (json_count(merged, "dry") < MAX_DRY)
        return merged;
    json_decref(merged);
    return NULL;
}

/* One that was dry waits for those that were not. */
static json_t *best_card(struct audit *audit, json_t *stored) {
    const char *turn = audit->direct ? "asked" : "dry";
    json_t *card, *best = NULL;
    JSON_EACH(card, stored)
        if (json_object_get(card, "reply") && subject_of(audit, card) && !is_leased(audit, card))
            return json_incref(card);
    JSON_EACH(card, audit->ranking) {
        json_t *merged = card_with_past(audit, card, stored);
        if (merged && (!best || json_count(merged, turn) < json_count(best, turn)) &&
            !is_leased(audit, merged)) {
            json_decref(best);
            best = json_incref(merged);
        }
        json_decref(merged);
    }
    return best;
}

json_t *cards_lease(struct audit *audit) {
    struct ledger *ledger = &audit->gate->ledger;
    struct arena arena = {0};
    struct error error;
    json_t *stored;
    int lock = lock_take_brief(path_join(&arena, ledger->project->state, "cards.lock"));
    ledger_note(ledger, store_get(ledger->store, SHELF_CARDS, "", &stored, &error), &error);
    json_t *card = best_card(audit, stored);
    if (card) {
        json_int_t until =
            time(NULL) + (json_int_t)(MAX_RETRIES * audit->settings.timeout) + LEASE_SPARE_SECONDS;
        json_object_set_new(card, "lease",
                            json_pack("{s:s, s:I}", "run", audit->gate->id, "until", until));
        card_save(audit, card);
    }
    lock_release(lock);
    json_decref(stored);
    arena_release(&arena);
    return card;
}
