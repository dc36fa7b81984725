/* Taint inference: changes each byte of an input in turn to see which compares depend on it. That
 * finds checksums, and tells the searches which bytes to change. */
#pragma once

#include "engine/runtime/fuzzer.h"

void search_compares(struct fuzzer *fuzzer);
