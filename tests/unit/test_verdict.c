#include "unit.h"

#include "gate/conclusion.h"
#include "gate/join.h"
#include "gate/receipt_json.h"

static const struct blocker trouble = {"trouble", "its fix"};

static struct target_evidence whole_evidence(struct arena *arena) {
    struct target_evidence evidence = {.built = true,
                                       .executions = 9000,
                                       .edges = 40,
                                       .behaviours = 9,
                                       .seeds = 50,
                                       .seeds_run = 50,
                                       .triaged = true,
                                       .books = {30, {1, 29}},
                                       .has_known_findings = true};
    *LIST_PUSH(arena, &evidence.engines) = (struct engine_evidence){"native", false, 8000, 7000};
    *LIST_PUSH(arena, &evidence.sanitizers) = (struct sanitizer_evidence){"address", 900, 2, 0.5};
    *LIST_PUSH(arena, &evidence.sanitizers) = (struct sanitizer_evidence){"thread", 100, 1, 0};
    return evidence;
}

enum { LOSSES = 20 };

/* Takes one piece of evidence away, and returns the proof that rests on it. */
static enum proof_name lose(struct target_evidence *evidence, size_t loss) {
    switch (loss) {
    case 0:
        return evidence->built = false, PROOF_RIGHT_CODE;
    case 1:
        return evidence->wrong_code = trouble, PROOF_RIGHT_CODE;
    case 2:
        return evidence->executions = 0, PROOF_SEEN_CODE;
    case 3:
        return evidence->edges = 0, PROOF_SEEN_CODE;
    case 4:
        return evidence->behaviours = 0, PROOF_SEEN_CODE;
    case 5:
        return evidence->unseen_code = trouble, PROOF_SEEN_CODE;
    case 6:
        return evidence->lost_coverage = trouble, PROOF_SEEN_CODE;
    case 7:
        return evidence->unmet_oracle = trouble, PROOF_SEEN_CODE;
    case 8:
        return evidence->leaks_unchecked = true, PROOF_SEEN_CODE;
    case 9:
        return evidence->seeds_run = 49, PROOF_SEEDS;
    case 10:
        return evidence->unrun_seeds = trouble, PROOF_SEEDS;
    case 11:
        return evidence->engines.items->fuzzed = 4, PROOF_FUZZED;
    case 12:
        return evidence->engines.items->accepted = 0, PROOF_FUZZED;
    case 13:
        return evidence->sanitizers.items[1].fuzzed = 0, PROOF_FUZZED;
    case 14:
        return evidence->sanitizers.items->lost_seconds = 1.9, PROOF_FUZZED;
    case 15:
        return evidence->stopped = trouble, PROOF_FUZZED;
    case 16:
        return evidence->triaged = false, PROOF_BOOKS;
    case 17:
        return evidence->unchecked = trouble, PROOF_BOOKS;
    case 18:
        return evidence->books.observed = 31, PROOF_BOOKS;
    default:
        return evidence->books = (struct books){30, {1, 28, 0, 1}}, PROOF_BOOKS;
    }
}

static enum verdict_name judge(struct arena *arena, const struct target_evidence *evidence) {
    struct target_result result = {"t", .proofs = proofs_of(arena, evidence)};
    return verdict_for_target(arena, &result, (struct findings){0}, (struct verdict_policy){0})
        .name;
}

TEST(each_piece_of_evidence_carries_one_proof) {
    struct arena arena = {0};
    struct target_evidence whole = whole_evidence(&arena);
    assert_int_equal(judge(&arena, &whole), VERDICT_PASS);
    for (size_t loss = 0; loss < LOSSES; loss++) {
        struct target_evidence evidence = whole_evidence(&arena);
        enum proof_name name = lose(&evidence, loss);
        struct proof proof = proofs_of(&arena, &evidence).of[name];
        if (proof.state != PROOF_LACKING || !proof.why.reason || !proof.why.fix ||
            judge(&arena, &evidence) != VERDICT_INCONCLUSIVE)
            fail_msg("loss %zu", loss);
    }
    arena_release(&arena);
}

