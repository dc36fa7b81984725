#include "kinds/rust/drafting.h"

#include "base/files.h"
#include "base/text.h"
#include "kinds/rust/arguments.h"
#include "kinds/rust/crate.h"

enum { MAX_EXPORT_STEPS = 4 };

struct library {
    struct arena *arena;
    const char *name, *package;
    const char *fuzz_folder;
    struct outline outline;
};

struct plan {
    const struct library *library;
    const char *call;
    bool uses_text, is_lazy;
};

struct draft_manifest rust_fuzz_manifest(struct arena *arena, const char *folder,
                                         const char *tested, const char *binary) {
    return (struct draft_manifest){
        path_join(arena, folder, "Cargo.toml"),
        arena_printf(arena,
                     "[package]\nname = \"%s-fuzz\"\nversion = \"0.0.0\"\nedition = \"2021\"\n"
                     "publish = false\n\n[package.metadata]\ncargo-fuzz = true\n\n[workspace]\n\n"
                     "[dependencies]\nlibfuzzer-sys = \"0.4\"\n%s%s",
                     tested ? tested : "project", or_empty(tested),
                     tested ? " = { path = \"..\" }\n" : ""),
        arena_printf(arena,
                     "\n[[bin]]\nname = \"%s\"\npath = \"fuzz_targets/%s.rs\"\ntest = false\n",
                     binary, binary)};
}

static bool is_exported_by(struct arena *arena, const struct rust_export *export,
                           const char *module, const char *name) {
    struct strings parts = bytes_split(arena, bytes_of(module), ":"), words = export->words;
    bool has_name = false, has_module = false;
    for (size_t i = 0; parts.count && i < words.count; i++) {
        const char *next = or_empty(words.items[i + 1]);
        has_module |= strings_contain(parts, words.items[i]);
        has_name |= strcmp(words.items[i], name) == 0 && strcmp(next, "as") != 0;
        has_name |= strcmp(words.items[i], parts.items[parts.count - 1]) == 0 && *next == '*';
    }
    return has_name && has_module && strcmp(export->module, module) != 0;
}

/* The shortest module by which other crates can name the item; NULL if there is none. */
static const char *public_module(const struct library *library, const char *module,
                                 const char *name, int steps) {
    const char *best =
        !*module || strings_contain(library->outline.public_modules, module) ? module : NULL;
    FOR_EACH(export, library->outline.exports) {
        SCOPED(arena) scratch = {0};
        const char *other = steps && is_exported_by(&scratch, export, module, name)
                                ? public_module(library, export->module, name, steps - 1)
                                : NULL;
        best = other && (!best || strlen(other) < strlen(best)) ? other : best;
    }
    return best;
}

static const char *public_path(const struct library *library, const char *module,
                               const char *name) {
    const char *found = public_module(library, module, name, MAX_EXPORT_STEPS);
    return found ? arena_printf(library->arena, "%s::%s%s", library->name, found, name) : NULL;
}

/* Of several with that name, the one in the function's own module. */
static const struct rust_type *type_of(const struct library *library,
                                       const struct rust_function *function) {
    const struct rust_type *found = NULL;
    FOR_EACH(type, library->outline.types)
        if (strcmp(type->name, function->impl->type) == 0 &&
            (!found || strcmp(type->module, function->module) == 0))
            found = type;
    return found;
}

static bool implements(const struct library *library, const char *type, const char *trait) {
    FOR_EACH(impl, library->outline.impls)
        if (strcmp((*impl)->type, type) == 0 && text_equal((*impl)->trait, trait))
            return true;
    return false;
}

/* The name of a function that makes one without arguments; NULL if there is none. */
static const char *maker_of(const struct library *library, const struct rust_type *type) {
    FOR_EACH(function, library->outline)
        if (function->is_callable && function->impl && strcmp(function->name, "new") == 0 &&
            strcmp(function->impl->type, type->name) == 0 && function->signature.count > 1 &&
            *function->signature.items[1] == ')')
            return "new";
    return type->derives_default || implements(library, type->name, "Default") ? "default" : NULL;
}

/* Sets the entry's name, and returns the call; NULL if other crates cannot make it. */
static const char *call_of(const struct library *library, const struct rust_function *function,
                           struct rust_arguments arguments, const char **name) {
    struct arena *arena = library->arena;
    if (!function->impl)
        return (*name = public_path(library, function->module, function->name))
                   ? arena_printf(arena, "%s(%s)", *name, arguments.list)
                   : NULL;
    const struct rust_type *type = type_of(library, function);
    const char *path = type ? public_path(library, type->module, type->name) : NULL,
               *trait = function->impl->trait;
    if (!path || (trait && strcmp(trait, "FromStr") != 0 && strcmp(trait, "TryFrom") != 0))
        return NULL;
    *name = arena_printf(arena, "%s::%s", path, function->name);
    if (text_equal(trait, "FromStr"))
        return arena_printf(arena, "text.parse::<%s>()", path);
    if (!arguments.takes_self)
        return arena_printf(arena, "%s(%s)", *name, arguments.list);
    const char *maker = maker_of(library, type);
    return maker
               ? arena_printf(arena, "%s::%s().%s(%s)", path, maker, function->name, arguments.list)
               : NULL;
}

