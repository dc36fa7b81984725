#include "draft/model_drafts.h"

#include "base/files.h"
#include "base/text.h"
#include "base/units.h"
#include "draft/layout.h"
#include "draft/ranking.h"
#include "os/events.h"
#include "os/offline.h"

#include <fcntl.h>

enum { MAX_HARNESSES = 3, TRIES_PER_HARNESS = 4, CALLS_PER_TRY = 3, NAMED_FUNCTIONS = 8 };

static const double usual_pause = 2, longest_pause = 120;

static const char c_form[] = "#include <stddef.h>\n#include <stdint.h>\n\n"
                             "%sint LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {\n"
                             "    return 0;\n}\n";

static bool can_afford(struct author *author, const char *prompt) {
    const struct audit_settings *settings = author->link->settings;
    if (author->calls == settings->max_calls)
        author->stopped_because = "`max_calls` is reached";
    else if (author->tokens + tokens_of(prompt) + author->link->reply_tokens > settings->max_tokens)
        author->stopped_because = "`max_tokens` is reached";
    return !author->stopped_because && !events_interrupt();
}

static struct call_result call(struct author *author, struct arena *arena, const char *prompt) {
    SCOPED(task) task = {0};
    SCOPED_FD int errors = open("/dev/null", O_WRONLY | O_CLOEXEC);
    struct error error;
    author->calls++;
    if (!backend_call(author->link, &task, (struct prompt){prompt, REPLY_HARNESS}, errors, &error))
        return (struct call_result){ENDING_REFUSED, arena_text(arena, error.message)};
    task_wait(&task, now() + author->link->settings->timeout);
    struct call_result result = backend_answer(author->link, arena, &task);
    author->tokens +=
        result.tokens ? result.tokens % UINT32_MAX : tokens_of(prompt) + tokens_of(result.text);
    return result;
}

/* False, with the reason in `author`, if it gave no harness. */
static bool ask(struct author *author, struct arena *arena, const char *prompt,
                struct reply *reply) {
    const char *failure = NULL;
    for (int failures = 0; failures < CALLS_PER_TRY && can_afford(author, prompt);) {
        struct call_result result = call(author, arena, prompt);
        if (result.ending == ENDING_USABLE &&
            reply_read(arena, result.text, reply) == ENDING_USABLE && *reply->harness.text)
            return true;
        failure = result.ending == ENDING_USABLE ? "its reply had no harness"
                                                 : backend_failure(arena, result);
        failures += result.ending == ENDING_REFUSED ? CALLS_PER_TRY : !result.adapted;
        double until = now() + fmin(longest_pause, result.pause > 0 ? result.pause : usual_pause);
        while (result.ending == ENDING_RATE_LIMITED && now() < until && !events_interrupt())
            events_wait(until, NULL, 0);
    }
    author->stopped_because = author->stopped_because ? author->stopped_because : failure;
    return false;
}

static bool try_offline(struct shortlist *shortlist, struct draft *draft, struct error *error) {
    struct workspace *workspace = shortlist->workspace;
    if (!offline_begin(workspace->arena, workspace->folder, workspace->project->cache, error))
        return false;
    bool ok = shortlist_try(shortlist, (struct drafts){&draft, 1, 1}, error);
    offline_end();
    /* Nothing may build it once the confinement has ended. */
    path_remove(or_empty(draft->trial_path));
    return ok;
}

/* The model's word for the function counts only if it is one of the project's. */
static struct draft *draft_of(struct shortlist *shortlist, const struct commission *commission,
                              struct reply reply, struct drafts others) {
    struct arena *arena = shortlist->workspace->arena;
    struct draft *draft = arena_take(arena, sizeof *draft);
    *draft = (struct draft){commission->functions.items[0], .entry = commission->entry,
                            .text = reply.harness.text, .is_model_written = true};
    FOR_EACH(function, shortlist->library.api)
        if (strcmp(api_name(arena, function), reply.harness.function) == 0)
            draft->function = reply.harness.function;
    draft_lay_out(shortlist->workspace, others, draft);
    return draft;
}

static const char *example_for(struct shortlist *shortlist, const struct commission *commission,
                               struct drafts tried) {
    struct draft plain = {.entry = commission->entry};
    if (!plain.entry)
        return arena_printf(shortlist->workspace->arena, c_form,
                            shortlist->library.api.is_cxx ? "extern \"C\" " : "");
    draft_lay_out(shortlist->workspace, tried, &plain);
    return plain.layout.versions.items->text;
}

static bool write_one(struct author *author, struct shortlist *shortlist,
                      struct commission commission, struct drafts *tried, struct error *error) {
    struct arena *arena = shortlist->workspace->arena;
    struct draft *draft = NULL;
    struct reply reply;
    author->announce(
        arena_printf(arena, "asking the model for a harness of %s", commission.functions.items[0]));
    commission.example = example_for(shortlist, &commission, *tried);
    for (int i = 0;
         i < TRIES_PER_HARNESS && (!draft || draft->state == DRAFT_DROPPED) &&
         ask(author, arena, briefing_prompt(&author->briefing, shortlist, &commission), &reply);
         i++) {
        struct draft *next = draft_of(shortlist, &commission, reply, *tried);
        if (draft)
            next->setbacks = draft->setbacks;
        commission.last_try = draft = next;
        if (!try_offline(shortlist, draft, error))
            return false;
    }
    if (draft)
        *LIST_PUSH(arena, tried) = draft;
    return true;
}

static bool is_done(struct drafts tried, const char *function) {
    FOR_EACH(draft, tried)
        if (strcmp((*draft)->function, function) == 0 &&
            ((*draft)->is_model_written || (*draft)->state == DRAFT_PROVEN))
            return true;
    return false;
}

static struct commission next_commission(struct shortlist *shortlist, struct strings wanted,
                                         struct drafts tried, struct strings *asked) {
    struct arena *arena = shortlist->workspace->arena;
    SCOPED(map) reached = functions_reached(&shortlist->covered);
    struct entries entries = entries_rank_all(arena, &shortlist->library, &reached);
    double least = (double)coverage_map_totals(&shortlist->covered).lines.covered * LEAST_GAIN;
    struct commission commission = {0};
    FOR_EACH(entry, entries) {
        if (is_done(tried, entry->name) || strings_contain(*asked, entry->name) ||
            (wanted.count ? !strings_contain(wanted, entry->name) : entry->score <= least))
            continue;
        if (!commission.functions.count) {
            strings_add(arena, asked, entry->name);
            commission.entry = entry->point;
        }
        strings_add(arena, &commission.functions, entry->name);
        if (wanted.count || entry->point || commission.functions.count == NAMED_FUNCTIONS)
            break;
    }
    return commission;
}

bool author_write(struct author *author, struct shortlist *shortlist, struct strings wanted,
                  struct drafts *tried, struct error *error) {
    struct strings asked = {0};
    author->stopped_because = offline_absence();
    while (!author->stopped_because && !events_interrupt() &&
           (wanted.count || asked.count < MAX_HARNESSES)) {
        struct commission commission = next_commission(shortlist, wanted, *tried, &asked);
        if (!commission.functions.count)
            break;
        if (!write_one(author, shortlist, commission, tried, error))
            return false;
    }
    return true;
}
