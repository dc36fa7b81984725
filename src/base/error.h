/* A failure of fuzzgate or of its use. A defect in a target is a finding, not an error. */
#pragma once

#include "base/memory.h"

enum { ERROR_TEXT_BYTES = 1024 };

struct error {
    bool usage; /* the user's input is at fault, and nothing was run */
    char message[ERROR_TEXT_BYTES], hint[ERROR_TEXT_BYTES];
};

/* Each returns false, to be returned in turn. */
PRINTF_LIKE(2) bool error_set(struct error *error, const char *format, ...);
PRINTF_LIKE(2) bool error_usage(struct error *error, const char *format, ...);
PRINTF_LIKE(2) bool error_hint(struct error *error, const char *format, ...);
/* The user's error and its hint, in one. */
PRINTF_LIKE(3) bool error_refuse(struct error *error, const char *hint, const char *format, ...);
/* "cannot <action> <subject>", with errno's reason and the usual fix for it. */
bool error_system(struct error *error, const char *action, const char *subject);
/* Puts a place, such as a file and line, before the message, and makes it the user's error. */
PRINTF_LIKE(2) bool error_locate(struct error *error, const char *format, ...);
/* Hints at the nearest of `names`, which ends in NULL, and lists them if they are few. */
bool error_suggest(struct error *error, const char *wrong, const char *const *names);
