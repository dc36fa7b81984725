/* The parts of reports that need no run: templates, the ledger comment and the log. */
#include "unit.h"

#include "report/comment.h"
#include "report/live.h"
#include "report/page.h"

TEST(a_template_escapes_its_texts_and_nothing_else) {
    static const struct {
        const char *first, *second, *written;
    } cases[] = {
        {"a", "b", "<b>a</b>b"},
        {"<i>", "&", "<b>&lt;i&gt;</b>&amp;"},
        {NULL, "", "<b></b>"},
        {"{}", "b", "<b>{}</b>b"},
    };
    for (size_t i = 0; i < LENGTH(cases); i++) {
        SCOPED(page) page = {0};
        MARKUP(&page, "<b>{}</b>{}", cases[i].first, cases[i].second);
        assert_string_equal(buffer_text(&page.text), cases[i].written);
    }
}

TEST(the_ledger_keeps_what_others_wrote_and_is_stable) {
    static const struct {
        const char *before, *kept;
    } cases[] = {
        {"", "| fuzz | pass | ran |\n"},
        {"their words", "their words\n"},
        {"<!-- gates:start -->\r\n| lint | pass | ok |\r\n<!-- gates:end -->\r\n",
         "| lint | pass | ok |\r\n| fuzz | pass | ran |\r\n"},
        {"<!-- gates:start -->\n| **fuzz** | fail | old |\n| lint | fail | no |\n",
         "| lint | fail | no |\n"},
    };
    const struct receipt receipt = {"1", {VERDICT_PASS, {"clean"}}, "ran", "merge"};
    for (size_t i = 0; i < LENGTH(cases); i++) {
        SCOPED(buffer) once = {0}, twice = {0};
        assert_true(comment_update(cases[i].before, &receipt, NULL, &once));
        assert_non_null(strstr(buffer_text(&once), cases[i].kept));
        assert_true(comment_update(buffer_text(&once), &receipt, NULL, &twice));
        assert_string_equal(buffer_text(&twice), buffer_text(&once));
    }
}

TEST(the_log_has_no_edges_until_their_count_lasts) {
    static const char *const lines[] = {"9s left: t: 500 exec/s, corpus 3, 0 findings\n",
                                        "9s left: t: 500 exec/s, 7 edges, corpus 3, 0 findings\n"};
    for (size_t points = 0; points < LENGTH(lines); points++) {
        struct target_receipt target = {.result.name = "t",
                                        .executions = 500,
                                        .edges = 7,
                                        .corpus = 3,
                                        .timeline = {&(struct timeline_point){1, 7}, points}};
        struct receipt receipt = {.seconds = {.used = 1, .box = 10}, .targets = {&target, 1}};
        SCOPED(live) live = {0};
        SCOPED(page) page = {0};
        live_lines(&live, &page, &receipt);
        assert_string_equal(buffer_text(&page.text), lines[points]);
    }
}

RUN(cmocka_unit_test(a_template_escapes_its_texts_and_nothing_else),
    cmocka_unit_test(the_ledger_keeps_what_others_wrote_and_is_stable),
    cmocka_unit_test(the_log_has_no_edges_until_their_count_lasts))
