#include "unit.h"

#include "core/attribution.h"

#define LIST(...) {(const char *[]){__VA_ARGS__, NULL}, LENGTH(((const char *[]){__VA_ARGS__})), 0}
#define FAULTS(...) {(struct fault[]){__VA_ARGS__}, LENGTH(((struct fault[]){__VA_ARGS__})), 0}

static struct frame some_frame;

static struct fault at(enum fault_class class, const char *family, const char *function,
                       const char *file, const char *code) {
    static struct arena arena;
    const char *place = arena_printf(&arena, "%s | %s | %s", function, file, code);
    return (struct fault){class,
                          family,
                          family,
                          .id = arena_printf(&arena, "%s | %s", family, place),
                          .place = place,
                          .location = {function, file, code},
                          .frames = {&some_frame, 1, 0},
                          .is_symptom = class == CLASS_MEMORY};
}

static struct fault later(struct fault fault) {
    fault.reports_before = 1;
    return fault;
}

static struct fault reported(struct fault fault, bool damages, uint64_t address) {
    fault.recoverable = true;
    fault.damages = damages;
    fault.address = address;
    return fault;
}

static struct fault of_block(struct fault fault, uint64_t block) {
    fault.freed_block = block;
    return fault;
}

#define OVERFLOW at(CLASS_UNDEFINED, "signed-integer-overflow", "scale", "a.c", "n*=2;")
#define OVERREAD reported(at(CLASS_MEMORY, "out-of-bounds", "peek", "a.c", "c=p[i];"), false, 1000)
#define OVERWRITE reported(at(CLASS_MEMORY, "out-of-bounds", "fill", "a.c", "p[i]=c;"), true, 1000)
#define NULL_WRITE at(CLASS_MEMORY, "null-dereference", "store", "a.c", "*p=1;")
#define WILD at(CLASS_MEMORY, "out-of-bounds", "tidy", "a.c", "free(p);")
#define ABORT at(CLASS_ABORT, "abort", "check", "a.c", "abort();")
#define OTHER_ABORT at(CLASS_ABORT, "abort", "verify", "b.c", "abort();")
#define LEAK at(CLASS_LEAK, "leak", "open", "a.c", "p=malloc(1);")
#define OTHER_LEAK at(CLASS_LEAK, "leak", "copy", "a.c", "q=malloc(2);")

TEST(further_effects_of_a_fault_are_no_faults_of_their_own) {
    struct fault freed = at(CLASS_MEMORY, "heap-use-after-free", "one", "a.c", "p->a;"),
                 freed_too = later(at(CLASS_MEMORY, "heap-use-after-free", "two", "a.c", "p->b;"));
    const struct {
        struct faults faults;
        size_t distinct;
    } cases[] = {
        {FAULTS(OVERFLOW, later(NULL_WRITE)), 2},
        {FAULTS(NULL_WRITE, later(NULL_WRITE)), 1},
        {FAULTS(OVERREAD, later(OVERWRITE)), 2},
        {FAULTS(OVERWRITE, later(OVERREAD)), 1},
        {FAULTS(OVERWRITE, later(reported(OVERREAD, false, 5000))), 2},
        {FAULTS(OVERWRITE, later(WILD)), 1},
        {FAULTS(OVERWRITE, later(NULL_WRITE)), 2},
        {FAULTS(OVERWRITE, later(ABORT)), 2},
        {FAULTS(OVERREAD, later(WILD)), 2},
        {FAULTS(OVERWRITE, later(LEAK)), 2},
        {FAULTS(LEAK, OTHER_LEAK), 2},
        {FAULTS(of_block(freed, 64), of_block(freed_too, 64)), 1},
        {FAULTS(of_block(freed, 64), of_block(freed_too, 96)), 2},
    };
    struct arena arena = {0};
    for (size_t i = 0; i < LENGTH(cases); i++)
        if (faults_distinct(&arena, cases[i].faults).count != cases[i].distinct)
            fail_msg("case %zu", i);
    arena_release(&arena);
}

