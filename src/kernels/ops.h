/* ops.h: the element-wise operations. Each is defined for every input and never traps, so a plan may compute a value
 * that a condition later discards. */
#pragma once

#include "base/types.h"

/* X(name, result type, operands, costly, the operation that gives the same with its operands swapped) */
/* clang-format off */
#define ORTHANT_MAP_OPS(X) \
    X(FADD, FLOAT, 2, 0, FADD) X(FSUB, FLOAT, 2, 0, NONE) X(FMUL, FLOAT, 2, 0, FMUL) \
    X(FDIV, FLOAT, 2, 0, NONE) X(FFLOORDIV, FLOAT, 2, 1, NONE) X(FMOD, FLOAT, 2, 1, NONE) \
    X(FMIN, FLOAT, 2, 0, NONE) X(FMAX, FLOAT, 2, 0, NONE) X(FNEG, FLOAT, 1, 0, NONE) \
    X(FABS, FLOAT, 1, 0, NONE) X(FLOOR, FLOAT, 1, 0, NONE) X(CEIL, FLOAT, 1, 0, NONE) \
    X(RINT, FLOAT, 1, 0, NONE) X(SQRT, FLOAT, 1, 0, NONE) \
    X(FLT, BOOL, 2, 0, FGT) X(FLE, BOOL, 2, 0, FGE) X(FGT, BOOL, 2, 0, FLT) \
    X(FGE, BOOL, 2, 0, FLE) X(FEQ, BOOL, 2, 0, FEQ) X(FNE, BOOL, 2, 0, FNE) \
    X(ILT, BOOL, 2, 0, IGT) X(ILE, BOOL, 2, 0, IGE) X(IGT, BOOL, 2, 0, ILT) \
    X(IGE, BOOL, 2, 0, ILE) X(IEQ, BOOL, 2, 0, IEQ) X(INE, BOOL, 2, 0, INE) \
    X(MIXED_ORDER, FLOAT, 2, 0, NONE) /* compares an int with a float exactly: -1, 0, 1 or NaN */ \
    X(IADD, INT, 2, 0, IADD) X(ISUB, INT, 2, 0, NONE) X(IMUL, INT, 2, 0, IMUL) \
    X(IFLOORDIV, INT, 2, 1, NONE) X(IMOD, INT, 2, 1, NONE) X(IPOW, INT, 2, 1, NONE) \
    X(IMIN, INT, 2, 0, IMIN) X(IMAX, INT, 2, 0, IMAX) X(IABS, INT, 1, 0, NONE) \
    X(IAND, INT, 2, 0, IAND) X(IOR, INT, 2, 0, IOR) X(IXOR, INT, 2, 0, IXOR) \
    X(SHL, INT, 2, 0, NONE) X(SHR, INT, 2, 0, NONE) \
    X(CHOOSE, INT, 2, 0, NONE) /* the binomial coefficient, or INT64_MAX if it is larger */ \
    X(AND, BOOL, 2, 0, AND) X(OR, BOOL, 2, 0, OR) X(XOR, BOOL, 2, 0, XOR) X(NOT, BOOL, 1, 0, NONE) \
    X(SELECT, INT, 3, 0, NONE) /* a ? b : c, of any 64-bit type */ X(SELECT_BOOL, BOOL, 3, 0, NONE) \
    X(BOOL_TO_INT, INT, 1, 0, NONE) X(INDEX_TO_INT, INT, 1, 0, NONE) \
    X(INT_TO_FLOAT, FLOAT, 1, 0, NONE) X(FLOAT_TO_INT, INT, 1, 0, NONE) \
    X(FAULT, INT, 3, 0, NONE) /* (failed, site, detail): an error code if `failed`, else 0 */ \
    X(FIRST_FAULT, INT, 2, 0, NONE) \
    X(STR_ORDER, INT, 2, 1, NONE) X(STR_CONTAINS, BOOL, 2, 1, NONE) X(STR_LENGTH, INT, 1, 1, NONE) \
    X(LOOKUP, INT, 2, 0, NONE) /* (position, table): the table's item, of any 64-bit type */ \
    X(BISECT, INT, 2, 1, NONE) /* (float, table): Python's bisect_right */ \
    X(FIND, INT, 2, 1, NONE)   /* (int or str, sorted table): its position, or -1 */ \
    X(SEARCH, INT, 2, 1, NONE) X(SHARE, FLOAT, 2, 1, NONE) /* SEARCH to RECALENDAR work on axes and dates */ \
    X(MOMENT, FLOAT, 2, 1, NONE) X(DATE_PART, INT, 2, 1, NONE) \
    X(PERIOD, FLOAT, 2, 1, NONE) X(RECALENDAR, FLOAT, 2, 1, NONE) \
    X(NORM2, FLOAT, 2, 0, NONE) X(NORM3, FLOAT, 3, 0, NONE) X(MASS, FLOAT, 4, 0, NONE) \
    X(DELTA_PHI, FLOAT, 2, 0, NONE) \
    X(EXP, FLOAT, 1, 1, NONE) X(LOG, FLOAT, 1, 1, NONE) X(LOG10, FLOAT, 1, 1, NONE) \
    X(SIN, FLOAT, 1, 1, NONE) X(COS, FLOAT, 1, 1, NONE) X(TAN, FLOAT, 1, 1, NONE) \
    X(ASIN, FLOAT, 1, 1, NONE) X(ACOS, FLOAT, 1, 1, NONE) X(ATAN, FLOAT, 1, 1, NONE) \
    X(SINH, FLOAT, 1, 1, NONE) X(COSH, FLOAT, 1, 1, NONE) X(TANH, FLOAT, 1, 1, NONE) \
    X(ASINH, FLOAT, 1, 1, NONE) X(ATAN2, FLOAT, 2, 1, NONE) X(HYPOT, FLOAT, 2, 1, NONE) \
    X(ACOSH, FLOAT, 1, 1, NONE) X(ATANH, FLOAT, 1, 1, NONE) X(ERF, FLOAT, 1, 1, NONE) \
    X(FPOW, FLOAT, 2, 1, NONE) X(TO_FLOAT32, FLOAT, 1, 0, NONE) /* the nearest float32 */

