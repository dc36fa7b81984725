/* Any program that reads a file or its standard input. There is nothing to build. */
#include "build/kind.h"

#include "base/files.h"

static void prepare(struct builder *builder, struct build *build) {
    struct arena *arena = &builder->project->arena;
    const char *name = build->target->command.items[0], *path = program_find(arena, name);
    if (path)
        build_amend(builder, build)->sanitizers =
            file_mentions(path, "__asan_init") ? SANITIZE_ADDRESS : 0;
    else
        build->obstacle = (struct obstacle){
            arena_printf(arena, "the program %s was not found, or is not executable", name),
            "build or install it first; one in the project's root needs ./ before its name", NULL,
            !strchr(name, '/')};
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
