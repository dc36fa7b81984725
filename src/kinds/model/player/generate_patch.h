/* Draws JSON patches (RFC 6902) that meet a document. */
#pragma once

#include "kinds/model/player/generate.h"

/* Each operation is drawn for the document as the ones before it leave it. Every operation is
 * paired with every kind of place that the document offers, the untried pairs first. Only the last
 * operation may be invalid: in half of the patches while there are such pairs, then in a quarter.
 */
const struct value *draw_patch(struct draw draw, const struct value *document);
