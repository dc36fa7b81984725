/* The loop: lease a card, ask, probe the reply, rank again. */
#include "audit/audit.h"

#include "audit/cards.h"
#include "audit/prompt.h"
#include "audit/proposals.h"
#include "audit/reviews.h"
#include "base/files.h"
#include "base/text.h"
#include "base/units.h"
#include "config/tree.h"
#include "coverage/kind_measuring.h"
#include "os/events.h"
#include "os/http.h"

#include <fcntl.h>
#include <inttypes.h>

enum {
    TRIES_PER_CARD = 3,
    MAX_FAILURES_IN_A_ROW = 9,
    LOG_MAX_BYTES = 1 << 24,
    LOGGED_BYTES = 1 << 16,
    NAMED_FILES = 3,
};

/* Fuzzing takes the easy branches first. */
static const double warm_up_share = 0.1, longest_warm_up = 10;
static const double ranking_share = 0.05, least_ranking_gap = 2, first_pause = 0.25,
                    usual_pause = 2, longest_pause = 120, look_seconds = 0.1;

/* Ranking, prompts and probing take their time from fuzzing. While they gain nothing they get this
 * share of the box, or this much at least. */
static const double idle_share = 0.03, least_idle_seconds = 0.5;

static void write_log(struct audit *audit, struct caller *caller, const char *heading,
                      const char *text) {
    SCOPED(arena) arena = {0};
    SCOPED(buffer) entry = {0};
    const char *path = arena_printf(&arena, "%s/audit.%td.log", audit->gate->folder,
                                    caller - audit->callers.items + 1);
    SCOPED_FD int fd = open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
    buffer_printf(&entry, "==== %s card %s: %s\n", label_utc("%H:%M:%S").text, caller->card->id,
                  heading);
    escape_terminal(&entry, (struct bytes){text, strnlen(text, LOGGED_BYTES)}, true);
    buffer_add_text(&entry, "\n");
    bool written =
        fd >= 0 && lseek(fd, 0, SEEK_END) < LOG_MAX_BYTES && write_all(fd, buffer_view(&entry));
    (void)written; /* the log is only for people, so a failure is ignored */
}

static void release(struct audit *audit, struct caller *caller) {
    card_return(audit, caller->card);
    arena_release(&caller->arena);
    caller->card = NULL;
    caller->failures = 0;
}

/* Until a call has ended, it is charged the most tokens that it can take. */
static void call(struct audit *audit, struct caller *caller) {
    uint64_t cost = tokens_of(caller->prompt.text) + audit->link.reply_tokens;
    const char **stopped = &audit->metrics.stopped_because;
    bool too_costly = audit->metrics.tokens + cost > audit->settings.max_tokens;
    struct error error;
    /* A call that is under way may cost less than it was charged. */
    FOR_EACH(other, audit->callers)
        if (!*stopped && too_costly && other->calling)
            return;
    if (!*stopped && audit->metrics.calls == audit->settings.max_calls)
        *stopped = "`max_calls` is reached";
    if (!*stopped && too_costly)
        *stopped = "`max_tokens` is reached";
    if (!*stopped &&
        !(log_reset(&caller->errors, &error) &&
          backend_call(&audit->link, &caller->task, caller->prompt, caller->errors.fd, &error)))
        *stopped = audit->last_failure = arena_text(&audit->arena, error.message);
    if (*stopped) {
        release(audit, caller);
        return;
    }
    write_log(audit, caller, "prompt", caller->failures ? "as before" : caller->prompt.text);
    caller->calling = true;
    caller->deadline = now() + audit->settings.timeout;
    audit->metrics.calls++;
    audit->metrics.tokens += caller->charged = cost;
}

static void pause_all(struct audit *audit, double seconds) {
    double end = now() + seconds,
           credit = fmin(audit->pause_left, fmax(0, end - fmax(now(), audit->paused_until)));
    if (credit > 0)
        audit->gate->paused_until = fmax(now(), audit->gate->paused_until) + credit;
    audit->pause_left -= credit;
    audit->metrics.seconds_paused += credit;
    audit->paused_until = fmax(audit->paused_until, end);
}

static void note_failure(struct audit *audit, struct caller *caller, struct call_result result) {
    bool garbled = result.ending == ENDING_CUT_OFF || result.ending == ENDING_MALFORMED;
    audit->last_failure = backend_failure(&audit->arena, result);
    if (result.adapted)
        return;
    if (result.ending == ENDING_RATE_LIMITED)
        pause_all(audit,
                  fmin(longest_pause,
                       result.pause > 0 ? result.pause : usual_pause * (1 << caller->failures)));
    caller->next_call = now() + (garbled ? 0 : first_pause * (1 << caller->failures));
    if (result.ending == ENDING_REFUSED || ++audit->failures_in_a_row == MAX_FAILURES_IN_A_ROW)
        audit->metrics.stopped_because =
            result.ending == ENDING_REFUSED ? "the backend refused" : "the backend kept failing";
    if (++caller->failures == TRIES_PER_CARD)
        release(audit, caller);
}

