#include "audit/state.h"

#include "base/digest.h"
#include "corpus/folder.h"
#include "runner/kind_running.h"

static const char *const card_kind_names[] = {"target",  "branch", "lines",  "changed",
                                              "variant", "fix",    "review", NULL};

#define RECORD struct lease
static const struct field lease_fields[] = {{"run", AT(run)}, {"until", AT(until)}, {0}};
#undef RECORD

#define RECORD struct question
static const struct field question_fields[] = {{"kind", AT(kind), .names = question_kind_names},
                                               {"subject", AT(subject), .always = true},
                                               {"first", AT(first)},
                                               {"last", AT(last)},
                                               {0}};
#undef RECORD

#define RECORD struct card
const struct field card_fields[] = {{"id", AT(id), .always = true},
                                    {"target", AT(target), .always = true},
                                    {"kind", AT(kind), .names = card_kind_names},
                                    {"file", AT(file), .always = true, WHEN(line)},
                                    {"line", AT(line)},
                                    {"weight", AT(weight), .always = true},
                                    {"last_line", AT(last_line)},
                                    {"about", AT(about)},
                                    {"lease", AT(history.lease), .fields = lease_fields},
                                    {"asked", AT(history.asked)},
                                    {"reply", AT(history.reply)},
                                    {"words", AT(history.words)},
                                    {"tries", AT(history.tries)},
                                    {"questions", ITEMS(history.questions, question_fields)},
                                    {"question_rounds", AT(history.question_rounds)},
                                    {"dry", AT(history.dry), WHEN(history.judged)},
                                    {"last_run", AT(history.last_run)},
                                    {"prompt", AT(prompt)},
                                    {"request", AT(request)},
                                    {0}};
#undef RECORD

enum { LISTED_REJECTIONS = 200, REJECTION_ID_DIGITS = 16 };

struct subject *subject_of(const struct audit *audit, const char *target) {
    FOR_EACH(one, audit->subjects)
        if (strcmp(target, one->run->target->name) == 0 && target_run_is_fit(one->run))
            return one;
    return NULL;
}

void subject_measure(struct audit *audit, struct subject *subject, double deadline) {
    SCOPED(arena) arena = {0};
    struct strings all = {0}, fresh = {0};
    /* Even without other inputs, the empty one shows where the first branches are. It is not valid
     * where input files have a format. */
    if (!kind_of(subject->run->target)->running->encode_input)
        strings_add(&arena, &all, "/dev/null");
    strings_extend(&arena, &all, subject->run->seeds);
    audit_note(audit, corpus_inherited(&arena, subject->run->corpus_folder,
                                       subject->run->build.corpus, &all, &audit->error));
    for (size_t i = 0; i < all.count; i++)
        if (!map_has(&subject->measured, all.items[i]))
            strings_add(&arena, &fresh, all.items[i]);
    uint64_t before = subject->coverage_run.ran;
    subject->coverage_run.idle = subject->run->triage.probe.idle;
    if (fresh.count)
        subject->reached = coverage_run_feed(&subject->coverage_run, fresh, deadline);
    for (size_t i = 0; i < fresh.count && i < subject->coverage_run.ran - before; i++)
        map_add(&subject->measured, fresh.items[i]);
}

void audit_note(struct audit *audit, bool ok) {
    finding_store_note(&audit->gate->finding_store, ok, &audit->error);
}

void audit_store(struct audit *audit, enum collection collection, const struct field *fields,
                 const void *record) {
    json_auto_t *object = fields_write(json_object(), fields, record);
    audit_note(audit,
               store_put(audit->gate->finding_store.store, collection, object, &audit->error));
}

json_t *audit_load(struct audit *audit, enum collection collection) {
    json_t *stored = NULL;
    audit_note(audit,
               store_get(audit->gate->finding_store.store, collection, "", &stored, &audit->error));
    return stored;
}

struct cards audit_stored_cards(struct audit *audit, struct arena *arena) {
    struct cards cards = {0};
    json_auto_t *stored = audit_load(audit, COLLECTION_CARDS);
    const json_t *object;
    JSON_EACH(object, stored)
        fields_read(arena, object, card_fields, LIST_PUSH(arena, &cards));
    return cards;
}

void audit_reject(struct audit *audit, const struct card *card, enum proposal_kind kind,
                  const char *what, const char *reason) {
    SCOPED(arena) scratch = {0};
    bool listed = audit->metrics.rejections++ < LISTED_REJECTIONS;
    struct arena *arena = listed ? &audit->arena : &scratch;
    struct digest digest =
        digest_sha1(bytes_of(arena_printf(&scratch, "%s %s %s", card->id, what, reason)));
    struct rejection rejection = {arena_printf(arena, "%.*s", REJECTION_ID_DIGITS, digest.hex),
                                  kind,
                                  arena_text(arena, card->target),
                                  arena_text(arena, card->id),
                                  arena_text(arena, what),
                                  reason,
                                  audit->gate->id};
    audit_store(audit, COLLECTION_REJECTIONS, rejection_fields, &rejection);
    if (listed)
        *LIST_PUSH(arena, &audit->metrics.rejected) = rejection;
}
