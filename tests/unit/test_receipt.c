#include "unit.h"

#include "gate/join.h"
#include "gate/receipt_json.h"

#include <math.h>

static struct receipt *parse(struct arena *arena, const char *text) {
    char *quoted = arena_copy(arena, bytes_of(text));
    for (char *at = quoted; (at = strchr(at, '\''));)
        *at = '"';
    json_t *object = json_loads(quoted, 0, NULL);
    assert_non_null(object);
    struct receipt *receipt = receipt_from_json(arena, object);
    json_decref(object);
    return receipt;
}

static struct receipt *with_target(struct arena *arena, const char *fields) {
    return parse(arena, arena_printf(arena,
                                     "{'complete': true, 'seconds': {'used': 10}, "
                                     "'targets': [{'name': 't', %s}]}",
                                     fields));
}

static void assert_same(struct arena *arena, const struct receipt *a, const struct receipt *b) {
    struct buffer texts[2] = {0};
    for (size_t i = 0; i < 2; i++) {
        json_t *object = receipt_to_json(i ? b : a);
        json_write(&texts[i], json_object_get(object, "targets"));
        json_decref(object);
    }
    const char *first = arena_copy(arena, buffer_view(&texts[0]));
    assert_string_equal(first, buffer_text(&texts[1]));
    buffer_release(&texts[0]);
    buffer_release(&texts[1]);
}

TEST(each_field_of_a_target_is_joined_by_its_rule) {
    static const struct {
        const char *a, *b, *beside, *in_turn; /* the last is NULL if the order does not matter */
    } cases[] = {
        {"'executions': 5, 'crashes': 1", "'executions': 2, 'crashes': 0",
         "'executions': 7, 'crashes': 1"},
        {"'edges': 9, 'seeds': 1", "'edges': 4, 'seeds': 2", "'edges': 9, 'seeds': 2"},
        {"'corpus': 9", "'corpus': 4", "'corpus': 9", "'corpus': 4"},
        {"'corpus': 9", "'executions': 1", "'corpus': 9, 'executions': 1"},
        {"'notes': ['a']", "'notes': ['b']", "'notes': ['a']", "'notes': ['b']"},
        {"'posture': 'held'", "'engine': 'afl'", "'posture': 'held', 'engine': 'afl'"},
        {"'steps': 3, 'transitions': 2", "'steps': 4, 'transitions': 1",
         "'steps': 7, 'transitions': 2"},
        {"'timeline': [[1, 5], [4, 8]]", "'timeline': [[2, 6], [3, 9]]",
         "'timeline': [[1, 5], [2, 6], [3, 9]]", "'timeline': [[1, 5], [4, 8], [13, 9]]"},
        {"'residual_risk': {'per_input': 0.25, 'inputs': 8}",
         "'residual_risk': {'per_input': 0.5, 'inputs': 4}",
         "'residual_risk': {'per_input': 0.25, 'inputs': 8}",
         "'residual_risk': {'per_input': 0.5, 'inputs': 4}"},
        {"'residual_risk': {'per_input': 0.25, 'inputs': 80}",
         "'residual_risk': {'per_input': 0.5, 'inputs': 4}",
         "'residual_risk': {'per_input': 0.25, 'inputs': 80}"},
        {"'marks': [{'name': 'x', 'reached': 1}]",
         "'marks': [{'name': 'y'}, {'name': 'x', 'reached': 2}]",
         "'marks': [{'name': 'x', 'reached': 3}, {'name': 'y'}]"},
        {"'metrics': [{'name': 'm', 'min': 0, 'lowest': -1, 'highest': -1}]",
         "'metrics': [{'name': 'm', 'min': 0}]",
         "'metrics': [{'name': 'm', 'min': 0, 'lowest': -1, 'highest': -1}]"},
        {"'metrics': [{'name': 'm', 'lowest': 2, 'highest': 3}]",
         "'metrics': [{'name': 'm', 'lowest': 1, 'highest': 2}]",
         "'metrics': [{'name': 'm', 'lowest': 1, 'highest': 3}]"},
        {"'stats': [{'name': 's', 'sent': 3, 'accepted': 1}]",
         "'stats': [{'name': 's', 'sent': 1, 'accepted': 1}]",
         "'stats': [{'name': 's', 'sent': 4, 'accepted': 2}]"},
    };
    for (size_t i = 0; i < LENGTH(cases); i++)
        for (enum order order = ORDER_BESIDE; order <= ORDER_IN_TURN; order++) {
            struct arena arena = {0};
            struct receipt *joined = join_open(&arena, "run");
            join_add(&arena, joined, with_target(&arena, cases[i].a), order);
            join_add(&arena, joined, with_target(&arena, cases[i].b), order);
            joined->targets.items->verdict.why.reason = "";
            assert_same(&arena, joined,
                        with_target(&arena, order == ORDER_IN_TURN && cases[i].in_turn
                                                ? cases[i].in_turn
                                                : cases[i].beside));
            arena_release(&arena);
        }
}

