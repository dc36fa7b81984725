#include "os/log.h"

#include "base/mask.h"
#include "os/kernel.h"

#include <sys/stat.h>

enum { LOG_TAIL_BYTES = 1 << 18, NEWS_MAX_BYTES = 1 << 22 };

bool log_reset(struct log *log, struct error *error) {
    int fd = log->open ? log->fd : memory_file_open("fuzzgate-log");
    *log = (struct log){fd, fd >= 0};
    return (log->open && fcntl(fd, F_SETFL, O_APPEND) == 0 && ftruncate(fd, 0) == 0) ||
           error_system(error, "make", "a worker's log");
}

void log_close(struct log *log) {
    if (log->open)
        close(log->fd);
    *log = (struct log){0};
}

uint64_t log_size(const struct log *log) {
    struct stat status;
    return log->open && fstat(log->fd, &status) == 0 ? (uint64_t)status.st_size : 0;
}

void log_cap(struct log *log) {
    uint64_t size = log_size(log);
    if (size > log->dropped + 2 * (uint64_t)LOG_TAIL_BYTES) {
        log->dropped = size - LOG_TAIL_BYTES;
        memory_file_drop_start(log->fd, (off_t)log->dropped);
    }
}

/* Returns where it started to read. */
static uint64_t read_end(const struct log *log, uint64_t start, uint64_t most, struct buffer *out) {
    uint64_t end = log_size(log), first = end > most ? end - most : 0;
    first = start > first && start <= end ? start : first;
    buffer_truncate(out, 0);
    ssize_t size =
        log->open ? pread(log->fd, buffer_reserve(out, end - first), end - first, (off_t)first) : 0;
    buffer_truncate(out, size > 0 ? (size_t)size : 0);
    return first;
}

void log_tail(const struct log *log, uint64_t start, struct buffer *out) {
    read_end(log, start, LOG_TAIL_BYTES, out);
    mask_secrets(out);
}

void log_news(struct log *log, struct buffer *out) {
    uint64_t first = read_end(log, log->read, NEWS_MAX_BYTES, out);
    const char *end = memrchr(buffer_text(out), '\n', out->size);
    buffer_truncate(out, end ? (size_t)(end + 1 - out->data) : 0);
    log->read = first + out->size;
}
