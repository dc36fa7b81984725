#include "unit.h"

#include "engine/feedback/cmp_trace.h"

/* One execution, with one compare of four bytes at one site. */
static enum record_kind compare(enum trace_mode mode, const char *input, const char *word) {
    static struct trace_memory memory;
    static struct trace_log log;
    uint8_t copy[4];
    memcpy(copy, input, sizeof copy);
    tracer.memory = &memory;
    tracer.log = &log;
    tracer.progress = true;
    tracer.values_per_site = 8;
    tracer.mode = tracer.wanted_mode = mode;
    trace_begin(sizeof copy);
    trace_text(&memory, (struct span){copy, sizeof copy},
               (struct span){(const uint8_t *)word, sizeof copy},
               memcmp(copy, word, sizeof copy) == 0, false);
    tracer.mode = TRACE_OFF;
    return tracer.novelty;
}

TEST(a_constant_word_that_a_compare_expects_for_the_first_time_is_progress) {
    static const char *const words[] = {"moov", "trak"};
    char not_constant[] = "mdia";
    assert_int_equal(compare(TRACE_FEEDBACK, "....", words[0]), 0);
    assert_int_equal(compare(TRACE_FEEDBACK, "moov", words[0]), RECORD_GOAL);
    assert_int_equal(compare(TRACE_FEEDBACK, "....", words[0]), 0);
    assert_int_equal(compare(TRACE_FEEDBACK, "....", not_constant), 0);
    assert_int_equal(compare(TRACE_FEEDBACK, "....", words[1]), RECORD_MATCH);
    compare(TRACE_RECHECK, "....", words[0]);
    assert_false(tracer.reproduced);
    compare(TRACE_RECHECK, "----", words[1]);
    assert_true(tracer.reproduced);
    assert_int_equal(compare(TRACE_FEEDBACK, "....", words[1]), 0);
}

RUN(cmocka_unit_test(a_constant_word_that_a_compare_expects_for_the_first_time_is_progress))
