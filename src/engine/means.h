/* The ways in which the engine makes new inputs. Each can be turned off, and each is reported. */
#pragma once

enum mean {
    MEAN_MUTATE,
    MEAN_FRAGMENTS,
    MEAN_TOKENS,
    MEAN_WORDS,
    MEAN_STRINGS,
    MEAN_GROW,
    MEAN_REPAIR,
    MEAN_OPERANDS,
    MEAN_SPELLINGS,
    MEAN_KEYWORDS,
    MEAN_SOLVE,
    MEAN_PROGRESS,
    MEAN_VALUES,
    MEAN_COUNT
};

#define MEAN_NAMES                                                                                 \
    "mutate", "fragments", "tokens", "words", "strings", "grow", "repair", "operands",             \
        "spellings", "keywords", "solve", "progress", "values"

#define MEAN_BIT(mean) (1U << (mean))
