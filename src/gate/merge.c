#include "gate/merge.h"

#include "base/digest.h"
#include "base/events.h"
#include "base/files.h"
#include "base/text.h"
#include "corpus/folder.h"
#include "gate/join.h"
#include "triage/transfer.h"

#include <stdlib.h>
#include <sys/stat.h>

enum { MAX_NAMED_SHARDS = 8 };

struct merging {
    struct ledger *ledger;
    struct arena *arena;
    struct join join;
    json_t *runs, *shards, *parts; /* the first two are sets */
    const json_t *first;           /* of the receipts that count */
    uint64_t count;                /* of the shards that there should be */
    size_t skipped;
    struct circumstances run;
};

static double written_at(const char *path) {
    struct stat status;
    return stat(path, &status) == 0
               ? (double)status.st_mtim.tv_sec + (double)status.st_mtim.tv_nsec / 1e9
               : 0;
}

/* An id has its time in seconds; within one, the files' own times decide. NULL if it is unreadable.
 */
static json_t *last_receipt(const char *state) {
    struct arena arena = {0};
    struct strings ids = {0};
    const char *runs = path_join(&arena, state, "runs"), *best_id = NULL;
    json_t *best = NULL;
    double best_time = 0;
    bool listed = folder_names(&arena, runs, &ids, &(struct error){0});
    for (size_t i = listed ? ids.count : 0;
         i-- > 0 && (!best_id || strncmp(best_id, ids.items[i], RUN_ID_TIME_BYTES) == 0);) {
        const char *path = arena_printf(&arena, "%s/%s/receipt.json", runs, ids.items[i]);
        json_t *receipt = json_read_file(path);
        if (!json_object_get(receipt, "parts") && (!best_id || written_at(path) > best_time)) {
            json_decref(best);
            best = receipt_is_sound(receipt) ? json_incref(receipt) : NULL;
            best_id = ids.items[i];
            best_time = written_at(path);
        }
        json_decref(receipt);
    }
    arena_release(&arena);
    return best;
}

static const char *scope_text(const json_t *receipt, const char *key) {
    return json_text(json_object_get(receipt, "scope"), key);
}

static const char *shard_of(const json_t *receipt) {
    return *scope_text(receipt, "shard") ? scope_text(receipt, "shard") : "1/1";
}

static uint64_t shard_count(const json_t *receipt) {
    return bytes_number(bytes_after(bytes_of(shard_of(receipt)), "/"), 10);
}

/* Why the receipt says nothing about the code that is being judged; NULL if it does. */
static const char *foreignness(const struct merging *merging, const json_t *receipt) {
    const json_t *first = merging->first ? merging->first : receipt;
    const char *commit =
        merging->ledger->commit ? merging->ledger->commit : json_text(first, "commit");
    if (!receipt)
        return "has no receipt that can be read";
    if (strcmp(json_text(receipt, "commit"), commit) != 0)
        return arena_printf(merging->arena, "is from another commit: %.10s, not %.10s",
                            *json_text(receipt, "commit") ? json_text(receipt, "commit") : "none",
                            *commit ? commit : "none");
    if (strcmp(scope_text(receipt, "base_commit"), scope_text(first, "base_commit")) != 0)
        return "was compared with another base";
    if (shard_count(receipt) != shard_count(first) ||
        !json_text_is(receipt, "command", json_text(first, "command")))
        return arena_printf(merging->arena, "is shard %s of another split or command",
                            shard_of(receipt));
    return NULL;
}

static void lack(struct obstacle *obstacle, const char *reason, const char *fix) {
    if (!obstacle->reason)
        *obstacle = (struct obstacle){reason, fix};
}

static bool has_inconclusive_target(const json_t *receipt) {
    const json_t *target;
    JSON_EACH(target, json_object_get(receipt, "targets"))
        if (json_text_is(target, "verdict", "inconclusive"))
            return true;
    return false;
}

static void count_receipt(struct merging *merging, json_t *receipt) {
    struct arena *arena = merging->arena;
    const char *why =
        arena_printf(arena, "shard %s: %s", shard_of(receipt), json_text(receipt, "reason"));
    merging->first = merging->first ? merging->first : receipt;
    merging->count = shard_count(receipt);
    json_object_set(merging->runs, json_text(receipt, "run"), receipt);
    json_object_set_new(merging->shards, shard_of(receipt), json_true());
    merging->skipped += json_text_is(receipt, "verdict", "skipped");
    if (!json_is_true(json_object_get(receipt, "complete")))
        lack(&merging->run.unfinished,
             arena_printf(arena, "shard %s did not finish", shard_of(receipt)), "run it again");
    else if (json_text_is(receipt, "verdict", "skipped") ||
             (json_text_is(receipt, "verdict", "inconclusive") &&
              !has_inconclusive_target(receipt) &&
              !text_starts(json_text(receipt, "reason"), "no target was run")))
        lack(&merging->run.shortfall, why, json_text(receipt, "fix"));
    join_add(&merging->join, receipt, ORDER_BESIDE);
}

