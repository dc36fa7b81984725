/* Reads and writes a struct as a JSON object, from a table of its fields:
 *
 *     #define RECORD struct share
 *     static const struct field share_fields[] = {
 *         {"covered", AT(covered), .always = true}, {"note", AT(note)}, {0}};
 *     #undef RECORD
 *
 * The member's C type decides the JSON type. A field that is NULL, empty, zero or false is left
 * out, and a key that is missing or has the wrong type reads as such a field. */
#pragma once

#include "base/json.h"

enum field_type {
    FIELD_TEXT,     /* const char * */
    FIELD_TEXTS,    /* struct strings */
    FIELD_COUNT,    /* uint64_t */
    FIELD_UNSIGNED, /* unsigned, or an enum */
    FIELD_REAL,     /* double, rounded to thousandths */
    FIELD_FLAG,     /* bool */
    FIELD_OTHER,    /* needs `fields`, or `write` and `read` */
};

struct field {
    const char *key; /* NULL ends a table */
    enum field_type type;
    size_t offset;

    bool always; /* written even if it is zero; a missing text reads as "" */
    bool exact;  /* a double that is not rounded; it is left out if it is not finite */
    size_t when_offset, when_size; /* see WHEN */

    const char *const *names;     /* of an enum's values; one whose name is "" is left out */
    unsigned otherwise;           /* the value for a name that is not among them */
    const char *const *bit_names; /* of a mask's bits, which is written as an array of them */

    const struct field *fields;     /* of a struct, or of a list's items */
    size_t item_size, pointee_size; /* see ITEMS and POINTEE */

    json_t *(*write)(const void *member); /* new; NULL to leave the key out */
    void (*read)(struct arena *arena, const json_t *value, void *member); /* may be NULL */
};

#define MEMBER(member) (((RECORD *)0)->member)
#define AT(member)                                                                                 \
    _Generic(MEMBER(member),                                                                       \
        const char *: FIELD_TEXT,                                                                  \
        struct strings: FIELD_TEXTS,                                                               \
        uint64_t: FIELD_COUNT,                                                                     \
        unsigned: FIELD_UNSIGNED,                                                                  \
        double: FIELD_REAL,                                                                        \
        bool: FIELD_FLAG,                                                                          \
        default: FIELD_OTHER),                                                                     \
        offsetof(RECORD, member)
/* In place of AT: a list of structs, and a pointer to one. */
#define ITEMS(member, table)                                                                       \
    AT(member), .fields = (table), .item_size = sizeof *MEMBER(member).items
#define POINTEE(member, table) AT(member), .fields = (table), .pointee_size = sizeof *MEMBER(member)
/* In place of a key: the fields of that struct stand in the same object. */
#define INLINE ""
/* The field is written if and only if `member` is not zero. If that is a bool, reading the key
 * sets it. */
#define WHEN(member)                                                                               \
    .when_offset = offsetof(RECORD, member), .when_size = sizeof(__typeof__(MEMBER(member)))

/* Adds the fields to `object`, and returns it. */
json_t *fields_write(json_t *object, const struct field *fields, const void *record);

/* Sets the fields of `record`. All texts are copied into `arena`. `object` may be NULL. */
void fields_read(struct arena *arena, const json_t *object, const struct field *fields,
                 void *record);