TEST(the_base_has_a_defect_that_was_moved_renamed_or_edited) {
    struct fault moved = at(CLASS_MEMORY, "out-of-bounds", "peek", "old.c", "c=p[i];"),
                 renamed = at(CLASS_MEMORY, "out-of-bounds", "look", "a.c", "c=p[i];"),
                 edited = at(CLASS_MEMORY, "out-of-bounds", "peek", "a.c", "c=p[at];");
    const struct {
        struct faults ours, base;
        enum base_result last;
    } cases[] = {
        {FAULTS(OVERREAD), {0}, BASE_CLEAN},
        {FAULTS(OVERREAD), FAULTS(OVERREAD), BASE_SAME},
        {FAULTS(OVERREAD), FAULTS(moved), BASE_SAME},
        {FAULTS(OVERREAD), FAULTS(renamed), BASE_SAME},
        {FAULTS(OVERREAD), FAULTS(edited), BASE_SAME},
        {FAULTS(OVERREAD), FAULTS(OVERFLOW, OVERREAD), BASE_SAME},
        {FAULTS(OVERREAD), FAULTS(OVERWRITE), BASE_DIFFERENT},
        {FAULTS(OVERFLOW, NULL_WRITE), FAULTS(OVERFLOW), BASE_DIFFERENT},
        {FAULTS(OVERREAD, edited), FAULTS(OVERREAD), BASE_DIFFERENT},
        {FAULTS(edited, OVERREAD), FAULTS(OVERREAD), BASE_SAME},
        {FAULTS(ABORT), FAULTS(OTHER_ABORT), BASE_DIFFERENT},
        {FAULTS(ABORT), FAULTS(at(CLASS_ABORT, "abort", "check", "a.c", "if(n)abort();")),
         BASE_DIFFERENT},
    };
    for (size_t i = 0; i < LENGTH(cases); i++) {
        enum base_result results[2];
        faults_compare_with_base(cases[i].ours, cases[i].base, results);
        if (results[cases[i].ours.count - 1] != cases[i].last)
            fail_msg("case %zu", i);
    }
}

TEST(a_replay_explains_a_crash_only_by_evidence_about_it) {
    enum { FAST, SANITIZED };
    const struct {
        struct crash crash;
        struct replay replay;
        bool explains;
    } cases[] = {
        {{FAULTS(NULL_WRITE), FAST}, {FAULTS(NULL_WRITE), .excused = true}, true},
        {{FAULTS(NULL_WRITE), FAST}, {FAULTS(OVERFLOW), .excused = true}, false},
        {{FAULTS(NULL_WRITE), FAST}, {FAULTS(OVERFLOW), .excused = false}, true},
        {{FAULTS(NULL_WRITE), FAST}, {FAULTS(LEAK), .excused = false}, false},
        {{FAULTS(ABORT), FAST}, {FAULTS(OTHER_ABORT), .excused = true}, true},
        {{FAULTS(ABORT), SANITIZED}, {FAULTS(OTHER_ABORT), .excused = true}, false},
        {{FAULTS(OVERFLOW, OVERREAD), SANITIZED}, {FAULTS(OVERFLOW), .excused = true}, false},
        {{FAULTS(ABORT), FAST}, {FAULTS(OVERREAD), .with_earlier_inputs = true}, false},
        {{FAULTS(WILD), FAST}, {FAULTS(OVERWRITE), true, .with_earlier_inputs = true}, true},
        {{FAULTS(ABORT), FAST}, {FAULTS(OVERWRITE), true, .with_earlier_inputs = true}, false},
        {{FAULTS(WILD), SANITIZED}, {FAULTS(OVERWRITE), .with_earlier_inputs = true}, false},
        {{FAULTS(LEAK, OTHER_LEAK), SANITIZED}, {FAULTS(LEAK), .whole_history = true}, false},
        {{FAULTS(LEAK, OTHER_LEAK), SANITIZED}, {FAULTS(OTHER_LEAK, LEAK)}, true},
        {{FAULTS(ABORT), FAST}, {{0}}, false},
    };
    for (size_t i = 0; i < LENGTH(cases); i++)
        if (replay_explains(cases[i].crash, cases[i].replay) != cases[i].explains)
            fail_msg("case %zu", i);
}