static void finish_call(struct audit *audit, struct caller *caller) {
    struct arena *arena = &caller->arena;
    SCOPED(buffer) errors = {0};
    struct call_result result = backend_answer(&audit->link, arena, &caller->task);
    bool replied = result.ending == ENDING_USABLE || result.ending == ENDING_CUT_OFF ||
                   result.ending == ENDING_MALFORMED;
    caller->calling = false;
    audit->metrics.replies[result.ending]++;
    audit->metrics.tokens -= caller->charged;
    audit->metrics.tokens += result.tokens ? result.tokens % UINT32_MAX
                             : replied     ? tokens_of(caller->prompt.text) + tokens_of(result.text)
                             : result.ending == ENDING_TIMED_OUT ? tokens_of(caller->prompt.text)
                                                                 : 0;
    log_tail(&caller->errors, 0, &errors);
    write_log(audit, caller, ending_names[result.ending],
              arena_printf(arena, "%s\n%s", result.text,
                           backend_mask(&audit->link, arena, buffer_view(&errors))));
    if (result.ending != ENDING_USABLE) {
        note_failure(audit, caller, result);
        return;
    }
    audit->failures_in_a_row = 0;
    struct card_history *history = &caller->card->history;
    audit->metrics.cards += !history->last_run || strcmp(history->last_run, audit->gate->id) != 0;
    history->asked++;
    history->reply = result.text;
    audit_store(audit, COLLECTION_CARDS, card_fields, caller->card);
}

static void tick(void *context) {
    struct audit *audit = context;
    FOR_EACH(caller, audit->callers) {
        log_cap(&caller->errors);
        if (caller->calling && task_poll(&caller->task, caller->deadline))
            finish_call(audit, caller);
        else if (!caller->calling && caller->card && caller->prompt.text &&
                 !caller->card->history.reply &&
                 now() >= fmax(caller->next_call, audit->paused_until))
            call(audit, caller);
    }
}

static void begin(struct audit *audit) {
    const char *folder = audit->gate->folder;
    audit->begun = true;
    audit_note(audit, folder_make(folder, &audit->error) &&
                          lock_acquire(&audit->lock, path_join(&audit->arena, folder, "audit.lock"),
                                       &audit->error));
    struct cards stored = audit_stored_cards(audit, &audit->arena);
    for (size_t i = 0; i < stored.count; i++)
        proposals_add_words(audit, &stored.items[i]);
    reviews_load(audit);
}

static bool take_step(struct audit *audit, double deadline) {
    struct caller *idle = NULL;
    if (now() >= deadline || events_interrupt() || audit->gate->finding_store.failed ||
        (!audit->direct &&
         now() < audit->gate->started +
                     fmin(longest_warm_up, warm_up_share * audit->gate->request.box)))
        return false;
    if (!audit->begun)
        begin(audit);
    FOR_EACH(caller, audit->callers) {
        if (caller->card && caller->card->history.reply) {
            caller->prompt.text = NULL;
            if (!proposals_judge(audit, &caller->arena, caller->card, deadline) && now() < deadline)
                audit->metrics.stopped_because = "a proposal could not be probed";
            release(audit, caller);
            return true;
        }
        idle = idle || caller->card || now() < caller->next_call ? idle : caller;
    }
    double allowance = fmax(least_idle_seconds, idle_share * (now() - audit->gate->started));
    if (!idle || (audit->metrics.stopped_because && audit->metrics.calls) ||
        (!audit->direct && audit->idle_seconds > allowance))
        return false;
    if (now() >= audit->next_ranking) {
        double start = now();
        cards_rank(audit, start + (deadline - start) / 2);
        audit->next_ranking = now() + fmax(least_ranking_gap, (now() - start) / ranking_share);
    }
    idle->prompt.text = NULL;
    if (!(idle->card = audit->metrics.stopped_because ? NULL : cards_lease(audit, &idle->arena)))
        idle->next_call = now() + least_ranking_gap / 2;
    else if (!idle->card->history.reply)
        idle->prompt = prompt_write(audit, &idle->arena, idle->card, deadline);
    return idle->card != NULL;
}

static bool work(void *context, double deadline) {
    struct audit *audit = context;
    double start = now();
    uint64_t kept = audit->metrics.kept;
    bool worked = take_step(audit, deadline);
    audit->idle_seconds = audit->metrics.kept > kept ? 0 : audit->idle_seconds + now() - start;
    return worked;
}

const char *audit_withheld_warning(const struct audit *audit, struct arena *arena) {
    struct strings names = map_keys(arena, &audit->withheld);
    bool more = names.count > NAMED_FILES;
    if (more)
        names.items[names.count = NAMED_FILES] = NULL;
    return names.count
               ? arena_printf(arena, "not sent to the model, because git does not track them: %s%s",
                              strings_join(arena, names, ", "), more ? " and more" : "")
               : NULL;
}