static void take_state(struct merging *merging, const char *typed) {
    struct arena *arena = merging->arena;
    const char *inner = path_join(arena, typed, ".fuzzgate"),
               *state = path_is_folder(inner) ? inner : typed;
    json_t *receipt = last_receipt(state), *part = json_object();
    const char *foreign = foreignness(merging, receipt);
    json_put_text(part, "state", typed);
    json_put_text(part, "run", receipt ? json_text(receipt, "run") : NULL);
    json_put_text(part, "shard", receipt ? shard_of(receipt) : NULL);
    json_put_text(part, "verdict", foreign ? "not-counted" : json_text(receipt, "verdict"));
    json_put_text(part, "reason", foreign ? foreign : json_text(receipt, "reason"));
    json_array_append_new(merging->parts, part);
    if (foreign)
        lack(&merging->run.unfinished, arena_printf(arena, "%s %s", typed, foreign),
             "run that shard again, on this commit, and pass its state folder");
    else if (!json_object_get(merging->runs, json_text(receipt, "run")))
        count_receipt(merging, receipt);
    if (path_is_folder(state) &&
        strcmp(path_absolute(arena, state),
               path_absolute(arena, merging->ledger->project->state)) != 0) {
        transfer_findings(merging->ledger, state,
                          foreign ? NULL : json_object_get(receipt, "findings"));
        struct error error;
        ledger_note(merging->ledger,
                    corpus_copy_all(state, merging->ledger->project->state, &error), &error);
    }
    json_decref(receipt);
}

static void find_missing(struct merging *merging) {
    struct strings missing = {0};
    for (uint64_t i = 1; i <= merging->count && missing.count < MAX_NAMED_SHARDS; i++) {
        const char *shard = arena_printf(merging->arena, "%llu/%llu", (unsigned long long)i,
                                         (unsigned long long)merging->count);
        if (!json_object_get(merging->shards, shard))
            strings_add(merging->arena, &missing, shard);
    }
    if (missing.count)
        lack(&merging->run.unfinished,
             arena_printf(merging->arena, "missing shard%s: %s%s", plural(missing.count),
                          strings_join(merging->arena, missing, ", "),
                          missing.count == MAX_NAMED_SHARDS ? " and perhaps more" : ""),
             "run what is missing, and pass the state folders of all");
}

/* The same parts give the same id. */
static const char *id_of(struct merging *merging) {
    struct strings runs = {0};
    const json_t *part;
    JSON_EACH(part, merging->parts)
        if (!strings_contain(runs, json_text(part, "run")))
            strings_add(merging->arena, &runs, json_text(part, "run"));
    strings_sort(&runs);
    return arena_printf(merging->arena, "%.*s-m%.5s", RUN_ID_TIME_BYTES,
                        *runs.items[runs.count - 1] ? runs.items[runs.count - 1] : "0",
                        digest_sha1(bytes_of(strings_join(merging->arena, runs, " "))).hex);
}

static void recount_corpora(struct merging *merging) {
    for (void *at = json_object_iter(merging->join.targets); at;
         at = json_object_iter_next(merging->join.targets, at)) {
        struct arena arena = {0};
        struct strings files = {0};
        json_t *target = json_object_iter_value(at);
        const char *folder = arena_printf(&arena, "%s/corpus/%s", merging->ledger->project->state,
                                          json_text(target, "name"));
        if (json_object_get(target, "corpus") &&
            folder_names(&arena, folder, &files, &(struct error){0})) {
            json_put_count(target, "corpus", files.count);
            json_put_text(target, "corpus_dir", folder);
        }
        arena_release(&arena);
    }
}

json_t *merge_states(struct ledger *ledger, struct strings states) {
    struct merging merging = {ledger,        &ledger->project->arena, join_open(""),
                              json_object(), json_object(),           json_array()};
    for (size_t i = 0; i < states.count; i++)
        take_state(&merging, states.items[i]);
    find_missing(&merging);
    recount_corpora(&merging);
    if (events_interrupt() || ledger->failed)
        lack(&merging.run.unfinished,
             ledger->failed ? ledger->failure.message : "the merge was interrupted", "merge again");
    if (merging.skipped && merging.skipped == json_object_size(merging.runs))
        merging.run.skipped = json_text(merging.first, "reason");
    json_t *receipt = merging.join.receipt;
    json_put_text(receipt, "run", id_of(&merging));
    json_object_del(json_object_get(receipt, "scope"), "shard");
    json_object_set_new(receipt, "complete", json_boolean(!merging.run.unfinished.reason));
    json_object_set_new(receipt, "parts", merging.parts);
    join_close(&merging.join, &ledger->project->config, merging.run);
    transfer_paths(ledger, json_object_get(receipt, "findings"));
    ledger_put_run(ledger, receipt);
    json_decref(merging.runs);
    json_decref(merging.shards);
    return receipt;
}
