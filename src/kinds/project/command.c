#include "kinds/project/command.h"

#include "base/files.h"
#include "base/text.h"

#include <ctype.h>

enum { RESPONSE_MAX_BYTES = 1 << 24, RESPONSE_MAX_DEPTH = 4 };

enum value_use {
    VALUE_DROP,
    VALUE_FLAG,
    VALUE_PATH,
    VALUE_HEADER,
    VALUE_INPUT,
    VALUE_FOLDER,
    VALUE_OUTPUT,
    VALUE_LANGUAGE
};

/* The flags with a value, which is the rest of the word or the next one. The first match counts. */
static const struct valued_flag {
    const char *name;
    enum value_use use;
    const char *joined; /* how it starts as one word, if not with its name */
} valued_flags[] = {
    {"-include-pch", VALUE_DROP},
    {"-I", VALUE_PATH},
    {"-isystem", VALUE_PATH},
    {"-iquote", VALUE_PATH},
    {"-idirafter", VALUE_PATH},
    {"-isysroot", VALUE_PATH},
    {"--sysroot=", VALUE_PATH},
    {"--sysroot", VALUE_PATH, "--sysroot="},
    {"-include", VALUE_HEADER},
    {"-imacros", VALUE_HEADER},
    {"-D", VALUE_FLAG},
    {"-U", VALUE_FLAG},
    {"-target", VALUE_FLAG, "--target="},
    {"-Xpreprocessor", VALUE_FLAG, "-Wp,"},
    {"-Xassembler", VALUE_FLAG, "-Wa,"},
    {"-Xlinker", VALUE_INPUT, "-Wl,"},
    {"-l", VALUE_INPUT},
    {"-L", VALUE_FOLDER},
    {"-o", VALUE_OUTPUT},
    {"-x", VALUE_LANGUAGE},
    {"-MF", VALUE_DROP},
    {"-MT", VALUE_DROP},
    {"-MQ", VALUE_DROP},
    {"-MJ", VALUE_DROP},
    {"-Xclang", VALUE_DROP},
    {"-mllvm", VALUE_DROP},
    {"--param", VALUE_DROP},
    {"-z", VALUE_DROP},
};

/* Of the other flags, those that match the first list and not the second are kept. */
static const char *const kept_flags[] = {
    "-std=*",     "--std=*",    "-stdlib=*", "-ansi",  "-f*",        "-m*",        "-pthread",
    "-nostdinc*", "-Wp,-[DU]*", "-Wa,*",     "-Wno-*", "-trigraphs", "--target=*", NULL};
static const char *const dropped_flags[] = {"-f*sanitize*",
                                            "-f*lto*",
                                            "-f*profile*",
                                            "-f*coverage*",
                                            "-f*prefix-map=*",
                                            "-f*color*",
                                            "-fdiagnostics*",
                                            "-f*omit-frame-pointer",
                                            "-fuse-l*",
                                            "-fmodule*",
                                            "-fdeps-*",
                                            "-f*pch*",
                                            "-fanalyzer",
                                            "-fwhole-program*",
                                            "-frandom-seed=*",
                                            "-f*canonical-system-headers",
                                            "-ftime-*",
                                            "-fstack-usage",
                                            "-f*unwind-tables",
                                            "-finstrument-functions*",
                                            "-D_FORTIFY_SOURCE*",
                                            "-Wp,-D_FORTIFY_SOURCE*",
                                            "-DNDEBUG",
                                            "-DNDEBUG=*",
                                            "-fno-pi[ce]",
                                            "-fno-PI[CE]",
                                            NULL};
static const char *const link_flags[] = {"-Wl,*",     "-pthread",  "-fopenmp*",
                                         "-stdlib=*", "-rdynamic", NULL};

struct strings command_split(struct arena *arena, struct bytes text) {
    struct strings words = {0};
    SCOPED(buffer) word = {0};
    char quote = 0;
    bool in_word = false;
    for (const char *at = text.data, *end = at + text.size; text.size && at <= end; at++) {
        if (at == end || (!quote && isspace((unsigned char)*at))) {
            if (in_word)
                strings_add(arena, &words, arena_copy(arena, buffer_view(&word)));
            buffer_truncate(&word, 0);
            in_word = false;
            continue;
        }
        in_word = true;
        if (quote ? *at == quote : *at == '"' || *at == '\'') {
            quote = (char)(quote ? 0 : *at);
            continue;
        }
        at += *at == '\\' && at + 1 < end && (!quote || (quote == '"' && strchr("\"\\$`", at[1])));
        buffer_add(&word, (struct bytes){at, 1});
    }
    return words;
}

static const char *absolute(struct arena *arena, const char *folder, const char *path) {
    return path_absolute(arena, path_join(arena, folder, path));
}

static void expand_responses(struct arena *arena, const char *folder, struct strings words,
                             int depth, struct strings *all) {
    FOR_EACH(word, words)
        if (**word == '@' && depth < RESPONSE_MAX_DEPTH)
            expand_responses(
                arena, folder,
                command_split(arena, file_contents(arena, absolute(arena, folder, *word + 1),
                                                   RESPONSE_MAX_BYTES)),
                depth + 1, all);
        else
            strings_add(arena, all, *word);
}

