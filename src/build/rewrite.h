/* Rewrites a compiler's assembly or IR, to add instrumentation that it does not offer. */
#pragma once

#include "base/error.h"

/* Hidden commands of fuzzgate, which builds run. A new number makes cached builds stale. */
#define REWRITE_GCC_COMMAND "internal-gcc-stage-2"
#define REWRITE_BRANCHES_COMMAND "internal-gcc-branches-2"
#define REWRITE_CLANG_COMMAND "internal-clang-trace-1"

/* Turns gcc's x86-64 calls of the coverage callback into increments of inline counters. */
void rewrite_counters(struct bytes assembly, struct buffer *out);

/* Likewise, and gives each way out of a conditional jump a counter too. */
void rewrite_branches(struct bytes assembly, struct buffer *out);

/* Puts a call of the tracer before each compare of floats or doubles in LLVM's text form. */
void rewrite_real_compares(struct bytes ir, struct buffer *out);

/* Runs one stage of gcc, given as `argv`. It returns only on a failure. */
MUST_USE bool rewrite_gcc_stage(struct strings argv, bool branches, struct error *error);

/* Runs a clang command that ends in `-o OBJECT`, by way of the rewritten IR. What the compiler
 * printed goes to `output`. */
MUST_USE bool rewrite_clang_compile(struct strings argv, struct buffer *output,
                                    struct error *error);