static struct known known_of(struct arena *arena, struct known_entry *entries, size_t count) {
    struct known known = {entries, count, 0};
    known_index(arena, &known);
    return known;
}

TEST(an_entry_covers_what_was_reviewed) {
    struct arena arena = {0};
    struct known_entry entries[] = {
        {"a", "r", .input_sha1 = "own", .callers = LIST("f"), .signature_version = 2},
        {"b", "r", .seeds = LIST("seeds/1"), .signature_version = 2},
        {"c", "r", .expired = true},
        {"h", "r", .lines = LIST("a;", "b;")},
        {"old", "r", .signature_version = 1},
    };
    struct known known = known_of(&arena, entries, LENGTH(entries)), none = {0};
    const struct {
        struct occurrence crash;
        enum base_result base;
        const struct known *base_known;
        bool excused;
    } cases[] = {
        {{"a", .caller = "f"}, .excused = true},
        {{"a", .caller = "g"}, .excused = false},
        {{"a", .caller = "g", .input_sha1 = "own"}, .excused = true},
        {{"b", .caller = "g"}, .excused = true},
        {{"b", .seed = "seeds/1"}, .excused = true},
        {{"b", .seed = "seeds/2"}, .excused = false},
        {{"c"}, .excused = false},
        {{"h", .lines = LIST("c;", "b;")}, .excused = true},
        {{"h", .lines = LIST("c;")}, .excused = false},
        {{"c", "old"}, .excused = true},
        {{"d", "old", .seed = "seeds/2"}, .excused = true},
        {{"d", "other"}, .excused = false},
        {{"d"}, BASE_SAME, &none, true},
        {{"d"}, BASE_UNKNOWN, &none, false},
        {{"b"}, BASE_CLEAN, &known, false},
        {{"b"}, BASE_CLEAN, &none, true},
        {{"b"}, BASE_DIFFERENT, &known, true},
    };
    for (size_t i = 0; i < LENGTH(cases); i++)
        if (crash_is_excused((struct excuses){&known, cases[i].base_known}, cases[i].crash,
                             cases[i].base) != cases[i].excused)
            fail_msg("case %zu", i);
    arena_release(&arena);
}

static struct finding crash_of(const char *id, const char *caller, enum finding_status status,
                               enum base_result base) {
    static const char *target[] = {"t", NULL};
    return (struct finding){{id, id, caller}, .status = status, .base = base,
                            .signature = id,  .target = "t",    .targets = {target, 1, 0}};
}

/* What triage does with an attribution. */
static enum disposition enter(struct arena *arena, struct excuses excuses, struct findings *met,
                              struct finding crash, bool vague) {
    struct attribution attribution = attribute(excuses, *met, &crash, NULL, vague);
    struct finding *held = findings_find(*met, crash.crash.id);
    struct strings callers = held ? held->callers : (struct strings){0};
    if (attribution.replaces && !held)
        held = *LIST_PUSH(arena, met) = arena_take(arena, sizeof *held);
    if (attribution.replaces)
        *held = crash;
    if (held && attribution.disposition != DISPOSITION_UNCHECKED) {
        strings_add(arena, &callers, crash.crash.caller);
        held->callers = callers;
    }
    return attribution.disposition;
}

