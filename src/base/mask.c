#include "base/mask.h"

#include "base/text.h"

#include <ctype.h>
#include <stdlib.h>
#include <strings.h>
#include <sys/stat.h>

enum {
    LEAST_WORD_BYTES = 6,     /* a shorter value is in any report by chance */
    LEAST_ANYWHERE_BYTES = 8, /* a shorter one is masked only as a whole word */
    LEAST_CUT_BYTES = 4,      /* of a value at the edge of a text */
    LEAST_PART_BYTES = 12,    /* of the start or the end of a value, anywhere */
};

static const char url_ends[] = " \t\r\n\"<>\\`";

static struct {
    struct arena arena;
    struct strings values, assignments; /* the second holds NAME=value */
    struct strings aliases, real_paths;
} secrets;

static void add_once(struct strings *list, struct bytes text) {
    for (size_t i = 0; i < list->count; i++)
        if (bytes_equal(bytes_of(list->items[i]), text))
            return;
    strings_add(&secrets.arena, list, arena_copy(&secrets.arena, text));
}

static void add_value(struct bytes value) {
    SCOPED(arena) arena = {0};
    const char *text = arena_copy(&arena, bytes_trim(value));
    struct stat status;
    if (strlen(text) >= LEAST_WORD_BYTES &&
        !(stat(text, &status) == 0 && S_ISDIR(status.st_mode))) {
        add_once(&secrets.values, bytes_of(text));
        add_once(&secrets.values, bytes_of(url_quote(&arena, text, false)));
        add_once(&secrets.values, bytes_until(bytes_of(base64_encode(&arena, value)), "="));
        /* A shell's trace and JSON escape these characters, and leave what is between them. */
        struct strings pieces = bytes_split(&arena, bytes_of(text), "\r\n\t'\"\\");
        for (size_t i = 0; i < pieces.count; i++)
            if (bytes_trim(bytes_of(pieces.items[i])).size >= LEAST_ANYWHERE_BYTES)
                add_once(&secrets.values, bytes_trim(bytes_of(pieces.items[i])));
    }
}

void mask_add_variable(const char *name, const char *value) {
    SCOPED(arena) arena = {0};
    if (*value)
        add_once(&secrets.assignments, bytes_of(arena_printf(&arena, "%s=%s", name, value)));
    add_value(bytes_of(value));
}

/* What comes before the host in a URL, given what follows its "://". */
static struct bytes user_information(struct bytes rest) {
    struct bytes authority = bytes_until(bytes_until(rest, "/?# \t\r\n"), url_ends);
    const char *end = authority.size ? memrchr(authority.data, '@', authority.size) : NULL;
    return (struct bytes){rest.data, end ? (size_t)(end - rest.data) : 0};
}

void mask_add_url_passwords(const char *text) {
    for (struct bytes rest = bytes_of(text); (rest = bytes_after(rest, "://")).data;) {
        struct bytes password = bytes_after(user_information(rest), ":");
        if (password.size)
            add_value(password);
    }
}

void mask_add_alias(const char *alias, const char *real) {
    strings_add(&secrets.arena, &secrets.aliases, arena_text(&secrets.arena, alias));
    strings_add(&secrets.arena, &secrets.real_paths, arena_text(&secrets.arena, real));
}

static void replace_alias(struct buffer *text, const char *alias, const char *real) {
    SCOPED(buffer) out = {0};
    struct bytes rest = buffer_view(text);
    for (struct bytes after; (after = bytes_after(rest, alias)).data; rest = after) {
        buffer_add(&out, (struct bytes){rest.data, rest.size - after.size - strlen(alias)});
        buffer_add_text(&out, real);
        size_t digits = strspn(after.data, "0123456789");
        after = (struct bytes){after.data + digits, after.size - digits};
    }
    if (out.size) {
        buffer_add(&out, rest);
        buffer_set(text, buffer_view(&out));
    }
}

/* A text, and a flag for each of its bytes. */
struct marks {
    struct bytes text;
    char *hidden;
};

static void hide(struct marks marks, const char *start, size_t size) {
    memset(marks.hidden + (start - marks.text.data), 1, size);
}

/* Hides each occurrence of `secret`, but for its first `shown` bytes. */
static void hide_all(struct marks marks, const char *secret, size_t shown, bool whole_word) {
    size_t size = strlen(secret);
    for (struct bytes rest = marks.text; (rest = bytes_after(rest, secret)).data;)
        if (!whole_word || bytes_is_whole_word(marks.text, rest.data - size, size))
            hide(marks, rest.data - size + shown, size - shown);
}

static void hide_cut(struct marks marks, struct bytes secret) {
    struct bytes text = marks.text;
    for (size_t size = LEAST_CUT_BYTES; size < secret.size && size <= text.size; size++) {
        if (memcmp(text.data, secret.data + secret.size - size, size) == 0)
            hide(marks, text.data, size);
        if (memcmp(text.data + text.size - size, secret.data, size) == 0)
            hide(marks, text.data + text.size - size, size);
    }
}

/* A program may print only the start or the end of a value. A part with a slash or a space is not
 * hidden, because it is likely to be a path or plain words. */