TEST(no_evidence_earns_no_proof) {
    struct arena arena = {0};
    for (enum feedback feedback = 0; feedback <= FEEDBACK_CASES; feedback++) {
        struct proofs proofs = proofs_of(&arena, &(struct target_evidence){.feedback = feedback});
        for (size_t i = 0; i < PROOF_COUNT; i++)
            assert_int_equal(proofs.of[i].state, PROOF_LACKING);
    }
    arena_release(&arena);
}

TEST(taking_evidence_away_never_makes_a_pass) {
    struct rng rng = {16};
    for (int round = 0; round < 3000; round++) {
        struct arena arena = {0};
        struct target_evidence evidence = whole_evidence(&arena);
        evidence.replay = rng_one_in(&rng, 3);
        evidence.feedback = (enum feedback)rng_below(&rng, FEEDBACK_CASES + 1);
        evidence.allow_constant = rng_one_in(&rng, 2);
        evidence.has_known_findings = rng_one_in(&rng, 2);
        struct proofs before = proofs_of(&arena, &evidence);
        for (int step = 0; step < 5; step++) {
            lose(&evidence, rng_below(&rng, LOSSES));
            struct proofs after = proofs_of(&arena, &evidence);
            for (size_t i = 0; i < PROOF_COUNT; i++)
                assert_true(after.of[i].state <= before.of[i].state);
            before = after;
        }
        arena_release(&arena);
    }
}

/* Passes, Lacks a proof, is Held, has No seeds, is in an Other shard. */
static struct target_result result_of(struct arena *arena, const char *name, char shape,
                                      size_t loss) {
    struct target_evidence evidence = whole_evidence(arena);
    if (shape == 'L')
        lose(&evidence, loss);
    enum absence absence = shape == 'H'   ? ABSENCE_HELD
                           : shape == 'N' ? ABSENCE_NO_SEEDS
                           : shape == 'O' ? ABSENCE_OTHER_SHARD
                                          : ABSENCE_NONE;
    return absence ? (struct target_result){name, absence, {absence_names[absence]}}
                   : (struct target_result){name, .proofs = proofs_of(arena, &evidence),
                                            .books = evidence.books};
}

static struct finding *finding_in(struct arena *arena, const char *target,
                                  enum finding_status status) {
    struct finding *finding = arena_take(arena, sizeof *finding);
    *finding = (struct finding){.crash.id = "0123456789", .status = status};
    strings_add(arena, &finding->targets, target);
    return finding;
}

TEST(a_run_passes_only_if_a_target_does_and_nothing_speaks_against_it) {
    enum { NO_FINDING = FINDING_FIXED };
    const struct {
        const char *targets;
        int finding;
        struct circumstances run;
        bool flaky_passes;
        enum verdict_name verdict;
        const char *reason;
    } cases[] = {
        {"PP", NO_FINDING, .verdict = VERDICT_PASS, "no new findings in 2 targets"},
        {"PH", FINDING_KNOWN, .verdict = VERDICT_PASS, "no new findings in 1 target"},
        {"PN", NO_FINDING, .verdict = VERDICT_PASS,
         "no new findings in 1 target; no seeds to replay in b"},
        {"NN", NO_FINDING, .verdict = VERDICT_INCONCLUSIVE, "there are no seeds to replay"},
        {"H", NO_FINDING, .verdict = VERDICT_INCONCLUSIVE, "no target was run"},
        {"", NO_FINDING, .verdict = VERDICT_INCONCLUSIVE, "no target was run"},
        {"PL", NO_FINDING, .verdict = VERDICT_INCONCLUSIVE, "b: trouble"},
        {"LL", NO_FINDING, .verdict = VERDICT_INCONCLUSIVE, "too little evidence from a, b"},
        {"LL", FINDING_NEW, .verdict = VERDICT_FAIL, "1 new finding in a"},
        {"P",
         FINDING_UNCONFIRMED,
         {.unfinished = trouble},
         .verdict = VERDICT_FAIL,
         "1 new finding in a"},
        {"P", FINDING_FLAKY, .verdict = VERDICT_INCONCLUSIVE,
         "a: 1 flaky crash: seen, but not reproduced"},
        {"P", FINDING_FLAKY, .flaky_passes = true, VERDICT_PASS, "no new findings in 1 target"},
        {"P", NO_FINDING, {.unfinished = trouble}, .verdict = VERDICT_INCONCLUSIVE, "trouble"},
        {"P", NO_FINDING, {.shortfall = trouble}, .verdict = VERDICT_INCONCLUSIVE, "trouble"},
        {"H", NO_FINDING, {.skipped = "out of scope"}, .verdict = VERDICT_SKIPPED, "out of scope"},
    };
    for (size_t i = 0; i < LENGTH(cases); i++) {
        struct arena arena = {0};
        struct target_results targets = {0};
        struct findings findings = {0};
        for (size_t t = 0; cases[i].targets[t]; t++)
            *LIST_PUSH(&arena, &targets) = result_of(&arena, t ? "b" : "a", cases[i].targets[t], 1);
        if (cases[i].finding != NO_FINDING)
            *LIST_PUSH(&arena, &findings) =
                finding_in(&arena, "a", (enum finding_status)cases[i].finding);
        struct verdict verdict = verdict_for_run(&arena, cases[i].run, targets, findings,
                                                 (struct verdict_policy){cases[i].flaky_passes});
        assert_string_equal(verdict.why.reason, cases[i].reason);
        assert_int_equal(verdict.name, cases[i].verdict);
        arena_release(&arena);
    }
}

