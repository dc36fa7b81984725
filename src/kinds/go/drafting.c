/* Drafts a fuzz test for each exported function that takes bytes, a string or a reader. */
#include "config/kind_drafting.h"

#include "base/files.h"
#include "base/map.h"
#include "base/text.h"
#include "config/discover.h"
#include "kinds/go/config.h"
#include "kinds/go/signatures.h"
#include "kinds/go/tags.h"

#include <ctype.h>

enum { MAX_LATER_CALLS = 3 };

struct package {
    const char *name, *place;
    struct go_functions functions;
    bool is_public;
    struct strings imports;
    struct strings folders; /* its own, and those of all that it imports from the project */
};

struct plan {
    const struct package *package;
    const struct go_function *function;
    const char *call;
    struct strings later; /* statements that use its result, `value` */
};

/* An argument for each type. The first few carry the input. */
static const struct argument {
    const char *type, *text;
} arguments[] = {
    {"[]byte", "data"},
    {"string", "string(data)"},
    {"io.Reader", "bytes.NewReader(data)"},
    {"io.ReadSeeker", "bytes.NewReader(data)"},
    {"io.ReaderAt", "bytes.NewReader(data)"},
    {"io.ByteReader", "bytes.NewReader(data)"},
    {"io.RuneReader", "bytes.NewReader(data)"},
    {"*bytes.Reader", "bytes.NewReader(data)"},
    {"*bufio.Reader", "bufio.NewReader(bytes.NewReader(data))"},
    {"io.Writer", "io.Discard"},
    {"context.Context", "context.Background()"},
    {"interface{}", "new(interface{})"},
    {"any", "new(any)"},
};
enum { INPUT_ARGUMENTS = 9 };

static size_t argument_for(const char *type) {
    size_t index = 0;
    while (index < LENGTH(arguments) && strcmp(arguments[index].type, type) != 0)
        index++;
    return index;
}

static bool is_input(const struct go_parameter *parameter) {
    return argument_for(parameter->type) < INPUT_ARGUMENTS &&
           !text_matches(parameter->name, (const char *[]){"dst", "dest", "out", NULL});
}

/* NULL for a type of another package, or a function. */
static const char *zero_value(struct arena *arena, const char *type) {
    if (text_matches(type, (const char *[]){"int*", "uint*", "float*", "byte", "rune", NULL}))
        return "0";
    if (strcmp(type, "string") == 0)
        return "\"\"";
    if (text_starts(type, "[]") || text_starts(type, "map["))
        return "nil";
    if (strpbrk(type, ".( {"))
        return NULL;
    return *type == '*' ? arena_printf(arena, "new(%s)", type + 1)
                        : arena_printf(arena, "*new(%s)", type);
}

/* The list of arguments; NULL if one cannot be made. It counts the inputs and the guesses. */
static const char *arguments_for(struct arena *arena, const struct go_function *function,
                                 size_t *inputs, size_t *guesses) {
    struct strings texts = {0};
    unsigned bit = 1;
    FOR_EACH(parameter, function->parameters) {
        size_t index = argument_for(parameter->type);
        const char *text = zero_value(arena, parameter->type);
        if (text_starts(parameter->type, "..."))
            continue;
        if (strcmp(parameter->type, "string") == 0 && parameter_is_place(parameter->name))
            return NULL;
        if (is_input(parameter) || (index >= INPUT_ARGUMENTS && index < LENGTH(arguments))) {
            text = arguments[index].text;
        } else if (strcmp(parameter->type, "bool") == 0) {
            text = arena_printf(arena, "len(data)&%u != 0", bit);
            bit *= 2;
        } else if (*inputs && strcmp(parameter->type, "int64") == 0) {
            text = "int64(len(data))";
        }
        if (!text)
            return NULL;
        *guesses += !is_input(parameter) || *inputs;
        *inputs += is_input(parameter);
        strings_add(arena, &texts, text);
    }
    return strings_join(arena, texts, ", ");
}

static bool returns(const struct go_function *function, const char *type) {
    const char *first = function->results.count ? function->results.items->type : "";
    return strcmp(first + (*first == '*'), type) == 0;
}

/* What a method is called on. A zero value serves only where the method fills it in, or where the
 * package offers nothing else. */