static const struct valued_flag *valued_flag_of(const char *word) {
    for (size_t i = 0; i < LENGTH(valued_flags); i++)
        if (text_starts(word, valued_flags[i].name))
            return &valued_flags[i];
    return NULL;
}

const char *flag_path(const char *flag) {
    const struct valued_flag *row = valued_flag_of(flag);
    return row && (row->use == VALUE_PATH || row->use == VALUE_HEADER) ? flag + strlen(row->name)
                                                                       : NULL;
}

static void take_value(struct arena *arena, const struct valued_flag *row, const char *value,
                       struct command *command) {
    const char *path = absolute(arena, command->folder, value);
    /* A header that is not in the working folder is searched for, as an #include is. */
    bool is_path = row->use == VALUE_PATH || row->use == VALUE_FOLDER ||
                   (row->use == VALUE_HEADER && path_exists(path));
    const char *word =
        arena_printf(arena, "%s%s", row->joined ? row->joined : row->name, is_path ? path : value);
    if (row->use == VALUE_OUTPUT)
        command->output = path;
    else if (row->use == VALUE_INPUT || row->use == VALUE_FOLDER)
        strings_add(arena, &command->inputs, word);
    else if (row->use != VALUE_DROP && !text_matches(word, dropped_flags))
        strings_add(arena, &command->flags, word);
}

/* `named` is the value of the last -x, or NULL. */
static enum language language_of(enum tool tool, const char *named, const char *path) {
    enum language language = source_language(path);
    if (!named || strcmp(named, "none") == 0)
        return language == LANGUAGE_C && tool == TOOL_CXX ? LANGUAGE_CXX : language;
    return strcmp(named, "c") == 0           ? LANGUAGE_C
           : strcmp(named, "c++") == 0       ? LANGUAGE_CXX
           : text_starts(named, "assembler") ? LANGUAGE_ASSEMBLY
                                             : LANGUAGE_NONE;
}

static enum output_kind output_kind_of(struct strings words) {
    static const struct {
        const char *flag;
        enum output_kind makes;
    } modes[] = {{"-E", OUTPUT_NONE},
                 {"-S", OUTPUT_NONE},
                 {"-M", OUTPUT_NONE},
                 {"-MM", OUTPUT_NONE},
                 {"-fsyntax-only", OUTPUT_NONE},
                 {"-c", OUTPUT_OBJECT},
                 {"-r", OUTPUT_ARCHIVE},
                 {"-shared", OUTPUT_SHARED}};
    for (size_t i = 0; i < LENGTH(modes); i++)
        if (strings_contain(words, modes[i].flag))
            return modes[i].makes;
    return OUTPUT_PROGRAM;
}

static void parse_compiler(struct arena *arena, enum tool tool, struct strings words,
                           struct command *command) {
    const char *named = NULL;
    command->makes = output_kind_of(words);
    for (size_t i = 0; i < words.count; i++) {
        const char *word = words.items[i];
        const struct valued_flag *row = valued_flag_of(word);
        if (row) {
            const char *value = word + strlen(row->name);
            value = !*value && i + 1 < words.count ? words.items[++i] : value;
            if (row->use == VALUE_LANGUAGE)
                named = value;
            else
                take_value(arena, row, value, command);
        } else if (*word == '-') {
            if (text_matches(word, kept_flags) && !text_matches(word, dropped_flags))
                strings_add(arena, &command->flags, word);
            if (text_matches(word, link_flags))
                strings_add(arena, &command->inputs, word);
        } else if (language_of(tool, named, word) != LANGUAGE_NONE) {
            *LIST_PUSH(arena, &command->sources) = (struct command_source){
                absolute(arena, command->folder, word), language_of(tool, named, word)};
        } else if (*word) {
            strings_add(arena, &command->inputs, absolute(arena, command->folder, word));
        }
    }
}

/* "ar rcs libx.a a.o b.o", where the letters may also be flags of their own. */
static void parse_archiver(struct arena *arena, struct strings words, struct command *command) {
    for (size_t i = 0; i < words.count; i++) {
        const char *word = words.items[i];
        if (strcmp(word, "--plugin") == 0)
            i++;
        else if (!text_starts(word, "--") && (*word == '-' || command->makes == OUTPUT_NONE))
            command->makes =
                strpbrk(word, "rq") && !strpbrk(word, "./") ? OUTPUT_ARCHIVE : command->makes;
        else if (*word != '-' && !command->output)
            command->output = absolute(arena, command->folder, word);
        else if (*word != '-')
            strings_add(arena, &command->inputs, absolute(arena, command->folder, word));
    }
}

struct command command_parse(struct arena *arena, enum tool tool, const char *folder,
                             struct strings words) {
    struct command command = {.folder = folder};
    struct strings all = {0};
    expand_responses(arena, folder, words, 0, &all);
    if (tool == TOOL_AR)
        parse_archiver(arena, all, &command);
    else
        parse_compiler(arena, tool, all, &command);
    return command;
}
