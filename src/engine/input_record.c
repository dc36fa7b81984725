#include "engine/input_record.h"

#include "engine/basics.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

struct input_record *input_record_map(void) {
    const char *path = getenv(INPUT_RECORD_VARIABLE);
    int fd = path ? open(path, O_RDWR | O_CLOEXEC) : -1;
    if (fd < 0)
        return NULL;
    off_t size = lseek(fd, 0, SEEK_END);
    struct input_record *record =
        size >= (off_t)sizeof *record
            ? mmap(NULL, (size_t)size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0)
            : MAP_FAILED;
    close(fd);
    if (record == MAP_FAILED)
        return NULL;
    record->opened = 1;
    return record;
}

void input_record_set_text(char field[INPUT_RECORD_TEXT_BYTES], struct span text) {
    size_t size = smaller(text.size, INPUT_RECORD_TEXT_BYTES - 1);
    memcpy(field, text.data + text.size - size, size);
    field[size] = '\0';
}

void input_record_note(struct input_record *record, struct span input, bool was_read, int status,
                       struct span printed) {
    uint64_t hash = hash_span(input);
    bool is_seed =
        bsearch(&hash, record->seeds, record->seed_count, sizeof hash, input_record_order);
    if (was_read)
        record->read_input = 1;
    if (status && (is_seed || !record->refusal_status)) {
        record->refusal_status = (uint8_t)status;
        input_record_set_text(record->refusal, printed);
        if (is_seed)
            record->refused_seed = 1;
    } else if (!status && was_read && (is_seed || input.size)) {
        record->took_input = 1;
        if (is_seed)
            record->took_seed = 1;
    }
}
