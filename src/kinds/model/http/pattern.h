/* The `pattern` and the `format` of a string's schema: testing a text, and drawing one. */
#pragma once

#include "base/memory.h"
#include "engine/basics.h"

enum pattern_result { PATTERN_MATCHES, PATTERN_FAILS, PATTERN_UNKNOWN };

/* Unknown for a pattern with look-around, back references, word boundaries or Unicode classes, and
 * for a text that is not ASCII. */
enum pattern_result pattern_test(struct bytes pattern, struct bytes text);
/* Knows date-time, date and uuid. */
enum pattern_result format_test(struct bytes format, struct bytes text);

/* Texts that most likely match. They have no data if the pattern or the format is not known. */
struct bytes pattern_draw(struct arena *arena, struct rng *rng, struct bytes pattern);
struct bytes format_draw(struct arena *arena, struct rng *rng, struct bytes format);
