#include "draft/harness_text.h"

#include "base/text.h"
#include "draft/names.h"

enum { INDENT = 4, BUFFER_ITEMS = 65536, REPEATS = 256 };

struct writer {
    struct arena *arena;
    const struct library *library;
    struct recipe *recipe;
    struct buffer text;
    struct harness_text source;
    struct line_purpose purpose; /* of the lines that are being written */
    int depth;
    struct strings names, includes;
    size_t options, callbacks;
    bool is_copied; /* the calls get a copy of the input */
};

PRINTF_LIKE(2) static void put(struct writer *writer, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    buffer_printf(&writer->text, "%*s", writer->depth * INDENT, "");
    buffer_vprintf(&writer->text, format, arguments);
    buffer_add_text(&writer->text, "\n");
    va_end(arguments);
    *LIST_PUSH(writer->arena, &writer->source.lines) = writer->purpose;
}

static void put_blank(struct writer *writer) {
    buffer_add_text(&writer->text, "\n");
    *LIST_PUSH(writer->arena, &writer->source.lines) = writer->purpose;
}

static void close_block(struct writer *writer) {
    writer->depth--;
    put(writer, "}");
}

static const char *declared(struct arena *arena, const char *type, const char *name) {
    return arena_printf(arena, "%s%s%s", type, strchr("*&", type[strlen(type) - 1]) ? "" : " ",
                        name);
}

/* `wish`, or the last word of `type`, made different from every name in sight. */
static const char *fresh_name(struct writer *writer, const char *wish, const char *type) {
    struct strings words = name_words(writer->arena, type);
    for (size_t i = 0; !*wish && i < words.count; i++)
        if (strlen(words.items[words.count - 1 - i]) > 2)
            wish = words.items[words.count - 1 - i];
    wish = !*wish || name_has(wish, "char void int long short float double signed unsigned") ||
                   text_starts(wish, "uint")
               ? "output"
               : wish;
    const char *name = wish;
    for (int n = 2; call_graph_defines(&writer->library->graph, name) || strcmp(name, type) == 0 ||
                    !strings_add_once(writer->arena, &writer->names, name);
         n++)
        name = arena_printf(writer->arena, "%s%d", wish, n);
    return name;
}

static const char *cast_to(struct arena *arena, const struct api_type *type, const char *own_type,
                           const char *expression) {
    const char *wanted =
        type->base == BASE_INTEGER && type->pointers ? type->pointee : type->spelling;
    return strcmp(wanted, own_type) == 0 || (type->base == BASE_VOID && type->pointers == 1)
               ? expression
               : arena_printf(arena, "(%s)%s", wanted, expression);
}

static const char *address(struct arena *arena, const struct api_type *type, const char *name) {
    return type->is_reference ? name : arena_printf(arena, "&%s", name);
}

/* A number, which gets a variable if the parameter points to it. */
static const char *number(struct writer *writer, const struct api_type *type, const char *value) {
    if (!type->pointers)
        return value;
    const char *name = fresh_name(writer, type->name, "number");
    put(writer, "%s = %s;", declared(writer->arena, type->pointee, name), value);
    return address(writer->arena, type, name);
}

static const char *option(struct writer *writer, const struct api_type *type,
                          enum parameter_role role) {
    struct arena *arena = writer->arena;
    const char *bits = arena_printf(arena, "options[%zu]", writer->options++);
    if (role != ROLE_ENUM)
        return role == ROLE_SWITCH ? arena_printf(arena, "%s & 1", bits)
                                   : cast_to(arena, type, "uint32_t", bits);
    struct strings values = roles_enumerators(arena, type);
    if (type->is_mask) {
        const char *all = fresh_name(writer, "known_flags", "");
        put(writer, "const uint32_t %s =", all);
        FOR_EACH(value, values)
            put(writer, "    %s%s", *value, value[1] ? " |" : ";");
        return arena_printf(arena, "(%s)(%s & %s)", type->spelling, bits, all);
    }
    const char *name = fresh_name(
        writer, *type->name ? arena_printf(arena, "%s_values", type->name) : "values", "");
    put(writer, "static const %s[] = {", declared(arena, type->spelling, name));
    FOR_EACH(value, values)
        put(writer, "    %s,", *value);
    put(writer, "};");
    return arena_printf(arena, "%s[%s %% %zu]", name, bits, values.count);
}

