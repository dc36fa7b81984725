/* read-api HEADER ROOT... -- FLAG...: prints, as JSON, the functions that including HEADER declares
 * in files under one of the roots. draft/api.h describes the fields. It is a program of its own so
 * that no other command waits for libclang to load. */
#include "base/files.h"
#include "base/json.h"
#include "base/text.h"

#include <clang-c/Index.h>
#include <stdio.h>

struct reader {
    struct arena arena;
    struct strings roots;
    json_t *functions;
    bool is_scoped; /* in a namespace or a class, whose short names do not hold outside it */
};

static const char *text_of(struct reader *reader, CXString string) {
    const char *text = arena_text(&reader->arena, or_empty(clang_getCString(string)));
    clang_disposeString(string);
    return text;
}

static const char *spelling_of(struct reader *reader, CXType type) {
    if (type.kind == CXType_Invalid)
        return "";
    /* A name such as size_t holds everywhere. */
    CXType named = type.kind == CXType_Elaborated ? clang_Type_getNamedType(type) : type;
    bool is_standard =
        named.kind == CXType_Typedef &&
        clang_Location_isInSystemHeader(clang_getCursorLocation(clang_getTypeDeclaration(named)));
    type = reader->is_scoped && !is_standard ? clang_getCanonicalType(type) : type;
    return text_of(reader, clang_getTypeSpelling(clang_getUnqualifiedType(type)));
}

static bool is_indirect(CXType type) {
    return type.kind == CXType_Pointer || type.kind == CXType_LValueReference;
}

/* One layer of naming less; the type itself if it has none. */
static CXType without_name(CXType type) {
    if (type.kind == CXType_Elaborated)
        return clang_Type_getNamedType(type);
    if (type.kind == CXType_Typedef)
        return clang_getTypedefDeclUnderlyingType(clang_getTypeDeclaration(type));
    return type.kind == CXType_Unexposed ? clang_getCanonicalType(type) : type;
}

static CXType pointee_of(CXType type) {
    while (!clang_equalTypes(type, without_name(type)))
        type = without_name(type);
    return clang_getPointeeType(is_indirect(type) ? type : clang_getCanonicalType(type));
}

/* The name of a handle that is declared as void, or as a pointer to it; else NULL. */
static const char *handle_name(struct reader *reader, CXType type) {
    while (type.kind != CXType_Typedef) {
        CXType inner = is_indirect(type) ? clang_getPointeeType(type) : without_name(type);
        if (clang_equalTypes(type, inner))
            return NULL;
        type = inner;
    }
    const char *name = text_of(reader, clang_getTypedefName(type));
    return strcasestr(name, "void") || strcasestr(name, "pointer") ? NULL : name;
}

static const char *base_of(CXType type) {
    switch (type.kind) {
    case CXType_Void:
        return "void";
    case CXType_Bool:
        return "bool";
    case CXType_Char_S:
    case CXType_Char_U:
        return "char";
    case CXType_SChar:
    case CXType_UChar:
        return "byte";
    case CXType_Float:
    case CXType_Double:
        return "real";
    case CXType_Enum:
        return "enum";
    case CXType_Record:
        return "record";
    case CXType_FunctionProto:
        return "function";
    default:
        return type.kind > CXType_Bool && type.kind <= CXType_LongLong ? "integer" : "other";
    }
}

static enum CXChildVisitResult add_enumerator(CXCursor cursor, CXCursor parent, void *names) {
    (void)parent;
    CXString name = clang_getCursorSpelling(cursor);
    if (cursor.kind == CXCursor_EnumConstantDecl)
        json_push_text(names, clang_getCString(name));
    clang_disposeString(name);
    return CXChildVisit_Continue;
}

/* Gathers the values that are single bits. Any other but 0 sets all bits. */
static enum CXChildVisitResult add_bit(CXCursor cursor, CXCursor parent, void *bits) {
    (void)parent;
    unsigned long long value = cursor.kind == CXCursor_EnumConstantDecl
                                   ? clang_getEnumConstantDeclUnsignedValue(cursor)
                                   : 0;
    *(unsigned long long *)bits |= value & (value - 1) ? ~0ULL : value;
    return CXChildVisit_Continue;
}

static bool is_mask(CXType type) {
    unsigned long long bits = 0;
    CXCursor declaration = clang_getTypeDeclaration(type);
    clang_visitChildren(declaration, add_bit, &bits);
    return bits > 3 && bits != ~0ULL && !clang_EnumDecl_isScoped(declaration);
}

static bool is_usable(CXCursor cursor) {
    return clang_getCXXAccessSpecifier(cursor) <= CX_CXXPublic &&
           clang_getCursorAvailability(cursor) == CXAvailability_Available;
}

static enum CXChildVisitResult check_constructor(CXCursor cursor, CXCursor parent, void *lacks) {
    (void)parent;
    if (cursor.kind != CXCursor_Constructor)
        return CXChildVisit_Continue;
    bool is_default = clang_CXXConstructor_isDefaultConstructor(cursor) && is_usable(cursor);
    *(bool *)lacks = !is_default;
    return is_default ? CXChildVisit_Break : CXChildVisit_Continue;
}

