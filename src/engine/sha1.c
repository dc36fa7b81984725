/* SHA-1, by FIPS 180-4. It only names files. */
#include "engine/alone.h"

#include <stdio.h>

enum { BLOCK_BYTES = 64, ROUNDS = 80 };

static uint32_t rotate(uint32_t word, unsigned bits) {
    return word << bits | word >> (32 - bits);
}

static void absorb(uint32_t state[5], const uint8_t *block) {
    static const uint32_t constants[] = {0x5a827999, 0x6ed9eba1, 0x8f1bbcdc, 0xca62c1d6};
    uint32_t words[ROUNDS], v[5];
    memcpy(v, state, sizeof v);
    for (size_t i = 0; i < ROUNDS; i++) {
        words[i] = i < 16 ? (uint32_t)integer_load(block + 4 * i, 4, true)
                          : rotate(words[i - 3] ^ words[i - 8] ^ words[i - 14] ^ words[i - 16], 1);
        uint32_t mixed = i < 20        ? (v[1] & v[2]) | (~v[1] & v[3])
                         : i / 20 == 2 ? (v[1] & v[2]) | (v[1] & v[3]) | (v[2] & v[3])
                                       : v[1] ^ v[2] ^ v[3];
        uint32_t next[5] = {rotate(v[0], 5) + mixed + v[4] + constants[i / 20] + words[i], v[0],
                            rotate(v[1], 30), v[2], v[3]};
        memcpy(v, next, sizeof v);
    }
    for (size_t i = 0; i < 5; i++)
        state[i] += v[i];
}

void sha1_hex(struct span bytes, char hex[41]) {
    uint32_t state[5] = {0x67452301, 0xefcdab89, 0x98badcfe, 0x10325476, 0xc3d2e1f0};
    uint8_t tail[2 * BLOCK_BYTES] = {0};
    size_t rest = bytes.size % BLOCK_BYTES,
           tail_size = rest + 9 > BLOCK_BYTES ? sizeof tail : BLOCK_BYTES;
    for (size_t at = 0; at + rest < bytes.size; at += BLOCK_BYTES)
        absorb(state, bytes.data + at);
    if (rest)
        memcpy(tail, bytes.data + bytes.size - rest, rest);
    tail[rest] = 0x80;
    integer_store(tail + tail_size - 8, 8, true, (uint64_t)bytes.size * 8);
    for (size_t at = 0; at < tail_size; at += BLOCK_BYTES)
        absorb(state, tail + at);
    for (size_t i = 0; i < 5; i++)
        snprintf(hex + 8 * i, 9, "%08x", state[i]);
}
