/* Progress on stderr: redrawn in place on a terminal, and as plain lines anywhere else. */
#pragma once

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

/* The only way to stdout and stderr. False with errno set. */
MUST_USE bool terminal_write(int fd, struct bytes text);

/* Prints the page to stderr and empties it. */
void terminal_say(struct page *page);

struct observer terminal_open(struct terminal *terminal);
/* Replaces the status that it showed last; where it cannot, it shows one only now and then. */
void terminal_show_campaign(struct terminal *terminal, const struct receipt *status);
void terminal_close(struct terminal *terminal);
