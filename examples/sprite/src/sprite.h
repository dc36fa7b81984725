/* A small picture format: "SPRT", a width, a height, a checksum, and rows of (count, colour) runs.
 */
#ifndef SPRITE_H
#define SPRITE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct sprite {
    size_t width, height;
    uint8_t *pixels;
};

bool sprite_read(const uint8_t *data, size_t size, struct sprite *sprite);
void sprite_release(struct sprite *sprite);

#endif
