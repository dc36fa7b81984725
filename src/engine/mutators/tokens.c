#include "engine/mutators/tokens.h"

enum { SAMPLE_BYTES = 16, TOKEN_MAX_BYTES = 64, GROUP_MAX_BYTES = 256 };

bool is_text_near(struct span text, size_t at) {
    size_t start = at - smaller(at, SAMPLE_BYTES / 2);
    size_t end = smaller(text.size, start + SAMPLE_BYTES), binary = 0;
    for (size_t i = start; i < end; i++)
        binary += !is_printable(text.data[i]);
    return binary * 4 <= end - start;
}

uint8_t closer_of(uint8_t byte) {
    return byte == '(' ? ')' : byte == '[' ? ']' : byte == '{' ? '}' : 0;
}

/* The end of the string that opens at `at`. A quote without a partner is a token by itself. */
static size_t string_end(struct span text, size_t at) {
    size_t limit = smaller(text.size, at + TOKEN_MAX_BYTES);
    for (size_t i = at + 1; i < limit && text.data[i] != '\n'; i += 1U + (text.data[i] == '\\'))
        if (text.data[i] == text.data[at])
            return i + 1;
    return at + 1;
}

static size_t token_end(struct span text, size_t at) {
    if (is_quote(text.data[at]))
        return string_end(text, at);
    size_t end = at + 1, limit = smaller(text.size, at + TOKEN_MAX_BYTES);
    while (is_word_byte(text.data[at]) && end < limit && is_word_byte(text.data[end]))
        end++;
    return end;
}

/* Reads forward from the start of the line, because only that tells which quotes open a string. */
size_t token_start(struct span text, size_t at) {
    if (at >= text.size)
        return text.size;
    size_t start = at;
    while (start > 0 && at - start < TOKEN_MAX_BYTES && text.data[start - 1] != '\n')
        start--;
    for (size_t end; (end = token_end(text, start)) <= at;)
        start = end;
    return start;
}

static size_t skip_spaces(struct span text, size_t at) {
    size_t limit = smaller(text.size, at + TOKEN_MAX_BYTES);
    while (at < limit && text.data[at] == ' ')
        at++;
    return at;
}

size_t unit_end(struct span text, size_t at) {
    size_t first = skip_spaces(text, at);
    if (first == text.size || is_closer(text.data[first]))
        return at;
    if (!closer_of(text.data[first]))
        return token_end(text, first);
    size_t limit = smaller(text.size, first + GROUP_MAX_BYTES), depth = 0;
    for (size_t i = first; i < limit; i = token_end(text, i)) {
        depth += closer_of(text.data[i]) != 0;
        if (is_closer(text.data[i]) && --depth == 0)
            return i + 1;
    }
    return first + 1;
}

struct range units_from(struct span text, size_t start, size_t units) {
    size_t end = start;
    for (size_t next; units && (next = unit_end(text, end)) > end; units--) {
        end = next;
        if (closer_of(text.data[end - 1]))
            break;
    }
    return (struct range){start, end};
}

static uint8_t class_of(uint8_t first) {
    return is_digit(first) ? CLASS_NUMBER : is_word_byte(first) ? CLASS_WORD : first;
}

uint8_t class_before(struct span text, size_t at) {
    size_t limit = at - smaller(at, TOKEN_MAX_BYTES);
    while (at > limit && text.data[at - 1] == ' ')
        at--;
    while (at > limit + 1 && is_word_byte(text.data[at - 1]) && is_word_byte(text.data[at - 2]))
        at--;
    return at ? class_of(text.data[at - 1]) : CLASS_EDGE;
}

uint8_t class_after(struct span text, size_t at) {
    at = skip_spaces(text, at);
    return at < text.size ? class_of(text.data[at]) : CLASS_EDGE;
}