static bool can_be_declared(CXType record) {
    CXCursor definition = clang_getCursorDefinition(clang_getTypeDeclaration(record));
    bool lacks_constructor = false;
    if (clang_Type_getSizeOf(record) < 0 || clang_CXXRecord_isAbstract(definition))
        return false;
    clang_visitChildren(definition, check_constructor, &lacks_constructor);
    return !lacks_constructor;
}

struct fields {
    CXCursor items[2];
    size_t count;
};

static enum CXVisitorResult add_field(CXCursor field, void *context) {
    struct fields *fields = context;
    if (fields->count < LENGTH(fields->items))
        fields->items[fields->count] = field;
    fields->count++;
    return CXVisit_Continue;
}

static bool points_to_bytes(CXType type) {
    CXType pointee = clang_getPointeeType(clang_getCanonicalType(type));
    return text_index(base_of(pointee), (const char *[]){"void", "char", "byte", NULL}) >= 0;
}

/* Of a struct that is only a pointer to bytes and an integer, in either order. */
static void describe_span(struct reader *reader, CXType record, json_t *out) {
    struct fields fields = {0};
    clang_Type_visitFields(record, add_field, &fields);
    for (size_t i = 0; fields.count == LENGTH(fields.items) && i < fields.count; i++) {
        CXCursor bytes = fields.items[i], size = fields.items[!i];
        CXType size_type = clang_getCanonicalType(clang_getCursorType(size));
        if (!is_usable(bytes) || !is_usable(size) || !points_to_bytes(clang_getCursorType(bytes)) ||
            strcmp(base_of(size_type), "integer") != 0)
            continue;
        json_put_text(out, "span_bytes", text_of(reader, clang_getCursorSpelling(bytes)));
        json_put_text(out, "span_bytes_type", spelling_of(reader, clang_getCursorType(bytes)));
        json_put_text(out, "span_size", text_of(reader, clang_getCursorSpelling(size)));
    }
}

static void describe_base(struct reader *reader, CXType type, CXType base, json_t *out) {
    const char *handle = base.kind == CXType_Void ? handle_name(reader, type) : NULL;
    const char *name = text_of(reader, clang_getTypeSpelling(clang_getUnqualifiedType(base)));
    json_put_text(out, "base", handle ? "record" : base_of(base));
    json_put_text(out, "base_name", handle ? handle : name);
    json_object_set_new(out, "const", json_boolean(clang_isConstQualifiedType(base)));
    if (base.kind == CXType_Record && can_be_declared(base)) {
        json_object_set_new(out, "declarable", json_true());
        describe_span(reader, base, out);
    }
    if (base.kind == CXType_Enum) {
        json_object_set_new(out, "mask", json_boolean(is_mask(base)));
        clang_visitChildren(clang_getTypeDeclaration(base), add_enumerator,
                            json_put_array(out, "enumerators"));
    }
    if (base.kind != CXType_FunctionProto)
        return;
    if (clang_isFunctionTypeVariadic(base))
        json_put_text(out, "base", "other");
    CXType function = type;
    while (is_indirect(clang_getCanonicalType(function)))
        function = pointee_of(function);
    json_t *signature = json_put_array(out, "signature");
    json_push_text(signature, spelling_of(reader, clang_getResultType(function)));
    for (int i = 0; i < clang_getNumArgTypes(function); i++)
        json_push_text(signature, spelling_of(reader, clang_getArgType(function, (unsigned)i)));
}

static json_t *describe(struct reader *reader, CXType type) {
    json_t *out = json_object();
    CXType base = clang_getCanonicalType(type);
    uint64_t pointers = 0;
    json_put_text(out, "spelling", spelling_of(reader, type));
    json_object_set_new(out, "reference", json_boolean(base.kind == CXType_LValueReference));
    if (is_indirect(base))
        json_put_text(out, "pointee", spelling_of(reader, pointee_of(type)));
    for (; is_indirect(base); pointers++)
        base = clang_getPointeeType(base);
    json_put_count(out, "pointers", pointers);
    describe_base(reader, type, base, out);
    return out;
}

static const char *scope_of(struct reader *reader, CXCursor cursor) {
    CXCursor parent = clang_getCursorSemanticParent(cursor);
    if (parent.kind == CXCursor_TranslationUnit || clang_isInvalid(parent.kind))
        return "";
    const char *name = text_of(reader, clang_getCursorSpelling(parent));
    return arena_printf(&reader->arena, "%s%s%s", scope_of(reader, parent), name,
                        *name ? "::" : "");
}

static json_t *describe_object(struct reader *reader, CXCursor method) {
    json_t *out = describe(reader, clang_getCursorType(clang_getCursorSemanticParent(method)));
    json_put_text(out, "pointee", json_text(out, "spelling"));
    json_put_count(out, "pointers", 1);
    json_object_set_new(out, "const", json_boolean(clang_CXXMethod_isConst(method)));
    return out;
}

