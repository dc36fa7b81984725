/* Writes a recipe as the source of a harness. */
#pragma once

#include "draft/recipe.h"

/* The last byte of an input that has options. */
enum { OPTIONS_MARK = 0xfe };

struct harness_text {
    const char *text;
    /* What each line does, from the first. A line that sets up the input has neither. */
    struct {
        struct line_purpose {
            struct step *step;
            struct value *released;
        } *items;
        size_t count, capacity;
    } lines;
};

struct harness_text harness_text_of(struct arena *arena, const struct library *library,
                                    struct recipe *recipe);
