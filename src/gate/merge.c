#include "gate/merge.h"

#include "base/digest.h"
#include "base/files.h"
#include "base/text.h"
#include "corpus/folder.h"
#include "gate/join.h"
#include "gate/receipt_json.h"
#include "gate/run.h"
#include "os/events.h"
#include "triage/transfer.h"

#include <inttypes.h>
#include <sys/stat.h>

enum { MAX_NAMED_SHARDS = 8 };

struct merging {
    struct finding_store *store;
    struct arena *arena;
    const char *state; /* ours */
    struct receipt *joined;
    struct strings runs, shards; /* of the receipts that count */
    const struct receipt *first; /* likewise */
    size_t skipped;
    struct circumstances run;
};

static double written_at(const char *path) {
    struct stat status;
    return stat(path, &status) == 0
               ? (double)status.st_mtim.tv_sec + (double)status.st_mtim.tv_nsec / 1e9
               : 0;
}

/* An id has its time in seconds; within one second, the files' own times decide. The receipts of
 * earlier merges are skipped. NULL if the last one is unreadable. */
static struct receipt *last_receipt(struct arena *arena, const char *state) {
    const char *runs = path_join(arena, state, "runs"), *best_id = NULL;
    struct strings ids = folder_list(arena, runs);
    struct receipt *best = NULL;
    double best_time = 0;
    for (size_t i = ids.count;
         i-- > 0 && (!best_id || strncmp(best_id, ids.items[i], RUN_ID_TIME_BYTES) == 0);) {
        const char *path = arena_printf(arena, "%s/%s/receipt.json", runs, ids.items[i]);
        struct receipt *receipt = receipt_load(arena, path);
        if (!(receipt && receipt->parts.count) && (!best_id || written_at(path) > best_time)) {
            best = receipt;
            best_id = ids.items[i];
            best_time = written_at(path);
        }
    }
    return best;
}

static const char *shard_of(const struct receipt *receipt) {
    return receipt->scope.shard ? receipt->scope.shard : "1/1";
}

static uint64_t shard_count(const struct receipt *receipt) {
    return bytes_number(bytes_after(bytes_of(shard_of(receipt)), "/"), 10);
}

/* Why the receipt says nothing about the code that is being judged; NULL if it counts. */
static const char *why_not_counted(const struct merging *merging, const struct receipt *receipt) {
    if (!receipt)
        return "has no receipt that can be read";
    const struct receipt *first = merging->first ? merging->first : receipt;
    const char *commit = merging->store->commit ? merging->store->commit : first->commit;
    if (strcmp(or_empty(receipt->commit), or_empty(commit)) != 0)
        return arena_printf(merging->arena, "is from another commit: %.10s, not %.10s",
                            receipt->commit ? receipt->commit : "none", commit ? commit : "none");
    if (strcmp(or_empty(receipt->scope.base_commit), or_empty(first->scope.base_commit)) != 0)
        return "was compared with another base";
    if (shard_count(receipt) != shard_count(first) || receipt->command != first->command)
        return arena_printf(merging->arena, "is shard %s of another split or command",
                            shard_of(receipt));
    return NULL;
}

static void keep_first(struct blocker *blocker, const char *reason, const char *fix) {
    *blocker = blocker_or(*blocker, (struct blocker){reason, fix});
}

/* Whether the shard is inconclusive for a reason that its targets and findings do not give. */
static bool has_own_shortfall(const struct receipt *receipt) {
    bool passed = false;
    FOR_EACH(target, receipt->targets) {
        if (target->verdict.name == VERDICT_INCONCLUSIVE)
            return false;
        passed |= target->verdict.name == VERDICT_PASS;
    }
    return passed && receipt->verdict.name == VERDICT_INCONCLUSIVE;
}

static void count_receipt(struct merging *merging, const struct receipt *receipt) {
    struct arena *arena = merging->arena;
    struct verdict verdict = receipt->verdict;
    merging->first = merging->first ? merging->first : receipt;
    strings_add(arena, &merging->runs, receipt->run);
    strings_add(arena, &merging->shards, shard_of(receipt));
    merging->skipped += verdict.name == VERDICT_SKIPPED;
    if (!receipt->complete)
        keep_first(&merging->run.unfinished,
                   arena_printf(arena, "shard %s did not finish", shard_of(receipt)),
                   "run it again");
    else if (verdict.name == VERDICT_SKIPPED || has_own_shortfall(receipt))
        keep_first(&merging->run.shortfall,
                   arena_printf(arena, "shard %s: %s", shard_of(receipt), verdict.why.reason),
                   verdict.why.fix);
    join_add(arena, merging->joined, receipt, ORDER_BESIDE);
}

