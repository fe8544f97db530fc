/* ops.h: the element-wise operations. Each is defined for every input and never traps, so a plan may compute a value
 * that a condition later discards. */
#pragma once

#include "base/types.h"

/* X(name, result type, operands, traits...). plan/ops.h says what each trait means, and none is required. The order of
 * the rows means nothing, but the names are hashed into stored fingerprints. */
/* clang-format off */
#define ORTHANT_MAP_OPS(X) \
    X(FADD, FLOAT, 2, KEEPS_NAN, MIRROR(FADD)) X(FSUB, FLOAT, 2, KEEPS_NAN) X(FMUL, FLOAT, 2, KEEPS_NAN, MIRROR(FMUL)) \
    X(FDIV, FLOAT, 2, KEEPS_NAN) X(FFLOORDIV, FLOAT, 2, COSTLY) X(FMOD, FLOAT, 2, COSTLY) \
    X(FMIN, FLOAT, 2, KEEPS_NAN) X(FMAX, FLOAT, 2, KEEPS_NAN) X(FNEG, FLOAT, 1, KEEPS_NAN) \
    X(FABS, FLOAT, 1, KEEPS_NAN) X(FLOOR, FLOAT, 1, KEEPS_NAN) X(CEIL, FLOAT, 1, KEEPS_NAN) \
    X(RINT, FLOAT, 1, KEEPS_NAN) X(SQRT, FLOAT, 1, KEEPS_NAN) \
    X(FLT, BOOL, 2, MIRROR(FGT), TESTS(FLOAT, LT)) X(FLE, BOOL, 2, MIRROR(FGE), TESTS(FLOAT, LT | EQ)) \
    X(FGT, BOOL, 2, MIRROR(FLT), TESTS(FLOAT, GT)) X(FGE, BOOL, 2, MIRROR(FLE), TESTS(FLOAT, GT | EQ)) \
    X(FEQ, BOOL, 2, MIRROR(FEQ), TESTS(FLOAT, EQ)) X(FNE, BOOL, 2, MIRROR(FNE), TESTS(FLOAT, NE)) \
    X(ILT, BOOL, 2, MIRROR(IGT), TESTS(INT, LT)) X(ILE, BOOL, 2, MIRROR(IGE), TESTS(INT, LT | EQ)) \
    X(IGT, BOOL, 2, MIRROR(ILT), TESTS(INT, GT)) X(IGE, BOOL, 2, MIRROR(ILE), TESTS(INT, GT | EQ)) \
    X(IEQ, BOOL, 2, MIRROR(IEQ), TESTS(INT, EQ)) X(INE, BOOL, 2, MIRROR(INE), TESTS(INT, NE)) \
    X(MIXED_ORDER, FLOAT, 2) /* compares an int with a float exactly: -1, 0, 1 or NaN */ \
    X(IADD, INT, 2, MIRROR(IADD)) X(ISUB, INT, 2) X(IMUL, INT, 2, MIRROR(IMUL)) \
    X(IFLOORDIV, INT, 2, COSTLY) X(IMOD, INT, 2, COSTLY) X(IPOW, INT, 2, COSTLY) \
    X(IMIN, INT, 2, MIRROR(IMIN)) X(IMAX, INT, 2, MIRROR(IMAX)) X(IABS, INT, 1) \
    X(IAND, INT, 2, MIRROR(IAND)) X(IOR, INT, 2, MIRROR(IOR)) X(IXOR, INT, 2, MIRROR(IXOR)) \
    X(SHL, INT, 2) X(SHR, INT, 2) X(CHOOSE, INT, 2) /* the binomial coefficient, or INT64_MAX if it is larger */ \
    X(AND, BOOL, 2, MIRROR(AND)) X(OR, BOOL, 2, MIRROR(OR)) X(XOR, BOOL, 2, MIRROR(XOR)) X(NOT, BOOL, 1) \
    X(SELECT, INT, 3) /* a ? b : c, of any 64-bit type */ X(SELECT_BOOL, BOOL, 3) \
    X(BOOL_TO_INT, INT, 1) X(INDEX_TO_INT, INT, 1) X(INT_TO_FLOAT, FLOAT, 1) X(FLOAT_TO_INT, INT, 1) \
    X(FAULT, INT, 3) /* (failed, site, detail): an error code if `failed`, else 0 */ X(FIRST_FAULT, INT, 2) \
    X(STR_ORDER, INT, 2, COSTLY) X(STR_CONTAINS, BOOL, 2, COSTLY) X(STR_LENGTH, INT, 1, COSTLY) \
    X(LOOKUP, INT, 2, HOLDS(TABLE))         /* (position, table): the table's item, of any 64-bit type */ \
    X(BISECT, INT, 2, COSTLY, HOLDS(TABLE)) /* (float, table): Python's bisect_right */ \
    X(FIND, INT, 2, COSTLY, HOLDS(TABLE))   /* (int or str, sorted table): its position, or -1 */ \
    /* These six work on axes and dates: see coordinates.h. */ \
    X(SEARCH, INT, 2, COSTLY, HOLDS(SEARCH)) X(SHARE, FLOAT, 2, COSTLY, HOLDS(SEARCH)) \
    X(MOMENT, FLOAT, 2, COSTLY, HOLDS(CLOCK)) X(DATE_PART, INT, 2, COSTLY) \
    X(PERIOD, FLOAT, 2, COSTLY) X(RECALENDAR, FLOAT, 2, COSTLY) \
    X(NORM2, FLOAT, 2, KEEPS_NAN) X(NORM3, FLOAT, 3) X(MASS, FLOAT, 4) X(DELTA_PHI, FLOAT, 2) \
    X(EXP, FLOAT, 1, COSTLY, RISES) X(LOG, FLOAT, 1, COSTLY, RISES) X(LOG10, FLOAT, 1, COSTLY, RISES) \
    X(SIN, FLOAT, 1, COSTLY) X(COS, FLOAT, 1, COSTLY) X(TAN, FLOAT, 1, COSTLY) \
    X(ASIN, FLOAT, 1, COSTLY) X(ACOS, FLOAT, 1, COSTLY) X(ATAN, FLOAT, 1, COSTLY, RISES) \
    X(SINH, FLOAT, 1, COSTLY, RISES) X(COSH, FLOAT, 1, COSTLY) X(TANH, FLOAT, 1, COSTLY, RISES) \
    X(ASINH, FLOAT, 1, COSTLY, RISES) X(ATAN2, FLOAT, 2, COSTLY) X(HYPOT, FLOAT, 2, COSTLY) \
    X(ACOSH, FLOAT, 1, COSTLY) X(ATANH, FLOAT, 1, COSTLY) X(ERF, FLOAT, 1, COSTLY) \
    X(FPOW, FLOAT, 2, COSTLY) X(TO_FLOAT32, FLOAT, 1, KEEPS_NAN) /* the nearest float32 */

typedef enum ort_map_op {
    ORTHANT_NONE,
#define X(name, ...) ORTHANT_##name,
    ORTHANT_MAP_OPS(X)
#undef X
    ORTHANT_MAP_OP_COUNT
} ort_map_op;
/* clang-format on */

enum { ORTHANT_MAX_OPERANDS = 4 };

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
