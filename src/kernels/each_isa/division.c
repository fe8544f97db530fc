/* Python's // and %. Dividing instructions and fmod take one value at a time, so usual values take another way to the
 * same bits. */
#include <math.h>

#include "kernels/each_isa/isa.h"

/* `rest` is fmod(a, b). */
static inline double float_mod(double rest, double b) {
    double moved = (rest < 0) != (b < 0) ? rest + b : rest;
    return rest == 0 ? copysign(0, b) : moved;
}

/* The quotient that goes with float_mod, which floor(a / b) is not always: 1 // 0.1 is 9. */
static inline double float_floor_divide(double rest, double a, double b) {
    double quotient = (a - rest) / b - ((rest != 0) & ((rest < 0) != (b < 0)) ? 1 : 0), whole = floor(quotient);
    whole += quotient - whole > 0.5 ? 1 : 0;
    return b == 0 ? a / b : quotient == 0 ? copysign(0, a / b) : whole;
}

static inline bool is_far(double a, double b) { return !(fabs(b) < 0x1p1000) | (fabs(a) >= 0x1p20 * fabs(b)); }

/* fmod, unless is_far. A quotient of 20 bits multiplies each half of the divisor exactly. It may be one too large. */
static inline double near_rest(double a, double b) {
    double size = fabs(b), quotient = floor(fabs(a) / size);
    double high = (ort_scalar){.i = (ort_scalar){.f = size}.i & -((int64_t)1 << 21)}.f;
    double rest = fabs(a) - quotient * high - quotient * (size - high);
    return copysign(rest + (rest < 0 ? size : 0), a);
}

ALWAYS_INLINE void divide_floats(bool wants_rest, size_t n, const double *restrict a, const double *restrict b,
                                 size_t stride, double *restrict out) {
    int64_t far = 0;
    for (size_t i = 0; i < n; i++) {
        double x = a[i], y = b[i * stride], rest = near_rest(x, y);
        far |= (int64_t)is_far(x, y);
        out[i] = wants_rest ? float_mod(rest, y) : float_floor_divide(rest, x, y);
    }
    for (size_t i = 0; far && i < n; i++) {
        double x = a[i], y = b[i * stride];
        if (is_far(x, y)) out[i] = wants_rest ? float_mod(fmod(x, y), y) : float_floor_divide(fmod(x, y), x, y);
    }
}

static inline int64_t int_floor_divide(int64_t a, int64_t b) {
    if (b == 0 || b == -1) return (int64_t)((uint64_t)a * (uint64_t)b);
    return a / b - (a % b != 0 && (a < 0) != (b < 0));
}

static inline int64_t int_mod(int64_t a, int64_t b) {
    int64_t rest = b == 0 || b == -1 ? 0 : a % b;
    return rest != 0 && (rest < 0) != (b < 0) ? rest + b : rest;
}

/* Ints of up to 50 bits divide exactly as floats. Adding the constant `whole` converts them each way, with vectors. */
ALWAYS_INLINE void divide_ints(bool wants_rest, size_t n, const int64_t *restrict a, const int64_t *restrict b,
                               size_t stride, int64_t *restrict out) {
    const ort_scalar whole = {.f = 0x1.8p52};
    const uint64_t half = (uint64_t)1 << 49;
    uint64_t far = 0;
    for (size_t i = 0; i < n; i++)
        far |= ((uint64_t)a[i] + half) >> 50 | ((uint64_t)b[i * stride] + half) >> 50 | (b[i * stride] == 0);
    for (size_t i = 0; !far && i < n; i++) {
        double x = (ort_scalar){.i = whole.i + a[i]}.f - whole.f;
        double y = (ort_scalar){.i = whole.i + b[i * stride]}.f - whole.f, quotient = floor(x / y);
        out[i] = (ort_scalar){.f = (wants_rest ? x - quotient * y : quotient) + whole.f}.i - whole.i;
    }
    for (size_t i = 0; far && i < n; i++) out[i] = (wants_rest ? int_mod : int_floor_divide)(a[i], b[i * stride]);
}

/* (a - b + pi) % 2pi - pi. One turn more or less gives the same bits as the division, for usual angles. */
static void map_delta_phi(size_t n, void *restrict result, const void *const *operands) {
    const double *restrict a = operands[0], *restrict b = operands[1], turn = 2 * M_PI;
    double *restrict out = result;
    int64_t far = 0;
    for (size_t i = 0; i < n; i++) {
        double angle = a[i] - b[i] + M_PI;
        far |= (int64_t)(fabs(angle - M_PI) > 1.25 * turn);
        angle += angle < 0 ? turn : 0;
        angle -= angle >= turn ? turn : 0;
        out[i] = angle - M_PI;
    }
    for (size_t i = 0; far && i < n; i++) {
        double angle = float_mod(fmod(a[i] - b[i] + M_PI, turn), turn);
        out[i] = (angle >= turn ? 0 : angle) - M_PI;
    }
}

/* clang-format off */
#define DIVISIONS(X) \
    X(FFLOORDIV, divide_floats, false) X(FMOD, divide_floats, true) \
    X(IFLOORDIV, divide_ints, false) X(IMOD, divide_ints, true)

#define DEFINE(name, divide, wants_rest) \
    static void map_##name(size_t n, void *out, const void *const *x) { divide(wants_rest, n, x[0], x[1], 1, out); } \
    static void map_constant_##name(size_t n, void *out, const void *const *x) { \
        divide(wants_rest, n, x[0], x[1], 0, out); \
    }
/* clang-format on */

DIVISIONS(DEFINE)

void FOR_THIS_ISA(ort_install_division)(ort_kernels *kernels) {
#define INSTALL(name, ...) \
    kernels->map[ORTHANT_##name] = map_##name, kernels->map_constant[ORTHANT_##name] = map_constant_##name;
    DIVISIONS(INSTALL)
    kernels->map[ORTHANT_DELTA_PHI] = map_delta_phi;
}
