#include "kinds/c/reproduce.h"

#include "base/files.h"
#include "base/text.h"
#include "kinds/c/build.h"
#include "kinds/c/build_dir.h"
#include "kinds/c/plugins.h"
#include "kinds/c/wrappers.h"

/* Lets a program write a NUL after the input in the buffer of AFL++. */
#define WRAP_TERMINATOR "-Wl,--wrap=__asan_report_store1_noabort"

void recipe_choose_compiler(const struct recipe *recipe) {
    const struct compiler *compiler = recipe->build->compiler;
    buffer_printf(recipe->script, "cc=%s\ncommand -v \"$cc\" >/dev/null || cc=%s\ncc=${CC:-$cc}\n",
                  shell_quote(recipe->arena, path_name(compiler->path)),
                  compiler->clang ? "clang" : "gcc");
}

void recipe_keep_faults(const struct recipe *recipe, struct strings *words) {
    if (recipe->build->compiler->clang)
        STRINGS_ADD(recipe->arena, words, "-fsanitize=fuzzer-no-link",
                    "-fno-sanitize-coverage=indirect-calls,pc-table,stack-depth,trace-cmp,inline-"
                    "8bit-counters");
}

void recipe_compile_main(const struct recipe *recipe) {
    struct strings words = {0};
    if (target_is_program(recipe->build->target)) {
        buffer_add_text(recipe->script, "\"$cc\" -DFUZZGATE_BUNDLE -O2 -c \"$here/" AFL_RUNTIME_FILE
                                        "\" -o \"$work/afl\" &&\n"
                                        "    ar rcs \"$work/main.a\" \"$work/afl\" || exit 2\n");
        return;
    }
    variant_code_flags(recipe->arena, recipe->variant, recipe->build->compiler, &words);
    buffer_printf(
        recipe->script,
        "for part in DRIVER MAIN; do\n"
        "    \"$cc\" %s -DONLY_$part -c \"$here/reproduce_main.c\" -o \"$work/$part\" &&\n"
        "        ar rcs \"$work/main.a\" \"$work/$part\" || exit 2\ndone\n",
        shell_join(recipe->arena, words));
}

/* Where a bundle has the files of the build's `folders`. */
struct relocation {
    const char *const *folders;
    const char *place;
};

/* The words for the shell. */
static const char *join_moved(struct arena *arena, struct strings words, struct relocation moved) {
    struct strings quoted = {0};
    FOR_EACH(word, words) {
        const char *const *folder = moved.folders, *at = NULL;
        while (*folder && !(at = strstr(*word, *folder)))
            folder++;
        strings_add(
            arena, &quoted,
            !at ? shell_quote(arena, *word)
                : arena_printf(
                      arena, "%s%s%s",
                      shell_quote(arena,
                                  arena_copy(arena, (struct bytes){*word, (size_t)(at - *word)})),
                      moved.place, shell_quote(arena, at + strlen(*folder))));
    }
    return strings_join(arena, quoted, " ");
}

/* Writes the objects to $work/`name`, and returns the words that link them. */
static const char *compile_parts(const struct recipe *recipe, const struct c_program *parts,
                                 const char *name, struct relocation moved) {
    struct arena *arena = recipe->arena;
    struct strings taken = {0};
    bool is_program = target_is_program(recipe->build->target);
    buffer_printf(recipe->script, "mkdir \"$work/%s\" || exit 2\n", name);
    for (size_t i = 0; i < parts->count; i++) {
        const struct c_unit *unit = &parts->items[i];
        struct strings words = {0};
        if (unit->object) {
            strings_add(arena, &taken, unit->object);
            continue;
        }
        build_compile_words(arena, recipe->build, recipe->variant, unit, &words);
        recipe_keep_faults(recipe, &words);
        STRINGS_ADD(arena, &words, "-c", unit->source);
        buffer_printf(recipe->script,
                      "\"$cc\" %s%s -idirafter \"$here/include\" -o \"$work/%s/%zu.o\" || exit 2\n",
                      join_moved(arena, words, moved),
                      is_program && unit->language != LANGUAGE_ASSEMBLY
                          ? " -include \"$here/" AFL_MACROS_FILE "\""
                          : "",
                      name, i);
    }
    const char *compiled = arena_printf(arena, "\"$work/%s\"/*.o", name);
    return arena_printf(arena, "%s %s", taken.count < parts->count ? compiled : "",
                        join_moved(arena, taken, moved));
}