static void take_state(struct merging *merging, const char *typed) {
    struct arena *arena = merging->arena;
    const char *inner = path_join(arena, typed, ".fuzzgate"),
               *state = path_is_folder(inner) ? inner : typed;
    const struct receipt *receipt = last_receipt(arena, state);
    const char *foreign = why_not_counted(merging, receipt);
    *LIST_PUSH(arena, &merging->joined->parts) = (struct merged_part){
        typed, receipt ? receipt->run : NULL, receipt ? shard_of(receipt) : NULL,
        foreign ? "not-counted" : verdict_names[receipt->verdict.name],
        foreign ? foreign : receipt->verdict.why.reason};
    if (foreign)
        keep_first(&merging->run.unfinished, arena_printf(arena, "%s %s", typed, foreign),
                   "run that shard again, on this commit, and pass its state folder");
    else if (!strings_contain(merging->runs, receipt->run))
        count_receipt(merging, receipt);
    if (path_is_folder(state) &&
        strcmp(path_absolute(arena, state), path_absolute(arena, merging->state)) != 0) {
        transfer_findings(merging->store, state,
                          foreign ? (struct findings){0} : receipt->findings);
        struct error error;
        finding_store_note(merging->store, corpus_copy_all(state, merging->state, &error), &error);
    }
}

static void find_missing(struct arena *arena, struct merging *merging) {
    struct strings missing = {0};
    uint64_t count = merging->first ? shard_count(merging->first) : 0;
    for (uint64_t i = 1; i <= count && missing.count < MAX_NAMED_SHARDS; i++) {
        const char *shard = arena_printf(arena, "%" PRIu64 "/%" PRIu64, i, count);
        if (!strings_contain(merging->shards, shard))
            strings_add(arena, &missing, shard);
    }
    if (missing.count)
        keep_first(&merging->run.unfinished,
                   arena_printf(arena, "missing shard%s: %s%s", plural(missing.count),
                                strings_join(arena, missing, ", "),
                                missing.count == MAX_NAMED_SHARDS ? " and perhaps more" : ""),
                   "run what is missing, and pass the state folders of all");
}

/* The same parts give the same id. */
static const char *id_of(struct arena *arena, const struct receipt *joined) {
    struct strings runs = {0};
    FOR_EACH(part, joined->parts)
        strings_add_once(arena, &runs, or_empty(part->run));
    strings_sort(&runs);
    return arena_printf(arena, "%.*s-m%.5s", RUN_ID_TIME_BYTES,
                        *runs.items[runs.count - 1] ? runs.items[runs.count - 1] : "0",
                        digest_sha1(bytes_of(strings_join(arena, runs, " "))).hex);
}

static void recount_corpora(struct merging *merging) {
    FOR_EACH(target, merging->joined->targets) {
        SCOPED(arena) scratch = {0};
        struct strings files = {0};
        const char *folder =
            arena_printf(merging->arena, "%s/corpus/%s", merging->state, target->result.name);
        if (target->has_corpus && folder_names(&scratch, folder, &files, &(struct error){0})) {
            target->corpus = files.count;
            target->corpus_dir = folder;
        }
    }
}

struct receipt *merge_states(struct finding_store *store, struct strings states) {
    struct arena *arena = &store->project->arena;
    struct receipt *receipt = join_open(arena, "");
    struct merging merging = {store, arena, store->project->state, receipt};
    for (size_t i = 0; i < states.count; i++)
        take_state(&merging, states.items[i]);
    find_missing(arena, &merging);
    recount_corpora(&merging);
    if (events_interrupt() || store->failed)
        keep_first(&merging.run.unfinished,
                   store->failed ? store->failure.message : "the merge was interrupted",
                   "merge again");
    if (merging.skipped && merging.skipped == merging.runs.count)
        merging.run.skipped = merging.first->verdict.why.reason;
    receipt->run = id_of(arena, receipt);
    receipt->scope.shard = NULL;
    receipt->complete = !merging.run.unfinished.reason;
    receipt_conclude(arena, receipt, &store->project->config, merging.run);
    transfer_paths(arena, store, receipt->findings);
    receipt_store(store, receipt);
    return receipt;
}
