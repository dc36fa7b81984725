#include "draft/roles.h"

#include "base/text.h"
#include "draft/names.h"

#include <ctype.h>

enum { MAX_ENUMERATORS = 16 };

static const double usual_share = 0.5;

struct casting {
    struct arena *arena;
    const struct api_function *function;
    const struct usage *usage;
    struct argument *arguments;
    bool wants_input;
};

static bool writes(const struct api_function *function) {
    return name_has(function->name, "write* save* dump* print* fprint* emit* output render* to "
                                    "remove delete unlink rename mkdir exec* system");
}

static bool is_bytes(const struct api_type *type) {
    return type->pointers == 1 && !type->is_reference &&
           (type->base == BASE_CHAR || type->base == BASE_BYTE || type->base == BASE_VOID);
}

static bool is_user_data(const struct api_type *type) {
    return type->base == BASE_VOID && !type->is_const &&
           name_has(type->name, "user* opaque ctx context arg priv* cookie closure payload ud");
}

static bool is_size(const struct api_type *type) {
    static const char *const endings[] = {"*[Ll]en", "*[Ll]ength", "*[Ss]ize",
                                          "*sz",     "*bytes",     NULL};
    return type->base == BASE_INTEGER && type->pointers <= 1 &&
           (!*type->name || text_matches(type->name, endings) ||
            name_has(type->name, "len length size n count cap* max* avail* frames items"));
}

static bool is_free_size(const struct casting *casting, size_t index) {
    return index < casting->function->parameters.count && !casting->arguments[index].role &&
           is_size(&casting->function->parameters.items[index]);
}

/* The parameter that has the size of a buffer: the next, the one after a second buffer, or the one
 * before. SIZE_MAX if there is none. */
static size_t size_partner(const struct casting *casting, size_t index) {
    const struct api_type *all = casting->function->parameters.items;
    size_t count = casting->function->parameters.count, next = index + 1;
    if (next + 1 < count && is_bytes(&all[next]) && !all[next].is_const &&
        is_free_size(casting, next + 1) && is_free_size(casting, next + 2))
        return next + 1;
    while (next < count && (casting->arguments[next].role == ROLE_SIZE ||
                            (all[next].pointers == 1 && name_has(all[next].name, "pos position"))))
        next++;
    if (is_free_size(casting, next))
        return next;
    return index && is_free_size(casting, index - 1) ? index - 1 : SIZE_MAX;
}

static const char *usual_constant(const struct casting *casting, size_t index, double *share) {
    bool is_method = casting->function->form == CALL_METHOD;
    *share = 0;
    return is_method && !index
               ? NULL
               : usage_constant(casting->usage, casting->function->name, index - is_method, share);
}

static bool is_usually_null(const struct casting *casting, size_t index) {
    double share;
    const char *constant = usual_constant(casting, index, &share);
    return share >= usual_share && (text_equal(constant, "NULL") || text_equal(constant, "0"));
}

static bool is_file(const struct api_type *type) {
    return type->pointers == 1 && strstr(type->base_name, "_IO_FILE");
}

static bool is_path(const struct api_function *function, const struct api_type *type) {
    return name_has(type->name, "file* path* fname fn") ||
           (!*type->name && name_has(function->name, "file"));
}

/* With its size after it, a `file` may be the contents, and a `path` may lead into a document. */
static bool names_a_file(const struct casting *casting, size_t index) {
    const struct api_type *type = &casting->function->parameters.items[index];
    return type->base == BASE_CHAR && is_path(casting->function, type) &&
           (!is_free_size(casting, index + 1) || name_has(type[1].name, "max*") ||
            name_has(type->name, "name filename fname pathname filepath") ||
            (name_has(type->name, "file") && name_has(type->name, "path")));
}

static bool is_standard(const struct api_type *type, const char *name) {
    return type->base == BASE_RECORD && text_starts(type->base_name, "std::") &&
           bytes_contain(bytes_until(bytes_of(type->base_name), "<"), name) &&
           strstr(type->base_name, "char") && !strstr(type->base_name, "wchar") &&
           !strstr(type->base_name, "vector<std::");
}

