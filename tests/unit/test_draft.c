#include "unit.h"

#include "base/text.h"
#include "config/insertion.h"
#include "draft/call_graph.h"
#include "draft/headers.h"
#include "draft/names.h"
#include "draft/roles.h"

TEST(a_name_has_words_in_any_style) {
    static const char *const cases[][2] = {{"XML_ParserCreate", "xml parser create"},
                                           {"WebPDecodeRGBA", "web p decode rgba"},
                                           {"lz4_HTTPServer2", "lz4 http server2"},
                                           {"a::b/c.h", "a b c h"},
                                           {"__", ""}};
    SCOPED(arena) arena = {0};
    for (size_t i = 0; i < LENGTH(cases); i++)
        assert_string_equal(strings_join(&arena, name_words(&arena, cases[i][0]), " "),
                            cases[i][1]);
    assert_string_equal(name_in_snake_case(&arena, "WebPDecodeRGBA"), "webp_decode_rgba");
    assert_string_equal(name_in_snake_case(&arena, "cJSON_Parse"), "cjson_parse");
    assert_string_equal(name_in_snake_case(&arena, "a::load_b"), "a_load_b");
    assert_int_equal(name_has("ParserFree", "new parse free"), 3);
    assert_int_equal(name_has("ParserFree", "new parse* free"), 2);
    assert_int_equal(name_has("offset", "set"), 0);
}

TEST(public_headers_go_by_the_strongest_sign) {
    static const char *const cases[][2] = {
        {"src/widget.h include/w/a.h include/w/internal/b.h tests/include/t.h", "include/w/a.h"},
        {"src/util.h src/widget.h.in src/widget_private.h src/widget_config.h", "src/widget.h"},
        {"b.h a.hpp vendor/widget.h", "b.h a.hpp"}};
    SCOPED(arena) arena = {0};
    for (size_t i = 0; i < LENGTH(cases); i++) {
        struct strings files = bytes_split(&arena, bytes_of(cases[i][0]), " ");
        assert_string_equal(
            strings_join(&arena, headers_public(&arena, "/libwidget-2", files), " "), cases[i][1]);
    }
}

/* Each is a letter for the base (char, void, integer, FILE), in upper case if that is const; then a
 * * for each pointer; then the name. */
static struct api_function function_of(struct arena *arena, const char *text) {
    static const enum base_type bases[] = {
        ['c'] = BASE_CHAR, ['v'] = BASE_VOID, ['i'] = BASE_INTEGER, ['f'] = BASE_RECORD};
    struct strings words = bytes_split(arena, bytes_of(text), " ");
    struct api_function function = {words.items[0], ""};
    for (size_t i = 1; i < words.count; i++) {
        const char *word = words.items[i];
        size_t pointers = strspn(word + 1, "*");
        *LIST_PUSH(arena, &function.parameters) = (struct api_type){
            word + 1 + pointers, .pointers = pointers, .base = bases[*word | ' '],
            .base_name = *word == 'f' ? "struct _IO_FILE" : "", .is_const = *word < 'a'};
    }
    return function;
}

