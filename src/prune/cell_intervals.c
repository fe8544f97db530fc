#include "prune/cell_intervals.h"

#include <math.h>

static ort_interval between(double low, double high) { return (ort_interval){{.f = low}, {.f = high}, false}; }
static bool has_zero(ort_interval x) { return x.low.f <= 0 && x.high.f >= 0; }
static ort_interval magnitude(ort_interval x) {
    return ort_interval_apply(ORTHANT_FABS, ORTHANT_FLOAT, ORTHANT_FLOAT, &x);
}

static double apply(ort_map_op op, double a, double b, double c) {
    double values[4][ORTHANT_PADDING / sizeof(double)] = {{0}, {a}, {b}, {c}};
    ort_kernels_baseline()->map[op](1, values[0], (const void *[]){values[1], values[2], values[3]});
    return values[0][0];
}

/* For an operation whose extremes lie at the corners. The kernels are a few ulp off, and keep the sign. */
static ort_interval at_corners(ort_map_op op, ort_interval a, ort_interval b, ort_interval c) {
    double low = INFINITY, high = -INFINITY;
    for (int corner = 0; corner < 1 << ort_ops[op].operands; corner++) {
        double x = apply(op, corner & 1 ? a.high.f : a.low.f, corner & 2 ? b.high.f : b.low.f,
                         corner & 4 ? c.high.f : c.low.f);
        if (!isfinite(x)) return ort_interval_of_any(ORTHANT_FLOAT);
        low = fmin(low, x);
        high = fmax(high, x);
    }
    return between(low - fabs(low) * 0x1p-48, high + fabs(high) * 0x1p-48);
}

/* Neither a sine nor a cosine moves further than its argument. */
static ort_interval wave(ort_map_op op, ort_interval x) {
    double from = apply(op, x.low.f, 0, 0), to = apply(op, x.high.f, 0, 0);
    double middle = (from + to) / 2, reach = (x.high.f - x.low.f) / 2 * (1 + 0x1p-48) + 0x1p-44;
    return between(fmax(middle - reach, -1 - 0x1p-44), fmin(middle + reach, 1 + 0x1p-44));
}

static bool power(ort_interval base, ort_interval exponent, ort_interval *out) {
    bool is_whole = exponent.low.f == exponent.high.f && exponent.low.f == floor(exponent.low.f);
    if (base.low.f > 0 || (base.low.f < 0 && !is_whole) || (has_zero(base) && exponent.low.f <= 0)) return false;
    *out = at_corners(ORTHANT_FPOW, base, exponent, base);
    if (has_zero(base)) *out = ort_interval_union(ORTHANT_FLOAT, *out, between(0, 0));
    return true;
}

static bool remainder_of(ort_interval x, ort_interval divisor, ort_interval *out) {
    double by = divisor.low.f;
    if (by != divisor.high.f || by <= 0) return false;
    double from = apply(ORTHANT_FMOD, x.low.f, by, 0), to = apply(ORTHANT_FMOD, x.high.f, by, 0);
    *out = x.high.f - x.low.f < by / 2 && from <= to ? between(from, to) : between(0, by);
    return true;
}

/* The operands are finite. */
static bool on_numbers(const ort_node *node, ort_interval a, ort_interval b, ort_interval c, ort_interval *out) {
    ort_map_op op = (ort_map_op)node->op;
    switch (op) {
    case ORTHANT_FMUL:
        if (node->args[0] != node->args[1]) return false;
        a = magnitude(a);
        *out = between(a.low.f * a.low.f, a.high.f * a.high.f);
        return true;
    case ORTHANT_SIN:
    case ORTHANT_COS: *out = wave(op, a); return true;
    case ORTHANT_FPOW: return power(a, b, out);
    case ORTHANT_FMOD: return remainder_of(a, b, out);
    case ORTHANT_HYPOT:
    case ORTHANT_NORM3: a = magnitude(a), b = magnitude(b), c = magnitude(c); break;
    case ORTHANT_ATAN2:
        if (b.low.f > 0 || !has_zero(a)) break;
        *out = between(-M_PI - 0x1p-44, M_PI + 0x1p-44);
        return true;
    case ORTHANT_TAN:
        if (a.high.f - a.low.f > 1 || apply(op, a.low.f, 0, 0) > apply(op, a.high.f, 0, 0)) return false; /* a pole */
        break;
    case ORTHANT_FFLOORDIV:
        if (has_zero(b)) return false;
        break;
    case ORTHANT_ASIN:
    case ORTHANT_ACOS:
    case ORTHANT_ACOSH:
    case ORTHANT_ATANH:
    case ORTHANT_ERF: break;
    default: return false;
    }
    *out = at_corners(op, a, b, c);
    return true;
}

/* Whether a NaN among finite operands always gives NaN. A power does not: 1 ** NaN is 1. */
static bool passes_nan_on(int op) {
    return op == ORTHANT_HYPOT || op == ORTHANT_NORM3 || op == ORTHANT_ATAN2 || op == ORTHANT_FMOD ||
           op == ORTHANT_FFLOORDIV;
}

bool ort_cell_interval(const ort_node *node, const ort_interval *operands, ort_interval *out) {
    int count = ort_ops[node->op].operands;
    bool has_nan = false;
    for (int i = 0; i < count; i++) {
        ort_interval x = operands[i];
        if (node->args[i]->type != ORTHANT_FLOAT) return false;
        if (x.low.f > x.high.f) has_nan = true;
        else if (x.may_be_nan || !isfinite(x.low.f) || !isfinite(x.high.f)) return false;
    }
    if (!has_nan) return on_numbers(node, operands[0], operands[count > 1], operands[count > 2 ? 2 : 0], out);
    if (!passes_nan_on(node->op)) return false;
    *out = ort_interval_of_one(ORTHANT_FLOAT, (ort_scalar){.f = NAN});
    return true;
}
