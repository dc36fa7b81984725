/* The file from which a program reads its input, by name or as its stdin. It lies alone in a
 * folder, so that what the program writes beside it can be removed before the next input. */
#pragma once

#include "engine/basics.h"

#include <limits.h>

struct input_file {
    char folder[PATH_MAX], path[PATH_MAX];
    int fd;    /* for writing */
    int watch; /* reports what happens in the folder; -1 if the system has no watch to spare */
};

/* Makes it empty, in a new folder. */
void input_file_create(struct input_file *file, const char *folder);

void input_file_become_stdin(const struct input_file *file);

/* Undoes whatever a program has done to the folder. */
void input_file_repair(struct input_file *file);

void input_file_write(const struct input_file *file, struct span input);

/* Call after each run. It repairs the folder if that is needed, and returns whether the program is
 * known to read the file. */
bool input_file_collect(struct input_file *file);

/* Moves a descriptor out of the range that the program's own will have. -1 stays -1. */
int descriptor_hide(int fd);