/* An iterator reads nothing until it is asked to. */
static bool is_lazy(const struct library *library, const struct rust_function *function,
                    const char *result) {
    const char *type = arena_copy(library->arena, bytes_until(bytes_of(result), "<"));
    type = function->impl && strcmp(type, "Self") == 0 ? function->impl->type : type;
    return strcmp(type, "implIterator") == 0 || implements(library, type, "Iterator");
}

static void add_entry(const struct library *library, const struct rust_function *function,
                      struct entry_points *entries) {
    struct arena *arena = library->arena;
    struct rust_arguments arguments = rust_arguments_for(arena, function);
    const char *name, *call = arguments.list && arguments.inputs
                                  ? call_of(library, function, arguments, &name)
                                  : NULL;
    if (!call)
        return;
    struct plan *plan = arena_take(arena, sizeof *plan);
    *plan = (struct plan){library, call, arguments.uses_text,
                          is_lazy(library, function, arguments.result)};
    struct entry_point *entry = LIST_PUSH(arena, entries);
    *entry = (struct entry_point){name,
                                  function->name,
                                  function->impl ? function->impl->type : library->name,
                                  path_relative(path_absolute(arena, "."), function->file),
                                  function->line,
                                  function->last_line,
                                  .guesses = arguments.guesses + arguments.takes_self,
                                  .may_refuse = bytes_contain(function->documentation, "# Panic"),
                                  .own = plan};
    STRINGS_ADD(arena, &entry->calls, function->name, plan->is_lazy ? "next" : NULL);
}

/* The package's own crate of harnesses, unless that is of another sort. */
static const char *fuzz_folder_for(struct arena *arena, const char *manifest, const char *package) {
    const char *folder =
                   arena_printf(arena, "%.*sfuzz", (int)(path_name(manifest) - manifest), manifest),
               *own = cargo_manifest(arena, folder);
    struct crate crate;
    return !path_exists(own) ||
                   (crate_read(arena, own, NULL, &crate, &(struct error){0}) &&
                    crate_dependency(&crate, "libfuzzer-sys") && crate_dependency(&crate, package))
               ? folder
               : arena_printf(arena, "%s-drafts", folder);
}

static struct entry_points list(struct arena *arena, struct strings files) {
    struct entry_points entries = {0};
    FOR_EACH(path, files) {
        struct crate crate;
        if (strcmp(path_name(*path), "Cargo.toml") != 0 || file_mentions(*path, "cargo-fuzz =") ||
            !crate_read(arena, *path, NULL, &crate, &(struct error){0}))
            continue;
        FOR_EACH(unit, crate) {
            if (unit->kind != UNIT_LIBRARY)
                continue;
            struct library *library = arena_take(arena, sizeof *library);
            *library = (struct library){
                arena, strings_join(arena, bytes_split(arena, bytes_of(unit->name), "-"), "_"),
                crate.name, fuzz_folder_for(arena, *path, crate.name),
                outline_of_unit(arena, unit->source)};
            FOR_EACH(function, library->outline)
                if (function->is_callable)
                    add_entry(library, function, &entries);
        }
    }
    return entries;
}

static const char *text_of(struct arena *arena, const struct plan *plan, bool drains) {
    const char *statement =
        drains ? arena_printf(arena, "%s.take(1 << 16).for_each(drop);", plan->call)
               : arena_printf(arena, "let _ = %s;", plan->call);
    if (plan->uses_text)
        statement = arena_printf(
            arena, "if let Ok(text) = std::str::from_utf8(data) {\n        %s\n    }", statement);
    return arena_printf(arena,
                        "#![no_main]\n\nlibfuzzer_sys::fuzz_target!(|data: &[u8]| {\n    %s\n});\n",
                        statement);
}

static struct draft_layout lay_out(struct arena *arena, const struct entry_point *entry,
                                   struct strings words) {
    const struct plan *plan = entry->own;
    const char *folder = plan->library->fuzz_folder, *name = strings_join(arena, words, "_");
    struct draft_layout layout = {
        name, arena_printf(arena, "%s/fuzz_targets/%s.rs", folder, name), folder,
        .manifest = rust_fuzz_manifest(arena, folder, plan->library->package, name)};
    /* cargo keeps these names for its own folders. */
    layout.is_taken =
        text_index(name, (const char *[]){"build", "deps", "examples", "incremental", NULL}) >= 0 ||
        file_mentions(layout.manifest.path, arena_printf(arena, "\"%s\"", name));
    if (plan->is_lazy)
        *LIST_PUSH(arena, &layout.versions) =
            (struct harness_version){text_of(arena, plan, true), entry->guesses > 0};
    *LIST_PUSH(arena, &layout.versions) =
        (struct harness_version){text_of(arena, plan, false), entry->guesses > 0};
    return layout;
}

const struct kind_drafting rust_drafting = {
    "Rust",
    (const char *const[]){"TcpStream::connect", "TcpListener::bind", "UdpSocket::bind",
                          "UnixStream::connect", "to_socket_addrs", "Command::new", "reqwest",
                          "ureq", NULL},
    (const char *const[]){"*Cargo.*", NULL}, list, lay_out};
