/* The functions of fuzzgate.h as symbols, for a harness that cannot include it. */
#define FUZZGATE_EXPORT
#include "fuzzgate.h"
