#include "engine/mutators/mutations.h"

#include "engine/mutators/spellings.h"
#include "engine/mutators/text_mutations.h"

enum { SHORT_RANGE_BYTES = 64, SMALL_STEP = 16, UNIT_MAX_BYTES = 64, CONTEXT_SEARCH_BYTES = 256 };

static uint8_t any_byte(struct rng *rng) {
    uint64_t bits = rng_next(rng);
    switch (bits >> 8 & 3) {
    case 0:
        return (uint8_t)(' ' + (bits >> 16) % 95);
    case 1:
        return bits & 0x400 ? (uint8_t)(bits & 15) : (uint8_t)bits;
    default:
        return (uint8_t)bits;
    }
}

/* Zero, or a value at or beside a power of two, or the negative of one. */
static uint64_t boundary(struct rng *rng, size_t width) {
    uint64_t bits = rng_next(rng);
    if (bits % 8 == 0)
        return rng_below(rng, 3) - 1;
    size_t power = bits & 8 ? 8 * (1 + rng_below(rng, width)) - 1 : rng_below(rng, 8 * width);
    uint64_t value = ((uint64_t)1 << power) + rng_below(rng, 3) - 1;
    return (bits & 0x70) == 0 ? -value : value;
}

static bool flip_bit(const struct mutation_sources *sources, struct input *input) {
    if (input->size == 0)
        return false;
    size_t bit = rng_below(sources->rng, input->size * 8);
    input->data[bit / 8] ^= (uint8_t)(1 << bit % 8);
    return true;
}

static bool set_byte(const struct mutation_sources *sources, struct input *input) {
    if (input->size == 0)
        return false;
    input->data[rng_below(sources->rng, input->size)] = any_byte(sources->rng);
    return true;
}

static bool insert_bytes(const struct mutation_sources *sources, struct input *input) {
    struct rng *rng = sources->rng;
    size_t count = rng_one_in(rng, 2) ? 1 : rng_length(rng, 16);
    uint8_t *gap = input_open(input, insertion_point(rng, input), 0, count);
    for (size_t i = 0; gap && i < count; i++)
        gap[i] = any_byte(rng);
    return gap != NULL;
}

static bool insert_run(const struct mutation_sources *sources, struct input *input) {
    struct rng *rng = sources->rng;
    size_t at = insertion_point(rng, input), count = rng_length(rng, SHORT_RANGE_BYTES);
    uint8_t byte = at > 0 && rng_one_in(rng, 2) ? input->data[at - 1]
                   : rng_one_in(rng, 2)         ? any_byte(rng)
                                                : (uint8_t)-rng_one_in(rng, 3);
    size_t removed = rng_one_in(rng, 4) ? smaller(count, input->size - at) : 0;
    uint8_t *gap = input_open(input, at, removed, count);
    if (gap)
        memset(gap, byte, count);
    return gap != NULL;
}

static bool erase_bytes(const struct mutation_sources *sources, struct input *input) {
    if (input->size == 0)
        return false;
    size_t count = rng_length(sources->rng, input->size);
    size_t last = input->size - count;
    return input_open(input, smaller(rng_below(sources->rng, last + 2 + last / 8), last), count, 0);
}

static bool add_to_integer(const struct mutation_sources *sources, struct input *input) {
    struct rng *rng = sources->rng;
    size_t width = (size_t)1 << rng_below(rng, 3);
    if (input->size < width)
        return false;
    uint8_t *at = input->data + rng_below(rng, input->size - width + 1);
    bool big_endian = rng_one_in(rng, 2);
    uint64_t step = rng_length(rng, SMALL_STEP), value = integer_load(at, width, big_endian);
    integer_store(at, width, big_endian, rng_one_in(rng, 2) ? value + step : value - step);
    return true;
}

static bool set_boundary_integer(const struct mutation_sources *sources, struct input *input) {
    static const uint8_t widths[] = {1, 1, 2, 2, 4, 4, 4, 8};
    struct rng *rng = sources->rng;
    size_t width = widths[rng_below(rng, LENGTH(widths))];
    if (input->size < width)
        return false;
    size_t at = rng_below(rng, input->size - width + 1);
    uint64_t value = rng_one_in(rng, 8) ? input->size - at - width : boundary(rng, width);
    integer_store(input->data + at, width, rng_one_in(rng, 2), value);
    return true;
}

