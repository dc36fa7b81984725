/* Ranks the public functions that can take an input, by the unreached code behind them. */
#pragma once

#include "draft/planning.h"

struct entries {
    struct entry {
        const char *name; /* as its users write it */
        struct strings calls;
        struct recipe *recipe; /* at most one of these two is set */
        const struct entry_point *point;
        uint64_t lines; /* behind all of its calls */
        double score;   /* 0 if it is drafted only when it is named */
        size_t position;
    } *items;
    size_t count, capacity;
};

/* Best first, one for each name. `reached` has the names of functions that inputs have run. */
struct entries entries_rank(struct arena *arena, struct library *library,
                            const struct map *reached);
/* The same for every public function of C and C++, whatever it takes. Those have no recipe. */
struct entries entries_rank_all(struct arena *arena, struct library *library,
                                const struct map *reached);