static const char *output_buffer(struct writer *writer, const struct api_type *type) {
    const char *name = fresh_name(writer, type->name, "buffer");
    put(writer, "static %s[%d];",
        declared(writer->arena, type->base == BASE_VOID ? "char" : type->pointee, name),
        BUFFER_ITEMS);
    return name;
}

static const char *object(struct writer *writer, struct step *step, const struct api_type *type,
                          struct value *value) {
    struct arena *arena = writer->arena;
    if (value->step == step && !value->name) {
        value->name = fresh_name(writer, value->hint, value->type);
        put(writer, "%s%s;", declared(arena, value->type, value->name),
            !value->is_stored             ? " = NULL"
            : writer->library->api.is_cxx ? "{}"
                                          : " = {0}");
    }
    if (type->pointers == 2 || value->is_stored)
        return address(arena, type, value->name);
    return type->is_reference ? arena_printf(arena, "*%s", value->name) : value->name;
}

static const char *span(struct writer *writer, const struct api_type *type) {
    const char *name = fresh_name(writer, type->name, "input");
    put(writer, "%s;",
        declared(writer->arena, type->pointers ? type->pointee : type->spelling, name));
    put(writer, "%s.%s = (%s)copy;", name, type->span_bytes, type->span_bytes_type);
    put(writer, "%s.%s = size;", name, type->span_size);
    return type->pointers ? address(writer->arena, type, name) : name;
}

static const char *input(struct writer *writer, const struct api_type *type,
                         enum parameter_role role) {
    struct arena *arena = writer->arena;
    const char *name = writer->is_copied ? "copy" : "data";
    const char *own_type = writer->is_copied ? "char *" : "const uint8_t *";
    if (role == ROLE_SPAN)
        return span(writer, type);
    if (role == ROLE_CONTAINER)
        return strstr(type->base_name, "vector")
                   ? arena_printf(arena, "%s(%s, %s + size)", type->base_name, name, name)
                   : "text";
    if (role == ROLE_STREAM || role == ROLE_FILE || role == ROLE_PATH)
        return role == ROLE_STREAM ? "stream" : role == ROLE_FILE ? "file" : "path";
    if (writer->is_copied && type->base == BASE_CHAR)
        own_type = type->spelling;
    name = cast_to(arena, type, own_type, name);
    return role == ROLE_END ? arena_printf(arena, "%s + size", name) : name;
}

/* Writes the variables that it needs. */
static const char *argument_text(struct writer *writer, struct step *step, size_t index) {
    struct arena *arena = writer->arena;
    const struct api_type *type = &step->function->parameters.items[index];
    const struct argument *argument = &step->arguments[index];
    if (role_is_input(argument->role) || argument->role == ROLE_END)
        return input(writer, type, argument->role);
    if (role_is_option(argument->role))
        return step->is_plain ? argument->constant : option(writer, type, argument->role);
    switch (argument->role) {
    case ROLE_SIZE:
        return number(writer, type, cast_to(arena, type, "size_t", "size"));
    case ROLE_BUFFER:
        return output_buffer(writer, type);
    case ROLE_CAPACITY:
        return number(writer, type, arena_printf(arena, "%d", BUFFER_ITEMS));
    case ROLE_NUMBER:
        return number(writer, type,
                      type->base == BASE_ENUM ? arena_printf(arena, "(%s)0", type->pointee) : "0");
    case ROLE_SINK:
        return "sink";
    case ROLE_POINTER:
    case ROLE_OBJECT:
        return object(writer, step, type, argument->value);
    case ROLE_CALLBACK:
        return arena_printf(arena, "callback%zu", ++writer->callbacks);
    default:
        return type->base == BASE_INTEGER ? number(writer, type, argument->constant)
                                          : argument->constant;
    }
}

