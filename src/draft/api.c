#include "draft/api.h"

#include "base/fields.h"
#include "base/files.h"
#include "base/map.h"
#include "base/text.h"
#include "base/units.h"
#include "draft/headers.h"
#include "kinds/c/build.h"
#include "os/events.h"

enum { ANSWER_MAX_BYTES = 1 << 27, READ_SECONDS = 120 };

static const char *const base_names[] = {"other", "void", "bool",   "char",     "byte", "integer",
                                         "real",  "enum", "record", "function", NULL};
static const char *const form_names[] = {"function", "method", "constructor", NULL};

#define RECORD struct api_type
static const struct field type_fields[] = {{"name", AT(name), .always = true},
                                           {"spelling", AT(spelling), .always = true},
                                           {"pointee", AT(pointee)},
                                           {"pointers", AT(pointers)},
                                           {"base", AT(base), .names = base_names},
                                           {"base_name", AT(base_name), .always = true},
                                           {"const", AT(is_const)},
                                           {"declarable", AT(is_declarable)},
                                           {"reference", AT(is_reference)},
                                           {"optional", AT(is_optional)},
                                           {"mask", AT(is_mask)},
                                           {"span_bytes", AT(span_bytes)},
                                           {"span_bytes_type", AT(span_bytes_type)},
                                           {"span_size", AT(span_size)},
                                           {"enumerators", AT(enumerators)},
                                           {"signature", AT(signature)},
                                           {0}};
#undef RECORD
#define RECORD struct api_function
static const struct field function_fields[] = {{"name", AT(name), .always = true},
                                               {"scope", AT(scope), .always = true},
                                               {"file", AT(file), .always = true},
                                               {"form", AT(form), .names = form_names},
                                               {"result", AT(result), .fields = type_fields},
                                               {"parameters", ITEMS(parameters, type_fields)},
                                               {0}};
#undef RECORD

bool api_is_cxx(struct strings files) {
    long lead = 0;
    FOR_EACH(path, files)
        if (!source_is_auxiliary(*path) && !source_is_vendored(*path) &&
            source_language(*path) != LANGUAGE_NONE && !source_defines_harness(*path))
            lead +=
                (source_language(*path) == LANGUAGE_CXX) - (source_language(*path) == LANGUAGE_C);
    FOR_EACH(path, files)
        if (lead == 0 && header_is_cxx(*path))
            return true;
    return lead > 0;
}

const char *api_name(struct arena *arena, const struct api_function *function) {
    if (function->form == CALL_CONSTRUCTOR)
        return function->result.base_name;
    return arena_printf(arena, "%s%s", function->scope, function->name);
}

/* Only these decide what a header declares, and libclang may not know the others. */
static void add_flags(struct arena *arena, struct strings flags, bool is_cxx,
                      struct strings *argv) {
    static const char *const kept[] = {"-[DUI]*",     "-is*",      "-iquote*",
                                       "-idirafter*", "-include*", NULL};
    static const char *const with_value[] = {"-[DUI]",     "-isystem", "-iquote",
                                             "-idirafter", "-include", NULL};
    for (size_t i = 0; i < flags.count; i++) {
        const char *flag = flags.items[i];
        if (text_matches(flag, kept) || (i && text_matches(flags.items[i - 1], with_value)) ||
            (text_starts(flag, "-std=") && is_cxx == (strstr(flag, "++") != NULL)))
            strings_add(arena, argv, flag);
    }
}

/* A function counts for the header that has its declaration, or else the first that includes that.
 */
static void take_functions(struct arena *arena, const json_t *answer, const char *header,
                           struct map *seen, struct api *api) {
    const json_t *object;
    JSON_EACH(object, json_object_get(answer, "functions")) {
        struct api_function function = {0};
        fields_read(arena, object, function_fields, &function);
        function.header = header;
        const char *key = api_name(arena, &function);
        FOR_EACH(parameter, function.parameters)
            key = arena_printf(arena, "%s,%s", key, parameter->spelling);
        if (header_is_private(path_name(function.file)))
            continue;
        if (!map_has(seen, key)) {
            map_put_number(seen, key, (int64_t)api->count);
            *LIST_PUSH(arena, api) = function;
        } else if (!*json_text(answer, "error") && strcmp(path_name(function.file), header) == 0) {
            api->items[map_number(seen, key)].header = header;
        }
    }
}

bool api_read(struct arena *arena, const struct builder *builder, const struct build *build,
              struct strings headers, struct api *api, struct error *error) {
    const struct project *project = builder->project;
    SCOPED(map) seen = {0};
    FOR_EACH(path, headers) {
        const char *header = header_as_included(*path);
        struct launch launch = {0};
        SCOPED(task) task = {.most = ANSWER_MAX_BYTES, .stdout_only = true};
        STRINGS_ADD(arena, &launch.argv,
                    path_join(arena, builder->toolchain.support_folder, "read-api"), header,
                    project->root, path_absolute(arena, project->cache), "--", "-w", "-x",
                    api->is_cxx ? "c++" : "c");
        add_flags(arena, build->parts->items[0].flags, api->is_cxx, &launch.argv);
        add_flags(arena, build->target->cflags, api->is_cxx, &launch.argv);
        /* An installed copy must not stand in for it. */
        STRINGS_PRINTF(arena, &launch.argv, "-iquote./%.*s", (int)(header - *path), *path);
        STRINGS_PRINTF(arena, &launch.argv, "-idirafter./%.*s", (int)(header - *path), *path);
        if (events_interrupt() || !task_run(&task, launch, now() + READ_SECONDS, error))
            return events_interrupt();
        json_auto_t *answer = json_loadb(task.output.data, task.output.size, 0, NULL);
        if (!answer || *json_text(answer, "error"))
            STRINGS_PRINTF(arena, &api->unread, "%s: %s", *path,
                           answer ? json_text(answer, "error")
                                  : arena_printf(arena, "read-api %s",
                                                 describe_ending(arena, task.wait_status)));
        take_functions(arena, answer, header, &seen, api);
    }
    return true;
}