TEST(parameters_get_roles_by_their_types_and_names) {
    static const struct {
        const char *function;
        enum parameter_role roles[5];
    } cases[] = {
        {"parse C*text ilen iflags", {ROLE_BYTES, ROLE_SIZE, ROLE_FLAGS}},
        {"parse ilen V*data", {ROLE_SIZE, ROLE_BYTES}},
        {"parse C*begin C*end", {ROLE_BYTES, ROLE_END}},
        {"search C*str C*end C*start C*range", {ROLE_BYTES, ROLE_END, ROLE_BYTES, ROLE_END}},
        {"read_memory c*buffer isize", {ROLE_BYTES, ROLE_SIZE}},
        {"parse C*text c**error v*user_data", {ROLE_TEXT, ROLE_POINTER, ROLE_CONSTANT}},
        {"unpack C*src c*dst isrcSize idstCapacity",
         {ROLE_BYTES, ROLE_BUFFER, ROLE_SIZE, ROLE_CAPACITY}},
        {"uncompress c*dest i*destLen C*source isourceLen",
         {ROLE_BUFFER, ROLE_CAPACITY, ROLE_BYTES, ROLE_SIZE}},
        {"decode C*data isize i*width", {ROLE_BYTES, ROLE_SIZE, ROLE_NUMBER}},
        {"load C*filename", {ROLE_PATH}},
        {"load C*filename ilen", {ROLE_PATH, ROLE_CONSTANT}},
        {"load C*path imax_bytes", {ROLE_PATH, ROLE_CONSTANT}},
        {"load C*file_data isize", {ROLE_BYTES, ROLE_SIZE}},
        {"remove C*file_path ilen"},
        {"load f*file", {ROLE_FILE}},
        {"save C*filename"},
        {"dump f*file"},
        {"read c*buffer isize"},
        {"parse C*text ilen ifd"},
    };
    SCOPED(arena) arena = {0};
    for (size_t i = 0; i < LENGTH(cases); i++) {
        struct api_function function = function_of(&arena, cases[i].function);
        const struct argument *arguments = roles_of(&arena, &function, &(struct usage){0}, true);
        for (size_t k = 0; k < function.parameters.count; k++)
            if ((arguments ? arguments[k].role : ROLE_UNKNOWN) != cases[i].roles[k])
                fail_msg("%s: parameter %zu", cases[i].function, k);
    }
}

TEST(calls_that_reach_past_the_files_are_hazards) {
    static const char *const cases[][2] = {{"system(text)", "system"},
                                           {"self->system(text)", ""},
                                           {"kill + 1", ""},
                                           {"load(text);\n}\nSYMBOL_VERSION(load_v2, load, "
                                            "V2)\nint load_v2(char *text) {\n system(text)",
                                            "system"},
                                           {"syscall(__NR_bpf, 5, text, 64)", "syscall"},
                                           {"syscall(SYS_finit_module, fd, text, 0)", "syscall"},
                                           {"syscall(SYS_gettid)", ""},
                                           {"ioctl(self->fd, SG_IO, text)", "ioctl"},
                                           {"ioctl(fd, request, text); sum = FIONREAD", "ioctl"},
                                           {"ioctl(fileno(file), FICLONERANGE, &range)", ""}};
    for (size_t i = 0; i < LENGTH(cases); i++) {
        SCOPED(arena) arena = {0};
        SCOPED(call_graph) graph = {0};
        const char *files[] = {
            "int parse(char *text) {\n    return act(text);\n}\n",
            arena_printf(&arena, "int act(char *text) {\n    %s;\n}\n", cases[i][0])};
        for (size_t k = 0; k < LENGTH(files); k++)
            call_graph_add(&graph, "a.c", bytes_of(files[k]),
                           outline_read(&arena, bytes_of(files[k])));
        assert_string_equal(
            or_empty(call_graph_hazard(&graph, bytes_split(&arena, bytes_of("parse"), " "),
                                       (struct strings){0})),
            cases[i][1]);
    }
}

TEST(targets_are_added_to_a_file_as_it_is_laid_out) {
    static const char *const cases[][2] = {
        {"targets:", "targets:\n  n: {command: [cat]}\n"},
        {"\xef\xbb\xbftargets: # all\r\n\r\n# old\r\n a: {command: [x]}",
         "\xef\xbb\xbftargets: # all\r\n n: {command: [cat]}\r\n\r\n# old\r\n a: {command: [x]}"},
        {"targets: {a: {command: [x]}}\n", NULL},
        {"targets:\n  {a: {command: [x]}}\n", NULL},
    };
    SCOPED(arena) arena = {0};
    struct strings lines = {0};
    strings_add(&arena, &lines, "n: {command: [cat]}");
    for (size_t i = 0; i < LENGTH(cases); i++)
        assert_string_equal(
            or_empty(config_with_targets(&arena, bytes_of(cases[i][0]), lines).data),
            or_empty(cases[i][1]));
}

RUN(cmocka_unit_test(a_name_has_words_in_any_style),
    cmocka_unit_test(public_headers_go_by_the_strongest_sign),
    cmocka_unit_test(parameters_get_roles_by_their_types_and_names),
    cmocka_unit_test(calls_that_reach_past_the_files_are_hazards),
    cmocka_unit_test(targets_are_added_to_a_file_as_it_is_laid_out))