/* An exception would skip a plain `delete`. */
static bool is_owned(const struct writer *writer, const struct value *value) {
    return writer->library->graph.throws && value == value->step->result &&
           text_equal(value->releases.items[value->release].builtin, "delete");
}

static void put_call(struct writer *writer, struct step *step) {
    struct arena *arena = writer->arena;
    const struct api_function *function = step->function;
    const char *callee = api_name(arena, function);
    struct strings texts = {0};
    writer->purpose = (struct line_purpose){step};
    for (size_t i = 0; i < function->parameters.count; i++) {
        if (step->arguments[i].role == ROLE_OMITTED)
            break;
        const char *text = argument_text(writer, step, i);
        if (function->form == CALL_METHOD && i == 0)
            callee = arena_printf(arena, "%s%s%s", text + (*text == '&'), *text == '&' ? "." : "->",
                                  function->name);
        else
            strings_add(arena, &texts, text);
    }
    const char *arguments = strings_join(arena, texts, ", ");
    struct value *result = step->result;
    const struct release *release = result ? &result->releases.items[result->release] : NULL;
    if (!result || (!release->function && !release->builtin && !result->is_stored &&
                    (!result->is_object || step->purpose == STEP_FOLLOW))) {
        put(writer, "%s(%s);", callee, arguments);
        return;
    }
    result->name = fresh_name(writer, "", result->type);
    if (function->form == CALL_CONSTRUCTOR)
        put(writer, "%s(%s);", declared(arena, callee, result->name), arguments);
    else
        put(writer, "%s = %s(%s);", declared(arena, result->type, result->name), callee, arguments);
    if (is_owned(writer, result))
        put(writer, "const std::unique_ptr<%s> %s(%s);", function->result.pointee,
            fresh_name(writer, "owner", ""), result->name);
}

static void put_release(struct writer *writer, struct value *value, bool is_guarded) {
    const struct release *release = &value->releases.items[value->release];
    const struct api_function *function = release->function;
    writer->purpose = (struct line_purpose){value->step, value};
    if (release->builtin && !is_owned(writer, value))
        put(writer, strcmp(release->builtin, "free") == 0 ? "%s(%s);" : "%s %s;", release->builtin,
            value->name);
    if (!function)
        return;
    bool may_be_null = !is_guarded && !value->is_stored;
    if (may_be_null)
        put(writer, "if (%s)", value->name);
    put(writer, "%*s%s(%s%s);", may_be_null ? INDENT : 0, "", api_name(writer->arena, function),
        value->is_stored || function->parameters.items->pointers == 2 ? "&" : "", value->name);
}

static bool is_used_after(const struct recipe *recipe, size_t index, const struct value *value) {
    for (size_t k = index + 1; k < recipe->count; k++)
        for (size_t i = 0; i < recipe->items[k]->function->parameters.count; i++)
            if (!recipe->items[k]->is_removed && recipe->items[k]->arguments[i].value == value)
                return true;
    return false;
}

/* What a step makes lives while the later steps run, unless it is a follower. */
static void put_steps(struct writer *writer, size_t index) {
    struct recipe *recipe = writer->recipe;
    if (index == recipe->count)
        return;
    struct step *step = recipe->items[index];
    struct values guards = {0}, others = {0};
    struct strings conditions = {0};
    if (step->is_removed || step->purpose == STEP_INITIALIZE) {
        put_steps(writer, index + 1);
        return;
    }
    if (step->repeats) {
        put(writer, "for (int i = 0; i < %d; i++) {", REPEATS);
        writer->depth++;
    }
    put_call(writer, step);
    FOR_EACH(each, recipe->values) {
        struct value *value = *each;
        if (value->step != step || !value->name)
            continue;
        bool is_guard = !value->is_stored && is_used_after(recipe, index, value);
        *LIST_PUSH(writer->arena, is_guard ? &guards : &others) = value;
        if (is_guard)
            strings_add(writer->arena, &conditions, value->name);
    }
    if (guards.count) {
        put(writer, "if (%s) {", strings_join(writer->arena, conditions, " && "));
        writer->depth++;
    }
    if (step->purpose != STEP_FOLLOW)
        put_steps(writer, index + 1);
    if (guards.count == 1)
        put_release(writer, guards.items[0], true);
    if (guards.count)
        close_block(writer);
    for (size_t i = 0; guards.count > 1 && i < guards.count; i++)
        put_release(writer, guards.items[i], false);
    for (size_t i = others.count; i--;)
        put_release(writer, others.items[i], false);
    if (step->repeats)
        close_block(writer);
    if (step->purpose == STEP_FOLLOW)
        put_steps(writer, index + 1);
}