static bool is_span(const struct api_type *type) {
    return type->span_bytes && (type->pointers == 1 ? type->is_const : !type->pointers) &&
           name_has(type->span_size, "len length size n count") && !name_has(type->name, "out*");
}

/* A plain `read` fills its buffer, but one that makes an object or reads from memory is given it.
 */
static bool reads_from_buffer(const struct api_function *function) {
    return !name_has(function->name, "read") || name_has(function->name, "memory mem") ||
           (function->result.base == BASE_RECORD && function->result.pointers == 1);
}

static enum parameter_role input_role(const struct casting *casting, size_t index) {
    const struct api_function *function = casting->function;
    const struct api_type *type = &function->parameters.items[index];
    bool reads = name_reads(function->name) && !writes(function);
    bool is_value = !type->pointers || (type->is_reference && type->is_const);
    if (is_file(type))
        return reads ? ROLE_FILE : ROLE_UNKNOWN;
    if (is_span(type) && (index || function->form != CALL_METHOD))
        return is_path(function, type) ? ROLE_UNKNOWN : ROLE_SPAN;
    if (is_standard(type, "istream") && type->is_reference)
        return ROLE_STREAM;
    if ((is_standard(type, "string") || is_standard(type, "vector")) && is_value)
        return is_path(function, type) ? ROLE_UNKNOWN : ROLE_CONTAINER;
    if (!is_bytes(type) || is_user_data(type) || is_usually_null(casting, index) ||
        name_has(type->name, "out* dst dest* err* mode encoding host* url cmd command dir*"))
        return ROLE_UNKNOWN;
    if (!type->is_const && !(reads && reads_from_buffer(function)))
        return ROLE_UNKNOWN;
    if (names_a_file(casting, index))
        return reads ? ROLE_PATH : ROLE_UNKNOWN;
    if (size_partner(casting, index) != SIZE_MAX ||
        (index + 1 < function->parameters.count && is_bytes(type + 1) &&
         name_has(type[1].name, "end")))
        return ROLE_BYTES;
    return type->base == BASE_CHAR ? ROLE_TEXT : ROLE_UNKNOWN;
}

/* After the two ends of the input, such pointers say which part of it to look at. */
static void cast_range(struct casting *casting, size_t end) {
    const struct api_type *all = casting->function->parameters.items;
    casting->arguments[end].role = ROLE_END;
    for (size_t i = end + 1; i < casting->function->parameters.count; i++)
        if (is_bytes(&all[i]) && all[i].is_const && all[i].base == all[end].base)
            casting->arguments[i].role = name_has(all[i].name, "start at from") ? ROLE_BYTES
                                         : name_has(all[i].name, "range limit") ? ROLE_END
                                                                                : ROLE_UNKNOWN;
}

/* A const parameter is the input sooner than one that may be written to. */
static bool cast_input(struct casting *casting) {
    const struct api_type *all = casting->function->parameters.items;
    size_t best = SIZE_MAX;
    enum parameter_role role = ROLE_UNKNOWN;
    for (size_t i = 0; i < casting->function->parameters.count; i++) {
        enum parameter_role own = input_role(casting, i);
        if (own && (!role || (is_bytes(&all[best]) && all[i].is_const > all[best].is_const) ||
                    (own < role && all[i].is_const >= all[best].is_const)))
            best = i, role = own;
    }
    if (!role)
        return false;
    size_t size = role == ROLE_BYTES ? size_partner(casting, best) : SIZE_MAX;
    casting->arguments[best].role = role;
    if (role == ROLE_BYTES && best + 1 < casting->function->parameters.count &&
        is_bytes(&all[best + 1]) && name_has(all[best + 1].name, "end"))
        cast_range(casting, best + 1);
    else if (size != SIZE_MAX)
        casting->arguments[size].role = ROLE_SIZE;
    return true;
}

