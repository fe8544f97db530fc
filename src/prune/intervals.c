/* Correctly rounded arithmetic never reverses an order, so the same operations on the bounds give bounds. The
 * transcendental functions are a few ulp off, and their bounds are moved outward by more. */
#include "prune/intervals.h"

#include <math.h>

#include "plan/ops.h"

static ort_interval floats(double low, double high, bool may_be_nan) {
    return (ort_interval){{.f = low}, {.f = high}, may_be_nan};
}
static ort_interval truth(bool may_be_false, bool may_be_true) { return ort_ints_between(!may_be_false, may_be_true); }
static bool only_nan(ort_interval x) { return x.low.f > x.high.f; }
static bool has_zero(ort_interval x) { return x.low.f <= 0 && x.high.f >= 0; }
static bool has_infinity(ort_interval x) { return isinf(x.low.f) || isinf(x.high.f); }

ort_interval ort_interval_of_any(ort_type type) {
    if (type == ORTHANT_FLOAT) return floats(-INFINITY, INFINITY, true);
    return type == ORTHANT_BOOL    ? truth(true, true)
           : type == ORTHANT_INDEX ? ort_ints_between(INT32_MIN, INT32_MAX)
                                   : ort_ints_between(INT64_MIN, INT64_MAX);
}

ort_interval ort_interval_of_one(ort_type type, ort_scalar value) {
    if (type == ORTHANT_STR) value.i = (int64_t)ort_string_hash(value.s);
    return type == ORTHANT_FLOAT && isnan(value.f) ? floats(INFINITY, -INFINITY, true)
                                                   : (ort_interval){value, value, false};
}

ort_interval ort_interval_union(ort_type type, ort_interval a, ort_interval b) {
    if (type == ORTHANT_FLOAT)
        return floats(fmin(a.low.f, b.low.f), fmax(a.high.f, b.high.f), a.may_be_nan || b.may_be_nan);
    return ort_ints_between(ORTHANT_MIN(a.low.i, b.low.i), ORTHANT_MAX(a.high.i, b.high.i));
}

/* An error has been rounded up, and an original is a float, which rounding cannot pass. */
ort_interval ort_interval_widen(ort_interval x, double error) {
    if (!(error > 0) || only_nan(x)) return x;
    return floats(x.low.f - error, x.high.f + error, x.may_be_nan);
}

static ort_interval compare(unsigned true_if, ort_type type, ort_interval a, ort_interval b) {
    bool nan = a.may_be_nan || b.may_be_nan, numbers = type != ORTHANT_FLOAT || (!only_nan(a) && !only_nan(b)),
         hashed = type == ORTHANT_STR;
    int lowest = ort_scalar_compare(hashed ? ORTHANT_INT : type, a.low, b.high),
        highest = ort_scalar_compare(hashed ? ORTHANT_INT : type, a.high, b.low);
    bool less = numbers && (lowest < 0 || hashed), more = numbers && highest > 0,
         equal = numbers && lowest <= 0 && highest >= 0;
    unsigned outcomes =
        less * ORTHANT_IF_LESS | equal * ORTHANT_IF_EQUAL | more * ORTHANT_IF_GREATER | nan * ORTHANT_IF_NAN;
    return truth(outcomes & ~true_if, outcomes & true_if);
}

/* For operations that rise or fall with each operand, the extremes lie at the corners. */
static ort_interval at_corners(ort_map_op op, ort_interval a, ort_interval b) {
    double xs[] = {a.low.f, a.low.f, a.high.f, a.high.f}, ys[] = {b.low.f, b.high.f, b.low.f, b.high.f}, out[4];
    ort_kernels_baseline()->map[op](4, out, (const void *[]){xs, ys});
    ort_interval result = floats(INFINITY, -INFINITY, a.may_be_nan || b.may_be_nan);
    for (int i = 0; i < 4; i++) {
        if (isnan(out[i])) return ort_interval_of_any(ORTHANT_FLOAT);
        result = floats(fmin(result.low.f, out[i]), fmax(result.high.f, out[i]), result.may_be_nan);
    }
    return result;
}

static ort_interval magnitude(ort_interval x) {
    return floats(has_zero(x) ? 0 : fmin(fabs(x.low.f), fabs(x.high.f)), fmax(fabs(x.low.f), fabs(x.high.f)),
                  x.may_be_nan);
}