/* Declares `argument` and `type`, for each parameter of each step that is left. */
#define FOR_EACH_ARGUMENT(recipe)                                                                  \
    FOR_EACH(step, *(recipe))                                                                      \
        FOR_EACH(type, (*step)->function->parameters)                                              \
            for (const struct argument *argument =                                                 \
                     &(*step)->arguments[type - (*step)->function->parameters.items];              \
                 argument && !(*step)->is_removed; argument = NULL)

static void put_callbacks(struct writer *writer) {
    struct arena *arena = writer->arena;
    size_t count = 0;
    FOR_EACH_ARGUMENT(writer->recipe) {
        struct strings parameters = {0}, uses = {0};
        if (argument->role != ROLE_CALLBACK)
            continue;
        writer->purpose = (struct line_purpose){*step};
        for (size_t i = 1; i < type->signature.count; i++) {
            const char *name = arena_printf(arena, "p%zu", i);
            strings_add(arena, &parameters, declared(arena, type->signature.items[i], name));
            STRINGS_PRINTF(arena, &uses, "(void)%s", name);
        }
        put(writer, "static %s(%s) {",
            declared(arena, type->signature.items[0], arena_printf(arena, "callback%zu", ++count)),
            parameters.count ? strings_join(arena, parameters, ", ") : "void");
        if (uses.count)
            put(writer, "    %s;", strings_join(arena, uses, ", "));
        if (strcmp(type->signature.items[0], "void") != 0)
            put(writer, "    return (%s)0;", type->signature.items[0]);
        put(writer, "}");
        put_blank(writer);
    }
}

static void put_includes(struct writer *writer) {
    struct arena *arena = writer->arena;
    enum parameter_role role = writer->recipe->input;
    struct strings own = {0};
    if (role == ROLE_FILE || role == ROLE_PATH) {
        put(writer, "#ifndef _GNU_SOURCE");
        put(writer, "#define _GNU_SOURCE");
        put(writer, "#endif");
    }
    struct strings standard =
        bytes_split(arena, bytes_of("stddef.h stdint.h stdio.h stdlib.h string.h"), " ");
    if (role == ROLE_PATH)
        strings_add(arena, &standard, "unistd.h");
    if (role == ROLE_STREAM || role == ROLE_CONTAINER)
        strings_add(arena, &standard, role == ROLE_STREAM ? "sstream" : "string");
    if (writer->library->api.is_cxx && writer->library->graph.throws)
        STRINGS_ADD(arena, &standard, "exception", "memory");
    FOR_EACH(header, standard)
        put(writer, "#include <%s>", *header);
    put_blank(writer);
    FOR_EACH(step, *writer->recipe)
        if (!(*step)->is_removed)
            strings_add_once(arena, &own, (*step)->function->header);
    FOR_EACH(value, writer->recipe->values) {
        const struct api_function *function = (*value)->releases.items[(*value)->release].function;
        if (function && !(*value)->step->is_removed)
            strings_add_once(arena, &own, function->header);
    }
    FOR_EACH(header, own)
        put(writer, "#include \"%s\"", *header);
    put_blank(writer);
}

