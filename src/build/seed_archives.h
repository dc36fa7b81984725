/* Archives of seeds, which are unpacked into the cache. */
#pragma once

#include "build/state.h"

/* Adds the files of the archive, if it exists, to the seeds of the build's target. One that cannot
 * be read gives the build a blocker. */
MUST_USE bool seed_archive_add(struct builder *builder, struct build *build, const char *archive,
                               struct error *error);

/* Puts their files in the place of the archives that the target's `seeds` names. */
MUST_USE bool seed_archives_unpack(struct builder *builder, struct build *build,
                                   struct error *error);
