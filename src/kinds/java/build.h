/* Builds a Maven or Gradle project in a copy, through share/jazzer.sh. */
#pragma once

#include "build/kind.h"

#define JAZZER_SCRIPT "jazzer.sh"

/* The harness of a prepared build. */
const struct java_harness *java_built_harness(const struct build *build);

/* What follows `jazzer.sh run OUT`, whoever runs it. */
struct strings java_run_words(struct arena *arena, const struct build *build);
