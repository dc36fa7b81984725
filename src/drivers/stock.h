/* A target's inputs during a run: from the disk into the pool, and from the pool to the disk. */
#ifndef FUZZGATE_DRIVERS_STOCK_H
#define FUZZGATE_DRIVERS_STOCK_H

#include "drivers/driver.h"
#include "drivers/inputs.h"

struct stock {
    struct inputs inputs;
    const struct assignment *assignment;
    struct settings settings; /* the fields that depend on the inputs */
    uint32_t words;           /* records before the first seed */
    uint64_t seeds, inherited, files;
    uint32_t next_edge, next_count; /* the first records of each sort that are not saved yet */
    double allowance, last_saved;
    struct buffer scratch;
};

/* The assignment has to outlast the stock. */
MUST_USE bool stock_load(struct stock *stock, const struct assignment *assignment,
                         struct error *error);

/* Saves each input that took a new edge. Those that only changed a count are saved at a bounded
 * rate, or with `last` for a bounded time. */
MUST_USE bool stock_save(struct stock *stock, bool last, struct error *error);

void stock_close(struct stock *stock);

#endif
