#include "kinds/script/dockerfile.h"

#include "base/files.h"
#include "base/text.h"
#include "kinds/script/shell_words.h"

#include <strings.h>

struct reader {
    struct arena *arena;
    struct image image;
    struct strings variables;
};

#define NAMES(...) ((const char *const[]){__VA_ARGS__, NULL})

static bool is_one_of(const char *word, const char *const *names) {
    return text_index(word, names) >= 0;
}

const char *repository_name(struct arena *arena, const char *url) {
    struct bytes name = bytes_until(bytes_of(url), "?#");
    while (name.size && name.data[name.size - 1] == '/')
        name.size--;
    const char *last = path_name(arena_copy(arena, name));
    last = strchr(last, ':') ? strrchr(last, ':') + 1 : last;
    return text_ends(last, ".git") ? path_stem(arena, last) : last;
}

static bool is_url(const char *word) {
    return strstr(word, "://") || text_starts(word, "git@");
}

static const char *workdir_of(const struct reader *reader) {
    return reader->image.workdir ? reader->image.workdir : "/src";
}

static const char *place(struct reader *reader, const char *folder, const char *path) {
    return path_absolute(reader->arena, path_join(reader->arena, folder, path));
}

/* The words from `first` on that are neither an option nor the value of one of `with_value`. */
static struct strings operands(struct arena *arena, struct strings words, size_t first,
                               const char *const *with_value) {
    struct strings found = {0};
    for (size_t i = first; i < words.count; i++)
        if (is_one_of(words.items[i], with_value))
            i++;
        else if (words.items[i][0] != '-')
            strings_add(arena, &found, words.items[i]);
    return found;
}

static const char *option_value(struct strings words, const char *const *names) {
    for (size_t i = 0; i + 1 < words.count; i++)
        if (is_one_of(words.items[i], names))
            return words.items[i + 1];
    return NULL;
}

static void add_fetch(struct reader *reader, const char *url, const char *to, bool is_clone) {
    *LIST_PUSH(reader->arena, &reader->image.fetches) = (struct image_fetch){url, to, is_clone};
}

static void add_step(struct reader *reader, struct image_step step) {
    *LIST_PUSH(reader->arena, &reader->image.steps) = step;
}

/* Each of the next three returns whether the command was one of its own. */

static bool take_clone(struct reader *reader, struct strings words, const char *folder) {
    if (!is_one_of(words.items[0], NAMES("git", "hg", "svn")))
        return false;
    struct strings rest =
        operands(reader->arena, words, 1,
                 NAMES("-C", "-c", "-b", "--branch", "--depth", "-o", "--origin", "-j", "--jobs",
                       "--config", "--filter", "--reference", "--shallow-since", "-r", "-u",
                       "--username", "--password"));
    const char *inside = option_value(words, NAMES("-C"));
    if (!rest.count || strcmp(rest.items[0], "apply") == 0)
        return false;
    /* Any other command would choose the version, which is the user's to choose. */
    if (rest.count >= 2 && is_one_of(rest.items[0], NAMES("clone", "co", "checkout", "export")) &&
        is_url(rest.items[1]))
        add_fetch(
            reader, rest.items[1],
            place(reader, inside ? place(reader, folder, inside) : folder,
                  rest.count > 2 ? rest.items[2] : repository_name(reader->arena, rest.items[1])),
            true);
    return true;
}

static bool take_download(struct reader *reader, struct strings words, const char *folder) {
    bool is_curl = strcmp(words.items[0], "curl") == 0;
    if (!is_curl && strcmp(words.items[0], "wget") != 0)
        return false;
    const char *name = option_value(words, is_curl ? NAMES("-o", "-Lo", "--output")
                                                   : NAMES("-O", "-qO", "--output-document"));
    const char *prefix = is_curl ? NULL : option_value(words, NAMES("-P"));
    for (size_t i = 1; i < words.count; i++)
        if (is_url(words.items[i]))
            add_fetch(
                reader, words.items[i],
                place(reader, prefix ? place(reader, folder, prefix) : folder,
                      name && *name != '-' ? name : repository_name(reader->arena, words.items[i])),
                false);
    return true;
}

static bool take_packages(struct reader *reader, struct strings words) {
    bool is_pip = text_starts(words.items[0], "python") && strings_contain(words, "pip");
    if (!is_pip && !is_one_of(words.items[0], NAMES("apt-get", "apt", "pip", "pip3", "gem", "npm")))
        return false;
    struct strings rest = operands(reader->arena, words, 1, NAMES("-o", "-t", "-m", "-i"));
    bool installs = rest.count && is_one_of(rest.items[0], NAMES("install", "build-dep"));
    for (size_t i = 1; installs && i < rest.count; i++)
        if (!strstr(rest.items[i], UNKNOWN_VARIABLE))
            strings_add(reader->arena, &reader->image.packages, rest.items[i]);
    return true;
}