TEST(what_a_receipt_does_not_say_clearly_is_no_pass) {
    struct arena arena = {0};
    const struct receipt *receipt =
        parse(&arena, "{'verdict': 'fine', 'targets': [{'verdict': 7}, 1], "
                      "'findings': [{'status': 'harmless', 'class': 'novel'}]}");
    assert_int_equal(receipt->verdict.name, VERDICT_INCONCLUSIVE);
    assert_false(receipt->complete);
    assert_int_equal(receipt->targets.count, 2);
    FOR_EACH(target, receipt->targets)
        assert_non_null(proofs_first_lacking(&target->result.proofs));
    assert_true(finding_fails(*receipt->findings.items));
    assert_int_equal((*receipt->findings.items)->class, CLASS_UNKNOWN);
    arena_release(&arena);
}

TEST(the_residual_risk_rests_on_the_edges_of_the_second_half) {
    static struct {
        struct timeline_point points[3];
        uint64_t inputs, recent_edges;
        double per_input;
        bool saturated;
    } cases[] = {
        {{{1, 10, 5}, {2, 900, 49999}, {3, 1000, 50000}}, 99998, 100, 101e-5, false},
        {{{1, 10, 5}, {2, 991, 100}, {3, 1000, 90000}}, 99998, 9, 10e-5, true},
        {{{1, 10, 5}, {2, 990, 100}, {3, 1000, 90000}}, 99998, 10, 11e-5, false},
        {{{1, 1, 1}, {2, 2, 2}, {3, 3, 3}}, 99998, 0, 1e-5, true},
        {{{1, 1, 1}, {2, 2, 2}, {3, 3, 3}}, 98, 0, 1e-2, false}, /* too few to tell */
        {{{1, 100, 5}, {2, 200, 6}, {3, 300, 8}}, 8, 300, 0.9, false},
    };
    for (size_t i = 0; i < LENGTH(cases); i++) {
        struct residual_risk risk =
            residual_risk_of((struct timeline){cases[i].points, 3}, cases[i].inputs);
        assert_int_equal(risk.recent_edges, cases[i].recent_edges);
        assert_true(fabs(risk.per_input - cases[i].per_input) < 1e-12);
        assert_int_equal(risk.saturated, cases[i].saturated);
    }
    assert_int_equal(residual_risk_of((struct timeline){0}, 1000).inputs, 0);
}

TEST(a_timeline_stays_short_and_keeps_its_ends) {
    struct arena arena = {0};
    struct timeline timeline = {0};
    for (uint64_t edges = 1; edges <= 1000; edges++)
        timeline_add(&arena, &timeline, (struct timeline_point){(double)edges, edges});
    timeline_add(&arena, &timeline, (struct timeline_point){2000, 1000});
    assert_in_range(timeline.count, 64, 128);
    assert_int_equal(timeline.items->edges, 1);
    assert_int_equal(timeline.items[timeline.count - 1].seconds, 1000);
    arena_release(&arena);
}

RUN(cmocka_unit_test(each_field_of_a_target_is_joined_by_its_rule),
    cmocka_unit_test(what_a_receipt_does_not_say_clearly_is_no_pass),
    cmocka_unit_test(the_residual_risk_rests_on_the_edges_of_the_second_half),
    cmocka_unit_test(a_timeline_stays_short_and_keeps_its_ends))
