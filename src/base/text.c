#include "base/text.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>

enum { NAME_MAX_BYTES = 64 };

static const char base64_digits[] =
    "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

bool text_starts(const char *text, const char *prefix) {
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

bool text_ends(const char *text, const char *suffix) {
    size_t size = strlen(text), tail = strlen(suffix);
    return size >= tail && strcmp(text + size - tail, suffix) == 0;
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

size_t utf8_size(struct bytes text) {
    static const uint32_t smallest[] = {0, 0, 0x80, 0x800, 0x10000};
    const unsigned char *at = (const unsigned char *)text.data;
    if (at[0] < 0x80)
        return 1;
    size_t size = at[0] >= 0xf8 ? 0 : at[0] >= 0xf0 ? 4 : at[0] >= 0xe0 ? 3 : at[0] >= 0xc0 ? 2 : 0;
    if (size == 0 || size > text.size)
        return 0;
    uint32_t code = at[0] & 0xffU >> (size + 1);
    for (size_t i = 1; i < size; i++) {
        if ((at[i] & 0xc0) != 0x80)
            return 0;
        code = code << 6 | (at[i] & 0x3f);
    }
    return code < smallest[size] || code > 0x10ffff || (code >= 0xd800 && code < 0xe000) ? 0 : size;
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

static bool line_is_blank_so_far(const struct buffer *out) {
    size_t end = out->size;
    while (end && (out->data[end - 1] == ' ' || out->data[end - 1] == '\t'))
        end--;
    return end == 0 || out->data[end - 1] == '\n';
}

void escape_terminal(struct buffer *out, struct bytes text, bool lines) {
    while (text.size) {
        size_t size = utf8_size(text);
        bool command = bytes_start(text, "##[") || bytes_start(text, "##vso[") ||
                       (bytes_start(text, "::") && line_is_blank_so_far(out));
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
    struct buffer plain = {0};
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
    buffer_release(&plain);
}

void escape_markdown(struct buffer *out, const char *text) {
    struct buffer plain = {0};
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
        /* Forges find these in the rendered text, so only a character between can stop them. */
        if (*at == '@' || (strchr("#!", *at) && isdigit((unsigned char)at[1])) ||
            text_starts(at, "://") || text_starts(at, "ww."))
            buffer_add_text(out, "&#8203;");
    }
    buffer_release(&plain);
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

void escape_shell(struct buffer *out, const char *word) {
    bool plain = *word != '\0';
    for (const char *at = word; *at; at++)
        plain &= isalnum((unsigned char)*at) || strchr("_-+=.,/:@%", *at);
    if (plain) {
        buffer_add_text(out, word);
        return;
    }
    buffer_add_text(out, "'");
    for (; *word; word++)
        buffer_add(out, *word == '\'' ? bytes_of("'\\''") : (struct bytes){word, 1});
    buffer_add_text(out, "'");
}

char *shell_join(struct arena *arena, struct strings words) {
    struct buffer text = {0};
    for (size_t i = 0; i < words.count; i++) {
        buffer_add_text(&text, i ? " " : "");
        escape_shell(&text, words.items[i]);
    }
    char *joined = arena_copy(arena, buffer_view(&text));
    buffer_release(&text);
    return joined;
}

char *base64_encode(struct arena *arena, struct bytes bytes) {
    char *text = arena_take(arena, (bytes.size + 2) / 3 * 4 + 1), *out = text;
    for (size_t at = 0; at < bytes.size; at += 3) {
        size_t count = least(bytes.size - at, 3);
        uint32_t group = 0;
        for (size_t i = 0; i < count; i++)
            group |= (uint32_t)(unsigned char)bytes.data[at + i] << (16 - 8 * i);
        for (size_t i = 0; i < 4; i++)
            *out++ = (char)(i <= count ? base64_digits[group >> (18 - 6 * i) & 63] : '=');
    }
    return text;
}

bool base64_decode(struct buffer *out, const char *text) {
    uint32_t group = 0, bits = 0;
    for (; *text; text++) {
        if (isspace((unsigned char)*text) || *text == '=')
            continue;
        const char *digit = strchr(base64_digits, *text);
        if (!digit)
            return false;
        group = group << 6 | (uint32_t)(digit - base64_digits);
        bits += 6;
        if (bits >= 8) {
            bits -= 8;
            buffer_add(out, (struct bytes){&(char){(char)(group >> bits)}, 1});
        }
    }
    return bits < 6;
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

char *shell_quote(struct arena *arena, const char *word) {
    return shell_join(arena, (struct strings){&word, 1, 0});
}
