/* A receipt as Markdown, for a check's summary. */
#pragma once

#include "core/receipt.h"

/* Leaves out whole parts, and says so, until it fits into `most` bytes. */
const char *markdown_within(struct arena *arena, const struct receipt *receipt, size_t most);