static ort_interval outward(ort_interval x) {
    const double slack = 0x1p-48, tiny = 0x1p-1000, huge = 0x1p1000;
    double low = fmin(x.low.f, huge), high = fmax(x.high.f, -huge);
    return floats(low - fabs(low) * slack - tiny, high + fabs(high) * slack + tiny, x.may_be_nan);
}

static ort_interval on_floats(ort_map_op op, ort_interval a, ort_interval b) {
    ort_interval any = ort_interval_of_any(ORTHANT_FLOAT);
    switch (op) {
    case ORTHANT_FMUL:
        return (has_zero(a) && has_infinity(b)) || (has_zero(b) && has_infinity(a)) ? any : at_corners(op, a, b);
    case ORTHANT_FDIV: return has_zero(b) ? any : at_corners(op, a, b);
    case ORTHANT_FADD:
    case ORTHANT_FSUB:
    case ORTHANT_FMIN:
    case ORTHANT_FMAX: return at_corners(op, a, b);
    case ORTHANT_FNEG:
    case ORTHANT_FLOOR:
    case ORTHANT_CEIL:
    case ORTHANT_TO_FLOAT32:
    case ORTHANT_RINT: return at_corners(op, a, a);
    case ORTHANT_FABS: return magnitude(a);
    case ORTHANT_SQRT: return floats(sqrt(fmax(a.low.f, 0)), sqrt(fmax(a.high.f, 0)), a.may_be_nan || a.low.f < 0);
    case ORTHANT_NORM2: return at_corners(op, magnitude(a), magnitude(b));
    case ORTHANT_COSH: return outward(at_corners(op, magnitude(a), a));
    case ORTHANT_FPOW: return a.low.f > 0 ? outward(at_corners(op, a, b)) : any;
    case ORTHANT_SIN:
    case ORTHANT_COS: return outward(floats(-1, 1, a.may_be_nan || has_infinity(a)));
    default: return ort_ops[op].rises ? outward(at_corners(op, a, a)) : any;
    }
}

static ort_interval ints_at_corners(ort_map_op op, ort_interval a, ort_interval b) {
    ort_interval result = ort_ints_between(INT64_MAX, INT64_MIN);
    for (int corner = 0; corner < 4; corner++) {
        int64_t x = corner & 1 ? a.high.i : a.low.i, y = corner & 2 ? b.high.i : b.low.i, out;
        bool wraps = (op == ORTHANT_IADD && __builtin_add_overflow(x, y, &out)) ||
                     (op == ORTHANT_ISUB && __builtin_sub_overflow(x, y, &out)) ||
                     (op == ORTHANT_IMUL && __builtin_mul_overflow(x, y, &out));
        if (wraps) return ort_interval_of_any(ORTHANT_INT);
        ort_kernels_baseline()->map[op](1, &out, (const void *[]){&x, &y});
        result = ort_interval_union(ORTHANT_INT, result, ort_ints_between(out, out));
    }
    return result;
}

static ort_interval on_ints(ort_map_op op, ort_type type, ort_interval a, ort_interval b) {
    ort_interval any = ort_interval_of_any(type);
    bool single = a.low.i == a.high.i && b.low.i == b.high.i;
    switch (op) {
    case ORTHANT_AND: return ort_ints_between(a.low.i & b.low.i, a.high.i & b.high.i);
    case ORTHANT_OR: return ort_ints_between(a.low.i | b.low.i, a.high.i | b.high.i);
    case ORTHANT_XOR: return single ? ort_ints_between(a.low.i ^ b.low.i, a.low.i ^ b.low.i) : any;
    case ORTHANT_NOT: return ort_ints_between(!a.high.i, !a.low.i);
    case ORTHANT_BOOL_TO_INT:
    case ORTHANT_INDEX_TO_INT: return a;
    case ORTHANT_INT_TO_FLOAT: return floats((double)a.low.i, (double)a.high.i, false);
    case ORTHANT_IADD:
    case ORTHANT_ISUB:
    case ORTHANT_IMUL:
    case ORTHANT_IMIN:
    case ORTHANT_IMAX:
    case ORTHANT_CHOOSE: return ints_at_corners(op, a, b);
    case ORTHANT_IFLOORDIV: return b.low.i > 0 ? ints_at_corners(op, a, b) : any;
    case ORTHANT_SHR: return b.low.i >= 0 ? ints_at_corners(op, a, b) : any;
    case ORTHANT_IMOD:
        return single ? ints_at_corners(op, a, b) : b.low.i > 0 ? ort_ints_between(0, b.high.i - 1) : any;
    case ORTHANT_IAND: return single ? ints_at_corners(op, a, b) : b.low.i >= 0 ? ort_ints_between(0, b.high.i) : any;
    case ORTHANT_IABS:
        return a.low.i == INT64_MIN
                   ? any
                   : ort_ints_between(ORTHANT_MAX(ORTHANT_MAX(a.low.i, -a.high.i), 0), ORTHANT_MAX(a.high.i, -a.low.i));
    case ORTHANT_FAULT: return ort_ints_between(a.low.i, a.high.i ? INT64_MAX : 0);
    case ORTHANT_FIRST_FAULT: return a.low.i > 0 ? a : ort_interval_union(ORTHANT_INT, a, b);
    default: return any;
    }
}

