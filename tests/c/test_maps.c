/* Element-wise operations: every instruction set gives the same bits, and the maths is accurate. */
#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "kernels/coordinates.h"
#include "kernels/kernels.h"
#include "plan/ops.h"
#include "support.h"

enum { MOST = 600, TABLE_ITEMS = 9, MOST_ULPS = 4 };

static ort_strings pool;
static ort_lookup_table *table;

/* A letter for each operand: float, int, bool, index (x), small count (k), string, table, axis, clock or date code. */
static const char *operand_kinds(ort_map_op op) {
    switch (op) {
    case ORTHANT_MIXED_ORDER: return "if";
    case ORTHANT_CHOOSE: return "ik";
    case ORTHANT_SELECT: return "bii";
    case ORTHANT_FAULT: return "bki";
    case ORTHANT_AND:
    case ORTHANT_OR:
    case ORTHANT_XOR:
    case ORTHANT_NOT:
    case ORTHANT_SELECT_BOOL:
    case ORTHANT_BOOL_TO_INT: return "bbb";
    case ORTHANT_INDEX_TO_INT: return "x";
    case ORTHANT_INT_TO_FLOAT: return "i";
    case ORTHANT_FLOAT_TO_INT: return "f";
    case ORTHANT_STR_ORDER:
    case ORTHANT_STR_CONTAINS:
    case ORTHANT_STR_LENGTH: return "ss";
    case ORTHANT_LOOKUP:
    case ORTHANT_FIND: return "it";
    case ORTHANT_BISECT: return "ft";
    case ORTHANT_SEARCH:
    case ORTHANT_SHARE: return "fa";
    case ORTHANT_MOMENT: return "fc";
    case ORTHANT_DATE_PART:
    case ORTHANT_RECALENDAR: return "fd";
    case ORTHANT_PERIOD: return "id";
    default: return ort_ops[op].type == ORTHANT_INT || ort_ops[op].name[0] == 'I' ? "iiii" : "ffff";
    }
}

static void fill(char kind, size_t n, ort_scalar *out) {
    static const ort_step steps[] = {{0, 2}, {10, 1}, {350, 0}};
    static const ort_axis_search axis = {ORTHANT_SEARCH_BELOW, true, 11, ORTHANT_COUNT(steps), steps};
    static const ort_clock days = {ORTHANT_STANDARD, 0, 86400, 0};
    for (size_t i = 0; i < n; i++) {
        if (kind == 'b') ((uint8_t *)out)[i] = (uint8_t)random_below(2);
        else if (kind == 'x') ((int32_t *)out)[i] = (int32_t)awkward_int();
        else if (kind == 'k') out[i].i = (int64_t)random_below(17);
        else if (kind == 'i') out[i].i = awkward_int();
        else if (kind == 'f') out[i].f = awkward_float();
        else if (kind == 't') out[i].p = table;
        else if (kind == 'a') out[i].p = &axis;
        else if (kind == 'c') out[i].p = &days;
        else if (kind == 'd')
            out[i].i = ort_calendar_code((ort_calendar)random_below(ORTHANT_CALENDAR_COUNT), 2 + (int)random_below(4));
        else assert_true(ort_strings_intern(&pool, &"abaμbab"[random_below(3)], random_below(6), &out[i].s));
    }
}

/* Which operand's NaN comes through depends on the order in an instruction, and nothing can observe it. */
static void assert_same_bits(ort_map_op op, size_t n, const void *a, const void *b) {
    ort_type type = ort_ops[op].type;
    for (size_t i = 0; i < n; i++) {
        ort_scalar x = ort_scalar_at(type, a, i), y = ort_scalar_at(type, b, i);
        if (x.i != y.i && !(type == ORTHANT_FLOAT && isnan(x.f) && isnan(y.f)))
            fail_msg("%s, item %zu of %zu: %a and %a", ort_ops[op].name, i, n, x.f, y.f);
    }
}

static void check_op(ort_map_op op, size_t n) {
    static ort_scalar in[ORTHANT_MAX_OPERANDS][MOST], expected[MOST], got[MOST];
    const ort_kernels *sets[] = {ort_kernels_baseline(), ort_kernels_best()};
    const ort_op_traits *info = &ort_ops[op];
    const void *operands[] = {in[0], in[1], in[2], in[3]};
    for (int k = 0; k < info->operands; k++) fill(operand_kinds(op)[k], ORTHANT_MAX(n, 1), in[k]);
    sets[0]->map[op](n, expected, operands);
    memset(got, 0x55, sizeof got);
    sets[1]->map[op](n, got, operands);
    assert_same_bits(op, n, expected, got);
    assert_int_equal(((uint8_t *)got)[n * ort_type_size(info->type)], 0x55);

    if (info->mirror) {
        sets[1]->map[info->mirror](n, got, (const void *[]){in[1], in[0]});
        assert_same_bits(op, n, expected, got);
    }
    if (!sets[0]->map_constant[op]) return;
    ort_type last = operand_kinds(op)[info->operands - 1] == 'b' ? ORTHANT_BOOL : ORTHANT_INT;
    sets[0]->broadcast(n, last, ort_scalar_at(last, in[info->operands - 1], 0), in[info->operands - 1]);
    sets[0]->map[op](n, expected, operands);
    for (int isa = 0; isa < 2; isa++) {
        sets[isa]->map_constant[op](n, got, operands);
        assert_same_bits(op, n, expected, got);
    }
}

