/* The element-wise operations that plain C expresses; the compiler vectorises the loops. */
#include <math.h>
#include <string.h>

#include "kernels/coordinates.h"
#include "kernels/each_isa/isa.h"

typedef uint8_t u8;
typedef int32_t i32;
typedef int64_t i64;
typedef uint64_t u64;
typedef const ort_string *str;
typedef const ort_lookup_table *table;
typedef const ort_clock *time_units;

static inline u64 int_power(u64 base, u64 exponent) {
    u64 product = 1;
    for (; exponent; exponent >>= 1, base *= base)
        if (exponent & 1) product *= base;
    return product;
}

static inline i64 binomial(i64 n, i64 k) {
    if (n < 1 << 20 && (k == 2 || k == 3)) return k == 2 ? n * (n - 1) / 2 : n * (n - 1) * (n - 2) / 6;
    __extension__ __int128 ways = n >= k;
    for (i64 i = 1; i <= k && ways; i++)
        if ((ways = ways * (n - k + i) / i) > INT64_MAX) return INT64_MAX;
    return (i64)ways;
}

static inline double mixed_order(i64 a, double b) {
    if ((double)a != b) return (double)a < b ? -1 : (double)a > b ? 1 : b;
    return b >= 0x1p63 ? -1 : (a > (i64)b) - (a < (i64)b);
}

static inline i64 fault_code(i64 site, i64 detail) {
    detail = ORTHANT_MAX(ORTHANT_MIN(detail, ORTHANT_FAULT_BIAS - 1), -ORTHANT_FAULT_BIAS);
    return (site << ORTHANT_FAULT_DETAIL_BITS) + detail + ORTHANT_FAULT_BIAS;
}

static inline bool contains(str text, str part) {
    return !part || (text && memmem(text->text, text->size, part->text, part->size));
}

static inline double signed_root(double square) { return copysign(sqrt(fabs(square)), square); }

/* clang-format off */
/* X(name, type of out, type of a, out) */
#define UNARY_OPS(X) \
    X(FNEG, double, double, -a) X(FABS, double, double, fabs(a)) X(FLOOR, double, double, floor(a)) \
    X(CEIL, double, double, ceil(a)) X(RINT, double, double, rint(a)) X(SQRT, double, double, sqrt(a)) \
    X(TO_FLOAT32, double, double, (float)a) \
    X(IABS, u64, i64, a < 0 ? -(u64)a : (u64)a) X(NOT, u8, u8, a ^ 1) \
    X(BOOL_TO_INT, i64, u8, a) X(INDEX_TO_INT, i64, i32, a) X(INT_TO_FLOAT, double, i64, a) \
    X(FLOAT_TO_INT, i64, double, a >= -0x1p63 && a < 0x1p63 ? (i64)a : 0)

/* X(name, type of out, type of a, type of b, out) */
#define BINARY_OPS(X) \
    X(FADD, double, double, double, a + b) X(FSUB, double, double, double, a - b) \
    X(FMUL, double, double, double, a * b) X(FDIV, double, double, double, a / b) \
    X(FMIN, double, double, double, (b < a) | (b != b) ? b : a) \
    X(FMAX, double, double, double, (b > a) | (b != b) ? b : a) \
    X(MIXED_ORDER, double, i64, double, mixed_order(a, b)) \
    X(IADD, u64, u64, u64, a + b) X(ISUB, u64, u64, u64, a - b) X(IMUL, u64, u64, u64, a * b) \
    X(IPOW, u64, u64, u64, int_power(a, b)) \
    X(IMIN, i64, i64, i64, b < a ? b : a) X(IMAX, i64, i64, i64, b > a ? b : a) \
    X(IAND, u64, u64, u64, a & b) X(IOR, u64, u64, u64, a | b) X(IXOR, u64, u64, u64, a ^ b) \
    X(SHL, u64, u64, u64, b < 64 ? a << b : 0) X(SHR, i64, i64, u64, a >> (b < 64 ? b : 63)) \
    X(CHOOSE, i64, i64, i64, binomial(a < 0 ? 0 : a, b)) \
    X(AND, u8, u8, u8, a & b) X(OR, u8, u8, u8, a | b) X(XOR, u8, u8, u8, a ^ b) \
    X(FIRST_FAULT, i64, i64, i64, a ? a : b) \
    X(LOOKUP, i64, u64, table, b->items[a < b->count ? a : 0].i) \
    X(NORM2, double, double, double, sqrt(a * a + b * b))

