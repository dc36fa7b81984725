/* An assertion fails when a savepoint is released after a nested rollback. */
#include "../defect.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    char text[512], *rest = as_text(text, sizeof text, data, size);
    int open = 0, savepoints = 0, rolled_back = 0;
    for (const char *word; (word = strsep(&rest, ";"));) {
        if (strcasecmp(word, "begin") == 0) {
            open = 1;
        } else if (open && strcasecmp(word, "savepoint") == 0) {
            savepoints++;
        } else if (savepoints == 3 && strcasecmp(word, "rollback") == 0) {
            rolled_back = savepoints = 1;
        } else if (savepoints && strcasecmp(word, "release") == 0) {
            if (--savepoints == 0 && rolled_back)
                abort();
        } else {
            open = savepoints = rolled_back = 0;
        }
    }
    return 0;
}
