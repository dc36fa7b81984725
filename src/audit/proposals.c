/* Probes the inputs of a reply, and keeps what adds coverage. Nothing in a reply is run in any
 * other way. */
#include "audit/audit.h"

#include "base/digest.h"
#include "base/files.h"
#include "base/text.h"
#include "base/units.h"
#include "corpus/folder.h"
#include "corpus/go_input.h"

enum {
    MAX_PROPOSALS = 64,
    MAX_WORDS = 64,
    WORD_MAX_BYTES = 64,
    USUAL_MAX_BYTES = 1 << 20,
    KEPT_TRIES = 16,
    KEPT_WORDS = 256,
    SHOWN_BYTES = 80,
    LISTED_REJECTIONS = 200
};

void audit_reject(struct audit *audit, const json_t *card, const char *kind, const char *what,
                  const char *reason) {
    struct arena arena = {0};
    struct error error;
    json_t *entry = json_pack(
        "{s:s%, s:s}", "id",
        digest_sha1(bytes_of(arena_printf(&arena, "%s %s %s", json_text(card, "id"), what, reason)))
            .hex,
        (size_t)16, "kind", kind);
    json_put_text(entry, "target", json_text(card, "target"));
    json_put_text(entry, "card", json_text(card, "id"));
    json_put_text(entry, "proposal", what);
    json_put_text(entry, "reason", reason);
    json_put_text(entry, "run", audit->gate->id);
    ledger_note(&audit->gate->ledger,
                store_put(audit->gate->ledger.store, SHELF_REJECTIONS, entry, &error), &error);
    if (audit->rejections++ < LISTED_REJECTIONS)
        json_array_append(audit->rejected, entry);
    json_decref(entry);
    arena_release(&arena);
}

/* Keeps the last `most`, each once. */
static void remember(json_t *card, const char *key, const char *text, size_t most) {
    json_t *list = json_object_get(card, key), *item;
    if (!list)
        json_object_set_new(card, key, list = json_array());
    JSON_EACH(item, list)
        if (strcmp(json_string_value(item), text) == 0)
            return;
    json_push_text(list, text);
    if (json_array_size(list) > most)
        json_array_remove(list, 0);
}

static void teach(const struct subject *subject, struct bytes word) {
    for (const struct effort *effort = subject->entrant->efforts;
         effort < subject->entrant->efforts + subject->entrant->effort_count; effort++)
        if (effort->fuzzer && effort->driver->teach)
            effort->driver->teach(effort->fuzzer, word);
}

void proposals_teach(struct audit *audit, const json_t *card) {
    struct subject *subject = subject_of(audit, card);
    const json_t *word;
    JSON_EACH(word, json_object_get(card, "words"))
        if (subject)
            teach(subject, bytes_of(json_string_value(word)));
}

static void take_words(struct audit *audit, struct arena *arena, json_t *card,
                       const json_t *words) {
    const json_t *item;
    JSON_EACH(item, words) {
        struct bytes word = {json_is_string(item) ? json_string_value(item) : "",
                             json_string_length(item)};
        if (item_index == MAX_WORDS) {
            audit_reject(audit, card, "word", "the rest", "a reply may have 64 words");
            return;
        }
        if (!word.size || word.size > WORD_MAX_BYTES) {
            audit_reject(audit, card, "word", input_text(arena, word, SHOWN_BYTES),
                         "a word is a string of 1 to 64 bytes");
            continue;
        }
        audit->words++;
        teach(subject_of(audit, card), word);
        if (strlen(word.data) == word.size)
            remember(card, "words", word.data, KEPT_WORDS);
    }
}

enum worth { WORTH_NOTHING, WORTH_KEEPING, WORTH_FINDING, WORTH_UNKNOWN };