static bool change_number_text(const struct mutation_sources *sources, struct input *input) {
    struct rng *rng = sources->rng;
    size_t from = rng_below(rng, input->size + 1), start = from;
    size_t limit = smaller(input->size, from + SHORT_RANGE_BYTES);
    while (start < limit && !is_digit(input->data[start]))
        start++;
    start = start == limit ? from : start;
    size_t end = start;
    uint64_t value = 0;
    while (end < input->size && is_digit(input->data[end]))
        value = value * 10 + (input->data[end++] - '0');
    switch (rng_below(rng, 4)) {
    case 0:
        value += rng_below(rng, 5) - 2;
        break;
    case 1:
        value = rng_length(rng, 1 << 16) - 1;
        break;
    default:
        value = boundary(rng, rng_one_in(rng, 4) ? 8 : 4);
    }
    uint8_t text[SPELLING_MAX_BYTES];
    size_t size = spell(rng_one_in(rng, 8) ? SPELLING_HEX : SPELLING_SIGNED, value, 8, text);
    return input_replace(input, start, end - start, (struct span){text, size});
}

static bool copy_within(const struct mutation_sources *sources, struct input *input) {
    struct rng *rng = sources->rng;
    if (input->size == 0)
        return false;
    uint8_t copy[SHORT_RANGE_BYTES];
    size_t count = rng_length(rng, smaller(input->size, sizeof copy));
    size_t from = rng_below(rng, input->size - count + 1);
    memcpy(copy, input->data + from, count);
    size_t at = rng_one_in(rng, 3) ? from : insertion_point(rng, input);
    size_t removed = at != from && rng_one_in(rng, 2) ? smaller(count, input->size - at) : 0;
    return input_replace(input, at, removed, (struct span){copy, count});
}

/* Exchanges two neighbouring ranges, which reorders records of any size. */
static bool swap_ranges(const struct mutation_sources *sources, struct input *input) {
    struct rng *rng = sources->rng;
    if (input->size < 2)
        return false;
    uint8_t copy[SHORT_RANGE_BYTES];
    size_t first = rng_length(rng, smaller(input->size - 1, sizeof copy));
    size_t second = rng_length(rng, input->size - first);
    uint8_t *at = input->data + rng_below(rng, input->size - first - second + 1);
    memcpy(copy, at, first);
    memmove(at, at + first, second);
    memcpy(at + second, copy, first);
    return true;
}

static bool put_dictionary_word(const struct mutation_sources *sources, struct input *input) {
    return words_insert(sources->dictionary, sources->rng, input);
}

static bool put_operand(const struct mutation_sources *sources, struct input *input) {
    return words_insert(sources->operands, sources->rng, input);
}

static bool put_compared_byte(const struct mutation_sources *sources, struct input *input) {
    return words_insert(sources->compared_bytes, sources->rng, input);
}

/* A trimmed input ends where it made progress, so this appends a byte or replaces the last. */
static bool append_compared_byte(const struct mutation_sources *sources, struct input *input) {
    struct span letter = words_pick(sources->compared_bytes, sources->rng);
    uint8_t any = (uint8_t)rng_next(sources->rng);
    size_t undone = smaller(input->size, rng_one_in(sources->rng, 3));
    return input_replace(input, input->size - undone, undone,
                         letter.size && rng_one_in(sources->rng, 2) ? letter
                                                                    : (struct span){&any, 1});
}

static bool put_string(const struct mutation_sources *sources, struct input *input) {
    return words_insert(sources->strings, sources->rng, input);
}

static bool put_fragment(const struct mutation_sources *sources, struct input *input) {
    return words_insert(sources->fragments, sources->rng, input);
}

/* Another input of the queue, mostly one that found an edge or is the cheapest way to one. */
static struct span donor(const struct mutation_sources *sources) {
    const struct queue *queue = sources->queue;
    if (queue->count == 0)
        return (struct span){0};
    const struct entry *entry = &queue->entries[rng_below(sources->rng, queue->count)];
    for (int tries = rng_one_in(sources->rng, 2) ? 1 : 16;
         tries && entry->rarity == 0 && entry->record.kind != RECORD_EDGE; tries--)
        entry = &queue->entries[rng_below(sources->rng, queue->count)];
    return record_span(sources->pool, entry->record);
}

