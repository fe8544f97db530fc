/* ops.h: the table of every operation that a node can be. The element-wise rows are in kernels/ops.h, beside the
 * kernels, and the others are here. Ask the table about an operation: the order of the numbers means nothing. */
#pragma once

#include "kernels/ops.h"

/* X(operation, its name in --explain and in stored fingerprints, class, traits...). Operands are in brackets. */
/* clang-format off */
#define ORTHANT_STRUCTURAL_OPS(X) \
    X(CONSTANT, "constant", SOURCE)              /* `value`; it has no domain */ \
    X(COLUMN, "column", SOURCE, HOLDS(STREAM))   /* a stream's values */ \
    X(STATE, "state", SOURCE, HOLDS(STREAM))     /* the ort_state of each of a stream's values */ \
    X(ROW_NUMBER, "row_number", SOURCE)          /* on a grid, the position in C order, which becomes a column */ \
    X(AXIS, "axis", SOURCE)                      /* the index along dimension `value`; it becomes a column */ \
    X(VARIABLE, "variable", SOURCE)              /* of a grid, at indices that each change along one dimension */ \
    X(CELL_AT, "cell_at", SOURCE, HOLDS(STREAM)) /* (positions in C order, or -1): a stream's variable there */ \
    X(PLACE, "place", POSITIONS)                 /* 0, 1, 2, ... within the batch */ \
    X(GATHER, "gather", GATHER)                  /* (values, positions) */ \
    X(GATHER_SUM, "gather_sum", GATHER)          /* (values, two or three sets of positions) */ \
    X(FOUR_VECTORS, "four_vectors", GATHER)      /* (energy, px, py, pz), interleaved */ \
    X(MASS_OF_SUM, "mass_of_sum", GATHER)        /* (four-vectors, two or three sets of positions) */ \
    X(POSITION, "position", POSITIONS)           /* (ints) as positions in the pool */ \
    X(COUNT_OF, "count", REDUCTION)              /* (offsets): the length of each segment */ \
    X(ROWS, "rows", DOMAIN) X(FILTER, "filter", DOMAIN) /* (mask) */ X(EXPAND, "expand", DOMAIN) /* (counts) */ \
    X(PARENT, "parent", POSITIONS)               /* the position of each item's parent */ \
    X(SPAN, "span", POSITIONS)                   /* (the parents' starts) plus each item's rank among its siblings */ \
    X(COMBINATION, "combination", POSITIONS)     /* (starts, lengths): member `value % 256` of `value / 256` */ \
    X(SORT, "sort", POSITIONS)                   /* (keys, offsets): sorts each segment, downwards if `value` */ \
    X(CHAIN, "chain", POSITIONS)                 /* (links in the pool, starts, lengths, firsts): along each chain */ \
    X(CHAIN_LENGTH, "chain_length", REDUCTION)   /* the same operands: the length of each chain */ \
    X(OFFSETS, "offsets", POSITIONS)             /* where each item's children start in the pool, and then the end */ \
    X(NEST, "nest", POSITIONS)                   /* (offsets, the offsets above them): the same for grandchildren */ \
    X(REDUCE, "reduce", REDUCTION)               /* (values, owners), by the ort_reduction in `value` */

typedef enum ort_op {
    ORTHANT_LAST_MAP_OP = ORTHANT_MAP_OP_COUNT - 1,
#define X(op, ...) ORTHANT_##op,
    ORTHANT_STRUCTURAL_OPS(X)
#undef X
    ORTHANT_OP_COUNT
} ort_op;

typedef enum ort_op_class {
    ORTHANT_CLASS_MAP, ORTHANT_CLASS_SOURCE, ORTHANT_CLASS_GATHER, ORTHANT_CLASS_DOMAIN, ORTHANT_CLASS_POSITIONS,
    ORTHANT_CLASS_REDUCTION,
} ort_op_class;

/* `value` is the number of a stream; or the second operand points to an ort_lookup_table, ort_axis_search or ort_clock. */
typedef enum ort_payload {
    ORTHANT_HOLDS_NOTHING, ORTHANT_HOLDS_STREAM, ORTHANT_HOLDS_TABLE, ORTHANT_HOLDS_SEARCH, ORTHANT_HOLDS_CLOCK,
} ort_payload;
/* clang-format on */

/* The outcomes of comparing two values, as bits. */
enum { ORTHANT_IF_LESS = 1, ORTHANT_IF_EQUAL = 2, ORTHANT_IF_GREATER = 4, ORTHANT_IF_NAN = 8 };

typedef struct ort_op_traits {
    const char *name;
    ort_op_class class;
    ort_payload payload; /* HOLDS */
    /* The rest are of element-wise operations. */
    ort_type type;
    int operands;
    ort_map_op mirror; /* MIRROR: the operation that gives the same with its operands swapped */
    ort_type compared; /* TESTS: it compares values of this type, */
    uint8_t true_if;   /* and is true for these outcomes */
    bool costly;       /* COSTLY: it pays to compute it only for the rows that need it */
    bool keeps_nan;    /* KEEPS_NAN: any operand that is NaN makes it NaN */
    bool rises;        /* RISES: with its one operand, to within a few ulp, so pruning can bound it */
} ort_op_traits;

extern const ort_op_traits ort_ops[ORTHANT_OP_COUNT];

static inline bool ort_holds_pointer(int op) { return ort_ops[op].payload && ort_ops[op].class == ORTHANT_CLASS_MAP; }
/* Whether it is < or <= on floats; and whether it is one of those, > or >=. */
static inline bool ort_is_upper_cut(int op) {
    return ort_ops[op].compared == ORTHANT_FLOAT && (ort_ops[op].true_if & ~ORTHANT_IF_EQUAL) == ORTHANT_IF_LESS;
}
static inline bool ort_is_cut(int op) { return ort_is_upper_cut(op) || ort_is_upper_cut((int)ort_ops[op].mirror); }