TEST(a_second_crash_gets_the_disposition_that_its_own_evidence_earns) {
    struct finding on_base = crash_of("a", "f", FINDING_NEW, BASE_SAME),
                   fresh = crash_of("a", "f", FINDING_NEW, BASE_NOT_TRIED);
    const struct {
        struct finding first, second;
        bool vague;
        enum disposition disposition;
        enum finding_status status; /* of the first's id, afterwards */
    } cases[] = {
        {fresh, fresh, false, DISPOSITION_REPEAT, FINDING_NEW},
        {fresh, crash_of("b", "f", FINDING_NEW, 0), false, DISPOSITION_FINDING, FINDING_NEW},
        {fresh, crash_of("b", "f", FINDING_FLAKY, 0), true, DISPOSITION_FLAKY, FINDING_NEW},
        {fresh, crash_of("a", "f", FINDING_FLAKY, 0), true, DISPOSITION_REPEAT, FINDING_NEW},
        {fresh, crash_of("b", "f", FINDING_UNCONFIRMED, 0), true, DISPOSITION_UNCHECKED,
         FINDING_NEW},
        {fresh, crash_of("b", "f", FINDING_UNCONFIRMED, 0), false, DISPOSITION_FINDING,
         FINDING_NEW},
        {crash_of("a", "f", FINDING_FLAKY, 0), fresh, false, DISPOSITION_FINDING, FINDING_NEW},
        {on_base, on_base, false, DISPOSITION_REPEAT, FINDING_KNOWN},
        {on_base, crash_of("a", "f", FINDING_NEW, BASE_CLEAN), false, DISPOSITION_REPEAT,
         FINDING_NEW},
        {on_base, crash_of("a", "f", FINDING_NEW, BASE_UNKNOWN), false, DISPOSITION_UNCHECKED,
         FINDING_KNOWN},
        {on_base, crash_of("a", "f", FINDING_UNCONFIRMED, 0), false, DISPOSITION_UNCHECKED,
         FINDING_KNOWN},
        {on_base, crash_of("a", "f", FINDING_FLAKY, 0), false, DISPOSITION_REPEAT, FINDING_KNOWN},
        {on_base, crash_of("a", "g", FINDING_FLAKY, 0), false, DISPOSITION_FLAKY, FINDING_FLAKY},
    };
    struct excuses excuses = {&(struct known){0}};
    for (size_t i = 0; i < LENGTH(cases); i++) {
        struct arena arena = {0};
        struct findings met = {0};
        enter(&arena, excuses, &met, cases[i].first, false);
        if (enter(&arena, excuses, &met, cases[i].second, cases[i].vague) != cases[i].disposition ||
            finding_status_under(excuses, findings_find(met, "a")) != cases[i].status)
            fail_msg("case %zu", i);
        arena_release(&arena);
    }
}

enum { ROUNDS = 3000, MOST_CRASHES = 8 };
static const char *const ids[] = {"a", "b", "c"}, *const callers[] = {"f", "g"};

static struct finding random_crash(struct rng *rng, bool reproduced) {
    enum finding_status status =
        reproduced ? FINDING_NEW : (enum finding_status)rng_below(rng, FINDING_KNOWN);
    return crash_of(
        ids[rng_below(rng, LENGTH(ids))], callers[rng_below(rng, LENGTH(callers))], status,
        status == FINDING_NEW ? (enum base_result)rng_below(rng, BASE_UNKNOWN) : BASE_NOT_TRIED);
}

TEST(adding_a_known_finding_never_excuses_a_crash_that_differs_from_it) {
    struct rng rng = {14};
    for (int round = 0; round < ROUNDS; round++) {
        struct arena arena = {0};
        struct findings met = {0};
        struct finding accepted = random_crash(&rng, true), other = random_crash(&rng, false);
        struct known_entry entry = {accepted.crash.id, "r", .callers = LIST(accepted.crash.caller),
                                    .signature_version = 2};
        struct known known = known_of(&arena, &entry, 1);
        struct excuses excuses = {&known};
        bool differs =
            other.crash.id != accepted.crash.id || other.crash.caller != accepted.crash.caller;
        enter(&arena, excuses, &met, accepted, false);
        enum disposition disposition = enter(&arena, excuses, &met, other, rng_one_in(&rng, 2));
        if (differs && other.base != BASE_SAME && disposition != DISPOSITION_UNCHECKED)
            assert_int_not_equal(finding_status_under(excuses, findings_find(met, other.crash.id)),
                                 FINDING_KNOWN);
        arena_release(&arena);
    }
}

