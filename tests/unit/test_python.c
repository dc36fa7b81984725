#include "unit.h"

#include "kinds/python/packages.h"
#include "kinds/python/words.h"

TEST(a_harness_is_found_however_it_imports) {
    static const struct {
        const char *source;
        enum atheris_use use;
    } rows[] = {
        {"import atheris\natheris.Fuzz()\n", ATHERIS_STARTED},
        {"\xef\xbb\xbfimport sys, \\\r\n atheris as a\r\na.Fuzz ()\r\n", ATHERIS_STARTED},
        {"from atheris import (\n    Setup,\n    Fuzz,\n)\nFuzz()", ATHERIS_STARTED},
        {"from atheris import Fuzz as go; go()", ATHERIS_STARTED},
        {"from atheris import *\ndef main():\n  Fuzz()\nif __name__ == '__main__':\n  main()",
         ATHERIS_STARTED},
        {"a = __import__('atheris')\na.Fuzz()", ATHERIS_STARTED},
        {"import atheris_no_libfuzzer as a\na.Fuzz()", ATHERIS_STARTED},
        {"import atheris\n@click.command()\ndef main():\n  atheris.Fuzz()\n", ATHERIS_STARTED},
        {"import atheris\ndef f(): pass\nif True:\n  atheris.Fuzz()\n", ATHERIS_STARTED},
        {"import atheris\ndef run(f):\n\n# why\n  atheris.Fuzz()\n", ATHERIS_OFFERED},
        {"from atheris import Fuzz, FuzzedDataProvider\n", ATHERIS_UNUSED},
        {"# import atheris\n# atheris.Fuzz()\n", ATHERIS_UNUSED},
        {"TEXT = '''import atheris\natheris.Fuzz()'''\n", ATHERIS_UNUSED},
        {"import atheris\nclass Fuzz: pass\nx = \"a\\\"Fuzz()\"", ATHERIS_UNUSED},
        {"import other\nother.Fuzz()\n'", ATHERIS_UNUSED},
    };
    SCOPED(arena) arena = {0};
    struct rng rng = {1};
    struct bytes function;
    for (size_t i = 0; i < LENGTH(rows); i++) {
        struct python_words words = python_words_read(&arena, bytes_of(rows[i].source));
        if (python_atheris_use(words, &function) != rows[i].use)
            fail_msg("%s", rows[i].source);
        for (int round = 0; round < 200; round++) {
            struct bytes text = damaged(&arena, &rng, rows[i].source);
            words = python_words_read(&arena, text);
            FOR_EACH(word, words)
                assert_true(word->text.data + word->text.size <= text.data + text.size);
        }
    }
}

TEST(a_manifest_declares_extensions) {
    assert_true(extensions_are_declared(bytes_of("setup(ext_modules=cythonize('a.pyx'))")));
    assert_true(extensions_are_declared(bytes_of("[[tool.setuptools.ext-modules]]\r\n")));
    assert_true(extensions_are_declared(bytes_of("build-backend = 'mesonpy'")));
    assert_false(extensions_are_declared(bytes_of("setup(name='a') # no ext_modules\n")));
}

RUN(cmocka_unit_test(a_harness_is_found_however_it_imports),
    cmocka_unit_test(a_manifest_declares_extensions))
