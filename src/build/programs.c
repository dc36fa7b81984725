#include "build/programs.h"

#include "base/files.h"
#include "engine/protocol.h"
#include "os/process.h"

enum engine engine_of_program(const char *path) {
    static const struct {
        const char *mark;
        enum engine engine;
    } marks[] = {{WORKER_VARIABLE, ENGINE_NATIVE},
                 {"ERROR: libFuzzer: ", ENGINE_LIBFUZZER},
                 {"__AFL_SHM_ID", ENGINE_AFL},
                 {"_LIBHFUZZ_PERSISTENT_BINARY_SIGNATURE_", ENGINE_HONGGFUZZ}};
    for (size_t i = 0; i < LENGTH(marks); i++)
        if (file_mentions(path, marks[i].mark))
            return marks[i].engine;
    return ENGINE_BLIND;
}

const char *command_find(struct builder *builder, struct build *build, struct strings command) {
    struct arena *arena = &builder->project->arena;
    const char *name = command.items[0], *path = program_find(arena, name);
    if (!path && !build->blocker.reason)
        build->blocker = (struct blocker){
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