TEST(the_order_of_reproduced_crashes_changes_no_status_and_no_count) {
    struct rng rng = {15};
    for (int round = 0; round < ROUNDS; round++) {
        struct arena arena = {0};
        struct known_entry entry = {"a", "r", .callers = LIST("f"), .signature_version = 2};
        struct known known = known_of(&arena, &entry, 1);
        struct excuses excuses = {&known, rng_one_in(&rng, 2) ? &known : NULL};
        struct finding crashes[MOST_CRASHES];
        struct findings met[2] = {0};
        struct books books[2] = {0};
        size_t count = 1 + rng_below(&rng, MOST_CRASHES);
        for (size_t i = 0; i < count; i++)
            crashes[i] = random_crash(&rng, true);
        for (size_t pass = 0; pass < 2; pass++) {
            for (size_t i = 0; i < count; i++) {
                size_t pick = i + rng_below(&rng, count - i);
                struct finding crash = crashes[pick];
                crashes[pick] = crashes[i];
                crashes[i] = crash;
                books[pass].observed++;
                books[pass].counts[enter(&arena, excuses, &met[pass], crash, false)]++;
            }
        }
        assert_memory_equal(&books[0], &books[1], sizeof *books);
        assert_int_equal(books->counts[DISPOSITION_FINDING], met->count);
        for (size_t i = 0; i < met->count; i++)
            assert_int_equal(
                finding_status_under(excuses, met->items[i]),
                finding_status_under(excuses, findings_find(met[1], met->items[i]->crash.id)));
        arena_release(&arena);
    }
}

TEST(a_finding_is_fixed_only_under_checks_that_would_show_it) {
    const struct checks then = {3, "clang 19.1", NULL, true, 10, 0, 1000};
    const struct {
        enum fault_class class;
        struct checks now;
        bool shows;
    } cases[] = {
        {CLASS_MEMORY, then, true},
        {CLASS_MEMORY, {1, "clang 19.1"}, false},
        {CLASS_MEMORY, {7, "clang 20.0"}, true},
        {CLASS_MEMORY, {3, "clang 14.0"}, false},
        {CLASS_MEMORY, {3, "gcc 22.0"}, false},
        {CLASS_MEMORY, {3, "clang 19.1", "-fno-sanitize=bounds"}, false},
        {CLASS_LEAK, {3, "clang 19.1", .leaks = false}, false},
        {CLASS_HANG, {3, "clang 19.1", .timeout = 5}, true},
        {CLASS_HANG, {3, "clang 19.1", .timeout = 60}, false},
        {CLASS_OOM, {3, "clang 19.1", .rss_limit = 2000}, false},
        {CLASS_SLOW, then, false},
    };
    for (size_t i = 0; i < LENGTH(cases); i++)
        if (finding_would_show(&(struct finding){.class = cases[i].class, .checks = then},
                               cases[i].now) != cases[i].shows)
            fail_msg("case %zu", i);
}

RUN(cmocka_unit_test(further_effects_of_a_fault_are_no_faults_of_their_own),
    cmocka_unit_test(the_base_has_a_defect_that_was_moved_renamed_or_edited),
    cmocka_unit_test(a_replay_explains_a_crash_only_by_evidence_about_it),
    cmocka_unit_test(an_entry_covers_what_was_reviewed),
    cmocka_unit_test(a_second_crash_gets_the_disposition_that_its_own_evidence_earns),
    cmocka_unit_test(adding_a_known_finding_never_excuses_a_crash_that_differs_from_it),
    cmocka_unit_test(the_order_of_reproduced_crashes_changes_no_status_and_no_count),
    cmocka_unit_test(a_finding_is_fixed_only_under_checks_that_would_show_it))
