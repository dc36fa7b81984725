#include "unit.h"

#include "build/cache.h"
#include "build/rewrite.h"
#include "gate/budget.h"
#include "runner/progress.h"
#include "triage/finding_store.h"
#include "triage/finding_view.h"
#include "triage/signature.h"

enum { MOST_CLAIMS = 40 };

/* Only the first target goes on gaining. */
static void simulate(size_t claims, size_t cores, double box, double seconds[MOST_CLAIMS]) {
    struct arena arena = {0};
    struct budget budget;
    budget_init(&budget, &arena, claims, cores, box);
    for (size_t i = 0; i < claims; i++)
        budget.demands[i] = (struct demand){.weight = 1, .most_cores = cores};
    for (int step = 0; step < (int)(box * 64); step++) {
        budget_update(&budget, step / 64.0);
        budget.demands[0].gains += budget.demands[0].cores;
        for (size_t i = 0; i < claims; i++)
            seconds[i] += (double)budget.demands[i].cores / 64;
    }
    arena_release(&arena);
}

TEST(every_target_gets_its_floor_and_no_core_is_idle) {
    struct rng rng = {5};
    for (int round = 0; round < 200; round++) {
        size_t claims = 1 + rng_below(&rng, MOST_CLAIMS), cores = 1 + rng_below(&rng, 8);
        size_t waves = (claims + cores - 1) / cores;
        double box = (double)(waves + rng_below(&rng, 20)) * floor_seconds,
               seconds[MOST_CLAIMS] = {0}, total = 0;
        simulate(claims, cores, box, seconds);
        for (size_t i = 0; i < claims; i++) {
            assert_true(seconds[i] >= floor_seconds);
            total += seconds[i];
        }
        assert_true(total == box * (double)cores);
    }
}

TEST(time_moves_to_the_target_that_gains) {
    double seconds[MOST_CLAIMS] = {0};
    simulate(4, 1, 120, seconds);
    assert_true(seconds[0] > 4 * seconds[1] && seconds[1] > 5);
}

TEST(gcc_callbacks_become_counters) {
    struct buffer out = {0};
    rewrite_counters(bytes_of("\tcall\t__sanitizer_cov_trace_pc@PLT\n\tcall\t__sanitizer_cov_trace_"
                              "pc_guard\n\tjmp\t__sanitizer_cov_trace_pc\n"),
                     &out);
    assert_non_null(strstr(out.data, "+0(%rip)\n\tcall\t__sanitizer_cov_trace_pc_guard\n"));
    assert_non_null(strstr(out.data, "+1(%rip)\n\tret\n"));
    assert_non_null(strstr(out.data, ".zero\t2\n"));
    buffer_release(&out);
}

TEST(dependency_files_keep_odd_names) {
    struct arena arena = {0};
    struct strings paths = {0};
    depends_parse(&arena, bytes_of("output: a\\ b.c $$c.h \\\n d\\#.h\n\nd.h:\n"), &paths);
    assert_string_equal(strings_join(&arena, paths, "|"), "a b.c|$c.h|d#.h");
    arena_release(&arena);
}

TEST(whatever_a_target_prints_gives_a_finding) {
    static const char report[] =
        "==1==ERROR: AddressSanitizer: heap-buffer-overflow on address 0x1\nWRITE of size 4 at "
        "0x1\n"
        "    #0 0x10  (/absent/program+0x10)\n    #1 0x20  (/absent/program+0x20)\n"
        "Direct leak of 3 byte(s)\n    #0 0x30  (/absent/program+0x30)\n";
    struct rng rng = {6};
    struct symbols symbols;
    symbols_open(&symbols, "/absent");
    for (int round = 0; round < 5000; round++) {
        struct arena arena = {0};
        struct death death = {(enum cause)(round % (CAUSE_SLOW + 1)), 0,
                              round ? damaged(&arena, &rng, report) : bytes_of(report), 1};
        struct faults faults = diagnose(&arena, &symbols, death);
        assert_true(faults.count > 0);
        signature_assign(&arena, ".", &(struct target){.name = "t"}, faults.items);
        assert_int_equal(strlen(faults.items->id), ID_DIGITS);
        /* Users commit ids, so this one may change only with SIGNATURE_VERSION. */
        if (round == 0)
            assert_string_equal(faults.items->signature, "out-of-bounds write | target t");
        arena_release(&arena);
    }
    symbols_close(&symbols);
}

TEST(frames_of_the_runtime_are_not_the_projects) {
    static const struct frame cases[] = {
        {"parse", "src/parse.c", "program", .own = true},
        {"parse_header", NULL, "program", .own = true},
        {"wrap_text", "src/text.c", "program", .own = true},
        {"memcmp", NULL, "program"},
        {"__interceptor_strlen", NULL, "program"},
        {"MemcmpInterceptorCommon", NULL, "program"},
        {"_Z23MemcmpInterceptorCommonPvPFiPKvS1_mES1_S1_m", NULL, "program"},
        {"MemcmpInterceptorCommon", "sanitizer_common_interceptors.inc", "program"},
        {"__wrap_memcmp", NULL, "program"},
        {"__wrap_memcmp", "fuzzgate-engine/runtime/compare_wrappers.c", "program"},
        {"__wrap_memcmp", "/opt/engine/compare_wrappers.c", "program"},
        {"abort", "abort.c", "/lib/libc.so.6"},
    };
    for (size_t i = 0; i < LENGTH(cases); i++)
        if (frame_is_own(&cases[i]) != cases[i].own)
            fail_msg("case %zu: %s", i, cases[i].function);
}

TEST(a_property_test_counts_its_cases) {
    static const struct {
        const char *output;
        uint64_t cases, failures;
    } rows[] = {
        {"cases: 250\n", 250, 0},
        {"- 100 passing examples, 0 failing examples\n1 passed\n", 100, 0},
        {"test result: ok. 3 passed; 0 failed\n", 3, 0},
        {"test result: ok. 0 passed; 0 failed\n", 0, 0},
        {"cases: 0\n1 passed\n", 0, 0},
        {"1 failed, 2 passed\n", 2, 1},
    };
    for (size_t i = 0; i < LENGTH(rows); i++) {
        assert_int_equal(property_cases(bytes_of(rows[i].output)), rows[i].cases);
        assert_int_equal(property_failures(bytes_of(rows[i].output)), rows[i].failures);
    }
}

TEST(presenting_a_finding_takes_no_lasting_memory) {
    struct project project = {.state = "state",
                              .prefix = {(const char *[]){"fuzzgate", NULL}, 1, 0}};
    struct finding_store finding_store = {.project = &project};
    struct arena arena = {0};
    const struct finding *shown = finding_present(
        &arena, &finding_store, &(struct finding){.crash.id = "ab", .target = "t"}, true);
    assert_string_equal(shown->view.reproduce, "fuzzgate probe t state/findings/ab/input");
    assert_null(project.arena.blocks);
    arena_release(&arena);
}

RUN(cmocka_unit_test(presenting_a_finding_takes_no_lasting_memory),
    cmocka_unit_test(every_target_gets_its_floor_and_no_core_is_idle),
    cmocka_unit_test(time_moves_to_the_target_that_gains),
    cmocka_unit_test(frames_of_the_runtime_are_not_the_projects),
    cmocka_unit_test(a_property_test_counts_its_cases),
    cmocka_unit_test(gcc_callbacks_become_counters),
    cmocka_unit_test(dependency_files_keep_odd_names),
    cmocka_unit_test(whatever_a_target_prints_gives_a_finding))
