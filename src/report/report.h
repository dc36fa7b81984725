/* The formats of `fuzzgate report`. A new one is a file that defines a `report_format`, and a row
 * in report.c. */
#pragma once

#include "core/receipt.h"
#include "report/page.h"

/* The stored runs up to the one that is reported, oldest first. */
struct run_history {
    struct past_run {
        const char *run, *commit;
        enum verdict_name verdict;
        uint64_t edges;
    } *items;
    size_t count, capacity;
};

struct report {
    const struct receipt *receipt;
    const json_t *stored; /* the receipt's file, which may have keys of another release */
    struct run_history history;
};

struct report_format {
    const char *name;
    /* Writes the whole file. Sources are read from the working directory. */
    void (*write)(struct page *page, const struct report *report);
    bool needs_history;
};

/* The first is the default. Ends in NULL. */
extern const struct report_format *const report_formats[];

/* Reads what `store_history` gives. */
struct run_history history_from_json(struct arena *arena, const json_t *runs);