static struct span slice_of(struct rng *rng, struct span whole) {
    size_t size = rng_one_in(rng, 2) ? rng_length(rng, whole.size) : 1 + rng_below(rng, whole.size);
    return (struct span){whole.data + rng_below(rng, whole.size - size + 1), size};
}

static bool insert_slice(const struct mutation_sources *sources, struct input *input) {
    struct span other = donor(sources);
    return other.size && input_replace(input, insertion_point(sources->rng, input), 0,
                                       slice_of(sources->rng, other));
}

static bool overwrite_slice(const struct mutation_sources *sources, struct input *input) {
    struct rng *rng = sources->rng;
    struct span other = donor(sources);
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
static bool insert_entry(const struct mutation_sources *sources, struct input *input) {
    struct rng *rng = sources->rng;
    struct span other = donor(sources);
    size_t at = rng_one_in(rng, 4)   ? 0
                : rng_one_in(rng, 2) ? input->size
                                     : rng_below(rng, input->size);
    return other.size && input_replace(input, at, 0, other);
}

static bool cross_over(const struct mutation_sources *sources, struct input *input) {
    struct rng *rng = sources->rng;
    struct span other = donor(sources);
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

/* Splices at a byte that both inputs have, and returns at another, so that the inserted range keeps
 * the delimiters that it had. */
static bool splice_in_context(const struct mutation_sources *sources, struct input *input) {
    struct rng *rng = sources->rng;
    struct span other = donor(sources);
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

static bool splice_line(const struct mutation_sources *sources, struct input *input) {
    struct rng *rng = sources->rng;
    struct span other = donor(sources);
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

/* Numbers the copies, because tables of names, keys and constants ignore duplicates. */
static void number_copies(struct rng *rng, uint8_t *first, size_t size, size_t times) {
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

static bool repeat_range(const struct mutation_sources *sources, struct input *input) {
    struct rng *rng = sources->rng;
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
        number_copies(rng, input->data + at, size, times);
    return true;
}

/* Repeats an opening and a closing range equally often: a(b)c becomes a(((b)))c. */
static bool nest_range(const struct mutation_sources *sources, struct input *input) {
    struct rng *rng = sources->rng;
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

static bool pad(const struct mutation_sources *sources, struct input *input) {
    struct rng *rng = sources->rng;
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

const struct mutation mutations[MAX_MUTATIONS] = {
    {flip_bit, MEAN_MUTATE, 1},
    {set_byte, MEAN_MUTATE, 2},
    {insert_bytes, MEAN_MUTATE, 1.5F},
    {insert_run, MEAN_MUTATE, 0.5F},
    {erase_bytes, MEAN_MUTATE, 1.5F},
    {add_to_integer, MEAN_MUTATE, 0.7F},
    {set_boundary_integer, MEAN_MUTATE, 1},
    {change_number_text, MEAN_MUTATE, 0.5F},
    {copy_within, MEAN_MUTATE, 1.5F},
    {swap_ranges, MEAN_MUTATE, 0.4F},
    {put_dictionary_word, MEAN_MUTATE, 2, .needs_dictionary = true},
    {put_operand, MEAN_WORDS, 1},
    {put_compared_byte, MEAN_WORDS, 2},
    {append_compared_byte, MEAN_WORDS, 1.5F},
    {put_string, MEAN_STRINGS, 1},
    {put_fragment, MEAN_FRAGMENTS, 1.5F},
    {insert_slice, MEAN_FRAGMENTS, 1},
    {overwrite_slice, MEAN_FRAGMENTS, 1},
    {insert_entry, MEAN_FRAGMENTS, 1.3F},
    {cross_over, MEAN_FRAGMENTS, 0.7F},
    {splice_in_context, MEAN_FRAGMENTS, 1},
    {splice_line, MEAN_FRAGMENTS, 0.3F},
    {replace_unit, MEAN_TOKENS, 3},
    {replace_phrase, MEAN_TOKENS, 2},
    {replace_operand, MEAN_TOKENS, 2},
    {continue_phrase, MEAN_TOKENS, 1.5F},
    {embed_in_phrase, MEAN_TOKENS, 1},
    {close_brackets, MEAN_TOKENS, 0.5F},
    {repeat_range, MEAN_GROW, 0.4F},
    {nest_range, MEAN_GROW, 0.2F},
    {pad, MEAN_GROW, 0.2F},
    [KEEP_LENGTHS] = {NULL, MEAN_REPAIR, 0},
};