static void put_input(struct writer *writer, size_t options) {
    enum parameter_role role = writer->recipe->input;
    bool is_terminated = role == ROLE_TEXT || writer->recipe->is_terminated;
    if (options) {
        put(writer,
            "/* Only an input that ends in %#x has options, so sample files run as they are. */",
            OPTIONS_MARK);
        put(writer, "uint32_t options[%zu] = {0};", options);
        put(writer, "if (size > sizeof options && data[size - 1] == %#x) {", OPTIONS_MARK);
        put(writer, "    size -= sizeof options + 1;");
        put(writer, "    memcpy(options, data + size, sizeof options);");
        put(writer, "}");
    }
    if (writer->is_copied) {
        put(writer, "char *copy = (char *)malloc(size%s);", is_terminated ? " + 1" : "");
        put(writer, "memcpy(copy, data, size);");
    }
    if (is_terminated)
        put(writer, "copy[size] = '\\0';");
    if (role == ROLE_CONTAINER)
        put(writer, "const std::string text((const char *)data, size);");
    if (role == ROLE_STREAM)
        put(writer, "std::istringstream stream(std::string((const char *)data, size));");
    if (role == ROLE_FILE)
        put(writer, "FILE *file = fmemopen((void *)data, size, \"rb\");");
    if (role != ROLE_PATH)
        return;
    put(writer, "char path[] = \"input-XXXXXX\";");
    put(writer, "int fd = mkstemp(path);");
    put(writer, "if (fd < 0 || write(fd, data, size) != (ssize_t)size)");
    put(writer, "    abort();");
    put(writer, "close(fd);");
}

static void put_body(struct writer *writer) {
    struct recipe *recipe = writer->recipe;
    bool has_sink = false, is_written_to = false;
    bool catches = writer->library->api.is_cxx && writer->library->graph.throws;
    size_t options = 0;
    FOR_EACH_ARGUMENT(recipe) {
        options += role_is_option(argument->role) && !(*step)->is_plain;
        has_sink |= argument->role == ROLE_SINK;
        is_written_to |= argument->role == ROLE_BYTES && !type->is_const;
    }
    /* The options would hide a read past the end of the bytes. */
    writer->is_copied = recipe->input == ROLE_TEXT || recipe->input == ROLE_SPAN || is_written_to ||
                        recipe->is_terminated || (recipe->input == ROLE_BYTES && options);
    writer->purpose = (struct line_purpose){0};
    put_input(writer, options);
    if (has_sink)
        put(writer, "FILE *sink = fopen(\"/dev/null\", \"w\");");
    if (catches)
        put(writer, "try {");
    writer->depth += catches;
    put_steps(writer, 0);
    writer->purpose = (struct line_purpose){0};
    writer->depth -= catches;
    if (catches) {
        put(writer, "} catch (const std::exception &) {");
        put(writer, "}");
    }
    if (has_sink)
        put(writer, "fclose(sink);");
    if (recipe->input == ROLE_FILE || recipe->input == ROLE_PATH)
        put(writer, recipe->input == ROLE_FILE ? "fclose(file);" : "unlink(path);");
    if (writer->is_copied)
        put(writer, "free(copy);");
}

struct harness_text harness_text_of(struct arena *arena, const struct library *library,
                                    struct recipe *recipe) {
    static const char taken[] = "data size options copy text stream file fd path sink i argc argv "
                                "free close write class struct const enum new delete this string";
    const char *linkage = library->api.is_cxx ? "extern \"C\" " : "";
    struct writer writer = {arena, library, recipe,
                            .names = bytes_split(arena, bytes_of(taken), " ")};
    FOR_EACH(value, recipe->values)
        (*value)->name = NULL;
    put_includes(&writer);
    put_callbacks(&writer);
    if (recipe->items[0]->purpose == STEP_INITIALIZE && !recipe->items[0]->is_removed) {
        put(&writer, "%sint LLVMFuzzerInitialize(int *argc, char ***argv) {", linkage);
        writer.depth++;
        put(&writer, "(void)argc, (void)argv;");
        put_call(&writer, recipe->items[0]);
        put(&writer, "return 0;");
        close_block(&writer);
        put_blank(&writer);
    }
    /* A sanitizer names this line as the place of the harness's own variables. */
    writer.purpose = (struct line_purpose){recipe->entry};
    put(&writer, "%sint LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {", linkage);
    writer.depth++;
    put_body(&writer);
    put(&writer, "return 0;");
    close_block(&writer);
    writer.source.text = arena_keep(arena, &writer.text).data;
    return writer.source;
}
