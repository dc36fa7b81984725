/* Go's build constraints: a file's name, and its //go:build or // +build lines. */
#pragma once

#include "base/memory.h"

/* Adds to `tags` the fewest with which the file is built on this machine. False if none will do. */
bool go_tags_complete(struct arena *arena, const char *path, struct bytes source,
                      struct strings *tags);

/* GOARCH of this machine; empty if the native engine does not fuzz Go on it. */
#if defined(__x86_64__)
#define GO_ARCH "amd64"
#elif defined(__aarch64__)
#define GO_ARCH "arm64"
#else
#define GO_ARCH ""
#endif