/* The same, for those that no vector can do and whose first operand tends to repeat. */
#define REMEMBERED_OPS(X) \
    X(STR_ORDER, i64, str, str, ort_string_compare(a, b)) X(STR_CONTAINS, u8, str, str, contains(a, b)) \
    X(MOMENT, double, double, time_units, ort_clock_decode(b, a)) \
    X(DATE_PART, i64, double, i64, ort_date_part_of(a, b)) X(PERIOD, double, i64, i64, ort_period_edge(a, b)) \
    X(RECALENDAR, double, double, i64, ort_recalendar(a, b))

/* X(name, type of out, type of a, type of b and c, out) */
#define TERNARY_OPS(X) \
    X(SELECT, i64, u8, i64, a ? b : c) X(SELECT_BOOL, u8, u8, u8, a ? b : c) \
    X(FAULT, i64, u8, i64, fault_code(b, c) & -(i64)a) \
    X(NORM3, double, double, double, sqrt(a * a + b * b + c * c))

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types */
#define KERNEL(name, Out, operands_, element, value) \
    static void name(size_t n, void *restrict out, const void *const *operands) { \
        operands_ \
        for (size_t i = 0; i < n; i++) { element ((Out *)out)[i] = (Out)(value); } \
    }
#define VECTOR(T, name, k) T const *restrict name##s = operands[k];
#define ELEMENT(T, name) T name = name##s[i];

