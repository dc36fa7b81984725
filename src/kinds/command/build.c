/* Any program that reads a file or its standard input. There is nothing to build. */
#include "build/kind.h"

#include "base/files.h"
#include "build/programs.h"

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

const struct kind_building command_building = {
    ENGINE_BIT(ENGINE_BLIND), "a command shows no coverage", .has_input_placeholder = true,
    .prepare = prepare, .make_one = make_one};
