/* Hides secrets in text that is stored or shown. `log_tail`, the output of a task and the text of
 * an error are masked already. */
#pragma once

#include "base/memory.h"

#define MASK "***"

/* From here on the value is masked, also quoted, URL-encoded or in base64. One that reports need,
 * because it is as short as `1` or names a folder, is masked only after `NAME=`. */
void mask_add_variable(const char *name, const char *value);
/* Likewise for the password of each URL in `text`. */
void mask_add_url_passwords(const char *text);

/* From here on `alias`, with the digits that follow it, is written as `real`. */
void mask_add_alias(const char *alias, const char *real);

/* Replaces those values, and the credentials in any URL. What is left of a value that was cut short
 * is masked too. A sanitizer's headlines and stack frames stay as they are. */
void mask_secrets(struct buffer *text);
/* Only the credentials in URLs, for text that was made from the configuration. */
void mask_urls(struct buffer *text);
/* A masked copy; NULL for NULL. */
const char *masked(struct arena *arena, const char *text);
