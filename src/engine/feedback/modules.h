/* Follows the loading and unloading of shared libraries, and keeps their counters in the scan. */
#pragma once

#include "engine/feedback/counters.h"
#include "engine/module_table.h"

/* Call before any code of the target runs. Later modules count as opened by dlopen. */
void modules_note_linked(void);

/* Adds the modules' counters to those of the program, now and whenever another is loaded. This sets
 * the table's `edge_capacity`, which no edge ever reaches. */
void modules_attach(struct counters *counters, struct module_table *table);

/* Adds empty counters for each module that only another process has loaded, so that its counts can
 * be copied into them. */
void modules_add_absent(void);

/* Records the opened modules that have no coverage, and so have not announced themselves. */
void modules_note_opened(void);