static void every_operation_agrees_across_instruction_sets(void **state) {
    (void)state;
    table = malloc(sizeof *table + TABLE_ITEMS * sizeof(ort_scalar));
    assert_non_null(table);
    table->count = TABLE_ITEMS;
    for (int i = 0; i < TABLE_ITEMS; i++) table->items[i].i = i < 5 ? 2 * i : (ort_scalar){.f = i}.i;
    for (ort_map_op op = ORTHANT_NONE + 1; op < ORTHANT_MAP_OP_COUNT; op++)
        for (size_t n = 0; n < MOST; n += n < 35 ? 1 : 29) check_op(op, n);
    free(table);
}

static void sine_and_cosine_together_equal_each_alone(void **state) {
    (void)state;
    static ort_scalar x[MOST], together[2][MOST], alone[MOST];
    fill('f', MOST, x);
    ort_kernels_best()->sine_and_cosine(MOST - 1, &x->f, &together[0]->f, &together[1]->f);
    for (int k = 0; k < 2; k++) {
        ort_map_op op = k ? ORTHANT_COS : ORTHANT_SIN;
        ort_kernels_baseline()->map[op](MOST - 1, alone, (const void *[]){x});
        assert_same_bits(op, MOST - 1, together[k], alone);
    }
}

static bool is_on_one_or_two_floats(ort_map_op op) {
    return ort_ops[op].type == ORTHANT_FLOAT && ort_ops[op].operands <= 2 && !strcmp(operand_kinds(op), "ffff");
}

/* A row's answer must not depend on which rows share its batch. */
static void no_result_depends_on_its_neighbours(void **state) {
    (void)state;
    static ort_scalar in[2][MOST], batch[MOST], alone[MOST];
    for (ort_map_op op = ORTHANT_NONE + 1; op < ORTHANT_MAP_OP_COUNT; op++)
        for (int round = 0; is_on_one_or_two_floats(op) && round < 10; round++) {
            fill('f', MOST, in[0]);
            fill('f', MOST, in[1]);
            ort_map_kernel kernel = ort_kernels_best()->map[op];
            kernel(MOST, batch, (const void *[]){in[0], in[1]});
            for (size_t i = 0; i < MOST; i++) kernel(1, &alone[i], (const void *[]){&in[0][i], &in[1][i]});
            assert_same_bits(op, MOST, batch, alone);
        }
}

static void assert_close(ort_map_op op, double x, double y, double got, double expected) {
    /* SLEEF's exp and pow overflow within two parts in a million of the largest double. */
    if ((op == ORTHANT_EXP || op == ORTHANT_FPOW) && isinf(got) && expected / copysign(DBL_MAX, got) > 1 - 2e-6) return;
    if (op == ORTHANT_HYPOT && isinf(expected) && got == DBL_MAX) return; /* one step apart */
    double ulp = fabs(expected) - nextafter(fabs(expected), -1);
    bool close = isnan(expected)                    ? isnan(got)
                 : isinf(expected) || expected == 0 ? got == expected && signbit(got) == signbit(expected)
                                                    : fabs(got - expected) <= MOST_ULPS * ulp;
    if (!close) fail_msg("%s(%a, %a) is %a, not %a", ort_ops[op].name, x, y, got, expected);
}

static void maths_is_within_four_ulps_of_libm(void **state) {
    (void)state;
    static const struct {
        ort_map_op op;
        double (*one)(double), (*two)(double, double);
    } functions[] = {
        {ORTHANT_EXP, exp},        {ORTHANT_LOG, log},           {ORTHANT_LOG10, log10},       {ORTHANT_SIN, sin},
        {ORTHANT_COS, cos},        {ORTHANT_TAN, tan},           {ORTHANT_ASIN, asin},         {ORTHANT_ACOS, acos},
        {ORTHANT_ATAN, atan},      {ORTHANT_SINH, sinh},         {ORTHANT_COSH, cosh},         {ORTHANT_TANH, tanh},
        {ORTHANT_ASINH, asinh},    {ORTHANT_ATAN2, NULL, atan2}, {ORTHANT_HYPOT, NULL, hypot}, {ORTHANT_SQRT, sqrt},
        {ORTHANT_FPOW, NULL, pow}, {ORTHANT_ACOSH, acosh},       {ORTHANT_ATANH, atanh},       {ORTHANT_ERF, erf},
    };
    static double x[MOST], y[MOST], got[MOST];
    for (size_t f = 0; f < ORTHANT_COUNT(functions); f++)
        for (int round = 0; round < 300; round++) {
            for (size_t i = 0; i < MOST; i++) {
                const double kinds[] = {awkward_float(), random_between(-2, 2), random_between(-800, 800),
                                        random_between(-2e5, 2e5), M_PI_2 * (double)random_below(70000)};
                x[i] = kinds[round % ORTHANT_COUNT(kinds)];
                y[i] = awkward_float();
                if (isnan(x[i])) x[i] = NAN; /* libm's pow makes exceptions for a signalling one */
                if (isnan(y[i])) y[i] = NAN;
            }
            ort_kernels_best()->map[functions[f].op](MOST, got, (const void *[]){x, y});
            for (size_t i = 0; i < MOST; i++)
                assert_close(functions[f].op, x[i], y[i], got[i],
                             functions[f].one ? functions[f].one(x[i]) : functions[f].two(x[i], y[i]));
        }
}

