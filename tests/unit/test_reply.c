#include "unit.h"

#include "audit/reply.h"

TEST(the_answer_is_found_after_reasoning) {
    static const struct {
        const char *text;
        enum ending ending;
        const char *word; /* NULL if there is none */
    } cases[] = {
        {"{\"words\": [\"a\"]}", ENDING_USABLE, "a"},
        {"```json\n{}\n```", ENDING_USABLE},
        {"It needs if (x) { y(); } or {}, so: {\"words\": [\"a\"]} Done {.", ENDING_USABLE, "a"},
        {"Perhaps {\"words\": [\"draft\"]}? No:\n{\"words\": [\"a\"]}", ENDING_USABLE, "a"},
        {"The input {\"words\": 1} is JSON. {\"words\": [\"a\"]}", ENDING_USABLE, "a"},
        {"<think>{\"words\": [\"draft\"]}</think>\n{}", ENDING_USABLE},
        {"{\"words\": [\"</think>\"]}", ENDING_USABLE, "</think>"},
        {"<think>{\"words\": [\"draft\"]}", ENDING_CUT_OFF},
        {"{\"inputs\": [{\"text\": \"a\"}, {", ENDING_CUT_OFF},
        {"{\"other\": {\"words\": [\"a\"]}}", ENDING_MALFORMED},
        {"It is empty, like {}.", ENDING_MALFORMED},
        {"", ENDING_MALFORMED},
    };
    SCOPED(arena) arena = {0};
    for (size_t i = 0; i < LENGTH(cases); i++) {
        struct reply reply;
        assert_int_equal(reply_read(&arena, cases[i].text, &reply), cases[i].ending);
        assert_int_equal(reply.words.count, cases[i].word != NULL);
        if (cases[i].word)
            assert_string_equal(reply.words.items->data, cases[i].word);
    }
}

RUN(cmocka_unit_test(the_answer_is_found_after_reasoning))
