#include "sprite.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    struct sprite sprite;
    if (sprite_read(data, size, &sprite))
        sprite_release(&sprite);
    return 0;
}
