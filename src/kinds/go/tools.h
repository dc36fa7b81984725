/* The go command: what it can do here, how it is started, and the packages that it lists. */
#pragma once

#include "kinds/go/program.h"
#include "os/process.h"

/* Ends the name of a link to a downloaded GOROOT. */
#define GO_ROOT_LINK_ENDING ".goroot"

#define GO_BUILD_FIX "fix the package, until `go test` builds it"

/* Asks in the target's package, or in the working folder if `target` is NULL. NULL, with a
 * blocker, if Go is not installed. */
const struct go_tools *go_tools_find(struct toolchain *toolchain, const struct target *target,
                                     struct blocker *blocker);

/* The last value of a flag such as "-tags" in GOFLAGS; NULL if it is not there. */
const char *go_tools_flag(struct arena *arena, const struct go_tools *tools, const char *name);

/* The GOROOT that builds use. Go takes no overlay for a file in the module cache, so a downloaded
 * one goes by a link, which `go_command` makes. */
const char *go_tools_root(struct builder *builder, const struct go_tools *tools);

/* `go VERB` in the target's package, with its tags. */
MUST_USE bool go_command(struct builder *builder, const struct build *build, const char *verb,
                         struct launch *launch, struct error *error);

/* Sets the program's packages, or the build's blocker. */
MUST_USE bool go_list_packages(struct builder *builder, struct build *build, struct error *error);