/* The engine's wrappers of library functions are not in a bundle, so a plugin is linked as for
 * another engine. */
static void make_plugins(const struct recipe *recipe, struct relocation moved) {
    struct arena *arena = recipe->arena;
    struct c_plugins plugins = recipe->build->parts->plugins;
    struct variant plain = *recipe->variant;
    struct strings paths = {0};
    plain.engine = ENGINE_LIBFUZZER;
    FOR_EACH(plugin, plugins) {
        const char *name = arena_printf(arena, "plugin%zu", paths.count);
        const char *objects = compile_parts(recipe, &plugin->parts, name, moved);
        struct strings words = {0};
        plugin_link_words(arena, &plugin->parts, &plain, &words);
        buffer_printf(recipe->script, "\"$cc\" %s %s -o \"$work/%s.so\" || exit 2\n", objects,
                      join_moved(arena, words, moved), name);
        strings_add(arena, &paths, arena_printf(arena, "$ORIGIN/%s.so", name));
    }
    if (plugins.count)
        buffer_printf(
            recipe->script,
            "printf %%s %s | \"$cc\" %s -c -x c - -o \"$work/parts/opener.o\" || exit 2\n",
            shell_quote(arena, open_plugin_text),
            shell_quote(arena, plugins_table_flag(arena, plugins, paths)));
}

void recipe_run_parts(const struct recipe *recipe, const char *const *folders, const char *place) {
    const struct build *build = recipe->build;
    struct arena *arena = recipe->arena;
    struct relocation moved = {folders, place};
    struct strings link = {0};
    bool is_program = target_is_program(build->target);
    const char *objects = compile_parts(recipe, build->parts, "parts", moved);
    make_plugins(recipe, moved);
    recipe_compile_main(recipe);
    if (is_program)
        strings_add(arena, &link, WRAP_TERMINATOR);
    build_link_words(arena, build, recipe->variant, &link);
    buffer_printf(recipe->script,
                  "\"$cc\" %s \"$work/main.a\" %s -o \"$work/reproduce\" || exit 2\n", objects,
                  join_moved(arena, link, moved));
    (is_program ? recipe_run_own_main : recipe_run_linked)(recipe, "\"$work/reproduce\"");
}

void c_bundle_flags(struct arena *arena, const struct build *build, const struct variant *variant,
                    struct strings *cflags, struct strings *ldflags) {
    variant_code_flags(arena, variant, variant->compiler, cflags);
    strings_extend(arena, cflags, build->target->cflags);
    build_link_words(arena, build, variant, ldflags);
}

