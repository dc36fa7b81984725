/* An overflow at the exit of a maze, where only the position shows progress. */
#include "../defect.h"

static const char walls[9][16] = {"###############", "# #     #     #", "# # ### # ### #",
                                  "# # # #   #   #", "# # # ##### ###", "#   #     #   #",
                                  "##### ### ### #", "#X    #       #", "###############"};

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    int x = 1, y = 1;
    for (size_t i = 0; i < size; i++) {
        x += (data[i] == 'r') - (data[i] == 'l');
        y += (data[i] == 'd') - (data[i] == 'u');
        if (walls[y][x] == '#')
            return 0;
        if (x == 8 && y == 7)
            overflow();
    }
    return 0;
}
