#include "unit.h"

#include "kinds/script/dockerfile.h"

/* The image on one line, with its parts in a fixed order. */
static const char *describe(struct arena *arena, struct image image) {
    static const char *const types[] = {[STEP_ARG] = "arg", [STEP_ENV] = "env", [STEP_RUN] = "run"};
    struct strings parts = {0};
    if (image.workdir)
        strings_add(arena, &parts, arena_printf(arena, "in %s", image.workdir));
    FOR_EACH(one, image.copies)
        strings_add(arena, &parts,
                    arena_printf(arena, "copy %s %s %s", one->from,
                                 one->into_folder ? "into" : "as", one->to));
    FOR_EACH(one, image.fetches)
        strings_add(arena, &parts,
                    arena_printf(arena, "%s %s %s", one->is_clone ? "clone" : "download", one->url,
                                 one->to));
    FOR_EACH(one, image.steps)
        strings_add(arena, &parts,
                    arena_printf(arena, "%s %s%s%s", types[one->type], one->text,
                                 one->folder ? " in " : "", one->folder ? one->folder : ""));
    for (size_t i = 0; i < image.packages.count; i++)
        strings_add(arena, &parts, arena_printf(arena, "package %s", image.packages.items[i]));
    for (size_t i = 0; i < image.left_out.count; i++)
        strings_add(arena, &parts, arena_printf(arena, "not %s", image.left_out.items[i]));
    return strings_join(arena, parts, "; ");
}

static const char *const cases[][2] = {
    {"FROM base\n", ""},
    {"WORKDIR lib\nWORKDIR sub/\n", "in /src/lib/sub"},
    {"workdir \"${SRC}/lib\"", "in /src/lib"},
    {"\xEF\xBB\xBF"
     "COPY a.c \\ \r\n  # why\r\n\r\n  *.dict $SRC/\r\n",
     "copy a.c into /src; copy *.dict into /src"},
    {"COPY --chown=me a.c $SRC/b.c\nCOPY . $SRC/lib", "copy a.c as /src/b.c; copy . as /src/lib"},
    {"WORKDIR lib\nCOPY [\"a b.c\", \".\"]", "in /src/lib; copy a b.c into /src/lib"},
    {"COPY --from=other /a /b", "not COPY --from=other /a /b"},
    {"ADD seeds.tar.gz $SRC/seeds",
     "copy seeds.tar.gz into /src/seeds; run tar -xf seeds.tar.gz in /src/seeds"},
    {"ADD https://h.invalid/s.zip?v=1 $SRC/", "download https://h.invalid/s.zip?v=1 /src/s.zip"},
    {"ADD https://h.invalid/z.git#v1 z", "clone https://h.invalid/z.git#v1 /src/z"},
    {"RUN git clone --depth 1 -b dev https://h.invalid/z.git/",
     "clone https://h.invalid/z.git/ /src/z"},
    {"RUN git clone git@h.invalid:z.git mine && cd mine && git checkout v1 && git apply ../p",
     "clone git@h.invalid:z.git /src/mine; run git apply ../p in /src/mine"},
    {"RUN git -C deps clone https://h.invalid/z || true", "clone https://h.invalid/z /src/deps/z"},
    {"RUN wget -O z.tgz https://h.invalid/v1 && tar xf z.tgz",
     "download https://h.invalid/v1 /src/z.tgz; run tar xf z.tgz in /src"},
    {"RUN curl https://h.invalid/get.sh | sh",
     "download https://h.invalid/get.sh /src/get.sh; not sh"},
    {"RUN apt-get update && A=b sudo apt-get -o x=y install -y make \\\n libz-dev; python3 -m pip "
     "install six",
     "package make; package libz-dev; package six"},
    {"RUN rm -rf /tmp/* && rm -rf ~/.cache && rm -rf $HOME/x && rm -rf ../etc", ""},
    {"RUN cd /etc && touch a", "not touch a"},
    {"RUN echo a >/etc/hosts", "not echo a >/etc/hosts"},
    {"RUN cp $(which cc) a", "not cp $; not which cc; not a"},
    {"RUN cd z && make -j $(nproc)", "run make -j ${nproc} in /src/z"},
    {"RUN ./install-tools.sh", "not ./install-tools.sh"},
    {"RUN <<END\nmkdir a\nenv b c\nEND\nWORKDIR a", "in /src/a; run mkdir a in /src; not env b c"},
    {"ENV A=1 B=\"two words\"\nENV C $A and $B",
     "env A=\"1\"; env B=\"two words\"; env C=\"1 and two words\""},
    {"ENV PATH=$PATH:$SRC/bin", "env PATH=\"${PATH-}:/src/bin\""},
    {"ENV A='$(id)`id`\"'", "env A=\"\\$(id)\\`id\\`\\\"\""},
    {"ARG V=2\nARG W\nWORKDIR lib-$V${W:-x}", "in /src/lib-2x; arg V=\"2\"; arg W=\"\""},
    {"FROM a AS tools\nCOPY x y\nFROM b\nWORKDIR z", "in /src/z"},
};

TEST(each_instruction_has_its_meaning) {
    struct arena arena = {0};
    for (size_t i = 0; i < LENGTH(cases); i++)
        assert_string_equal(describe(&arena, dockerfile_read(&arena, bytes_of(cases[i][0]))),
                            cases[i][1]);
    arena_release(&arena);
}

TEST(a_damaged_dockerfile_still_has_only_absolute_places) {
    struct rng rng = {1};
    for (size_t round = 0; round < 20000; round++) {
        struct arena arena = {0};
        struct image image =
            dockerfile_read(&arena, damaged(&arena, &rng, cases[round % LENGTH(cases)][0]));
        for (size_t i = 0; i < image.copies.count; i++)
            assert_int_equal(image.copies.items[i].to[0], '/');
        for (size_t i = 0; i < image.fetches.count; i++)
            assert_int_equal(image.fetches.items[i].to[0], '/');
        assert_true(!image.workdir || image.workdir[0] == '/');
        arena_release(&arena);
    }
}

RUN(cmocka_unit_test(each_instruction_has_its_meaning),
    cmocka_unit_test(a_damaged_dockerfile_still_has_only_absolute_places))
