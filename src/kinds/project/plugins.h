/* The shared objects of a project's build that a program may open with dlopen. */
#pragma once

#include "kinds/project/selection.h"

/* If the program calls dlopen, adds them to its parts, and takes what they call of its libraries.
 * Returns whether there are any. */
bool plugins_select(struct selection *program);
