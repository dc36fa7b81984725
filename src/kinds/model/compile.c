#include "kinds/model/compile.h"

#include "base/environment.h"
#include "base/files.h"
#include "base/text.h"
#include "engine/protocol.h"
#include "kinds/c/build.h"
#include "kinds/c/steps.h"

struct compilation {
    struct builder *builder;
    struct build *build;
    struct variant variant;
    struct strings variables;
    struct steps steps;
};

/* The words of a command, sorted. Those after "--" are the program's own. */
struct recipe_words {
    struct strings sources, flags, libraries, arguments;
};

bool command_is_source(struct strings command) {
    enum language language = source_language(command.items[0]);
    return language == LANGUAGE_C || language == LANGUAGE_CXX;
}

static bool is_for_linker(const char *word) {
    return text_starts(word, "-l") || text_starts(word, "-L") || text_starts(word, "-Wl,") ||
           text_ends(word, ".a") || text_ends(word, ".o") || text_ends(word, ".so");
}

static struct recipe_words sort_words(struct arena *arena, struct strings command,
                                      struct blocker *blocker) {
    struct recipe_words words = {0};
    bool is_argument = false;
    FOR_EACH(word, command) {
        if (is_argument)
            strings_add(arena, &words.arguments, *word);
        else if (strcmp(*word, "--") == 0)
            is_argument = true;
        else if (**word == '-' || source_language(*word) == LANGUAGE_NONE)
            strings_add(arena, is_for_linker(*word) ? &words.libraries : &words.flags, *word);
        else if (!pattern_expand(arena, *word, &words.sources))
            *blocker =
                (struct blocker){arena_printf(arena, "'%s' matches no source file", *word),
                                 "fix `implementations`; paths are relative to the project's root"};
    }
    return words;
}

static struct step *add_compile(struct compilation *compilation, const char *source,
                                struct strings flags) {
    struct arena *arena = &compilation->builder->project->arena;
    const struct compiler *compiler = compilation->variant.compiler;
    struct c_unit unit = {source, .language = source_language(source)};
    struct strings argv = {0};
    /* This applies a standard to its own language alone. */
    struct target target = {.cflags = flags};
    STRINGS_ADD(arena, &argv, compiler->path, "-fsanitize-coverage=trace-pc");
    build_compile_words(arena, &(struct build){&target}, &compilation->variant, &unit, &argv);
    STRINGS_ADD(arena, &argv, "-fno-sanitize-recover=all", "-c", source);
    return steps_add(&compilation->steps, STEP_COMPILE, argv, compilation->variables,
                     compiler->identity);
}

/* NULL, and a blocker, if it gave none. */
static const char *output_of(struct compilation *compilation, const struct step *step) {
    struct arena *arena = &compilation->builder->project->arena;
    struct build *build = compilation->build;
    build->commands_run += step->ran;
    if (!step->output && !build->blocker.reason)
        build->blocker = step->state == STEP_FAILED
                             ? blocker_of_output(arena, bytes_of(step->printed),
                                                 "fix the source, or add files, flags and "
                                                 "libraries to the implementation's words")
                             : blocker_of_deadline(compilation->builder);
    return step->output;
}

static bool make_program(struct compilation *compilation, struct strings *command,
                         struct error *error) {
    struct toolchain *toolchain = &compilation->builder->toolchain;
    struct arena *arena = &compilation->builder->project->arena;
    struct build *build = compilation->build;
    const struct compiler *compiler = compilation->variant.compiler;
    struct recipe_words words = sort_words(arena, *command, &build->blocker);
    struct step **objects =
        (struct step **)arena_take(arena, (words.sources.count + 1) * sizeof *objects);
    struct c_program parts = {.libraries = words.libraries};
    struct strings argv = {0};
    for (size_t i = 0; i < words.sources.count; i++) {
        objects[i] = add_compile(compilation, words.sources.items[i], words.flags);
        *LIST_PUSH(arena, &parts) =
            (struct c_unit){.language = source_language(words.sources.items[i])};
    }
    if (!steps_run(&compilation->steps, error))
        return false;
    strings_add(arena, &argv, compiler->path);
    for (size_t i = 0; i < words.sources.count; i++)
        strings_add(arena, &argv, or_empty(output_of(compilation, objects[i])));
    if (build->blocker.reason)
        return true;
    strings_add(arena, &argv, path_join(arena, toolchain->support_folder, "libcount-edges.a"));
    build_link_words(arena,
                     &(struct build){&(struct target){.cflags = words.flags}, .parts = &parts},
                     &compilation->variant, &argv);
    const struct step *link =
        steps_add(&compilation->steps, STEP_LINK, argv, compilation->variables, compiler->identity);
    if (!steps_run(&compilation->steps, error))
        return false;
    *command = (struct strings){0};
    strings_add(arena, command, or_empty(output_of(compilation, link)));
    strings_extend(arena, command, words.arguments);
    return true;
}

bool compile_implementations(struct builder *builder, struct build *build, unsigned sanitizers,
                             struct error *error) {
    struct arena *arena = &builder->project->arena;
    struct compilation compilation = {
        builder, build, {"", ROLE_VERIFY, sanitizers, .engine = ENGINE_MODEL}};
    struct implementations made = {0};
    struct error refusal;
    bool ok = true;
    if (!toolchain_choose(&builder->toolchain, builder->project->compiler, sanitizers,
                          &compilation.variant.compiler, &refusal)) {
        build->blocker = blocker_of_error(arena, &refusal, true);
        return true;
    }
    environment_for_build(arena, build->target->pass_env, &compilation.variables);
    steps_open(&compilation.steps, builder);
    FOR_EACH(one, build->target->implementations) {
        struct implementation *copy = LIST_PUSH(arena, &made);
        *copy = *one;
        if (ok && !build->blocker.reason && command_is_source(one->command))
            ok = make_program(&compilation, &copy->command, error);
    }
    steps_close(&compilation.steps);
    build_amend(builder, build)->implementations = made;
    return ok;
}