static void hide_parts(struct marks marks, struct bytes secret) {
    const char *end = marks.text.data + marks.text.size;
    for (int side = 0; side < 2 && secret.size > LEAST_PART_BYTES; side++) {
        size_t offset = side ? secret.size - LEAST_PART_BYTES : 0;
        const char *part = secret.data + offset, *at = marks.text.data;
        while (!memchr(part, '/', LEAST_PART_BYTES) && !memchr(part, ' ', LEAST_PART_BYTES) &&
               (at = memmem(at, (size_t)(end - at), part, LEAST_PART_BYTES))) {
            size_t before = 0, size = LEAST_PART_BYTES;
            while (before < offset && at - before > marks.text.data &&
                   *(at - before - 1) == *(part - before - 1))
                before++;
            while (offset + size < secret.size && at + size < end && at[size] == part[size])
                size++;
            hide(marks, at - before, before + size);
            at += size;
        }
    }
}

/* How much of a line is a sanitizer's own words. Triage reads them, and they hold no variable. */
static size_t sanitizer_words(struct bytes line) {
    struct bytes trimmed = bytes_trim(line), kind = bytes_after(line, "Sanitizer: ");
    if (trimmed.size > 1 && trimmed.data > line.data && trimmed.data[0] == '#' &&
        isdigit((unsigned char)trimmed.data[1]) && bytes_contain(line, "+0x"))
        return line.size;
    bool headline = kind.data && (bytes_start(line, "==") || bytes_start(line, "SUMMARY: ") ||
                                  bytes_start(line, "WARNING: "));
    return headline ? (size_t)(kind.data - line.data) + bytes_until(kind, " ").size : 0;
}

static void hide_values(struct marks marks) {
    for (size_t i = 0; i < secrets.assignments.count; i++)
        hide_all(marks, secrets.assignments.items[i],
                 strcspn(secrets.assignments.items[i], "=") + 1, true);
    for (size_t i = 0; i < secrets.values.count; i++) {
        struct bytes value = bytes_of(secrets.values.items[i]);
        hide_all(marks, value.data, 0, value.size < LEAST_ANYWHERE_BYTES);
        if (value.size >= LEAST_ANYWHERE_BYTES)
            hide_cut(marks, value);
        hide_parts(marks, value);
    }
    for (struct bytes rest = marks.text, line;
         secrets.values.count && bytes_next_line(&rest, &line);)
        memset(marks.hidden + (line.data - marks.text.data), 0, sanitizer_words(line));
}

static bool names_credential(struct bytes name) {
    static const char *const endings[] = {"token",  "key",       "secret", "password",
                                          "passwd", "signature", "sig",    "credential"};
    for (size_t i = 0; i < LENGTH(endings); i++) {
        size_t size = strlen(endings[i]);
        if (name.size >= size && strncasecmp(name.data + name.size - size, endings[i], size) == 0)
            return true;
    }
    return false;
}

static void hide_in_urls(struct marks marks) {
    const char *queries_end = marks.text.data; /* so that no byte is searched twice */
    for (struct bytes rest = marks.text; (rest = bytes_after(rest, "://")).data;) {
        struct bytes user = user_information(rest);
        if (!bytes_equal(user, bytes_of("git")))
            hide(marks, user.data, user.size);
        if (rest.data < queries_end)
            continue;
        struct bytes url = bytes_until(rest, url_ends);
        queries_end = url.data + url.size;
        for (struct bytes query = bytes_after(url, "?"); query.data;
             query = bytes_after(query, "&")) {
            struct bytes pair = bytes_until(query, "&#'"), value = bytes_after(pair, "=");
            if (value.data && names_credential(bytes_until(pair, "=")))
                hide(marks, value.data, value.size);
        }
    }
}

static void replace_marked(struct buffer *text, struct marks marks) {
    if (memchr(marks.hidden, 1, text->size)) {
        SCOPED(buffer) out = {0};
        for (size_t i = 0; i < text->size; i++)
            if (!marks.hidden[i])
                buffer_add(&out, (struct bytes){text->data + i, 1});
            else if (i == 0 || !marks.hidden[i - 1])
                buffer_add_text(&out, MASK);
        buffer_set(text, buffer_view(&out));
    }
    free(marks.hidden);
}

void mask_urls(struct buffer *text) {
    struct marks marks = {buffer_view(text), memory_zeroed(text->size + 1)};
    hide_in_urls(marks);
    replace_marked(text, marks);
}

void mask_secrets(struct buffer *text) {
    for (size_t i = 0; i < secrets.aliases.count; i++)
        replace_alias(text, secrets.aliases.items[i], secrets.real_paths.items[i]);
    struct marks marks = {buffer_view(text), memory_zeroed(text->size + 1)};
    hide_values(marks);
    hide_in_urls(marks);
    replace_marked(text, marks);
}

const char *masked(struct arena *arena, const char *text) {
    SCOPED(buffer) copy = {0};
    buffer_add_text(&copy, or_empty(text));
    mask_secrets(&copy);
    return text ? arena_copy(arena, buffer_view(&copy)) : NULL;
}