static const char *receiver_for(struct arena *arena, const struct package *package,
                                const struct go_function *method) {
    static const char *const fillers[] = {"Unmarshal*", "Scan", "Set", "GobDecode", "From*", NULL};
    bool has_maker = false;
    FOR_EACH(maker, package->functions) {
        size_t inputs = 0, guesses = 0;
        if (*maker->receiver || !text_starts(maker->name, "New") ||
            !returns(maker, method->receiver))
            continue;
        has_maker = true;
        if (maker->results.count == 1 && *maker->results.items->type == '*' &&
            text_equal(or_empty(arguments_for(arena, maker, &inputs, &guesses)), "") &&
            (!maker->parameters.count || text_starts(maker->parameters.items->type, "...")))
            return arena_printf(arena, "%s()", maker->name);
    }
    return has_maker && !text_matches(method->name, fillers)
               ? NULL
               : arena_printf(arena, "new(%s)", method->receiver);
}

/* A decoder or a scanner reads nothing until it is asked to. */
static void plan_later_calls(struct arena *arena, struct plan *plan, struct strings *calls) {
    static const char *const readers[] = {"Decode", "Parse",   "Next",   "Token", "Scan",
                                          "Read",   "ReadAll", "String", NULL};
    const struct go_parameters *results = &plan->function->results;
    if (!results->count || results->count > 2 ||
        (results->count == 2 && strcmp(results->items[1].type, "error") != 0))
        return;
    static const char drain[] = "_, _ = io.CopyN(io.Discard, value, 1<<20)";
    if (text_starts(results->items->type, "io.Read"))
        strings_add(arena, &plan->later, drain);
    FOR_EACH(method, plan->package->functions) {
        size_t inputs = 0, guesses = 0;
        if (!*method->receiver || !returns(plan->function, method->receiver) ||
            text_index(method->name, readers) < 0 || plan->later.count == MAX_LATER_CALLS)
            continue;
        const char *list = arguments_for(arena, method, &inputs, &guesses);
        if (inputs && strcmp(method->name, "Read") == 0)
            strings_add(arena, &plan->later, drain);
        else if (list && !inputs && (!guesses || strcmp(method->name, "Decode") == 0))
            STRINGS_PRINTF(arena, &plan->later, "%svalue.%s(%s)",
                           method->results.count == 1 ? "_ = " : "", method->name, list);
        else
            continue;
        strings_add(arena, calls, method->name);
    }
}

static void add_entry(struct arena *arena, const struct package *package,
                      const struct go_function *function, struct entry_points *entries) {
    size_t inputs = 0, guesses = 0;
    const char *list = arguments_for(arena, function, &inputs, &guesses);
    bool is_method = *function->receiver;
    const char *receiver = is_method ? receiver_for(arena, package, function) : "";
    /* Read fills its argument. */
    if (!list || !inputs || !receiver || text_starts(function->name, "Fuzz") ||
        (is_method && text_matches(function->name, (const char *[]){"Read", "ReadAt", NULL})))
        return;
    struct plan *plan = arena_take(arena, sizeof *plan);
    *plan = (struct plan){
        package, function,
        arena_printf(arena, "%s%s%s(%s)", receiver, is_method ? "." : "", function->name, list)};
    struct entry_point *entry = LIST_PUSH(arena, entries);
    *entry =
        (struct entry_point){arena_printf(arena, "%s.%s%s%s", package->name, function->receiver,
                                          is_method ? "." : "", function->name),
                             function->name,
                             is_method ? function->receiver : package->name,
                             function->file,
                             function->line,
                             function->last_line,
                             .folders = package->folders,
                             .guesses = guesses + is_method,
                             .may_refuse = text_starts(function->name, "Must") ||
                                           bytes_contain(function->comment, "panic"),
                             .own = plan};
    strings_add(arena, &entry->calls, function->name);
    plan_later_calls(arena, plan, &entry->calls);
}

/* An import path ends in its folder. The root's does not, so the root always counts. */
static void follow_imports(struct arena *arena, const struct map *packages, struct package *start) {
    struct strings places = map_keys(arena, packages), found = {0};
    strings_add(arena, &found, start->place);
    strings_add_once(arena, &found, ".");
    for (size_t i = 0; i < found.count; i++) {
        const struct package *package = map_get(packages, found.items[i]);
        strings_add(arena, &start->folders,
                    found.items[i] + (found.items[i][1] ? strlen("./") : 0));
        for (size_t k = 0; package && k < package->imports.count; k++)
            FOR_EACH(place, places)
                if (text_ends(package->imports.items[k], *place + 1) && (*place)[1])
                    strings_add_once(arena, &found, *place);
    }
}

