/* Sparse memory that a child process can map through a descriptor. */
#pragma once

#include "base/error.h"

struct shared {
    int fd;
    void *memory; /* NULL until it is opened */
    size_t size;
};

MUST_USE bool shared_open(struct shared *shared, size_t size, struct error *error);
void shared_close(struct shared *shared);