struct strings roles_enumerators(struct arena *arena, const struct api_type *type) {
    struct strings values = {0};
    FOR_EACH(name, type->enumerators)
        if (values.count < MAX_ENUMERATORS &&
            !name_has(*name, "count max last num end invalid unknown force dummy") &&
            !name_has(*name, "nullterm* terminated inplace insitu"))
            strings_add(arena, &values,
                        strstr(type->base_name, "::") && !strchr(type->base_name, '(')
                            ? arena_printf(arena, "%s::%s", type->base_name, *name)
                            : *name);
    return values;
}

/* 0 would let no input through, and no limit would let one ask for all memory. */
static bool is_limit(const struct api_function *function, const struct api_type *type) {
    return type->base == BASE_INTEGER &&
           (name_has(type->name, "limit memlimit") || name_sets_limit(function->name));
}

static struct argument cast_scalar(const struct casting *casting, size_t index) {
    const struct api_type *type = &casting->function->parameters.items[index];
    double share;
    const char *usual = usual_constant(casting, index, &share);
    if (type->base == BASE_ENUM) {
        struct strings values = roles_enumerators(casting->arena, type);
        if (!values.count)
            return (struct argument){ROLE_UNKNOWN};
        return (struct argument){
            ROLE_ENUM, type->is_mask ? arena_printf(casting->arena, "(%s)0", type->spelling)
                                     : values.items[0]};
    }
    if (type->base == BASE_BOOL)
        return (struct argument){ROLE_SWITCH, "0"};
    if ((type->base == BASE_INTEGER || type->base == BASE_BYTE) &&
        name_has(type->name, "flag* opt opts option*"))
        return (struct argument){ROLE_FLAGS, usual ? usual : "0"};
    if (name_has(type->name, "fd file descriptor") || type->base == BASE_RECORD ||
        type->base == BASE_OTHER)
        return (struct argument){ROLE_UNKNOWN};
    return (struct argument){ROLE_CONSTANT, usual                                ? usual
                                            : name_has(type->name, "final last") ? "1"
                                                                                 : "0"};
}

/* As with fread, a buffer may be followed by a count of items and the size of one. The count has
 * many divisors, since items often come in groups. */
static bool cast_items(struct casting *casting, size_t buffer) {
    const struct api_type *all = casting->function->parameters.items;
    size_t count = buffer + 1, size = buffer + 2;
    if (size >= casting->function->parameters.count)
        return false;
    if (name_has(all[count].name, "size stride"))
        count = size--;
    if (all[buffer].base != BASE_VOID || !is_free_size(casting, count) ||
        casting->arguments[size].role || all[count].pointers || all[size].pointers ||
        all[size].base != BASE_INTEGER || !name_has(all[count].name, "count n items") ||
        !name_has(all[size].name, "size stride"))
        return false;
    casting->arguments[count] = (struct argument){ROLE_CONSTANT, "240"};
    casting->arguments[size] = (struct argument){ROLE_CONSTANT, "4"};
    return true;
}

static struct argument cast_bytes(struct casting *casting, size_t index) {
    const struct api_type *type = &casting->function->parameters.items[index];
    size_t size = is_user_data(type) ? SIZE_MAX : size_partner(casting, index);
    double share;
    const char *usual = usual_constant(casting, index, &share);
    if (!type->is_const && cast_items(casting, index))
        return (struct argument){ROLE_BUFFER};
    if (size != SIZE_MAX && (!type->is_const || casting->wants_input)) {
        casting->arguments[size] =
            (struct argument){type->is_const ? ROLE_CONSTANT : ROLE_CAPACITY, "0"};
        return (struct argument){type->is_const ? ROLE_CONSTANT : ROLE_BUFFER, "NULL"};
    }
    if (type->base == BASE_VOID ? !type->is_const && !name_has(type->name, "out* dst dest* buf*")
                                : text_equal(usual, "NULL"))
        return (struct argument){ROLE_CONSTANT, "NULL"};
    if (!type->is_const && type->base == BASE_CHAR && name_has(type->name, "err*"))
        return (struct argument){ROLE_BUFFER};
    if (!type->is_const || type->base != BASE_CHAR || size != SIZE_MAX ||
        is_path(casting->function, type))
        return (struct argument){ROLE_UNKNOWN};
    if (name_has(type->name, "mode"))
        return (struct argument){ROLE_CONSTANT, "\"r\""};
    return (struct argument){usual || casting->wants_input ? ROLE_CONSTANT : ROLE_UNKNOWN,
                             usual ? usual : "\"\""};
}