typedef enum ort_map_op {
    ORTHANT_NONE,
#define X(name, ...) ORTHANT_##name,
    ORTHANT_MAP_OPS(X)
#undef X
    ORTHANT_MAP_OP_COUNT
} ort_map_op;
/* clang-format on */

enum { ORTHANT_MAX_OPERANDS = 4 };

typedef struct ort_map_info {
    const char *name;
    ort_type type;
    int operands;
    bool costly; /* slow enough that it pays to compute it only for the rows that need it */
    ort_map_op mirror;
} ort_map_info;

extern const ort_map_info ort_map_ops[ORTHANT_MAP_OP_COUNT];

/* A constant table, never empty: the last operand of the operations LOOKUP, BISECT and FIND. */
typedef struct ort_lookup_table {
    size_t count;
    ort_scalar items[];
} ort_lookup_table;

/* A fault is an error code that accompanies a computed value, or 0 if the value is valid. Its high bits number a place
 * in the query (from 1), and its low bits hold a signed detail, such as the index that was out of range. */
enum { ORTHANT_FAULT_DETAIL_BITS = 40 };
#define ORTHANT_FAULT_BIAS ((int64_t)1 << (ORTHANT_FAULT_DETAIL_BITS - 1))

static inline size_t ort_fault_site(int64_t fault) { return (size_t)(fault >> ORTHANT_FAULT_DETAIL_BITS); }
static inline int64_t ort_fault_detail(int64_t fault) {
    return (fault & (2 * ORTHANT_FAULT_BIAS - 1)) - ORTHANT_FAULT_BIAS;
}

/* These step `members` through the combinations of `size` indices out of `count`, in Python's itertools order. */
static inline void ort_first_combination(int32_t *members, size_t size) {
    for (size_t i = 0; i < size; i++) members[i] = (int32_t)i;
}

static inline void ort_next_combination(int32_t *members, size_t size, size_t count) {
    size_t i = size - 1;
    while (i && (size_t)members[i] == count - size + i) i--;
    for (members[i]++; ++i < size;) members[i] = members[i - 1] + 1;
}

/* Maps a sort key to an int that sorts ascending in the wanted order. -0.0 equals 0.0, and NaN comes last. */
static inline int64_t ort_rank_of(ort_scalar key, bool is_float, bool largest_first) {
    if (is_float) key.f += 0.0;
    int64_t rank = is_float && key.i < 0 ? key.i ^ INT64_MAX : key.i;
    rank = largest_first ? ~rank : rank;
    return is_float && key.f != key.f ? INT64_MAX : rank;
}
