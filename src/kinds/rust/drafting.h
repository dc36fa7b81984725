/* Drafts a cargo-fuzz target for each public function that takes bytes, a string or a reader. */
#pragma once

#include "config/kind_drafting.h"

extern const struct kind_drafting rust_drafting;

/* For the crate of harnesses in `folder`, whose parent has the package `tested`, which may be NULL.
 */
struct draft_manifest rust_fuzz_manifest(struct arena *arena, const char *folder,
                                         const char *tested, const char *binary);
