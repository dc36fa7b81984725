/* Carries kept traces between the corpus folder and a board. */
#pragma once

#include "base/error.h"
#include "base/memory.h"
#include "kinds/model/board.h"

/* Puts the seeds and the corpus on the board, before its run-model starts. */
void board_load_corpus(struct board *board, struct strings paths);
/* Saves the traces from `*offset` on, moves that past them, and counts those that are new. */
MUST_USE bool board_save_corpus(const struct board *board, size_t *offset, const char *folder,
                                uint64_t *added, struct error *error);
