/* Input-to-state replacement, as in RedQueen and AFL++'s CmpLog: finds one operand of a compare in
 * the input, and writes the other in its place. */
#pragma once

#include "engine/runtime/fuzzer.h"

void replace_operands(struct fuzzer *fuzzer);
