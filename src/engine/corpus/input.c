#include "engine/corpus/input.h"

enum {
    LENGTH_SEARCH_BYTES = 1024, /* how far before an edit a length field is looked for */
    LENGTH_MAX_TRAILER = 8,     /* a checksum or terminator after the bytes that are counted */
    MAX_RECORDS = 64,           /* any data reads as a long chain, so following one proves little */
};

struct edit {
    size_t end; /* of the replaced bytes */
    ptrdiff_t growth;
};

/* Whether a chain of tag, length and value records leads from `at` exactly to `end`. */
static bool records_lead_to(const struct input *input, size_t at, size_t end) {
    for (size_t records = 0; at + 2 <= end && records < MAX_RECORDS; records++) {
        size_t length = input->data[at + 1], extra = length - 0x80;
        if (extra - 1 < 2 && at + 2 + extra <= end)
            length = extra + integer_load(input->data + at + 2, extra, true);
        at += 2 + length;
    }
    return at == end;
}

/* Walks from the outermost field inwards. A field is a number that, read as a length, spans the
 * edit and ends inside the field around it. The closer it fits, the likelier it is changed. */
static void adjust_lengths(struct input *input, size_t at, struct edit edit) {
    static const struct {
        uint8_t width;
        bool big_endian;
    } shapes[] = {{4, false}, {4, true}, {2, false}, {2, true}, {1, false}};
    size_t outer_end = input->size;
    bool nested = false, loose = rng_one_in(input->keep_lengths, 2);
    /* The bytes that a length counts may start after a type or flags. */
    size_t gap = loose && rng_one_in(input->keep_lengths, 2)
                     ? (size_t)1 << rng_below(input->keep_lengths, 3)
                     : 0;
    for (size_t field = 0; field < at; field++) {
        if (field == LENGTH_SEARCH_BYTES / 8 && at > LENGTH_SEARCH_BYTES)
            field = at - LENGTH_SEARCH_BYTES / 8 * 7;
        for (size_t i = 0; i < LENGTH(shapes); i++) {
            size_t width = shapes[i].width;
            if (field + width + gap > at)
                continue;
            uint64_t length = integer_load(input->data + field, width, shapes[i].big_endian);
            /* Or they may include the length itself. */
            bool whole = field + length == outer_end && (width > 1 || loose);
            size_t end = whole ? outer_end : field + width + gap + length;
            uint64_t changed = length + (uint64_t)edit.growth;
            if (length > input->size || end < edit.end || changed > width_mask(width))
                continue;
            bool inside = end <= outer_end;
            bool fits = inside && records_lead_to(input, end, outer_end);
            bool near = inside ? outer_end - end <= LENGTH_MAX_TRAILER : length == input->size;
            if (!fits &&
                !(loose && (near || (inside && width > 1)) && rng_one_in(input->keep_lengths, 2)))
                continue;
            /* An insertion at the very end of a field is sometimes left outside that field. */
            if (end == at && nested && rng_one_in(input->keep_lengths, 3))
                return;
            nested = true;
            integer_store(input->data + field, width, shapes[i].big_endian, changed);
            outer_end = smaller(outer_end, end);
            field += width - 1;
            break;
        }
    }
}

uint8_t *input_open(struct input *input, size_t at, size_t removed, size_t added) {
    if (input->size - removed + added > input->capacity)
        return NULL;
    if (added != removed) {
        if (UNLIKELY(input->keep_lengths)) {
            struct input whole = *input;
            input_widen(&whole);
            adjust_lengths(
                &whole, input->head + at,
                (struct edit){input->head + at + removed, (ptrdiff_t)added - (ptrdiff_t)removed});
        }
        memmove(input->data + at + added, input->data + at + removed,
                input->size + input->tail - at - removed);
        input->size = input->size - removed + added;
    }
    return input->data + at;
}

bool input_replace(struct input *input, size_t at, size_t removed, struct span bytes) {
    uint8_t *gap = input_open(input, at, removed, bytes.size);
    if (gap)
        memcpy(gap, bytes.data, bytes.size);
    return gap != NULL;
}
