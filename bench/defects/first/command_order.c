/* A use after free that takes five text commands in the right order. */
#include "../defect.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    char text[512], *rest = as_text(text, sizeof text, data, size), *file = NULL, *mark = NULL;
    bool user = false, admitted = false;
    for (char *line; (line = strsep(&rest, "\n"));) {
        if (strcmp(line, "USER") == 0) {
            user = true;
        } else if (strcmp(line, "PASS") == 0) {
            admitted = user;
        } else if (admitted && !file && strcmp(line, "OPEN") == 0) {
            file = calloc(16, 1);
            mark = NULL;
        } else if (strcmp(line, "MARK") == 0) {
            mark = file;
        } else if (strcmp(line, "CLOSE") == 0) {
            free(file);
            file = NULL;
        } else if (mark && strcmp(line, "RESUME") == 0) {
            sink = (uint8_t)*mark;
        }
    }
    free(file);
    return 0;
}
