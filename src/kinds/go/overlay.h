/* The files that `go test -overlay` builds in place of those on the disk. They add the sources of
 * overlay/ to Go's packages testing and internal/fuzz, and a test around a go-fuzz function. */
#pragma once

#include "kinds/go/program.h"

enum go_overlay {
    GO_OVERLAY_PLAIN,   /* Go's own packages stay as they are */
    GO_OVERLAY_LISTING, /* a test can list its arguments and seeds, and marks its failures */
    GO_OVERLAY_NATIVE,  /* and a fuzz worker takes its inputs from the native engine */
};

/* A verbose test prints the messages of t.Error and t.Log alike, so this line follows a failure. */
#define GO_FAILURE_MARK "=== FAILED HERE"

/* The most that these sources of Go allow. */
enum go_overlay go_overlay_possible(const struct go_tools *tools);

/* Writes the files into `folder`, and gives the path for -overlay. */
MUST_USE bool go_overlay_write(struct builder *builder, const struct build *build,
                               enum go_overlay level, const char *folder, const char **path,
                               struct error *error);

/* A test around each go-fuzz function of the harness's file. They are external ones, so that they
 * can have the same names. */
#define GO_WRAPPER_FILE "fuzzgate_wrapper_test.go"
const char *go_overlay_wrapper(struct arena *arena, const struct build *build);
