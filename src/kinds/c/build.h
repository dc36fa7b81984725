/* What the builds of C and C++ targets share. */
#pragma once

#include "build/kind.h"
#include "config/sources.h"

#define C_ENGINES                                                                                  \
    (ENGINE_BIT(ENGINE_NATIVE) | ENGINE_BIT(ENGINE_LIBFUZZER) | ENGINE_BIT(ENGINE_AFL) |           \
     ENGINE_BIT(ENGINE_HONGGFUZZ) | ENGINE_BIT(ENGINE_BLIND))

/* Keeps assert() on as a compiler's last flag. Both compilers put the preprocessor's own flags
 * after every -D, so it also undoes -Wp,-DNDEBUG. */
#define KEEP_ASSERTIONS "-Wp,-UNDEBUG"

/* One object of a program. It is compiled from `source`, or is taken as it is from `object`. */
struct c_unit {
    const char *source, *object;
    enum language language;
    struct strings flags; /* come before the build's and the target's own */
};

struct c_program {
    struct c_unit *items;
    size_t count, capacity;
    struct strings libraries; /* follow the objects in the link command */
    struct c_plugins {
        struct c_plugin *items;
        size_t count, capacity;
    } plugins;
};

/* A shared object that the program may open. */
struct c_plugin {
    const char *made_as; /* its path in the project's build */
    struct c_program parts;
};

#define WRAP_DLOPEN "-Wl,--wrap=dlopen"

/* Chooses the C compiler, or sets a blocker. */
void prepare_compiler(struct builder *builder, struct build *build);

/* The flags for a unit, without the engine's. */
void build_compile_words(struct arena *arena, const struct build *build,
                         const struct variant *variant, const struct c_unit *unit,
                         struct strings *words);
/* What follows the objects in the link command, without the engine. */
void build_link_words(struct arena *arena, const struct build *build, const struct variant *variant,
                      struct strings *words);

/* Takes the program as it is, for the engine that it has. */
void prebuilt_adopt(struct builder *builder, struct build *build, const char *path);

/* After a failed link: if the output names a symbol of the engine, the next engine is tried. */
void c_fall_back_on_link_error(struct builder *builder, struct build *build,
                               const struct variant *variant, struct bytes output);

/* A wrapper or a build script may drop a -fsanitize flag, and every input would then look clean. */
void c_check_sanitizers(struct arena *arena, struct build *build);