static bool is_in_build_dir(const char *path) {
    return path_is_within("/src", path) || path_is_within("/out", path) ||
           path_is_within("/work", path) || path_is_within("/usr/local", path) ||
           strcmp(path, "/dev/null") == 0;
}

/* A Dockerfile also tidies up its system, which here would be the user's. */
static bool stays_inside(struct reader *reader, struct strings words, const char *folder) {
    bool inside = is_in_build_dir(folder);
    for (size_t i = 0; i < words.count; i++) {
        const char *word = words.items[i];
        inside &= *word != '~' && *word != *UNKNOWN_VARIABLE &&
                  is_in_build_dir(place(reader, folder, word));
    }
    return inside;
}

static bool works_on_files(const char *program) {
    return is_one_of(program,
                     NAMES("cp", "mv", "ln", "rm", "mkdir", "touch", "chmod", "sed", "cat", "echo",
                           "printf", "zip", "unzip", "tar", "gunzip", "patch", "git", "cmake",
                           "make", "ninja", "meson", "autoreconf", "./configure", "./autogen.sh"));
}

/* It drops `sudo`, and variables that are set for the one command. */
static struct strings without_prefix(struct strings words) {
    while (words.count > 1 && (strchr(words.items[0], '=') || strcmp(words.items[0], "sudo") == 0))
        words = (struct strings){words.items + 1, words.count - 1, 0};
    return words;
}

/* The one substitution that is common, and harmless, becomes a variable of the build's prelude. */
static const char *without_nproc(struct arena *arena, const char *text) {
    for (const char *at; (at = strstr(text, "$(nproc)"));)
        text =
            arena_printf(arena, "%.*s${nproc}%s", (int)(at - text), text, at + strlen("$(nproc)"));
    return text;
}

static void read_run(struct reader *reader, const char *text) {
    const char *folder = workdir_of(reader);
    while (text_starts(text, "--"))
        text += strcspn(text, " \t") + (strpbrk(text, " \t") != NULL);
    struct shell_commands commands =
        shell_commands(reader->arena, without_nproc(reader->arena, text), reader->variables);
    for (size_t i = 0; i < commands.count; i++)
        commands.is_plain &=
            !is_one_of(commands.items[i].words.items[0], NAMES("if", "for", "while", "case", "{"));
    FOR_EACH(one, commands) {
        struct strings words = without_prefix(one->words);
        const char *program = words.items[0];
        if (strcmp(program, "cd") == 0 && words.count > 1)
            folder = place(reader, folder, words.items[1]);
        else if (take_clone(reader, words, folder) || take_download(reader, words, folder) ||
                 take_packages(reader, words) || is_one_of(program, NAMES("set", "true")))
            continue;
        else if (commands.is_plain && works_on_files(program) &&
                 stays_inside(reader, words, folder))
            add_step(reader, (struct image_step){STEP_RUN, one->text, folder});
        else if (strcmp(program, "rm") != 0)
            strings_add(reader->arena, &reader->image.left_out, one->text);
    }
}

/* The words of `a b`, or of `["a", "b"]`. */
static struct strings list_of(struct reader *reader, const char *text) {
    char *plain = arena_copy(reader->arena, bytes_of(text));
    bool quoted = false, is_json = text_ends(text, "]") && strstr(text, "[\"");
    for (char *at = plain; is_json && *at; at++) {
        quoted ^= *at == '"';
        *at = (char)(!quoted && strchr("[],", *at) ? ' ' : *at);
    }
    return shell_words(reader->arena, plain, reader->variables);
}

static void read_copy(struct reader *reader, const char *text, bool is_add) {
    struct arena *arena = reader->arena;
    struct strings paths = operands(arena, list_of(reader, text), 0, NAMES(NULL));
    if (paths.count < 2 || strstr(text, "--from=")) {
        strings_add(arena, &reader->image.left_out, arena_printf(arena, "COPY %s", text));
        return;
    }
    const char *typed = paths.items[--paths.count], *to = place(reader, workdir_of(reader), typed);
    bool into_folder = paths.count > 1 || text_ends(typed, "/") ||
                       is_one_of(to, NAMES("/src", "/out", "/work", workdir_of(reader)));
    for (size_t i = 0; i < paths.count; i++) {
        const char *from = paths.items[i], *name = repository_name(arena, from);
        bool is_tar = is_add && (strstr(name, ".tar") || text_ends(name, ".tgz"));
        if (is_url(from)) {
            bool is_clone = text_ends(from, ".git") || strstr(from, ".git#");
            add_fetch(reader, from, into_folder && !is_clone ? path_join(arena, to, name) : to,
                      is_clone);
            continue;
        }
        *LIST_PUSH(arena, &reader->image.copies) =
            (struct image_copy){from, to, into_folder || is_tar};
        if (is_tar)
            add_step(reader, (struct image_step){
                                 STEP_RUN,
                                 arena_printf(arena, "tar -xf %s", shell_quote(arena, name)), to});
    }
}