static struct entry_points list(struct arena *arena, struct strings files) {
    static const char *const hidden[] = {"internal/*", "*/internal/*", "_*", "*/_*", NULL};
    SCOPED(map) packages = {0};
    struct entry_points entries = {0};
    FOR_EACH(path, files) {
        struct strings tags = {0};
        if (!text_ends(*path, ".go"))
            continue;
        struct bytes source = bytes_without_bom(file_contents(arena, *path, SEARCHED_MAX_BYTES));
        const char *name = go_package_name(arena, source), *place = go_package_of(arena, *path);
        if (!*name || strcmp(name, "main") == 0 || !go_tags_complete(arena, *path, source, &tags) ||
            tags.count)
            continue;
        struct package *package = map_get(&packages, place);
        if (!package) {
            map_put(&packages, place, package = arena_take(arena, sizeof *package));
            *package = (struct package){name, place, .is_public = !text_matches(*path, hidden)};
        }
        go_imports_read(arena, source, &package->imports);
        go_functions_read(arena, *path, source, &package->functions);
    }
    struct strings places = map_keys(arena, &packages);
    FOR_EACH(place, places) {
        struct package *package = map_get(&packages, *place);
        if (!package->is_public)
            continue;
        follow_imports(arena, &packages, package);
        FOR_EACH(function, package->functions)
            add_entry(arena, package, function, &entries);
    }
    return entries;
}

static const char *body_of(struct arena *arena, const struct plan *plan, bool goes_on) {
    struct strings lines = {0};
    size_t results = plan->function->results.count;
    if (!goes_on) {
        for (size_t i = 0; i < results; i++)
            strings_add(arena, &lines, "_");
        return arena_printf(arena, "%s%s%s", strings_join(arena, lines, ", "), results ? " = " : "",
                            plan->call);
    }
    STRINGS_PRINTF(arena, &lines, "value%s := %s", results == 2 ? ", err" : "", plan->call);
    if (results == 2)
        STRINGS_ADD(arena, &lines, "if err != nil {", "\treturn", "}");
    strings_extend(arena, &lines, plan->later);
    return strings_join(arena, lines, "\n\t\t");
}

static const char *text_of(struct arena *arena, const struct plan *plan, const char *name,
                           bool goes_on) {
    static const char *const uses[][2] = {{"bufio", "bufio.NewReader("},
                                          {"bytes", "bytes.NewReader("},
                                          {"context", "context.Background("},
                                          {"io", "io.Discard"}};
    const char *body = body_of(arena, plan, goes_on);
    struct strings imports = {0};
    for (size_t i = 0; i < LENGTH(uses); i++)
        if (strstr(body, uses[i][1]))
            STRINGS_PRINTF(arena, &imports, "\t\"%s\"\n", uses[i][0]);
    return arena_printf(arena,
                        "package %s\n\nimport %s\n\nfunc %s(f *testing.F) {\n"
                        "\tf.Fuzz(func(t *testing.T, data []byte) {\n\t\t%s\n\t})\n}\n",
                        plan->package->name,
                        imports.count ? arena_printf(arena, "(\n%s\t\"testing\"\n)",
                                                     strings_join(arena, imports, ""))
                                      : "\"testing\"",
                        name, body);
}

static struct draft_layout lay_out(struct arena *arena, const struct entry_point *entry,
                                   struct strings words) {
    const struct plan *plan = entry->own;
    const char *place = plan->package->place, *name = "Fuzz";
    FOR_EACH(word, words)
        name = arena_printf(arena, "%s%c%s", name, toupper((unsigned char)**word), *word + 1);
    struct draft_layout layout = {
        name,
        arena_printf(arena, "%.*s%s_fuzz_test.go", (int)(path_name(entry->file) - entry->file),
                     entry->file, strings_join(arena, words, "_")),
        place, go_harness_find(arena, place, name, (struct strings){0}).file != NULL};
    if (plan->later.count)
        *LIST_PUSH(arena, &layout.versions) =
            (struct harness_version){text_of(arena, plan, name, true), true};
    *LIST_PUSH(arena, &layout.versions) =
        (struct harness_version){text_of(arena, plan, name, false), entry->guesses > 0};
    return layout;
}

const struct kind_drafting go_drafting = {
    "Go",
    (const char *const[]){"net.Dial", "net.Listen", "net.Lookup", "tls.Dial", "http.Get",
                          "http.Post", "http.Head", "http.NewRequest", "exec.Command",
                          "os.StartProcess", "syscall.Kill", "syscall.Socket", "unix.Socket", NULL},
    (const char *const[]){"*testdata/fuzz/*", NULL}, list, lay_out};
