#include "corpus/sequence.h"

#include "base/text.h"

#include <inttypes.h>

/* The rounds follow on a line, and then each input: its size on a line, its bytes, a line feed. */
static const char magic[] = "fuzzgate-sequence 1\n";

struct sequence sequence_of(struct arena *arena, struct bytes input) {
    struct sequence sequence = {0};
    *LIST_PUSH(arena, &sequence) = input;
    return sequence;
}

void sequence_encode(const struct sequence *sequence, struct buffer *out) {
    buffer_truncate(out, 0);
    if (sequence_is_single(sequence) && !is_sequence_file(sequence->items[0])) {
        buffer_add(out, sequence->items[0]);
        return;
    }
    buffer_printf(out, "%s%" PRIu64 "\n", magic, sequence->rounds ? sequence->rounds : 1);
    for (size_t i = 0; i < sequence->count; i++) {
        buffer_printf(out, "%zu\n", sequence->items[i].size);
        buffer_add(out, sequence->items[i]);
        buffer_add_text(out, "\n");
    }
}

struct bytes sequence_file(struct arena *arena, const struct sequence *sequence) {
    SCOPED(buffer) file = {0};
    sequence_encode(sequence, &file);
    return arena_bytes(arena, buffer_view(&file));
}

struct bytes sequence_file_of(struct arena *arena, struct bytes input) {
    return sequence_file(arena, &(struct sequence){&input, 1});
}

static bool take_number(struct bytes *rest, uint64_t *number) {
    size_t at = 0;
    for (*number = 0; at < rest->size && at < 18 && rest->data[at] >= '0' && rest->data[at] <= '9';
         at++)
        *number = *number * 10 + (uint64_t)(rest->data[at] - '0');
    if (at == 0 || at == rest->size || rest->data[at] != '\n')
        return false;
    *rest = (struct bytes){rest->data + at + 1, rest->size - at - 1};
    return true;
}

static bool parse(struct arena *arena, struct bytes rest, struct sequence *sequence) {
    if (!bytes_start(rest, magic))
        return false;
    rest = bytes_after(rest, magic);
    bool ok = take_number(&rest, &sequence->rounds);
    for (uint64_t size; ok && rest.size;) {
        ok = take_number(&rest, &size) && size < rest.size && rest.data[size] == '\n';
        if (ok) {
            *LIST_PUSH(arena, sequence) = (struct bytes){rest.data, size};
            rest = (struct bytes){rest.data + size + 1, rest.size - size - 1};
        }
    }
    return ok && sequence->count;
}

struct sequence sequence_decode(struct arena *arena, struct bytes file) {
    struct sequence sequence = {0};
    return parse(arena, file, &sequence) ? sequence : sequence_of(arena, file);
}

bool is_sequence_file(struct bytes file) {
    SCOPED(arena) arena = {0};
    bool whole = parse(&arena, file, &(struct sequence){0});
    return whole;
}
