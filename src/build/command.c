/* Any program that reads a file or its standard input. There is nothing to build. */
#include "build/kind.h"

#include "base/files.h"

const char *command_find(struct builder *builder, struct build *build, struct strings command) {
    struct arena *arena = &builder->project->arena;
    const char *name = command.items[0], *path = program_find(arena, name);
    if (!path && !build->obstacle.reason)
        build->obstacle = (struct obstacle){
            arena_printf(arena, "the program %s was not found, or is not executable", name),
            "build or install it first; one in the project's root needs ./ before its name", NULL,
            !strchr(name, '/')};
    return path;
}

void implementation_words(struct arena *arena, struct implementations all, struct strings *words) {
    for (size_t i = 0; i < all.count; i++) {
        STRINGS_ADD(arena, words, all.items[i].name,
                    arena_printf(arena, "%zu", all.items[i].command.count));
        strings_extend(arena, words, all.items[i].command);
    }
}

static void prepare(struct builder *builder, struct build *build) {
    const char *path = command_find(builder, build, build->target->command);
    if (path)
        build_amend(builder, build)->sanitizers =
            file_mentions(path, "__asan_init") ? SANITIZE_ADDRESS : 0;
    for (size_t i = 0; i < build->target->implementations.count; i++)
        command_find(builder, build, build->target->implementations.items[i].command);
}

static bool make_one(struct builder *builder, struct build *build, struct variant *variant,
                     struct error *error) {
    struct strings command = build->target->command;
    (void)builder, (void)error;
    variant->name = "command";
    variant->binary = command.items[0];
    variant->arguments = (struct strings){command.items + 1, command.count - 1, 0};
    return true;
}

const struct build_kind command_kind = {ENGINE_BIT(ENGINE_BLIND), "a command shows no coverage",
                                        prepare, .make_one = make_one};
