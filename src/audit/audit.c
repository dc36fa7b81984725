/* The loop: lease a card, ask, probe the reply, rank again. */
#include "audit/audit.h"

#include "base/events.h"
#include "base/files.h"
#include "base/lock.h"
#include "base/text.h"
#include "base/units.h"
#include "catalog/tree.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>

enum {
    BYTES_PER_TOKEN = 3,
    TRIES_PER_CARD = 3,
    MAX_FAILURES_IN_A_ROW = 9,
    LOG_MAX_BYTES = 1 << 24,
    LOGGED_BYTES = 1 << 16,
    NAMED_FILES = 3,
    SHOWN_BYTES = 200
};

static const double warm_up_share = 0.1,
                    longest_warm_up = 10; /* fuzzing takes the easy branches first */
static const double ranking_share = 0.05, least_ranking_gap = 2, first_pause = 0.25,
                    usual_pause = 2, longest_pause = 120, look_seconds = 0.1;

/* Ranking, prompts and probing take their time from fuzzing. While they gain nothing they get this
 * share of the box, or this much at least. */
static const double dry_share = 0.03, least_dry_seconds = 0.5;

static uint64_t tokens_of(const char *text) {
    return strlen(text) / BYTES_PER_TOKEN + 1;
}

static void write_log(struct audit *audit, struct caller *caller, const char *heading,
                      const char *text) {
    struct arena arena = {0};
    struct buffer entry = {0};
    int fd = open(
        arena_printf(&arena, "%s/audit.%td.log", audit->gate->folder, caller - audit->callers + 1),
        O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
    buffer_printf(&entry, "==== %s card %s: %s\n", label_utc("%H:%M:%S").text,
                  json_text(caller->card, "id"), heading);
    escape_terminal(&entry, (struct bytes){text, strnlen(text, LOGGED_BYTES)}, true);
    buffer_add_text(&entry, "\n");
    bool written =
        fd >= 0 && lseek(fd, 0, SEEK_END) < LOG_MAX_BYTES && write_all(fd, buffer_view(&entry));
    (void)written; /* all that counts is in the state */
    if (fd >= 0)
        close(fd);
    buffer_release(&entry);
    arena_release(&arena);
}

static void release(struct audit *audit, struct caller *caller) {
    card_return(audit, caller->card);
    arena_release(&caller->arena);
    caller->card = NULL;
    caller->failures = 0;
}

/* A call is charged in full until it has ended. */
static void call(struct audit *audit, struct caller *caller) {
    uint64_t cost = tokens_of(caller->prompt) + audit->settings.reply_tokens;
    struct error error;
    bool others_out = false;
    for (size_t i = 0; i < audit->settings.workers; i++)
        others_out |= audit->callers[i].calling;
    if (!audit->stopped && audit->tokens + cost > audit->settings.max_tokens && others_out)
        return;
    if (!audit->stopped && (audit->calls == audit->settings.max_calls ||
                            audit->tokens + cost > audit->settings.max_tokens))
        audit->stopped = audit->calls == audit->settings.max_calls ? "`max_calls` is reached"
                                                                   : "`max_tokens` is reached";
    if (!audit->stopped &&
        !(log_reset(&caller->errors, &error) &&
          backend_call(&audit->line, &caller->task, caller->prompt, caller->errors.fd, &error)))
        audit->stopped = audit->last_failure = arena_printf(&audit->arena, "%s", error.message);
    if (audit->stopped) {
        release(audit, caller);
        return;
    }
    write_log(audit, caller, "prompt", caller->failures ? "as before" : caller->prompt);
    caller->calling = true;
    caller->deadline = now() + audit->settings.timeout;
    audit->calls++;
    audit->tokens += cost;
}

static void pause_all(struct audit *audit, double seconds) {
    double end = now() + seconds,
           credit = earlier(audit->pause_left, later(0, end - later(now(), audit->paused_until)));
    if (credit > 0)
        audit->gate->paused_until = later(now(), audit->gate->paused_until) + credit;
    audit->pause_left -= credit;
    audit->paused += credit;
    audit->paused_until = later(audit->paused_until, end);
}

static void note_failure(struct audit *audit, struct caller *caller, struct heard heard) {
    bool garbled = heard.ending == ENDING_CUT_OFF || heard.ending == ENDING_MALFORMED;
    audit->last_failure = !garbled ? arena_printf(&audit->arena, "%.*s", SHOWN_BYTES, heard.text)
                          : heard.ending == ENDING_CUT_OFF
                              ? "its reply was cut off"
                              : "its reply was not the JSON that was asked for";
    if (heard.ending == ENDING_RATE_LIMITED)
        pause_all(audit,
                  earlier(longest_pause,
                          heard.pause > 0 ? heard.pause : usual_pause * (1 << caller->failures)));
    caller->next_call = now() + (garbled ? 0 : first_pause * (1 << caller->failures));
    if (heard.ending == ENDING_REFUSED || ++audit->failures_in_a_row == MAX_FAILURES_IN_A_ROW)
        audit->stopped =
            heard.ending == ENDING_REFUSED ? "the backend refused" : "the backend kept failing";
    if (++caller->failures == TRIES_PER_CARD)
        release(audit, caller);
}

static void hear(struct audit *audit, struct caller *caller) {
    struct arena *arena = &caller->arena;
    struct buffer errors = {0};
    struct heard heard = backend_answer(&audit->line, arena, &caller->task);
    bool replied = heard.ending == ENDING_USABLE || heard.ending == ENDING_CUT_OFF ||
                   heard.ending == ENDING_MALFORMED;
    caller->calling = false;
    audit->endings[heard.ending]++;
    audit->tokens -= tokens_of(caller->prompt) + audit->settings.reply_tokens;
    audit->tokens += heard.tokens ? heard.tokens % UINT32_MAX
                     : replied    ? tokens_of(caller->prompt) + tokens_of(heard.text)
                     : heard.ending == ENDING_TIMED_OUT ? tokens_of(caller->prompt)
                                                        : 0;
    log_tail(&caller->errors, 0, &errors);
    write_log(audit, caller, ending_names[heard.ending],
              arena_printf(arena, "%s\n%s", heard.text,
                           backend_mask(&audit->line, arena, buffer_view(&errors))));
    buffer_release(&errors);
    if (heard.ending != ENDING_USABLE) {
        note_failure(audit, caller, heard);
        return;
    }
    audit->failures_in_a_row = 0;
    audit->cards_asked += !json_text_is(caller->card, "last_run", audit->gate->id);
    json_put_count(caller->card, "asked", json_count(caller->card, "asked") + 1);
    json_put_text(caller->card, "reply", heard.text);
    card_save(audit, caller->card);
}

static void tick(void *context) {
    struct audit *audit = context;
    for (struct caller *caller = audit->callers; caller < audit->callers + audit->settings.workers;
         caller++) {
        log_cap(&caller->errors);
        if (caller->calling && task_poll(&caller->task, caller->deadline))
            hear(audit, caller);
        else if (!caller->calling && caller->card && caller->prompt &&
                 !json_object_get(caller->card, "reply") &&
                 now() >= later(caller->next_call, audit->paused_until))
            call(audit, caller);
    }
}

static void begin(struct audit *audit) {
    struct gate *gate = audit->gate;
    struct error error;
    json_t *cards, *card;
    audit->begun = true;
    ledger_note(&gate->ledger, folder_make(gate->folder, &error), &error);
    audit->lock = lock_take_brief(path_join(&audit->arena, gate->folder, "audit.lock"));
    ledger_note(&gate->ledger, store_get(gate->ledger.store, SHELF_CARDS, "", &cards, &error),
                &error);
    JSON_EACH(card, cards)
        proposals_teach(audit, card);
    json_decref(cards);
    reports_load(audit);
}

static bool is_overdrawn(const struct audit *audit) {
    return !audit->direct && audit->dry_seconds > later(least_dry_seconds,
                                                        dry_share * (now() - audit->gate->started));
}

static bool take_step(struct audit *audit, double deadline) {
    struct caller *idle = NULL;
    if (now() >= deadline || events_interrupt() || audit->gate->ledger.failed ||
        (!audit->direct &&
         now() < audit->gate->started +
                     earlier(longest_warm_up, warm_up_share * audit->gate->request.box)))
        return false;
    if (!audit->begun)
        begin(audit);
    for (struct caller *caller = audit->callers; caller < audit->callers + audit->settings.workers;
         caller++) {
        if (caller->card && json_object_get(caller->card, "reply")) {
            caller->prompt = NULL;
            if (!proposals_judge(audit, caller->card, deadline) && now() < deadline)
                audit->stopped = "a proposal could not be probed";
            release(audit, caller);
            return true;
        }
        idle = idle || caller->card || now() < caller->next_call ? idle : caller;
    }
    if (!idle || (audit->stopped && audit->calls) || is_overdrawn(audit))
        return false;
    if (now() >= audit->next_ranking) {
        double start = now();
        cards_rank(audit, start + (deadline - start) / 2);
        audit->next_ranking = now() + later(least_ranking_gap, (now() - start) / ranking_share);
    }
    idle->prompt = NULL;
    if (!(idle->card = audit->stopped ? NULL : cards_lease(audit)))
        idle->next_call = now() + least_ranking_gap / 2;
    else if (!json_object_get(idle->card, "reply"))
        idle->prompt = prompt_write(audit, &idle->arena, idle->card, deadline);
    return idle->card != NULL;
}

static bool work(void *context, double deadline) {
    struct audit *audit = context;
    double start = now();
    uint64_t kept = audit->kept;
    bool worked = take_step(audit, deadline);
    audit->dry_seconds = audit->kept > kept ? 0 : audit->dry_seconds + now() - start;
    return worked;
}

static json_t *audit_figures(struct audit *audit) {
    struct arena arena = {0};
    json_t *figures = json_object(), *replies = json_object();
    const struct {
        const char *key;
        uint64_t count;
    } counts[] = {{"calls", audit->calls},          {"tokens", audit->tokens},
                  {"cards", audit->cards_asked},    {"cards_dropped", audit->cards_dropped},
                  {"proposals", audit->proposals},  {"kept", audit->kept},
                  {"crashing", audit->crashing},    {"words", audit->words},
                  {"rejections", audit->rejections}};
    json_put_text(figures, "backend", backend_name(&audit->line, &arena));
    json_put_text(figures, "model", audit->settings.backend.model);
    for (size_t i = 0; i < LENGTH(counts); i++)
        json_put_count(figures, counts[i].key, counts[i].count);
    for (size_t i = 0; i < ENDING_COUNT; i++)
        json_put_count(replies, ending_names[i], audit->endings[i]);
    json_object_set_new(figures, "replies", replies);
    json_object_set(figures, "rejected", audit->rejected);
    json_put_text(figures, "stopped_because", audit->stopped);
    if (audit->paused)
        json_put_real(figures, "seconds_paused", audit->paused);
    arena_release(&arena);
    return figures;
}

static void warn_of_withheld(struct audit *audit, json_t *warnings) {
    struct arena arena = {0};
    struct strings names = {0};
    for (void *at = json_object_iter(audit->withheld); at && names.count < NAMED_FILES;
         at = json_object_iter_next(audit->withheld, at))
        strings_add(&arena, &names, json_object_iter_key(at));
    if (names.count)
        json_push_text(
            warnings,
            arena_printf(&arena, "not sent to the model, because git does not track them: %s%s",
                         strings_join(&arena, names, ", "),
                         json_object_size(audit->withheld) > names.count ? " and more" : ""));
    arena_release(&arena);
}

static struct obstacle report(void *context, json_t *receipt) {
    struct audit *audit = context;
    json_put_text(receipt, "command", "audit");
    reports_link(audit, json_object_get(receipt, "findings"));
    json_object_set_new(receipt, "audit", audit_figures(audit));
    json_object_set(receipt, "reports", audit->reports);
    warn_of_withheld(audit, json_object_get(receipt, "warnings"));
    if (audit->endings[ENDING_USABLE] || !audit->gate->ended)
        return (struct obstacle){0};
    const char *why = audit->last_failure ? audit->last_failure
                      : audit->stopped    ? audit->stopped
                      : audit->calls      ? "the box ended before it answered"
                                          : "nothing was asked";
    return (struct obstacle){
        arena_printf(&audit->arena, "the model gave no usable reply in %" PRIu64 " call%s: %s",
                     audit->calls, plural(audit->calls), why),
        arena_printf(&audit->arena,
                     "read %s/audit.1.log; `audit --dry-run` shows what is sent, and where",
                     audit->gate->folder)};
}

static void list_files(struct audit *audit) {
    struct tree tree = tree_list(&audit->arena);
    for (size_t i = 0; i < tree.files.count; i++)
        json_object_set_new_nocheck(audit->files, tree.files.items[i],
                                    json_boolean(i < tree.tracked));
}

bool audit_open(struct audit *audit, struct gate *gate, struct line_out line, bool direct,
                struct error *error) {
    *audit = (struct audit){gate,
                            .line = line,
                            .settings = *line.settings,
                            .direct = direct,
                            .files = json_object(),
                            .ranking = json_array(),
                            .withheld = json_object(),
                            .rejected = json_array(),
                            .reports = json_array(),
                            .lock = -1};
    struct arena *arena = &audit->arena;
    audit->line.helper = path_join(arena, gate->builder.toolchain.support_folder, "ask-endpoint");
    audit->callers = arena_take(arena, audit->settings.workers * sizeof *audit->callers);
    gate->aide = (struct aide){tick, work, report, audit};
    list_files(audit);
    for (size_t i = 0; i < gate->count; i++)
        if (entrant_is_fit(&gate->items[i]) && !gate->items[i].falls_back &&
            gate->items[i].target->kind != KIND_MODEL)
            *LIST_PUSH(arena, &audit->subjects) =
                (struct subject){&gate->items[i], .gauge.build.target = gate->items[i].target,
                                 .measured = json_object(), .proposed = json_object()};
    struct gauge **gauges =
        (struct gauge **)arena_take(arena, (audit->subjects.count + 1) * sizeof *gauges);
    for (size_t i = 0; i < audit->subjects.count; i++)
        gauges[i] = &audit->subjects.items[i].gauge;
    return prompt_load(audit, error) &&
           gauges_open(&gate->builder, gauges, audit->subjects.count, error);
}

void audit_close(struct audit *audit) {
    for (struct caller *caller = audit->callers;
         caller && caller < audit->callers + audit->settings.workers; caller++) {
        if (caller->calling)
            task_poll(&caller->task, 0);
        if (caller->card)
            release(audit, caller);
        buffer_release(&caller->task.output);
        log_close(&caller->errors);
    }
    for (size_t i = 0; i < audit->subjects.count; i++) {
        gauge_close(&audit->subjects.items[i].gauge);
        json_decref(audit->subjects.items[i].measured);
        json_decref(audit->subjects.items[i].proposed);
    }
    json_t *owned[] = {audit->files, audit->ranking, audit->withheld, audit->rejected,
                       audit->reports};
    for (size_t i = 0; i < LENGTH(owned); i++)
        json_decref(owned[i]);
    if (audit->gate && audit->lock >= 0)
        close(audit->lock);
    arena_release(&audit->arena);
    *audit = (struct audit){0};
}

json_t *audit_plan(struct audit *audit) {
    struct arena *arena = &audit->arena;
    json_t *plan = json_pack("{s:s, s:b}", "schema", "fuzzgate.audit-plan/1", "dry_run", true),
           *cards = json_array(), *warnings = json_array(), *card, *stored = NULL;
    double deadline = now() + audit->gate->request.box;
    uint64_t tokens = 0;
    cards_rank(audit, deadline);
    if (!store_get(audit->gate->ledger.store, SHELF_CARDS, "", &stored, &(struct error){0}))
        json_array_clear(stored);
    JSON_EACH(card, audit->ranking) {
        json_t *merged = card_with_past(audit, card, stored);
        const char *prompt = merged && json_array_size(cards) < audit->settings.max_calls
                                 ? prompt_write(audit, arena, merged, deadline)
                                 : NULL;
        if (prompt && (tokens += tokens_of(prompt) + audit->settings.reply_tokens) <=
                          audit->settings.max_tokens) {
            json_put_text(card, "prompt", prompt);
            json_put_text(card, "request",
                          audit->settings.backend.url ? backend_request(&audit->line, arena, prompt)
                                                      : NULL);
            json_array_append(cards, card);
        }
        json_decref(merged);
    }
    json_decref(stored);
    warn_of_withheld(audit, warnings);
    json_put_text(plan, "backend", backend_name(&audit->line, arena));
    json_put_text(plan, "key_env", audit->settings.backend.key_env);
    json_object_set_new(plan, "cards", cards);
    json_object_set_new(plan, "warnings", warnings);
    return plan;
}

void audit_ask_directly(struct audit *audit) {
    struct gate *gate = audit->gate;
    for (bool busy = true; busy && now() < gate->started + gate->request.box + audit->paused &&
                           !events_interrupt() && !gate->ledger.failed;) {
        tick(audit);
        if (!work(audit, gate->started + gate->request.box + audit->paused))
            events_wait(now() + look_seconds, NULL, 0);
        busy = !audit->stopped;
        for (size_t i = 0; i < audit->settings.workers; i++)
            busy |= audit->callers[i].card != NULL;
    }
}
