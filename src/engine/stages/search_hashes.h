/* Inverts common string hashes. A keyword that is matched by its hash leaves no text in the
 * program, but these hashes take one byte at a time with a reversible step, so a meet-in-the-middle
 * search finds a word with the wanted hash. */
#pragma once

#include "engine/stages/search.h"

void search_hashes(struct search *search);
