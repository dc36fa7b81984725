#include "engine/stages/search_hashes.h"

#include <sys/mman.h>

enum {
    FORWARD_LETTERS = 4,
    BACKWARD_LETTERS = 4,
    LETTERS = 26,
    TABLE_SLOTS = 1 << 20, /* over twice the words of up to FORWARD_LETTERS letters */
};

enum combination { ADD_AFTER, XOR_AFTER, XOR_BEFORE };

struct hash {
    uint32_t start, factor;
    enum combination combination;
};

static const struct hash hashes[] = {
    {2166136261U, 16777619, XOR_BEFORE}, /* FNV-1a */
    {2166136261U, 16777619, XOR_AFTER},  /* FNV-1 */
    {5381, 33, ADD_AFTER},               /* djb2 */
    {5381, 33, XOR_AFTER},
    {0, 33, ADD_AFTER},
    {0, 31, ADD_AFTER}, /* Java's */
    {0, 37, ADD_AFTER},
    {0, 131, ADD_AFTER},
    {0, 65599, ADD_AFTER}, /* sdbm */
};

/* A state, and the word that leads to it in base 27 with no digit 0. */
struct slot {
    uint32_t state, word;
};

struct inversion {
    struct slot *table;
    const struct hash *hash;
    uint32_t inverse;
    uint8_t first_letter;
    uint8_t word[FORWARD_LETTERS + BACKWARD_LETTERS];
    size_t size;
};

static uint32_t forward(const struct hash *hash, uint32_t state, uint8_t byte) {
    if (hash->combination == XOR_BEFORE)
        return (state ^ byte) * hash->factor;
    return hash->combination == XOR_AFTER ? state * hash->factor ^ byte
                                          : state * hash->factor + byte;
}

static uint32_t backward(const struct inversion *inversion, uint32_t state, uint8_t byte) {
    if (inversion->hash->combination == XOR_BEFORE)
        return state * inversion->inverse ^ byte;
    return (inversion->hash->combination == XOR_AFTER ? state ^ byte : state - byte) *
           inversion->inverse;
}

static struct slot *slot_of(struct slot *table, uint32_t state) {
    size_t slot = mix(state, 0) % TABLE_SLOTS;
    while (table[slot].word && table[slot].state != state)
        slot = (slot + 1) % TABLE_SLOTS;
    return &table[slot];
}

static void fill(const struct inversion *inversion, uint32_t state, uint32_t word, size_t depth) {
    for (uint32_t i = 0; i < LETTERS; i++) {
        uint32_t next = forward(inversion->hash, state, (uint8_t)(inversion->first_letter + i));
        struct slot *slot = slot_of(inversion->table, next);
        if (!slot->word || slot->word > word * (LETTERS + 1) + i + 1) {
            slot->state = next;
            slot->word = word * (LETTERS + 1) + i + 1;
        }
        if (depth > 1)
            fill(inversion, next, word * (LETTERS + 1) + i + 1, depth - 1);
    }
}

/* Undoes exactly `depth` more letters. The word is written as the recursion unwinds. */
static bool meet(struct inversion *inversion, uint32_t state, size_t depth) {
    if (depth == 0) {
        uint32_t word = slot_of(inversion->table, state)->word;
        inversion->size = 0;
        for (uint32_t rest = word; rest; rest /= LETTERS + 1)
            inversion->size++;
        for (size_t i = inversion->size; i-- > 0; word /= LETTERS + 1)
            inversion->word[i] = (uint8_t)(inversion->first_letter + word % (LETTERS + 1) - 1);
        return inversion->size > 0;
    }
    for (int letter = inversion->first_letter; letter < inversion->first_letter + LETTERS; letter++)
        if (meet(inversion, backward(inversion, state, (uint8_t)letter), depth - 1)) {
            inversion->word[inversion->size++] = (uint8_t)letter;
            return true;
        }
    return false;
}

static void invert(struct search *search, const struct hash *hash, uint32_t wanted, size_t at,
                   size_t size) {
    /* Mapped for this search alone: it is large, rarely needed, and the heap is the target's. */
    size_t bytes = TABLE_SLOTS * sizeof(struct slot);
    struct slot *table = mmap(NULL, bytes, PROT_READ | PROT_WRITE,
                              MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
    if (table == MAP_FAILED)
        return;
    struct inversion inversion = {
        .table = table, .hash = hash, .inverse = (uint32_t)odd_inverse(hash->factor)};
    for (int upper = 0; upper < 2 && search->budget; upper++) {
        inversion.first_letter = upper ? 'A' : 'a';
        memset(table, 0, bytes);
        fill(&inversion, hash->start, 0, FORWARD_LETTERS);
        for (size_t depth = 0; depth <= BACKWARD_LETTERS; depth++) {
            if (!meet(&inversion, wanted, depth))
                continue;
            for (int keep_lengths = 0; keep_lengths < 2; keep_lengths++) {
                search_reset(search);
                search->candidate->keep_lengths = keep_lengths ? search->fuzzer->sources.rng : NULL;
                input_replace(search->candidate, at, size,
                              (struct span){inversion.word, inversion.size});
                search->candidate->keep_lengths = NULL;
                search_measure(search);
            }
        }
    }
    munmap(table, bytes);
}

void search_hashes(struct search *search) {
    const struct goal *goal = search->goal;
    size_t at = goal->tainted[0], size = goal->tainted[goal->tainted_count - 1] + 1 - at;
    if (goal->compare.width < 4 || goal->compare.kind >= COMPARE_REAL || size < 2 ||
        size > MAX_TAINTED_BYTES)
        return;
    struct measurement measurement = search_measure(search);
    const uint8_t *text = search->fuzzer->solver->base.data + at;
    for (size_t i = 0; measurement.reached && i < 2 * LENGTH(hashes); i++) {
        const struct hash *hash = &hashes[i / 2];
        uint32_t state = hash->start;
        /* The last byte that matters may be the delimiter, and not a part of the word. */
        for (size_t length = 1; length <= size; length++) {
            state = forward(hash, state, i % 2 ? fold_case(text[length - 1]) : text[length - 1]);
            if (length > 1 && length + 1 >= size && state == (uint32_t)measurement.have) {
                invert(search, hash, (uint32_t)measurement.want, at, length);
                return;
            }
        }
    }
}
