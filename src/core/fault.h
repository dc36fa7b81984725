/* One defect, as one report shows it: what went wrong, and where. */
#pragma once

#include "base/memory.h"

/* The newest version changed only the signatures of faults that have a `former_key`. */
enum { ID_DIGITS = 10, SIGNATURE_VERSION = 3, STACK_SIGNATURE_VERSION = 2 };

/* The gravest first. */
enum fault_class {
    CLASS_MEMORY,
    CLASS_UNDEFINED,
    CLASS_RACE,
    CLASS_ABORT,
    CLASS_CHECK,
    CLASS_DIVERGENCE,
    CLASS_LEAK,
    CLASS_OOM,
    CLASS_HANG,
    CLASS_SLOW,
    CLASS_UNKNOWN, /* of an entry of known.yaml that the state has no record of */
};

/* Ends in NULL, at CLASS_UNKNOWN. */
extern const char *const class_names[];

struct frame {
    const char *function; /* qualified, without template arguments or parameters */
    const char *file;     /* relative to the root if it lies there; NULL if unknown */
    const char *module;
    unsigned line;
    bool own; /* not of libc, the C++ library, a sanitizer or the engine */
    bool never_returns;
    const char *source; /* where the text of `file` is, if that is not under the root; else NULL */
};

struct frames {
    struct frame *items;
    size_t count, capacity;
};

struct trace {
    const char *title;
    struct frames frames;
};

/* How a fault's place is found from its stacks. */
enum keying {
    KEYING_LINE,     /* by the top frame of the first stack */
    KEYING_FUNCTION, /* likewise, without the line, which varies */
    KEYING_SAMPLES,  /* by the frames that all stacks share */
    KEYING_ROOT,     /* there is one sample: its outermost frames */
    KEYING_CYCLE,
    KEYING_PAIR,   /* by the top frames of two stacks, in any order */
    KEYING_TARGET, /* it has no place */
};

/* Where a fault lies, in parts, so that it can be recognised in another commit. A part that does
 * not apply is empty. */
struct location {
    const char *function, *file, *code;
};

struct fault {
    enum fault_class class;
    const char *kind;
    const char *family; /* the same for all kinds that one defect can show as */
    const char *access; /* read, write, or NULL */
    const char *detail; /* follows the kind in the summary; may be NULL */
    enum keying keying;
    const char *reported_file; /* where a check says that it failed; may be NULL */
    unsigned reported_line;
    const char *key;                       /* identifies a fault that has no frames; may be NULL */
    const char *former_key;                /* its key under signature version 2; may be NULL */
    const char *circumstance;              /* stands for the caller, if it has no frames; or NULL */
    const char *smallest;                  /* a trace that shows it too; may be NULL */
    const struct finding_details *details; /* its trace and comparison; may be NULL */
    struct trace *items;
    size_t count, capacity;

    bool stack_may_be_cut;   /* of an allocation, so only a probe can say where the fault lies */
    unsigned reports_before; /* on the same input */
    bool recoverable;        /* a sanitizer reported it, and could let the input run on */
    bool damages;            /* it wrote to, or freed, memory that was not its own */
    bool is_symptom;         /* damage done earlier could end a process in this way */
    uint64_t address;        /* of the first byte that it should not have touched; else 0 */
    uint64_t freed_block;    /* the address of the block that it used after its free; else 0 */

    /* Set by `signature_assign`. */
    const char *id, *signature, *summary;
    const char *former_id; /* by its former key; or under version 1, which had the callers in it */
    const char *place;     /* the signature without the kind */
    struct location location;
    const char *caller; /* the call that led to the faulty function; NULL if there is none */
    /* Where the id has no line: those of the faulty function that its stacks show. They are
     * `steady` if the same defect would show no others. */
    struct strings lines;
    bool lines_are_steady;
    bool is_harness_check; /* the harness's own file failed it, so many defects can share the id */
    struct frames frames;  /* the project's own, from the faulty one down */
};

struct faults {
    struct fault *items;
    size_t count, capacity;
};

bool fault_has_id(const struct fault *fault, const char *id);
