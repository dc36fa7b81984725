/* A growing set of units that is closed under their calls, as a static linker would pick them. */
#pragma once

#include "kinds/project/planner.h"

struct selection {
    struct planner *planner;
    bool keeps_main; /* the program has a main of its own, and not the engine's */
    struct units chosen;
    struct c_program parts; /* the same, with the libraries that they need */
    struct artifacts entered;
    struct map taken;   /* by object */
    struct map defined; /* each symbol of those, and 1 if it is strong */
    struct map offered; /* for each symbol, the unit that is taken once it is called */
    struct map offered_strongly;
};

void selection_release(struct selection *selection);

/* The unit has to be loaded. One without an object is passed over. */
void selection_take(struct selection *selection, struct unit *unit);

/* From now on these are taken as they are called. Of two that define a symbol, the first offered
 * is. */
void selection_offer(struct selection *selection, struct units units);
/* Offers the members of the artifact and of those it needs, and adds their outside libraries. */
void selection_enter(struct selection *selection, struct artifact *artifact);

/* Takes the unit that is offered for the symbol, unless it is defined already. */
void selection_call(struct selection *selection, const char *symbol);
/* Takes all that is offered and that the chosen units call, directly or not. */
void selection_close(struct selection *selection);