#define DEFINE_UNARY(name, Out, A, value) KERNEL(map_##name, Out, VECTOR(A, a, 0), ELEMENT(A, a), value)
#define DEFINE_BINARY(name, Out, A, B, value) \
    KERNEL(map_##name, Out, VECTOR(A, a, 0) VECTOR(B, b, 1), ELEMENT(A, a) ELEMENT(B, b), value) \
    KERNEL(map_constant_##name, Out, VECTOR(A, a, 0) B b = *(B const *)operands[1];, ELEMENT(A, a), value)

/* A kernel with a small cache of answers, keyed by the operand's bits. Every slot starts with the first answer. */
#define REMEMBERING_KERNEL(name, Out, A, operands_, value) \
    static void name(size_t n, void *restrict out, const void *const *operands) { \
        enum { PLACE_BITS = 7 }; \
        VECTOR(A, a, 0) VECTOR(u64, key, 0) operands_ \
        u64 seen[1 << PLACE_BITS]; \
        Out answers[1 << PLACE_BITS]; \
        for (size_t i = 0; i < n; i++) { \
            size_t place = (keys[i] ^ keys[i] >> 32) * 0x9e3779b97f4a7c15U >> (64 - PLACE_BITS); \
            if (!i || seen[place] != keys[i]) { \
                ELEMENT(A, a) \
                Out answer = answers[place] = (Out)(value); \
                seen[place] = keys[i]; \
                for (size_t k = 0; !i && k < ORTHANT_COUNT(seen); k++) seen[k] = keys[0], answers[k] = answer; \
            } \
            ((Out *)out)[i] = answers[place]; \
        } \
    }
#define DEFINE_REMEMBERED(name, Out, A, B, value) \
    KERNEL(map_##name, Out, VECTOR(A, a, 0) VECTOR(B, b, 1), ELEMENT(A, a) ELEMENT(B, b), value) \
    REMEMBERING_KERNEL(map_constant_##name, Out, A, B b = *(B const *)operands[1];, value)
#define DEFINE_TERNARY(name, Out, A, B, value) \
    KERNEL(map_##name, Out, VECTOR(A, a, 0) VECTOR(B, b, 1) VECTOR(B, c, 2), \
           ELEMENT(A, a) ELEMENT(B, b) ELEMENT(B, c), value)
/* NOLINTEND(bugprone-macro-parentheses) */

UNARY_OPS(DEFINE_UNARY)
BINARY_OPS(DEFINE_BINARY)
REMEMBERED_OPS(DEFINE_REMEMBERED)
REMEMBERING_KERNEL(map_STR_LENGTH, i64, str, , ort_text_characters(ort_string_text(a), ort_string_size(a)))
TERNARY_OPS(DEFINE_TERNARY)
/* clang-format on */

static void map_mass(size_t n, void *restrict out, const void *const *operands) {
    const double *restrict e = operands[0], *restrict x = operands[1], *restrict y = operands[2],
                           *restrict z = operands[3];
    for (size_t i = 0; i < n; i++)
        ((double *)out)[i] = signed_root(e[i] * e[i] - x[i] * x[i] - y[i] * y[i] - z[i] * z[i]);
}

static void interleave(size_t n, const double *const *parts, double *restrict out) {
    const double *restrict a = parts[0], *restrict b = parts[1], *restrict c = parts[2], *restrict d = parts[3];
    for (size_t i = 0; i < n; i++)
        out[4 * i] = a[i], out[4 * i + 1] = b[i], out[4 * i + 2] = c[i], out[4 * i + 3] = d[i];
}

ALWAYS_INLINE f64x4 squares_of_sum(const f64x4 *vectors, const int32_t *const *at, bool three, size_t i) {
    f64x4 sum = vectors[(uint32_t)at[0][i]] + vectors[(uint32_t)at[1][i]];
    if (three) sum += vectors[(uint32_t)at[2][i]];
    return sum * sum;
}

ALWAYS_INLINE void add_and_weigh(size_t n, const f64x4 *vectors, const int32_t *const *at, bool three,
                                 double *restrict out) {
    size_t i = 0;
#ifdef __AVX2__
    for (; i + 4 <= n; i += 4) {
        f64x4 s[4];
        for (size_t k = 0; k < 4; k++) s[k] = squares_of_sum(vectors, at, three, i + k);
        f64x4 even[2] = {_mm256_unpacklo_pd(s[0], s[1]), _mm256_unpacklo_pd(s[2], s[3])};
        f64x4 odd[2] = {_mm256_unpackhi_pd(s[0], s[1]), _mm256_unpackhi_pd(s[2], s[3])};
        f64x4 square = _mm256_permute2f128_pd(even[0] - odd[0], even[1] - odd[1], 0x20) -
                       _mm256_permute2f128_pd(even[0], even[1], 0x31) - _mm256_permute2f128_pd(odd[0], odd[1], 0x31);
        f64x4 sign = _mm256_and_pd(square, _mm256_set1_pd(-0.0));
        *(f64x4 *)(out + i) = _mm256_or_pd(_mm256_sqrt_pd(_mm256_xor_pd(square, sign)), sign);
    }
#endif
    for (; i < n; i++) {
        f64x4 s = squares_of_sum(vectors, at, three, i);
        out[i] = signed_root(s[0] - s[1] - s[2] - s[3]);
    }
}

static void mass_of_sum(size_t n, const double *vectors, const int32_t *const *at, int terms, double *out) {
    const int32_t *own[3] = {at[0], at[1], at[terms - 1]};
    if (terms == 3) add_and_weigh(n, (const f64x4 *)vectors, own, true, out);
    else add_and_weigh(n, (const f64x4 *)vectors, own, false, out);
}

void FOR_THIS_ISA(ort_install_arithmetic)(ort_kernels *kernels) {
#define INSTALL(name, ...) kernels->map[ORTHANT_##name] = map_##name;
#define INSTALL_CONSTANT(name, ...) kernels->map_constant[ORTHANT_##name] = map_constant_##name;
    UNARY_OPS(INSTALL)
    BINARY_OPS(INSTALL)
    BINARY_OPS(INSTALL_CONSTANT)
    REMEMBERED_OPS(INSTALL)
    REMEMBERED_OPS(INSTALL_CONSTANT)
    INSTALL(STR_LENGTH, )
    TERNARY_OPS(INSTALL)
    kernels->map[ORTHANT_MASS] = map_mass;
    kernels->interleave = interleave;
    kernels->mass_of_sum = mass_of_sum;
}
