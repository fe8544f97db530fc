#include <math.h>
#include <stdlib.h>

#include "compile/evaluation.h"

static ort_node *float_argument(ort_compiler *c, const ort_call *call, size_t i) {
    ort_point_at(c, call, i);
    return ort_number(c, call->args[i], ORTHANT_FLOAT);
}

static ort_val on_floats(ort_compiler *c, ort_call *call) {
    ort_node *x = float_argument(c, call, 0), *y = call->count > 1 ? float_argument(c, call, 1) : NULL;
    return ort_scalar_value(c, MAP(c, (ort_map_op)call->variant, x, y),
                            ort_first_fault(c, call->args[0]->fault, y ? call->args[1]->fault : NULL));
}

static ort_val absolute(ort_compiler *c, ort_call *call) {
    ort_node *x = ort_number(c, call->args[0], ORTHANT_INT);
    return ort_one_of(c, MAP(c, x->type == ORTHANT_INT ? ORTHANT_IABS : ORTHANT_FABS, x), call->args[0]->fault,
                      call->args, 1);
}

/* To a multiple of `unit`, halves going to the even one. */
static ort_node *round_int(ort_compiler *c, ort_node *x, int64_t unit) {
    ort_node *units = MAP(c, ORTHANT_IFLOORDIV, x, INT(c, unit)), *rest = MAP(c, ORTHANT_IMOD, x, INT(c, unit));
    ort_node *up =
        MAP(c, ORTHANT_IGT, MAP(c, ORTHANT_IADD, rest, MAP(c, ORTHANT_IAND, units, INT(c, 1))), INT(c, unit / 2));
    return MAP(c, ORTHANT_IMUL, MAP(c, ORTHANT_IADD, units, ort_convert(c, up, ORTHANT_INT)), INT(c, unit));
}

/* Digits work as in NumPy: scale, round, and scale back. */
static ort_val rounded(ort_compiler *c, ort_call *call) {
    enum { MOST_DIGITS = 18 };
    ort_node *x = ort_number(c, call->args[0], ORTHANT_INT),
             *asked = call->count > 1 ? ort_whole_number(c, call->args[1]) : INT(c, 0);
    int64_t digits = asked->value.i, unit = 1;
    if (!ort_is_constant(asked) || digits > MOST_DIGITS || digits < -MOST_DIGITS)
        ort_refuse(c, "scale it yourself: round(x * scale) / scale",
                   "round() takes a constant number of digits, from -%d to %d", MOST_DIGITS, MOST_DIGITS);
    for (int64_t i = 0; i < llabs(digits); i++) unit *= 10;
    ort_node *scale = FLOAT(c, (double)unit);
    if (x->type == ORTHANT_INT) x = digits < 0 ? round_int(c, x, unit) : x;
    else if (!digits) x = MAP(c, (ort_map_op)call->variant, x);
    else
        x = MAP(c, digits > 0 ? ORTHANT_FDIV : ORTHANT_FMUL,
                MAP(c, ORTHANT_RINT, MAP(c, digits > 0 ? ORTHANT_FMUL : ORTHANT_FDIV, x, scale)), scale);
    return ort_scalar_value(c, x, call->args[0]->fault);
}

static ort_val to_int(ort_compiler *c, ort_call *call) {
    ort_node *x = ort_number(c, call->args[0], ORTHANT_INT), *fault = call->args[0]->fault;
    if (x->type == ORTHANT_INT) return ort_scalar_value(c, x, fault);
    ort_node *fits =
        MAP(c, ORTHANT_AND, MAP(c, ORTHANT_FGE, x, FLOAT(c, -0x1p63)), MAP(c, ORTHANT_FLT, x, FLOAT(c, 0x1p63)));
    ort_node *unfit = ort_fault(c, MAP(c, ORTHANT_NOT, fits), "int() of NaN, of infinity or of a float beyond 64 bits",
                                "test it with isfinite(), or use floor(), which gives a float");
    return ort_scalar_value(c, MAP(c, ORTHANT_FLOAT_TO_INT, x), ort_first_fault(c, fault, unfit));
}

static ort_val to_float(ort_compiler *c, ort_call *call) {
    ort_val v = call->args[0];
    if (!ort_is_known(v) || !ort_is_text(v)) return ort_scalar_value(c, float_argument(c, call, 0), v->fault);
    const char *text = ort_string_text(v->node->value.s);
    char *end;
    double value = strtod(text, &end);
    if (end == text || *end) ort_refuse(c, "float(\"inf\") and float(\"1.5\") will do", "'%s' is not a number", text);
    return ort_scalar_value(c, FLOAT(c, value), NULL);
}

static ort_val to_bool(ort_compiler *c, ort_call *call) { return ort_truth(c, call->args[0]); }

static ort_val convert_angle(ort_compiler *c, ort_call *call) {
    return ort_scalar_value(
        c, MAP(c, ORTHANT_FMUL, float_argument(c, call, 0), FLOAT(c, call->variant ? 180 / M_PI : M_PI / 180)),
        call->args[0]->fault);
}

static ort_val classify(ort_compiler *c, ort_call *call) {
    ort_node *x = float_argument(c, call, 0);
    return ort_scalar_value(
        c, call->variant ? MAP(c, ORTHANT_FLT, MAP(c, ORTHANT_FABS, x), FLOAT(c, INFINITY)) : MAP(c, ORTHANT_FNE, x, x),
        call->args[0]->fault);
}

const ort_builtin ort_number_functions[] = {
    {"abs", absolute, 1, 1, 0, "x"},
    {"round", rounded, 1, 2, ORTHANT_RINT, "x, digits"},
    {"floor", rounded, 1, 1, ORTHANT_FLOOR, "x"},
    {"ceil", rounded, 1, 1, ORTHANT_CEIL, "x"},
    {"int", to_int, 1, 1, 0, "x"},
    {"float", to_float, 1, 1, 0, "x"},
    {"bool", to_bool, 1, 1, 0, "x"},
    {"sqrt", on_floats, 1, 1, ORTHANT_SQRT, "x"},
    {"exp", on_floats, 1, 1, ORTHANT_EXP, "x"},
    {"log", on_floats, 1, 1, ORTHANT_LOG, "x"},
    {"log10", on_floats, 1, 1, ORTHANT_LOG10, "x"},
    {"sin", on_floats, 1, 1, ORTHANT_SIN, "x"},
    {"cos", on_floats, 1, 1, ORTHANT_COS, "x"},
    {"tan", on_floats, 1, 1, ORTHANT_TAN, "x"},
    {"asin", on_floats, 1, 1, ORTHANT_ASIN, "x"},
    {"acos", on_floats, 1, 1, ORTHANT_ACOS, "x"},
    {"atan", on_floats, 1, 1, ORTHANT_ATAN, "x"},
    {"atan2", on_floats, 2, 2, ORTHANT_ATAN2, "y, x"},
    {"sinh", on_floats, 1, 1, ORTHANT_SINH, "x"},
    {"cosh", on_floats, 1, 1, ORTHANT_COSH, "x"},
    {"tanh", on_floats, 1, 1, ORTHANT_TANH, "x"},
    {"asinh", on_floats, 1, 1, ORTHANT_ASINH, "x"},
    {"hypot", on_floats, 2, 2, ORTHANT_HYPOT, "x, y"},
    {"radians", convert_angle, 1, 1, false, "x"},
    {"degrees", convert_angle, 1, 1, true, "x"},
    {"isnan", classify, 1, 1, false, "x"},
    {"isfinite", classify, 1, 1, true, "x"},
    {0},
};