/* A macro that callers pass for an object, such as an encoding or a syntax; else NULL. Allocators
 * are there to be left out. */
static const char *named_object(const struct casting *casting, size_t index) {
    const struct api_type *type = &casting->function->parameters.items[index];
    double share;
    const char *usual = usual_constant(casting, index, &share);
    if (type->is_reference || !index)
        return NULL;
    if (usual && isupper((unsigned char)*usual) && !text_equal(usual, "NULL"))
        return usual;
    return name_has(type->name, "allocator") ? "NULL" : NULL;
}

static struct argument cast(struct casting *casting, size_t index) {
    const struct api_type *type = &casting->function->parameters.items[index];
    const char *null =
        index && !type->is_reference && is_usually_null(casting, index) ? "NULL" : NULL;
    if (type->base == BASE_FUNCTION)
        return (struct argument){null ? ROLE_CONSTANT : ROLE_CALLBACK, null};
    if (type->pointers <= 1 && is_limit(casting->function, type))
        return (struct argument){ROLE_CONSTANT, "1 << 27"};
    if (!type->pointers)
        return cast_scalar(casting, index);
    if (is_bytes(type))
        return cast_bytes(casting, index);
    if (is_file(type))
        return (struct argument){writes(casting->function) ? ROLE_SINK : ROLE_UNKNOWN};
    if (type->pointers == 2 && type->base != BASE_OTHER)
        return (struct argument){ROLE_POINTER};
    if (is_standard(type, "string") && is_path(casting->function, type))
        return (struct argument){ROLE_UNKNOWN};
    if (type->pointers == 1 && type->base == BASE_RECORD)
        return (struct argument){ROLE_OBJECT, null ? null : named_object(casting, index)};
    if (type->pointers > 1 || type->is_const || type->base == BASE_OTHER)
        return (struct argument){null ? ROLE_CONSTANT : ROLE_UNKNOWN, null};
    /* A count by value after it makes it an array. */
    size_t next = index + 1;
    if (!is_size(type) && is_free_size(casting, next) && *type[1].name && !type[1].pointers) {
        casting->arguments[next] = (struct argument){ROLE_CAPACITY};
        return (struct argument){ROLE_BUFFER};
    }
    return (struct argument){ROLE_NUMBER};
}

struct argument *roles_of(struct arena *arena, const struct api_function *function,
                          const struct usage *usage, bool takes_input) {
    size_t count = function->parameters.count, needed = count;
    struct casting casting = {arena, function, usage,
                              arena_take(arena, (count + 1) * sizeof *casting.arguments),
                              takes_input};
    if (function->is_missing || (takes_input && !cast_input(&casting)))
        return NULL;
    for (; needed && function->parameters.items[needed - 1].is_optional &&
           !casting.arguments[needed - 1].role;
         needed--)
        casting.arguments[needed - 1].role = ROLE_OMITTED;
    /* Buffers go first, so that they get their sizes. */
    for (size_t i = 0; i < 2 * needed; i++)
        if (!casting.arguments[i % needed].role &&
            is_bytes(&function->parameters.items[i % needed]) == (i < needed) &&
            !(casting.arguments[i % needed] = cast(&casting, i % needed)).role)
            return NULL;
    return casting.arguments;
}
