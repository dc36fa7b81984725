/* Progress on stderr: redrawn in place on a terminal, and as plain lines anywhere else. */
#ifndef FUZZGATE_CLI_TERMINAL_H
#define FUZZGATE_CLI_TERMINAL_H

#include "gate/gate.h"
#include "report/live.h"

struct terminal {
    bool redraws;
    size_t drawn; /* lines that the next output replaces */
    struct live live;
    bool told_building, told_fuzzing;
    double next_lines;
};

bool wants_colour(int fd);

/* Prints the page to stderr and empties it. */
void terminal_say(struct page *page);

struct observer terminal_open(struct terminal *terminal);
/* Replaces what it showed last; where it cannot, it shows it only now and then. */
void terminal_show(struct terminal *terminal,
                   void (*write)(struct page *page, const json_t *item, size_t rows),
                   const json_t *item);
void terminal_close(struct terminal *terminal);

#endif
