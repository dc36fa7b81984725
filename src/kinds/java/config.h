/* The key `java`: a Jazzer harness in Java or Kotlin. */
#pragma once

#include "config/target.h"
#include "kinds/java/harnesses.h"

/* The harness that the target names. The error says why there is not exactly one. */
MUST_USE bool java_harness_of(struct arena *arena, const struct target *target,
                              struct java_harness *harness, struct error *error);

/* The folder whose own files JUnit gives to all fuzz tests of the harness's class. */
const char *java_class_inputs(struct arena *arena, const struct target *target,
                              const struct java_harness *harness);

/* Whether it lies in a folder where Maven or Gradle has put its outputs. */
bool java_is_output(struct arena *arena, const char *path);
