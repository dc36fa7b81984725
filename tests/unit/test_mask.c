/* Masking, the lists of variables, litter in scratch space, and messages to CI services. */
#include "unit.h"

#include "base/environment.h"
#include "base/files.h"
#include "base/json.h"
#include "base/mask.h"
#include "base/text.h"
#include "os/process.h"
#include "os/scratch.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>

#define TOKEN "npm_4f9Qz81LmXw2Rt7Vb3Kd"

TEST(values_and_urls_are_masked_and_reports_stay_readable) {
    static const char *const rows[][2] = {
        {"Bearer " TOKEN ";", "Bearer ***;"},
        {"x" TOKEN TOKEN "y", "x***y"},
        {"base64: bnBtXzRmOVF6ODFMbVh3MlJ0N1ZiM0tk.", "base64: ***."},
        {"starts npm_4f9Qz81LmX... ends ...1LmXw2Rt7Vb3Kd.", "starts ***... ends ...***."},
        {"+ echo 'first-line'\\''second/line'", "+ echo '***'\\''***'"},
        {"got hunter2, not hunter22", "got ***, not hunter22"},
        {"DEBUG=1 DEBUG=12 #1 at t.c:1:1", "DEBUG=*** DEBUG=12 #1 at t.c:1:1"},
        {"PLACE=/usr/include in /usr/include/stdio.h", "PLACE=*** in /usr/include/stdio.h"},
        {"SUMMARY: UndefinedBehaviorSanitizer: undefined-behavior is undefined.",
         "SUMMARY: UndefinedBehaviorSanitizer: undefined-behavior is ***."},
        {"    #0 0x4f  (/undefined/t+0x4f)\n", "    #0 0x4f  (/undefined/t+0x4f)\n"},
        {"https://me:p@ss@host/a@b c@d", "https://***@host/a@b c@d"},
        {"'https://ghp_x@host' ssh://git@host", "'https://***@host' ssh://git@host"},
        {"s3://b/k?v=1&X-Amz-Signature=ab&token=c d",
         "s3://b/k?v=1&X-Amz-Signature=***&token=*** d"},
        {"http://host:80/ me@host", "http://host:80/ me@host"},
        {"at /scratch/p~12/a.py", "at /p/a.py"},
    };
    struct arena arena = {0};
    mask_add_variable("TOKEN", TOKEN);
    mask_add_variable("QUOTED", "first-line'second/line");
    mask_add_variable("WORD", "hunter2");
    mask_add_variable("DEBUG", "1");
    mask_add_variable("PLACE", "/usr/include");
    mask_add_variable("SANITIZER", "undefined");
    mask_add_alias("/scratch/p~", "/p");
    for (size_t i = 0; i < LENGTH(rows); i++) {
        assert_string_equal(masked(&arena, rows[i][0]), rows[i][1]);
        assert_string_equal(masked(&arena, rows[i][1]), rows[i][1]);
    }
    arena_release(&arena);
}

TEST(no_cut_leaves_four_bytes_of_a_value) {
    static const char text[] = "one " TOKEN " two";
    struct arena arena = {0};
    mask_add_variable("TOKEN", TOKEN);
    for (size_t cut = 0; cut < sizeof text; cut++) {
        const char *halves[] = {masked(&arena, arena_copy(&arena, (struct bytes){text, cut})),
                                masked(&arena, text + cut)};
        for (size_t half = 0; half < LENGTH(halves); half++)
            for (const char *part = TOKEN; strlen(part) >= 4; part++)
                assert_null(memmem(halves[half], strlen(halves[half]), part, 4));
    }
    arena_release(&arena);
}

TEST(targets_and_builds_get_their_lists) {
    static const struct {
        const char *name;
        bool target, build;
    } rows[] = {
        {"LC_TIME", true, true},
        {"https_proxy", false, true},
        {"CARGO_REGISTRIES_OWN_INDEX", false, true},
        {"CARGO_REGISTRIES_OWN_TOKEN", false, false},
        {"npm_config__authToken", false, false},
        {"PIP_INDEX_URL", false, true},
        {"AWS_SECRET_ACCESS_KEY", false, false},
        {"GOOGLE_APPLICATION_CREDENTIALS", false, false},
        {"SDK_TOKEN", true, true},
        {"OTHER_SDK_TOKEN", false, false},
    };
    struct arena arena = {0};
    struct strings pass_env = {0}, target = {0}, build = {0};
    strings_add(&arena, &pass_env, "SDK_*");
    for (size_t i = 0; i < LENGTH(rows); i++)
        setenv(rows[i].name, "http://user:proxy-password@host", 1);
    environment_for_target(&arena, pass_env, &target);
    environment_for_build(&arena, pass_env, &build);
    for (size_t i = 0; i < LENGTH(rows); i++) {
        assert_int_equal(environment_value(target, rows[i].name) != NULL, rows[i].target);
        assert_int_equal(environment_value(build, rows[i].name) != NULL, rows[i].build);
    }
    assert_string_equal(masked(&arena, "bad login proxy-password."), "bad login ***.");
    arena_release(&arena);
}

static void make_files(struct arena *arena, const char *folder, size_t count, double changed) {
    struct timespec times[] = {{(time_t)changed, 0}, {(time_t)changed, 0}};
    for (size_t i = 0; i < count; i++) {
        const char *path = arena_printf(arena, "%s/%.0f-%zu", folder, changed, i);
        assert_true(file_replace_lazily(path, bytes_of(""), &(struct error){0}));
        assert_int_equal(utimensat(AT_FDCWD, path, times, 0), 0);
    }
}

TEST(only_old_files_of_a_crowded_folder_are_litter) {
    struct arena arena = {0};
    const char *top = scratch_path(), *crowded = path_join(&arena, top, "crowded");
    double since = scratch_clock() - 1000;
    assert_true(scratch_make(&(struct error){0}));
    make_files(&arena, path_join(&arena, top, "few"), 5, since + 10);
    make_files(&arena, crowded, 150, since + 10);
    make_files(&arena, crowded, 7, since - 10);
    make_files(&arena, crowded, 11, since + 5000);
    assert_int_equal(scratch_measure(top, 0).files, 3 + 5 + 150 + 7 + 11);
    assert_int_equal(scratch_measure(top, since).files, 3 + 5 + 7 + 11);
    path_remove(top);
    assert_false(path_exists(top));
    arena_release(&arena);
}

TEST(json_keeps_a_service_message_by_an_escape) {
    json_t *value = json_string("###teamcity[a] ##VSO[b] \\##[c] a##b[0]");
    struct buffer text = {0};
    json_write(&text, value);
    assert_string_equal(text.data,
                        "\"#\\u0023#teamcity[a] \\u0023#VSO[b] \\\\\\u0023#[c] a##b[0]\"\n");
    json_t *again = json_loads(text.data, JSON_DECODE_ANY, NULL);
    assert_true(json_equal(value, again));
    json_decref(value);
    json_decref(again);
    buffer_release(&text);
}

RUN(cmocka_unit_test(values_and_urls_are_masked_and_reports_stay_readable),
    cmocka_unit_test(no_cut_leaves_four_bytes_of_a_value),
    cmocka_unit_test(targets_and_builds_get_their_lists),
    cmocka_unit_test(only_old_files_of_a_crowded_folder_are_litter),
    cmocka_unit_test(json_keeps_a_service_message_by_an_escape))
