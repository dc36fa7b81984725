/* Fills the prompt template for a card. */
#pragma once

#include "audit/state.h"

MUST_USE bool prompt_load(struct audit *audit, struct error *error);
struct prompt prompt_write(struct audit *audit, struct arena *arena, const struct card *card,
                           double deadline);
/* An input as JSON, with `text` or `hex`, cut off after `most` bytes. */
const char *input_text(struct arena *arena, struct bytes input, size_t most);