static void recipe_write_wrappers(const struct recipe *recipe, const struct build_plan *plan) {
    struct arena *arena = recipe->arena;
    struct strings flags = {0};
    variant_code_flags(arena, recipe->variant, recipe->build->compiler, &flags);
    recipe_keep_faults(recipe, &flags);
    if (recipe->build->compiler->clang)
        strings_add(arena, &flags, "-Qunused-arguments");
    bool is_program = target_is_program(recipe->build->target);
    /* gcc's shared sanitizer calls dlopen for the program, and only the old kind of run path
     * applies to that call. */
    const char *text = arena_printf(
        arena,
        "%s[ $inputs$kind != yesfuzzer ] || set -- \"$@\" -x none "
        "\"$root/lib/libFuzzingEngine.a\" -Wl,--disable-new-dtags%s\n"
        "[ $inputs$kind != yeslibrary ] || set -- \"$@\" -Wl,--unresolved-symbols=ignore-all\n"
        "exec \"$real\" %s -idirafter \"$include\"%s \"$@\" %s",
        wrappers_filter(arena, recipe->variant, plan),
        is_program           ? " " WRAP_TERMINATOR
        : plan->for_oss_fuzz ? " -lstdc++"
                             : "",
        shell_join(arena, flags), is_program ? " -include \"$include/../" AFL_MACROS_FILE "\"" : "",
        wrappers_last_flags(arena, recipe->build->target, recipe->variant, plan));
    buffer_printf(
        recipe->script,
        "mkdir \"$work/bin\" \"$work/lib\" && cp \"$work/main.a\" \"$LIB_FUZZING_ENGINE\" || "
        "exit 2\n"
        "CXX=\n"
        "for name in \"$cc\" \"$(echo \"$cc\" | sed 's/clang/clang++/; s/gcc/g++/')\"; do\n"
        "    CC=$CXX CXX=$work/bin/${name##*/}\n"
        "    printf '#!/bin/sh\\nreal=\"%%s\" PATH=\"%%s\" include=\"%%s\"\\n%%s\\n' "
        "\"$(command -v \"$name\")\" \"$PATH\" \"$here/include\" %s >\"$CXX\"\n"
        "    chmod +x \"$CXX\"\ndone\nexport CC CXX CCC=\"$CXX\"\n",
        shell_quote(arena, text));
}

void recipe_copy_files(const struct recipe *recipe, const struct build_plan *plan) {
    struct arena *arena = recipe->arena;
    const char *project = shell_quote(arena, plan->project);
    buffer_printf(recipe->script, "mkdir -p \"$work\"/%s \"$OUT\" \"$WORK\" || exit 2\n", project);
    buffer_printf(
        recipe->script,
        "tar -c --exclude=.fuzzgate --exclude='*.o' . | tar -x -C \"$work\"/%s || exit 2\n",
        project);
    for (const struct copy *copy = plan->copies.items; copy < LIST_END(&plan->copies); copy++) {
        bool is_folder = path_is_folder(copy->from);
        buffer_printf(recipe->script, "mkdir -p \"$work\"/%s && cp -R%s -- %s%s \"$work\"/%s\n",
                      shell_quote(arena, is_folder ? copy->to : path_folder(arena, copy->to)),
                      is_folder ? "" : "L", shell_quote(arena, copy->from), is_folder ? "/." : "",
                      shell_quote(arena, copy->to));
    }
}

void recipe_build_by_plan(const struct recipe *recipe, const struct build_plan *plan) {
    struct arena *arena = recipe->arena;
    struct strings variables = {0};
    const char *binary = shell_quote(arena, target_binary(recipe->build->target));
    build_dir_variables(arena, recipe->build, recipe->variant, &variables);
    recipe_choose_compiler(recipe);
    recipe_compile_main(recipe);
    buffer_printf(recipe->script,
                  "export %s\nexport SRC=\"$work/src\" OUT=\"$work/out\" WORK=\"$work/work\" "
                  "LIB_FUZZING_ENGINE=\"$work/lib/libFuzzingEngine.a\" "
                  "LIB_FUZZING_ENGINE_DEPRECATED=\"$work/lib/libFuzzingEngine.a\" "
                  "fuzzgate_DIR=\"$here/cmake\"\n",
                  shell_join(arena, variables));
    recipe_write_wrappers(recipe, plan);
    recipe_copy_files(recipe, plan);
    buffer_printf(recipe->script,
                  "(cd \"$work\"/%s && ASAN_OPTIONS=detect_leaks=0 bash -c %s) || exit 2\n"
                  "program=$OUT/%s\n[ -x \"$program\" ] || program=$(find \"$WORK\" \"$SRC\" -type "
                  "f -perm -u+x -name %s | head -n 1)\n",
                  shell_quote(arena, plan->project),
                  shell_quote(arena, build_dir_script(arena, plan)), binary, binary);
    if (target_is_program(recipe->build->target))
        recipe_run_own_main(recipe, "\"$program\"");
    else
        recipe_run_program(recipe);
}
