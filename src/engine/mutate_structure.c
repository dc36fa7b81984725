/* Changes that recombine inputs, and those that make them long or deep. */
#include "engine/mutations.h"

enum { UNIT_MAX_BYTES = 64, CONTEXT_SEARCH_BYTES = 256 };

/* Another input of the queue, mostly one that found an edge or is the cheapest way to one. */
static struct span donor(const struct material *material) {
    const struct queue *queue = material->queue;
    if (queue->count == 0)
        return (struct span){0};
    const struct entry *entry = &queue->entries[rng_below(material->rng, queue->count)];
    for (int tries = rng_one_in(material->rng, 2) ? 1 : 16;
         tries && entry->rarity == 0 && entry->record.kind != RECORD_EDGE; tries--)
        entry = &queue->entries[rng_below(material->rng, queue->count)];
    return entry_bytes(material->pool, entry);
}

static struct span slice_of(struct rng *rng, struct span whole) {
    size_t size = rng_one_in(rng, 2) ? rng_length(rng, whole.size) : 1 + rng_below(rng, whole.size);
    return (struct span){whole.data + rng_below(rng, whole.size - size + 1), size};
}

bool insert_slice(const struct material *material, struct input *input) {
    struct span other = donor(material);
    return other.size && input_replace(input, insertion_point(material->rng, input), 0,
                                       slice_of(material->rng, other));
}

bool overwrite_slice(const struct material *material, struct input *input) {
    struct rng *rng = material->rng;
    struct span other = donor(material);
    if (other.size == 0 || input->size == 0)
        return false;
    struct span slice = slice_of(rng, other);
    size_t same_place = (size_t)(slice.data - other.data);
    size_t at =
        same_place < input->size && rng_one_in(rng, 3) ? same_place : rng_below(rng, input->size);
    size_t room = input->size - at;
    size_t removed = rng_one_in(rng, 2) ? smaller(slice.size, room) : rng_length(rng, room);
    return input_replace(input, at, removed, slice);
}

/* Kept inputs are trimmed, so a whole one is often a single construct of the format. */
bool insert_entry(const struct material *material, struct input *input) {
    struct rng *rng = material->rng;
    struct span other = donor(material);
    size_t at = rng_one_in(rng, 4)   ? 0
                : rng_one_in(rng, 2) ? input->size
                                     : rng_below(rng, input->size);
    return other.size && input_replace(input, at, 0, other);
}

bool cross_over(const struct material *material, struct input *input) {
    struct rng *rng = material->rng;
    struct span other = donor(material);
    if (other.size == 0)
        return false;
    size_t at = insertion_point(rng, input), cut = rng_below(rng, other.size);
    if (rng_one_in(rng, 3))
        return input_replace(input, 0, at, (struct span){other.data, cut + 1});
    return input_replace(input, at, input->size - at,
                         (struct span){other.data + cut, other.size - cut});
}

/* The first `byte` at or soon after `from`; `bytes.size` if there is none. */
static size_t find_soon(struct span bytes, size_t from, uint8_t byte) {
    const uint8_t *found =
        memchr(bytes.data + from, byte, smaller(bytes.size - from, CONTEXT_SEARCH_BYTES));
    return found ? (size_t)(found - bytes.data) : bytes.size;
}

/* Joins two inputs where they have a byte in common, and rejoins at another, so that what is put
 * in stands between the same delimiters as it did. */
bool splice_in_context(const struct material *material, struct input *input) {
    struct rng *rng = material->rng;
    struct span other = donor(material);
    if (other.size < 2 || input->size == 0)
        return false;
    size_t at = rng_below(rng, input->size);
    size_t from = find_soon(other, rng_below(rng, other.size), input->data[at]);
    if (from == other.size)
        from = find_soon(other, 0, input->data[at]);
    if (from == other.size)
        return false;
    size_t to = from + rng_length(rng, other.size - from);
    size_t end = to == other.size ? input->size : find_soon(input_span(input), at, other.data[to]);
    if (end == input->size && rng_one_in(rng, 2))
        end = at;
    return input_replace(input, at, end - at, (struct span){other.data + from, to - from});
}

static struct span line_around(struct span text, size_t at) {
    size_t start = at, end = at;
    while (start > 0 && text.data[start - 1] != '\n')
        start--;
    while (end < text.size && text.data[end++] != '\n')
        ;
    return (struct span){text.data + start, end - start};
}

