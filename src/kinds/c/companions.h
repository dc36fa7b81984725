/* The files that OSS-Fuzz keeps beside a program: its seeds, its dictionary and its options. */
#pragma once

#include "build/kind.h"

/* Adds them to the build's target, and names in the build's note the options that are not obeyed.
 * With `for_oss_fuzz`, the target also gets the ASan options and the default length of OSS-Fuzz. */
MUST_USE bool companions_read(struct builder *builder, struct build *build, const char *program,
                              bool for_oss_fuzz, struct error *error);
