/* What a harness defines and may call. The names are libFuzzer's, so a harness needs no change and
 * need not include this file. */
#ifndef FUZZGATE_H
#define FUZZGATE_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Runs one input, which lies in a heap block of exactly `size` bytes. Returns 0, or -1 to keep the
 * input out of the corpus. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* Optional. Called once in each worker, before its first input. */
int LLVMFuzzerInitialize(int *argc, char ***argv);

/* Optional. Changes `data` in place and returns its new size. When it is defined, the engine makes
 * inputs in no other way. */
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned int seed);

/* Optional. Combines two inputs into `out` and returns the size of the result. */
size_t LLVMFuzzerCustomCrossOver(const uint8_t *data1, size_t size1, const uint8_t *data2,
                                 size_t size2, uint8_t *out, size_t max_out_size,
                                 unsigned int seed);

/* Supplied by the engine: its own mutations, for use inside a custom mutator. */
size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t max_size);

#ifdef __cplusplus
}
#endif

#endif