bool splice_line(const struct material *material, struct input *input) {
    struct rng *rng = material->rng;
    struct span other = donor(material);
    if (other.size == 0)
        return false;
    struct span line = line_around(other, rng_below(rng, other.size));
    struct span place = line_around(input_span(input), insertion_point(rng, input));
    size_t at = (size_t)(place.data - input->data), removed = rng_one_in(rng, 3) ? place.size : 0;
    bool after = !removed && at + place.size == input->size && place.size && rng_one_in(rng, 2);
    size_t newline = line.data[line.size - 1] != '\n';
    size_t lead = after && input->data[input->size - 1] != '\n';
    uint8_t *gap = input_open(input, after ? input->size : at, removed, lead + line.size + newline);
    if (!gap)
        return false;
    gap[0] = gap[lead + line.size + newline - 1] = '\n';
    memcpy(gap + lead, line.data, line.size);
    return true;
}

/* Puts `times` more copies of the `size` bytes at `at` after them. */
static void repeat(struct input *input, size_t at, size_t size, size_t times) {
    size_t total = size * times;
    if (!input_open(input, at + size, 0, total))
        return;
    for (size_t done = 0; done < total;) {
        size_t step = smaller(size + done, total - done);
        memcpy(input->data + at + size + done, input->data + at, step);
        done += step;
    }
}

/* Mostly few, because long inputs are slow; now and then as many as fit. */
static size_t repetitions(struct rng *rng, size_t most) {
    return rng_length(rng,
                      rng_one_in(rng, 16) ? most : smaller(most, rng_one_in(rng, 4) ? 300 : 16));
}

/* Counts up in a byte or two of each copy: tables of names, keys and constants ignore duplicates.
 */
static void tell_apart(struct rng *rng, uint8_t *first, size_t size, size_t times) {
    size_t at = rng_below(rng, size);
    for (size_t tries = 0; tries < 3 && !is_word_byte(first[at]); tries++)
        at = rng_below(rng, size);
    uint8_t zero = is_digit(first[at]) ? '0' : is_letter(first[at]) ? 'A' : 0;
    size_t base = zero == '0' ? 10 : zero ? 26 : 256;
    for (size_t copy = 1; copy <= times; copy++)
        for (size_t i = at, rest = copy; rest && i < size && (i == at || is_word_byte(first[i]));
             i++, rest /= base)
            first[copy * size + i] = (uint8_t)(zero + rest % base);
}

bool repeat_range(const struct material *material, struct input *input) {
    struct rng *rng = material->rng;
    if (input->size == 0)
        return false;
    size_t size =
        rng_one_in(rng, 8) ? input->size : rng_length(rng, smaller(input->size, UNIT_MAX_BYTES));
    size_t most = (input->capacity - input->size) / size;
    if (most == 0)
        return false;
    size_t at = rng_below(rng, input->size - size + 1), times = repetitions(rng, most);
    repeat(input, at, size, times);
    if (rng_one_in(rng, 3))
        tell_apart(rng, input->data + at, size, times);
    return true;
}

/* Repeats an opening and a closing range equally often: a(b)c becomes a(((b)))c. */
bool nest_range(const struct material *material, struct input *input) {
    struct rng *rng = material->rng;
    if (input->size < 2)
        return false;
    size_t open = rng_below(rng, input->size - 1);
    size_t open_size = rng_length(rng, smaller(input->size - 1 - open, UNIT_MAX_BYTES));
    size_t close = open + open_size + rng_length(rng, input->size - open - open_size) - 1;
    size_t close_size = rng_length(rng, smaller(input->size - close, UNIT_MAX_BYTES));
    size_t most = (input->capacity - input->size) / (open_size + close_size);
    if (most == 0)
        return false;
    size_t times = repetitions(rng, most);
    repeat(input, close, close_size, times);
    repeat(input, open, open_size, times);
    return true;
}

bool pad(const struct material *material, struct input *input) {
    struct rng *rng = material->rng;
    if (input->size == input->capacity)
        return false;
    size_t count = smaller(repetitions(rng, input->capacity) * 8, input->capacity - input->size);
    uint8_t *gap = input_open(input, input->size, 0, count);
    bool zeros = rng_one_in(rng, 3);
    for (size_t i = 0; i < count; i += sizeof(uint64_t)) {
        uint64_t bits = zeros ? 0 : rng_next(rng);
        memcpy(gap + i, &bits, smaller(sizeof bits, count - i));
    }
    return true;
}