/* It goes through JSON, as the receipt of a real shard does. */
static struct receipt *random_shard(struct arena *arena, struct rng *rng, bool *lacks) {
    struct receipt *shard = join_open(arena, "shard");
    struct config config = config_defaults();
    if (rng_one_in(rng, 4)) {
        struct finding *finding =
            finding_in(arena, "a", (enum finding_status)rng_below(rng, FINDING_KNOWN + 1));
        finding->input_bytes = rng_below(rng, 3);
        *LIST_PUSH(arena, &shard->findings) = finding;
        *lacks |= finding->status != FINDING_KNOWN;
    }
    for (size_t t = 0; t < 2; t++) {
        char shape = "PPPPOOHL"[rng_below(rng, 8)];
        LIST_PUSH(arena, &shard->targets)->result =
            result_of(arena, t ? "b" : "a", shape, rng_below(rng, LOSSES));
        *lacks |= shape == 'L';
    }
    receipt_conclude(arena, shard, &config, (struct circumstances){0});
    json_t *object = receipt_to_json(shard);
    shard = receipt_from_json(arena, object);
    json_decref(object);
    return shard;
}

TEST(the_order_of_shards_changes_nothing_and_no_shard_makes_up_for_another) {
    enum { SHARDS = 4 };
    struct rng rng = {17};
    struct config config = config_defaults();
    size_t passes = 0;
    for (int round = 0; round < 200; round++) {
        struct arena arena = {0};
        struct receipt *shards[SHARDS], *joined = NULL;
        json_t *merged[2];
        bool lacks = false;
        for (size_t i = 0; i < SHARDS; i++)
            shards[i] = random_shard(&arena, &rng, &lacks);
        for (size_t pass = 0; pass < 2; pass++) {
            joined = join_open(&arena, "run");
            for (size_t i = 0, first = rng_below(&rng, SHARDS); i < SHARDS; i++)
                join_add(&arena, joined, shards[(first + (pass ? SHARDS - i : i)) % SHARDS],
                         ORDER_BESIDE);
            receipt_conclude(&arena, joined, &config, (struct circumstances){0});
            merged[pass] = receipt_to_json(joined);
        }
        assert_true(json_equal(merged[0], merged[1]));
        assert_false(lacks && joined->verdict.name == VERDICT_PASS);
        passes += joined->verdict.name == VERDICT_PASS;
        json_decref(merged[0]);
        json_decref(merged[1]);
        arena_release(&arena);
    }
    assert_true(passes > 10);
}

RUN(cmocka_unit_test(each_piece_of_evidence_carries_one_proof),
    cmocka_unit_test(no_evidence_earns_no_proof),
    cmocka_unit_test(taking_evidence_away_never_makes_a_pass),
    cmocka_unit_test(a_run_passes_only_if_a_target_does_and_nothing_speaks_against_it),
    cmocka_unit_test(the_order_of_shards_changes_nothing_and_no_shard_makes_up_for_another))