static void read_variables(struct reader *reader, const char *text, bool exported) {
    struct arena *arena = reader->arena;
    struct strings words = shell_words(arena, text, reader->variables), pairs = {0};
    /* The older form is a name, and then a value that may have spaces. */
    if (words.count && !strchr(words.items[0], '='))
        strings_add(
            arena, &pairs,
            arena_printf(
                arena, "%s=%s", words.items[0],
                strings_join(arena, (struct strings){words.items + 1, words.count - 1, 0}, " ")));
    else
        pairs = words;
    for (size_t i = 0; i < pairs.count; i++) {
        const char *pair = pairs.items[i];
        int size = (int)strspn(pair, VARIABLE_CHARACTERS);
        if (!size || pair[size] != '=' || strchr("0123456789", *pair))
            continue;
        strings_add(arena, &reader->variables, pair);
        add_step(reader,
                 (struct image_step){exported ? STEP_ENV : STEP_ARG,
                                     arena_printf(arena, "%.*s=%s", size, pair,
                                                  shell_word_quote(arena, pair + size + 1))});
    }
}

/* Joins continued lines. A comment or an empty line does not end an instruction. */
static const char *next_instruction(struct arena *arena, struct bytes *rest) {
    const char *text = NULL;
    for (struct bytes line; bytes_next_line(rest, &line);) {
        struct bytes trimmed = bytes_trim(line);
        if (!trimmed.size || bytes_start(trimmed, "#"))
            continue;
        bool continued = trimmed.data[trimmed.size - 1] == '\\';
        const char *start = text ? line.data : trimmed.data;
        text = arena_printf(arena, "%s%.*s", text ? text : "",
                            (int)(trimmed.data + trimmed.size - continued - start), start);
        if (!continued)
            break;
    }
    return text;
}

/* The lines of a here-document, which starts in `text` and is taken off `rest`; or NULL. */
static const char *take_here_document(struct arena *arena, const char *text, struct bytes *rest) {
    const char *mark = strstr(text, "<<"), *start = rest->data;
    if (!mark)
        return NULL;
    mark += 2 + strspn(mark + 2, "-\"'");
    struct bytes end = {mark, strspn(mark, VARIABLE_CHARACTERS)}, after = *rest;
    for (struct bytes line; end.size && bytes_next_line(&after, &line);)
        if (bytes_equal(bytes_trim(line), end)) {
            *rest = after;
            return arena_copy(arena, (struct bytes){start, (size_t)(line.data - start)});
        }
    return NULL;
}

struct image dockerfile_read(struct arena *arena, struct bytes text) {
    struct reader reader = {arena};
    STRINGS_ADD(arena, &reader.variables, "SRC=/src", "OUT=/out", "WORK=/work", "nproc=1");
    text = bytes_without_bom(text);
    for (const char *line; (line = next_instruction(arena, &text));) {
        const char *name = arena_copy(arena, bytes_until(bytes_of(line), " \t"));
        const char *rest = arena_copy(arena, bytes_trim(bytes_of(line + strlen(name))));
        const char *body = take_here_document(arena, rest, &text);
        bool runs = strcasecmp(name, "RUN") == 0;
        if (body && !(runs && text_starts(rest, "<<")))
            strings_add(arena, &reader.image.left_out, line);
        else if (runs)
            read_run(&reader, body ? body : rest);
        else if (strcasecmp(name, "COPY") == 0 || strcasecmp(name, "ADD") == 0)
            read_copy(&reader, rest, strcasecmp(name, "ADD") == 0);
        else if (strcasecmp(name, "ENV") == 0 || strcasecmp(name, "ARG") == 0)
            read_variables(&reader, rest, strcasecmp(name, "ENV") == 0);
        else if (strcasecmp(name, "WORKDIR") == 0)
            reader.image.workdir =
                place(&reader, workdir_of(&reader),
                      strings_join(arena, shell_words(arena, rest, reader.variables), " "));
        else if (strcasecmp(name, "FROM") == 0)
            reader.image = (struct image){0};
    }
    return reader.image;
}