static void add_function(struct reader *reader, CXCursor cursor, const char *file) {
    const char *scope = scope_of(reader, cursor);
    json_t *out = json_object(), *parameters = json_put_array(out, "parameters");
    bool is_constructor = cursor.kind == CXCursor_Constructor;
    bool is_method = cursor.kind == CXCursor_CXXMethod && !clang_CXXMethod_isStatic(cursor);
    reader->is_scoped = *scope;
    json_put_text(out, "name", text_of(reader, clang_getCursorSpelling(cursor)));
    json_put_text(out, "scope", scope);
    json_put_text(out, "file", file);
    json_put_text(out, "form", is_constructor ? "constructor" : is_method ? "method" : "function");
    json_object_set_new(out, "result",
                        is_constructor ? describe_object(reader, cursor)
                                       : describe(reader, clang_getCursorResultType(cursor)));
    if (is_method)
        json_array_append_new(parameters, describe_object(reader, cursor));
    for (int i = 0; i < clang_Cursor_getNumArguments(cursor); i++) {
        CXCursor parameter = clang_Cursor_getArgument(cursor, (unsigned)i);
        json_t *one = describe(reader, clang_getCursorType(parameter));
        json_put_text(one, "name", text_of(reader, clang_getCursorSpelling(parameter)));
        json_object_set_new(
            one, "optional",
            json_boolean(!clang_Cursor_isNull(clang_Cursor_getVarDeclInitializer(parameter))));
        json_array_append_new(parameters, one);
    }
    json_array_append_new(reader->functions, out);
}

/* NULL if it lies under none of the roots. */
static const char *own_file(struct reader *reader, CXCursor cursor) {
    CXFile file;
    clang_getExpansionLocation(clang_getCursorLocation(cursor), &file, NULL, NULL, NULL);
    if (!file)
        return NULL;
    const char *path = path_absolute(&reader->arena, text_of(reader, clang_getFileName(file)));
    FOR_EACH(root, reader->roots)
        if (path_is_within(*root, path))
            return path;
    return NULL;
}

static enum CXChildVisitResult visit(CXCursor cursor, CXCursor parent, void *context) {
    static const char *const hidden[] = {"[dD]etail*", "[iI]nternal*", "[iI]mpl", "_*", NULL};
    struct reader *reader = context;
    (void)parent;
    if (cursor.kind == CXCursor_LinkageSpec || cursor.kind == CXCursor_UnexposedDecl)
        return CXChildVisit_Recurse;
    const char *file = own_file(reader, cursor);
    const char *name = text_of(reader, clang_getCursorSpelling(cursor));
    if (!file || !is_usable(cursor) || text_matches(name, hidden) || text_starts(name, "operator"))
        return CXChildVisit_Continue;
    if (cursor.kind == CXCursor_Namespace || cursor.kind == CXCursor_ClassDecl ||
        cursor.kind == CXCursor_StructDecl)
        return CXChildVisit_Recurse;
    if ((cursor.kind == CXCursor_FunctionDecl || cursor.kind == CXCursor_CXXMethod ||
         cursor.kind == CXCursor_Constructor) &&
        !clang_Cursor_isVariadic(cursor) &&
        clang_equalCursors(cursor, clang_getCanonicalCursor(cursor)))
        add_function(reader, cursor, file);
    return CXChildVisit_Continue;
}

static const char *first_error(struct reader *reader, CXTranslationUnit unit) {
    const char *text = NULL;
    for (unsigned i = 0; !text && i < clang_getNumDiagnostics(unit); i++) {
        CXDiagnostic diagnostic = clang_getDiagnostic(unit, i);
        if (clang_getDiagnosticSeverity(diagnostic) >= CXDiagnostic_Error)
            text = text_of(reader, clang_getDiagnosticSpelling(diagnostic));
        clang_disposeDiagnostic(diagnostic);
    }
    return text;
}

int main(int count, char **words) {
    struct reader reader = {0};
    int at = 2;
    for (; at < count && strcmp(words[at], "--") != 0; at++)
        strings_add(&reader.arena, &reader.roots, words[at]);
    if (at++ >= count) {
        fputs("usage: read-api HEADER ROOT... -- FLAG...\n", stderr);
        return 2;
    }
    const char *text = arena_printf(
        &reader.arena,
        "#include <stddef.h>\n#include <stdint.h>\n#include <stdio.h>\n#include \"%s\"\n",
        words[1]);
    struct CXUnsavedFile source = {"/includer", text, strlen(text)};
    CXIndex index = clang_createIndex(0, 0);
    CXTranslationUnit unit =
        clang_parseTranslationUnit(index, source.Filename, (const char *const *)words + at,
                                   count - at, &source, 1, CXTranslationUnit_SkipFunctionBodies);
    json_t *answer = json_object();
    const char *error = unit ? first_error(&reader, unit) : "libclang refuses its flags";
    reader.functions = json_put_array(answer, "functions");
    json_put_text(answer, "error", error);
    if (!error)
        clang_visitChildren(clang_getTranslationUnitCursor(unit), visit, &reader);
    int status = json_dumpf(answer, stdout, JSON_COMPACT) != 0;
    json_decref(answer);
    clang_disposeTranslationUnit(unit);
    clang_disposeIndex(index);
    arena_release(&reader.arena);
    return status;
}