static size_t count_below(const ort_lookup_table *keys, int64_t key) {
    size_t low = 0;
    for (size_t high = keys->count; low < high;) {
        size_t middle = (low + high) / 2;
        if (keys->items[middle].i < key) low = middle + 1;
        else high = middle;
    }
    return low;
}

/* A table of strings is in the order of their addresses, and not of their hashes. */
static ort_interval find_in(const ort_lookup_table *keys, ort_type type, ort_interval key) {
    enum { MOST_STRINGS = 1024 };
    bool may_find = keys->count > MOST_STRINGS;
    if (type == ORTHANT_STR) {
        for (size_t i = 0; !may_find && i < keys->count; i++) {
            int64_t hash = (int64_t)ort_string_hash(keys->items[i].s);
            may_find = hash >= key.low.i && hash <= key.high.i;
        }
    } else {
        size_t first = count_below(keys, key.low.i);
        may_find = first < keys->count && keys->items[first].i <= key.high.i;
        bool repeats = may_find && first + 1 < keys->count && keys->items[first + 1].i == key.low.i;
        if (may_find && key.low.i == key.high.i)
            return ort_ints_between((int64_t)first, (int64_t)(repeats ? keys->count - 1 : first));
    }
    return ort_ints_between(-1, may_find ? (int64_t)keys->count - 1 : -1);
}

static ort_interval look_up(const ort_lookup_table *table, ort_type type, ort_interval position) {
    enum { MOST_ITEMS = 64 };
    if (position.low.i < 0 || (uint64_t)position.high.i >= table->count ||
        position.high.i - position.low.i >= MOST_ITEMS || type == ORTHANT_BOOL || type == ORTHANT_INDEX)
        return ort_interval_of_any(type);
    ort_interval range = ort_interval_of_one(type, table->items[position.low.i]);
    for (int64_t i = position.low.i + 1; i <= position.high.i; i++)
        range = ort_interval_union(type, range, ort_interval_of_one(type, table->items[i]));
    return range;
}

ort_interval ort_interval_apply(ort_map_op op, ort_type type, ort_type operand_type, const ort_interval *operands) {
    ort_interval a = operands[0], b = operands[ort_ops[op].operands > 1];
    if (op == ORTHANT_SELECT || op == ORTHANT_SELECT_BOOL)
        return a.low.i ? b : !a.high.i ? operands[2] : ort_interval_union(type, b, operands[2]);
    if (op == ORTHANT_FIND) return find_in(b.low.p, operand_type, a);
    if (op == ORTHANT_LOOKUP) return look_up(b.low.p, type, a);
    if (ort_ops[op].true_if)
        return compare(ort_ops[op].true_if, ort_ops[op].compared == ORTHANT_FLOAT ? ORTHANT_FLOAT : operand_type, a, b);
    if (operand_type != ORTHANT_FLOAT) return on_ints(op, type, a, b);
    if (op == ORTHANT_FLOAT_TO_INT && !a.may_be_nan && a.low.f >= -0x1p63 && a.high.f < 0x1p63)
        return ort_ints_between((int64_t)a.low.f, (int64_t)a.high.f);
    if (type != ORTHANT_FLOAT) return ort_interval_of_any(type);
    if (!only_nan(a) && !only_nan(b)) return on_floats(op, a, b);
    return ort_ops[op].keeps_nan ? floats(INFINITY, -INFINITY, true) : ort_interval_of_any(type);
}
