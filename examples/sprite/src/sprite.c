/* This reader has one defect, for the demo to find: a run may pass the end of its row. */
#include "sprite.h"

#include <stdlib.h>
#include <string.h>

enum { HEADER_BYTES = 10 };

struct cursor {
    const uint8_t *at, *end;
};

static uint32_t checksum(struct cursor body) {
    uint32_t sum = 1;
    for (; body.at < body.end; body.at++)
        sum = sum * 31 + *body.at;
    return sum;
}

static bool read_row(struct cursor *in, uint8_t *row, size_t width) {
    for (size_t x = 0; x < width; in->at += 2) {
        if (in->end - in->at < 2)
            return false;
        for (size_t count = in->at[0]; count > 0; count--)
            row[x++] = in->at[1];
    }
    return true;
}

bool sprite_read(const uint8_t *data, size_t size, struct sprite *sprite) {
    uint32_t expected;
    if (size < HEADER_BYTES || memcmp(data, "SPRT", 4) != 0 || data[4] == 0 || data[5] == 0)
        return false;
    struct cursor in = {data + HEADER_BYTES, data + size};
    memcpy(&expected, data + 6, sizeof expected);
    if (checksum(in) != expected)
        return false;
    *sprite = (struct sprite){data[4], data[5], malloc((size_t)data[4] * data[5])};
    bool ok = sprite->pixels != NULL;
    for (size_t y = 0; ok && y < sprite->height; y++)
        ok = read_row(&in, sprite->pixels + y * sprite->width, sprite->width);
    if (!ok)
        sprite_release(sprite);
    return ok;
}

void sprite_release(struct sprite *sprite) {
    free(sprite->pixels);
    sprite->pixels = NULL;
}
