/* The string literals of Go sources. The engine cannot take them from the program, where nothing
 * marks their ends, and no compare shows the keys of a map. */
#pragma once

#include "config/dictionary.h"

/* Those of the `files` under `root`, and first those in the folder `tested`. A test's literals may
 * be longer: they are often whole inputs. */
struct dictionary go_words_of(struct arena *arena, const char *root, const char *tested,
                              struct strings files);
