/* Keeps a new process from changing files, by Landlock and by a private view of /tmp. */
#pragma once

#include "os/process.h"

enum confinement {
    CONFINEMENT_LANDLOCK,
    CONFINEMENT_LANDLOCK_AND_COPY, /* before Linux 6.2, Landlock does not stop truncate() */
    CONFINEMENT_COPY,              /* targets run in a copy; absolute paths are not guarded */
};

/* What this machine gives to every process that runs inputs. */
enum confinement confinement_in_force(void);
extern const char *const confinement_names[]; /* ends in NULL */

/* What happens when a target writes to a fixed path in /tmp. */
enum tmp_access {
    TMP_PRIVATE, /* they go to its scratch space */
    TMP_SHARED,  /* the system refuses a mount namespace, and nothing protected lies in /tmp */
    TMP_CLOSED,
};

/* Needs the scratch folder to have been made. */
enum tmp_access confine_tmp_access(void);

/* Protects a folder: /tmp and /dev/shm are not left writable if they contain it. */
void confine_protect(const char *path);
/* Those folders, as real paths. */
struct strings confine_protected(void);

/* Sets up `launch` to write only under `writable`, which holds real paths. `layer` is a new folder
 * for what it writes to /tmp. All has to last until the process is started. */
MUST_USE bool confine_launch(struct arena *arena, struct strings writable, const char *layer,
                             struct launch *launch, struct error *error);

/* For any number of processes at once, which get no /tmp. */
struct launch_confinement confine_writes(struct arena *arena, struct strings writable);

/* Adds the caches that compilers and package managers write to, given their `variables`. */
void confine_add_tool_caches(struct arena *arena, struct strings variables, struct strings *paths);
