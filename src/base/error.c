#include "base/error.h"

#include "base/mask.h"
#include "base/text.h"

#include <errno.h>
#include <stdio.h>

enum { MAX_LISTED_NAMES = 12 };

static void format_masked(char text[ERROR_TEXT_BYTES], const char *format, va_list arguments) {
    SCOPED(buffer) whole = {0};
    buffer_vprintf(&whole, format, arguments);
    mask_secrets(&whole);
    snprintf(text, ERROR_TEXT_BYTES, "%s", buffer_text(&whole));
}

#define FORMAT_INTO(text)                                                                          \
    va_list arguments;                                                                             \
    va_start(arguments, format);                                                                   \
    format_masked(text, format, arguments);                                                        \
    va_end(arguments)

bool error_set(struct error *error, const char *format, ...) {
    *error = (struct error){0};
    FORMAT_INTO(error->message);
    return false;
}

bool error_usage(struct error *error, const char *format, ...) {
    *error = (struct error){.usage = true};
    FORMAT_INTO(error->message);
    return false;
}

bool error_hint(struct error *error, const char *format, ...) {
    FORMAT_INTO(error->hint);
    return false;
}

bool error_refuse(struct error *error, const char *hint, const char *format, ...) {
    *error = (struct error){.usage = true};
    FORMAT_INTO(error->message);
    return error_hint(error, "%s", hint);
}

bool error_system(struct error *error, const char *action, const char *subject) {
    int number = errno;
    error_set(error, "cannot %s %s: %s", action, subject, strerror(number));
    if (number == ENOSPC || number == EDQUOT || number == EFBIG)
        error_hint(error,
                   "free some disk space and run the command again; what was saved is intact");
    if (number == EACCES || number == EROFS)
        error_hint(error, "check its permissions; --state and --cache move what fuzzgate writes");
    if (number == ENOENT || number == ENOTDIR || number == EISDIR || number == ENOEXEC)
        error_hint(error, "check the path, and what lies there");
    if (number == EMFILE || number == ENFILE || number == ENOMEM || number == EAGAIN)
        error_hint(error, "lower --jobs, or raise the limits that `ulimit -a` shows");
    errno = number;
    return false;
}

bool error_locate(struct error *error, const char *format, ...) {
    char place[ERROR_TEXT_BYTES];
    FORMAT_INTO(place);
    struct error inner = *error;
    error_usage(error, "%s: %s", place, inner.message);
    return error_hint(error, "%s", inner.hint);
}

bool error_suggest(struct error *error, const char *wrong, const char *const *names) {
    SCOPED(arena) arena = {0};
    struct strings all = {0};
    strings_add_array(&arena, &all, names);
    const char *nearest = text_nearest(wrong, names);
    if (all.count > MAX_LISTED_NAMES)
        error_hint(error, "did you mean '%s'?", nearest);
    else if (all.count > 1)
        error_hint(error, "did you mean '%s'? The choices are: %s", nearest,
                   strings_join(&arena, all, ", "));
    else if (nearest)
        error_hint(error, "the only choice is '%s'", nearest);
    return false;
}
