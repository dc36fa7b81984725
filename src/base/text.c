#include "base/text.h"

#include <ctype.h>
#include <fnmatch.h>
#include <jansson.h>
#include <resolv.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

enum { NAME_MAX_BYTES = 64, UTF8_MAX_BYTES = 4, MAX_NAMED = 5 };

bool text_starts(const char *text, const char *prefix) {
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

size_t text_shared_start(const char *a, const char *b) {
    size_t size = 0;
    while (a[size] && a[size] == b[size])
        size++;
    return size;
}

bool text_ends(const char *text, const char *suffix) {
    size_t size = strlen(text), tail = strlen(suffix);
    return size >= tail && strcmp(text + size - tail, suffix) == 0;
}

bool text_equal(const char *a, const char *b) {
    return strcmp(or_empty(a), or_empty(b)) == 0;
}

bool text_matches(const char *text, const char *const *patterns) {
    for (; patterns && *patterns; patterns++)
        if (fnmatch(*patterns, text, 0) == 0)
            return true;
    return false;
}

int text_index(const char *text, const char *const *names) {
    for (int i = 0; names[i]; i++)
        if (strcmp(text, names[i]) == 0)
            return i;
    return -1;
}

static size_t least(size_t a, size_t b) {
    return a < b ? a : b;
}

/* Swapping two neighbours counts as one edit. */
static size_t edit_distance(const char *a, const char *b) {
    size_t rows = strnlen(a, NAME_MAX_BYTES), columns = strnlen(b, NAME_MAX_BYTES);
    size_t cost[NAME_MAX_BYTES + 1][NAME_MAX_BYTES + 1];
    for (size_t i = 0; i <= rows; i++)
        for (size_t j = 0; j <= columns; j++) {
            if (i == 0 || j == 0) {
                cost[i][j] = i + j;
                continue;
            }
            bool differ = tolower((unsigned char)a[i - 1]) != tolower((unsigned char)b[j - 1]);
            cost[i][j] =
                least(cost[i - 1][j - 1] + differ, least(cost[i - 1][j], cost[i][j - 1]) + 1);
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                cost[i][j] = least(cost[i][j], cost[i - 2][j - 2] + 1);
        }
    return cost[rows][columns];
}

const char *text_nearest(const char *text, const char *const *names) {
    const char *nearest = NULL;
    size_t best = SIZE_MAX;
    for (; *names; names++) {
        size_t distance = edit_distance(text, *names);
        if (distance > 2 && strlen(text) > 2 && (strstr(*names, text) || strstr(text, *names)))
            distance = 2;
        if (distance < best) {
            best = distance;
            nearest = *names;
        }
    }
    return nearest;
}

bool bytes_next_line(struct bytes *rest, struct bytes *line) {
    if (rest->size == 0)
        return false;
    const char *end = memchr(rest->data, '\n', rest->size);
    *line = (struct bytes){rest->data, end ? (size_t)(end - rest->data) : rest->size};
    size_t taken = line->size + (end != NULL);
    *rest = (struct bytes){rest->data + taken, rest->size - taken};
    line->size -= line->size && line->data[line->size - 1] == '\r';
    return true;
}

struct bytes bytes_trim(struct bytes bytes) {
    while (bytes.size && isspace((unsigned char)bytes.data[bytes.size - 1]))
        bytes.size--;
    while (bytes.size && isspace((unsigned char)bytes.data[0]))
        bytes = (struct bytes){bytes.data + 1, bytes.size - 1};
    return bytes;
}

bool bytes_start(struct bytes bytes, const char *prefix) {
    return bytes.size >= strlen(prefix) && memcmp(bytes.data, prefix, strlen(prefix)) == 0;
}

struct bytes bytes_without_bom(struct bytes bytes) {
    return bytes_start(bytes, "\xef\xbb\xbf") ? (struct bytes){bytes.data + 3, bytes.size - 3}
                                              : bytes;
}

struct bytes bytes_after(struct bytes bytes, const char *marker) {
    const char *found = bytes.size ? memmem(bytes.data, bytes.size, marker, strlen(marker)) : NULL;
    if (!found)
        return (struct bytes){0};
    found += strlen(marker);
    return (struct bytes){found, (size_t)(bytes.data + bytes.size - found)};
}

struct bytes bytes_until(struct bytes bytes, const char *stops) {
    size_t size = 0;
    while (size < bytes.size && !strchr(stops, bytes.data[size]))
        size++;
    return (struct bytes){bytes.data, size};
}

struct strings bytes_split(struct arena *arena, struct bytes bytes, const char *gaps) {
    struct strings pieces = {0};
    for (size_t at = 0; at < bytes.size; at++) {
        struct bytes piece = bytes_until((struct bytes){bytes.data + at, bytes.size - at}, gaps);
        if (piece.size)
            strings_add(arena, &pieces, arena_copy(arena, piece));
        at += piece.size;
    }
    return pieces;
}

/* jansson validates UTF-8 whatever the locale, which mbrlen does not. */
size_t utf8_size(struct bytes text) {
    if ((unsigned char)text.data[0] < 0x80)
        return 1;
    for (size_t size = 2; size <= least(text.size, UTF8_MAX_BYTES); size++) {
        json_t *valid = json_stringn(text.data, size);
        if (valid) {
            json_decref(valid);
            return size;
        }
    }
    return 0;
}

/* Control characters, and the marks that reorder text on the screen. */
static bool is_control(const unsigned char *at, size_t size) {
    if (size == 1)
        return (at[0] < ' ' && at[0] != '\t') || at[0] == 0x7f;
    if (size == 2)
        return at[0] == 0xc2 && at[1] < 0xa0;
    return at[0] == 0xe2 && ((at[1] == 0x80 && at[2] >= 0xa8 && at[2] <= 0xae) ||
                             (at[1] == 0x81 && at[2] >= 0xa6 && at[2] <= 0xa9));
}

/* GitHub's runner also counts Unicode's spaces as blank. */
static bool line_is_blank_so_far(const struct buffer *out) {
    size_t end = out->size;
    while (end && out->data[end - 1] != '\n' && !isgraph((unsigned char)out->data[end - 1]))
        end--;
    return end == 0 || out->data[end - 1] == '\n';
}

/* GitHub, Azure Pipelines or TeamCity act on these anywhere in a line. */
static bool starts_service_message(struct bytes text) {
    static const char *const starts[] = {"##[", "##vso[", "##teamcity["};
    for (size_t i = 0; text.data[0] == '#' && i < LENGTH(starts); i++)
        if (text.size >= strlen(starts[i]) &&
            strncasecmp(text.data, starts[i], strlen(starts[i])) == 0)
            return true;
    return false;
}

void escape_service_messages(struct buffer *out, struct bytes text, const char *escaped_hash) {
    const char *copied = text.data, *end = text.data + text.size;
    for (const char *at = text.data; at < end; at++)
        if (starts_service_message((struct bytes){at, (size_t)(end - at)})) {
            buffer_add(out, (struct bytes){copied, (size_t)(at - copied)});
            buffer_add_text(out, escaped_hash);
            copied = at + 1;
        }
    buffer_add(out, (struct bytes){copied, (size_t)(end - copied)});
}

void escape_terminal(struct buffer *out, struct bytes text, bool lines) {
    while (text.size) {
        size_t size = utf8_size(text);
        bool command =
            starts_service_message(text) || (bytes_start(text, "::") && line_is_blank_so_far(out));
        bool kept = size && !command &&
                    (!is_control((const unsigned char *)text.data, size) ||
                     (lines && text.data[0] == '\n'));
        size = kept ? size : 1;
        if (kept)
            buffer_add(out, (struct bytes){text.data, size});
        else
            buffer_printf(out, "\\x%02x", (unsigned char)text.data[0]);
        text = (struct bytes){text.data + size, text.size - size};
    }
}

void escape_markup(struct buffer *out, const char *text, bool lines) {
    SCOPED(buffer) plain = {0};
    escape_terminal(&plain, bytes_of(text), lines);
    for (const char *at = buffer_text(&plain); *at; at++) {
        static const char special[] = "&<>\"'", *const names[] = {"&amp;", "&lt;", "&gt;", "&quot;",
                                                                  "&#39;"};
        if (strchr(special, *at))
            buffer_add_text(out, names[strchr(special, *at) - special]);
        else if (text_starts(at, "\xef\xbf\xbe") || text_starts(at, "\xef\xbf\xbf"))
            buffer_printf(out, "\\xef\\xbf\\x%02x",
                          (unsigned char)*(at += 2)); /* XML forbids these two */
        else
            buffer_add(out, (struct bytes){at, 1});
    }
}

void escape_markdown(struct buffer *out, const char *text) {
    SCOPED(buffer) plain = {0};
    escape_terminal(&plain, bytes_of(text), false);
    for (const char *start = buffer_text(&plain), *at = start; *at; at++) {
        bool in_word =
            at > start && isalnum((unsigned char)at[-1]) && isalnum((unsigned char)at[1]);
        if (strchr("&<>|", *at))
            buffer_add_text(out, *at == '&'   ? "&amp;"
                                 : *at == '<' ? "&lt;"
                                 : *at == '>' ? "&gt;"
                                              : "&#124;");
        else
            buffer_printf(out, "%s%c",
                          strchr("\\`*[]~$", *at) || (*at == '_' && !in_word) ? "\\" : "", *at);
        /* Forges link these in the rendered text, so only a zero-width space stops them. */
        if (*at == '@' || (strchr("#!", *at) && isdigit((unsigned char)at[1])) ||
            text_starts(at, "://") || text_starts(at, "ww."))
            buffer_add_text(out, "&#8203;");
    }
}

char *url_quote(struct arena *arena, const char *text, bool slashes) {
    char *quoted = arena_take(arena, 3 * strlen(text) + 1), *out = quoted;
    for (; *text; text++)
        if (isalnum((unsigned char)*text) || strchr("-._~", *text) || (slashes && *text == '/'))
            *out++ = *text;
        else
            out += snprintf(out, sizeof "%00", "%%%02X", (unsigned char)*text);
    return quoted;
}

char *shell_quote(struct arena *arena, const char *word) {
    SCOPED(buffer) quoted = {0};
    bool plain = *word != '\0';
    for (const char *at = word; *at; at++) {
        plain &= isalnum((unsigned char)*at) || strchr("_-+=.,/:@%", *at);
        buffer_add(&quoted, *at == '\'' ? bytes_of("'\\''") : (struct bytes){at, 1});
    }
    return arena_printf(arena, plain ? "%s" : "'%s'", buffer_text(&quoted));
}

char *shell_join(struct arena *arena, struct strings words) {
    struct strings quoted = {0};
    for (size_t i = 0; i < words.count; i++)
        strings_add(arena, &quoted, shell_quote(arena, words.items[i]));
    return strings_join(arena, quoted, " ");
}

char *base64_encode(struct arena *arena, struct bytes bytes) {
    size_t size = (bytes.size + 2) / 3 * 4 + 1;
    char *text = arena_take(arena, size);
    b64_ntop((const unsigned char *)bytes.data, bytes.size, text, size);
    return text;
}

/* b64_pton requires padding, which is optional here, so the last group is filled with zeros. */
bool base64_decode(struct buffer *out, const char *text) {
    SCOPED(buffer) digits = {0};
    for (; *text; text++)
        if (!isspace((unsigned char)*text) && *text != '=')
            buffer_add(&digits, (struct bytes){text, 1});
    size_t count = digits.size;
    buffer_add(&digits, (struct bytes){"AAA", -count % 4});
    unsigned char *room = (unsigned char *)buffer_reserve(out, digits.size);
    bool ok = count % 4 != 1 && b64_pton(digits.data, room, digits.size) >= 0;
    buffer_truncate(out, out->size + (ok ? count * 3 / 4 : 0));
    return ok;
}

static bool is_word_byte(char byte) {
    return isalnum((unsigned char)byte) || byte == '_';
}

bool bytes_is_whole_word(struct bytes text, const char *start, size_t size) {
    return (start == text.data || !is_word_byte(start[-1])) &&
           (start + size == text.data + text.size || !is_word_byte(start[size]));
}

bool bytes_contain(struct bytes bytes, const char *part) {
    return bytes_after(bytes, part).data != NULL;
}

struct bytes bytes_after_last(struct bytes bytes, const char *marker) {
    struct bytes found = {0};
    while ((bytes = bytes_after(bytes, marker)).data)
        found = bytes;
    return found;
}

struct bytes bytes_tail(struct bytes bytes, size_t most) {
    bytes = bytes_trim(bytes);
    if (bytes.size <= most)
        return bytes;
    struct bytes tail = {bytes.data + bytes.size - most, most}, lines = bytes_after(tail, "\n");
    return lines.data ? lines : tail;
}

uint64_t bytes_number(struct bytes bytes, int base) {
    char digits[24] = {0};
    bytes = bytes_trim(bytes);
    if (bytes.size)
        memcpy(digits, bytes.data, bytes.size < sizeof digits ? bytes.size : sizeof digits - 1);
    return *digits == '-' ? 0 : strtoull(digits, NULL, base);
}

const char *name_a_few(struct arena *arena, struct strings names) {
    size_t more = names.count > MAX_NAMED ? names.count - MAX_NAMED : 0;
    names.count -= more;
    const char *named = strings_join(arena, names, ", ");
    return more ? arena_printf(arena, "%s and %zu more", named, more) : named;
}

struct bytes text_relocate(struct arena *arena, struct bytes text, const char *from,
                           const char *to) {
    SCOPED(buffer) out = {0};
    for (struct bytes rest; (rest = bytes_after(text, from)).data; text = rest) {
        buffer_add(&out, (struct bytes){text.data, text.size - rest.size - strlen(from)});
        buffer_add_text(&out, to);
    }
    buffer_add(&out, text);
    return (struct bytes){arena_copy(arena, buffer_view(&out)), out.size};
}