static struct blocker report(void *context, struct arena *arena, struct receipt *receipt) {
    struct audit *audit = context;
    const char *warning = audit_withheld_warning(audit, arena);
    receipt->command = RECEIPT_AUDIT;
    receipt->audit = &audit->metrics;
    receipt->reports = reviews_conclude(audit, receipt->findings);
    if (warning)
        strings_add(arena, &receipt->warnings, warning);
    if (audit->metrics.replies[ENDING_USABLE] || !audit->gate->ended)
        return (struct blocker){0};
    const char *why = audit->last_failure ? audit->last_failure : audit->metrics.stopped_because;
    if (!why)
        why = audit->metrics.calls ? "the box ended before it answered" : "nothing was asked";
    return (struct blocker){
        arena_printf(&audit->arena, "the model gave no usable reply in %" PRIu64 " call%s: %s",
                     audit->metrics.calls, plural(audit->metrics.calls), why),
        arena_printf(&audit->arena,
                     "read %s/audit.1.log; `audit --dry-run` shows what is sent, and where",
                     audit->gate->folder)};
}

bool audit_open(struct audit *audit, struct gate *gate, struct connection link, bool direct,
                struct error *error) {
    *audit = (struct audit){gate, .link = link, .settings = *link.settings, .direct = direct};
    struct arena *arena = &audit->arena;
    audit->link.helper = path_join(arena, gate->builder.toolchain.support_folder, HTTP_PROGRAM);
    audit->callers.count = audit->settings.workers;
    audit->callers.items = arena_take(arena, audit->callers.count * sizeof(struct caller));
    gate->audit_hook = (struct audit_hook){tick, work, report, audit};
    audit->metrics.backend = backend_name(&audit->link, arena);
    audit->metrics.model = audit->settings.backend.model;
    struct tree tree = tree_list(arena);
    for (size_t i = 0; i < tree.files.count; i++)
        map_put_number(&audit->files, tree.files.items[i], i < tree.tracked);
    FOR_EACH(run, *gate)
        if (target_run_is_fit(run) && !run->falls_back &&
            !kind_of(run->target)->measuring->not_audited)
            *LIST_PUSH(arena, &audit->subjects) =
                (struct subject){run, .coverage_run.build.target = run->target};
    audit->coverage_runs = (struct coverage_run **)arena_take(
        arena, (audit->subjects.count + 1) * sizeof *audit->coverage_runs);
    for (size_t i = 0; i < audit->subjects.count; i++)
        audit->coverage_runs[i] = &audit->subjects.items[i].coverage_run;
    return prompt_load(audit, error) &&
           coverage_runs_open(&gate->builder, audit->coverage_runs, audit->subjects.count, error);
}

void audit_close(struct audit *audit) {
    FOR_EACH(caller, audit->callers) {
        if (caller->calling)
            task_poll(&caller->task, 0);
        if (caller->card)
            release(audit, caller);
        buffer_release(&caller->task.output);
        log_close(&caller->errors);
    }
    FOR_EACH(subject, audit->subjects) {
        coverage_run_close(&subject->coverage_run);
        map_release(&subject->measured);
        map_release(&subject->proposed);
    }
    map_release(&audit->files);
    map_release(&audit->sources);
    map_release(&audit->withheld);
    arena_release(&audit->ranking_arena);
    lock_close(&audit->lock);
    arena_release(&audit->arena);
    *audit = (struct audit){0};
}

struct cards audit_plan(struct audit *audit) {
    struct arena *arena = &audit->arena;
    double deadline = now() + audit->gate->request.box;
    uint64_t tokens = 0;
    reviews_load(audit);
    cards_rank(audit, deadline);
    struct cards plan = {0}, stored = audit_stored_cards(audit, arena);
    for (size_t i = 0; i < audit->ranking.count && plan.count < audit->settings.max_calls; i++) {
        struct card card = audit->ranking.items[i], with_history = card;
        if (!card_add_history(audit, &with_history, stored))
            continue;
        struct prompt prompt = prompt_write(audit, arena, &with_history, deadline);
        card.prompt = prompt.text;
        if ((tokens += tokens_of(card.prompt) + audit->link.reply_tokens) >
            audit->settings.max_tokens)
            break;
        if (audit->settings.backend.url)
            card.request = backend_request(&audit->link, arena, prompt);
        *LIST_PUSH(arena, &plan) = card;
    }
    return plan;
}

void audit_ask_directly(struct audit *audit) {
    struct gate *gate = audit->gate;
    for (bool busy = true;
         busy && now() < gate->started + gate->request.box + audit->metrics.seconds_paused &&
         !events_interrupt() && !gate->finding_store.failed;) {
        tick(audit);
        if (!work(audit, gate->started + gate->request.box + audit->metrics.seconds_paused))
            events_wait(now() + look_seconds, NULL, 0);
        busy = !audit->metrics.stopped_because;
        FOR_EACH(caller, audit->callers)
            busy |= caller->card != NULL;
    }
}