static void assert_maps_to(ort_map_op op, const ort_scalar *a, const ort_scalar *b, const ort_scalar *expected) {
    static ort_scalar got[MOST];
    for (int isa = 0; isa < 2; isa++) {
        (isa ? ort_kernels_best() : ort_kernels_baseline())->map_constant[op](MOST, got, (const void *[]){a, b});
        assert_same_bits(op, MOST, expected, got);
    }
}

/* Multiples of the divisor and their neighbours are where a rounded quotient misleads. */
static void float_remainders_are_exact(void **state) {
    (void)state;
    static ort_scalar a[MOST], rests[MOST], quotients[MOST];
    for (int round = 0; round < 1000; round++) {
        double b = round % 2 ? awkward_float() : ldexp(random_between(-2, 2), (int)random_below(2090) - 1070);
        for (size_t i = 0; i < MOST; i++) {
            double multiple = b * (double)random_below((uint64_t)2 << random_below(22)) * (i % 2 ? -1 : 1);
            const double kinds[] = {multiple, nextafter(multiple, 0), multiple + b * random_between(0, 1),
                                    awkward_float()};
            double x = a[i].f = kinds[random_below(ORTHANT_COUNT(kinds))], rest = fmod(x, b);
            bool moves = rest != 0 && (rest < 0) != (b < 0);
            double quotient = (x - rest) / b - moves;
            rests[i].f = rest == 0 ? copysign(0, b) : moves ? rest + b : rest;
            quotients[i].f = b == 0          ? x / b
                             : quotient == 0 ? copysign(0, x / b)
                                             : floor(quotient) + (quotient - floor(quotient) > 0.5);
        }
        assert_maps_to(ORTHANT_FMOD, a, &(ort_scalar){.f = b}, rests);
        assert_maps_to(ORTHANT_FFLOORDIV, a, &(ort_scalar){.f = b}, quotients);
    }
}

static void int_quotients_round_down(void **state) {
    (void)state;
    static ort_scalar a[MOST], rests[MOST], quotients[MOST];
    for (int round = 0; round < 600; round++) {
        int bits = 1 + round % 60;
        int64_t b =
            (1 + (int64_t)random_below((uint64_t)1 << random_below((uint64_t)bits))) * (random_below(2) ? -1 : 1);
        for (size_t i = 0; i < MOST; i++) {
            quotients[i].i = ((int64_t)random_bits() >> (63 - bits)) / b;
            rests[i].i = i % 3 ? (int64_t)random_below((uint64_t)llabs(b)) : i % 2 ? 0 : llabs(b) - 1;
            rests[i].i *= b < 0 ? -1 : 1;
            a[i].i = quotients[i].i * b + rests[i].i;
        }
        assert_maps_to(ORTHANT_IMOD, a, &(ort_scalar){.i = b}, rests);
        assert_maps_to(ORTHANT_IFLOORDIV, a, &(ort_scalar){.i = b}, quotients);
    }
}

static void bisect_takes_the_steps_of_python(void **state) {
    (void)state;
    enum { LONGEST = 70 };
    static ort_scalar x[MOST], expected[MOST];
    ort_lookup_table *edges = malloc(sizeof *edges + LONGEST * sizeof(ort_scalar));
    assert_non_null(edges);
    for (size_t round = 0; round < (size_t)2 * LONGEST; round++) {
        edges->count = 1 + round / 2;
        for (size_t i = 0; i < edges->count; i++)
            edges->items[i].f = round % 2 ? awkward_float() : floor((double)i * 0.7);
        for (size_t i = 0; i < MOST; i++) {
            x[i].f = i % 2 ? awkward_float() : (double)random_below(LONGEST) / 2;
            size_t low = 0;
            for (size_t high = edges->count; low < high;) {
                size_t middle = (low + high) / 2;
                if (x[i].f < edges->items[middle].f) high = middle;
                else low = middle + 1;
            }
            expected[i].i = (int64_t)low;
        }
        assert_maps_to(ORTHANT_BISECT, x, &(ort_scalar){.p = edges}, expected);
    }
    free(edges);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_operation_agrees_across_instruction_sets),
        cmocka_unit_test(sine_and_cosine_together_equal_each_alone),
        cmocka_unit_test(no_result_depends_on_its_neighbours),
        cmocka_unit_test(maths_is_within_four_ulps_of_libm),
        cmocka_unit_test(float_remainders_are_exact),
        cmocka_unit_test(int_quotients_round_down),
        cmocka_unit_test(bisect_takes_the_steps_of_python),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