static enum worth probe_input(struct audit *audit, struct arena *arena, struct subject *subject,
                              struct bytes input, double deadline) {
    struct entrant *entrant = subject->entrant;
    const char *path = path_join(arena, audit->gate->folder, "proposal");
    struct error error;
    struct outcome outcome = triage_examine(
        &entrant->triage, &(struct incident){.input = input, .unseen = true}, deadline);
    if (outcome.ids.count || outcome.sight != SIGHT_CLEAN)
        return outcome.ids.count ? WORTH_FINDING : WORTH_UNKNOWN;
    /* An engine may see progress in it that no counter shows. */
    for (struct effort *effort = entrant->efforts;
         effort < entrant->efforts + entrant->effort_count; effort++)
        if (effort->fuzzer && effort->driver->feed)
            effort->driver->feed(effort->fuzzer, input);
    if (subject->gauge.build.obstacle.reason)
        return WORTH_KEEPING;
    ledger_note(&audit->gate->ledger, file_replace_lazily(path, input, &error), &error);
    uint64_t before = subject->reached, ran = subject->gauge.ran;
    subject->reached = gauge_feed(&subject->gauge, (struct strings){&path, 1, 0}, deadline);
    unlink(path);
    return subject->reached > before  ? WORTH_KEEPING
           : subject->gauge.ran > ran ? WORTH_NOTHING
                                      : WORTH_UNKNOWN;
}

static enum worth judge(struct audit *audit, struct arena *arena, json_t *card, const json_t *item,
                        double deadline) {
    struct subject *subject = subject_of(audit, card);
    const struct target *target = subject->entrant->target;
    struct buffer raw = {0}, go = {0};
    struct error error;
    const char *fault = reply_input(item, &raw),
               *shown = input_text(arena, buffer_view(&raw), SHOWN_BYTES);
    if (target->kind == KIND_GO)
        go_input_from(buffer_view(&raw), &go);
    struct bytes input = buffer_view(go.size ? &go : &raw);
    struct digest digest = digest_sha1(input);
    if (!fault && (raw.size > (target->max_len ? target->max_len : USUAL_MAX_BYTES) ||
                   is_sequence_file(input)))
        fault = "it is longer than the target's inputs may be, or is a sequence of them";
    else if (!fault && json_object_get(subject->proposed, digest.hex))
        fault = "it was proposed before";
    enum worth worth = fault           ? WORTH_NOTHING
                       : audit->direct ? WORTH_KEEPING
                                       : probe_input(audit, arena, subject, input, deadline);
    if (worth != WORTH_UNKNOWN) {
        json_object_set_new(subject->proposed, digest.hex, json_true());
        audit->proposals++;
        audit->kept += worth == WORTH_KEEPING;
        audit->crashing += worth == WORTH_FINDING;
        fault = fault || worth != WORTH_NOTHING ? fault : "it adds no coverage";
        remember(card, "tries",
                 arena_printf(arena, "%s: %s", shown,
                              fault                    ? fault
                              : worth == WORTH_FINDING ? "it met a defect"
                                                       : "it was kept"),
                 KEPT_TRIES);
    }
    if (fault)
        audit_reject(audit, card, "input", shown, fault);
    if (worth == WORTH_KEEPING)
        ledger_note(&audit->gate->ledger,
                    corpus_save(subject->entrant->corpus_folder, input, &(bool){false}, &error),
                    &error);
    buffer_release(&raw);
    buffer_release(&go);
    return worth;
}

bool proposals_judge(struct audit *audit, json_t *card, double deadline) {
    struct arena arena = {0};
    json_t *reply = reply_parse(json_text(card, "reply"), &(enum ending){0}), *item;
    size_t findings = json_object_size(audit->gate->ledger.met);
    bool gained = false, whole = true;
    if (!audit->direct) {
        take_words(audit, &arena, card, json_object_get(reply, "words"));
        reports_take(audit, card, json_object_get(reply, "reports"));
        subject_measure(audit, subject_of(audit, card), deadline);
    }
    JSON_EACH(item, json_object_get(reply, "inputs")) {
        if (item_index == MAX_PROPOSALS) {
            audit_reject(audit, card, "input", "the rest", "a reply may have 64 inputs");
            break;
        }
        enum worth worth =
            now() < deadline ? judge(audit, &arena, card, item, deadline) : WORTH_UNKNOWN;
        gained |= worth == WORTH_KEEPING ||
                  (worth == WORTH_FINDING && json_object_size(audit->gate->ledger.met) > findings);
        if (!(whole = worth != WORTH_UNKNOWN))
            break;
    }
    if (whole) {
        json_object_del(card, "reply");
        json_put_count(card, "dry",
                       gained && !subject_of(audit, card)->gauge.build.obstacle.reason
                           ? 0
                           : json_count(card, "dry") + 1);
    }
    if (gained)
        audit->next_ranking = 0;
    json_decref(reply);
    arena_release(&arena);
    return whole;
}
