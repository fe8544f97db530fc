#include "compile/values.h"

#include <float.h>
#include <math.h>

ort_precision ort_precision_of(ort_val scalar) {
    return !scalar->precision && ort_is_constant(scalar->node) ? ORTHANT_FROM_CONSTANTS : scalar->precision;
}

static bool fits_float32(ort_val scalar) {
    const ort_node *x = scalar->node;
    if (!ort_is_constant(x)) return scalar->precision == ORTHANT_FROM_FLOAT32 || scalar->fits_float32;
    if (x->type != ORTHANT_FLOAT) return x->value.i >= -(1 << FLT_MANT_DIG) && x->value.i <= 1 << FLT_MANT_DIG;
    return isnan(x->value.f) || (float)x->value.f == x->value.f;
}

bool ort_is_float32(ort_val scalar) { return scalar->precision & ORTHANT_FROM_FLOAT32 && fits_float32(scalar); }

ort_val ort_one_of(ort_compiler *c, ort_node *node, ort_node *fault, const ort_val *choices, size_t count) {
    ort_precision all = ort_precision_of(choices[0]);
    bool fits = fits_float32(choices[0]);
    for (size_t i = 1; all && i < count; i++) {
        fits &= fits_float32(choices[i]);
        ort_precision next = ort_precision_of(choices[i]);
        all = next ? all | next : ORTHANT_FULL_PRECISION;
    }
    return ort_value_make(
        c, &(ort_value){ORTHANT_VALUE_SCALAR, fault, node, .precision = all, .fits_float32 = all && fits});
}

ort_val ort_choose_scalar(ort_compiler *c, ort_node *test, ort_val yes, ort_val no) {
    if (yes->clock && no->clock && yes->clock->calendar == no->clock->calendar) {
        ort_value time = {ORTHANT_VALUE_SCALAR, .node = MAP(c, ORTHANT_SELECT, test, yes->node, no->node),
                          .clock = yes->clock};
        if (yes->middle || no->middle)
            time.middle = MAP(c, ORTHANT_SELECT, test, ort_date_node(yes), ort_date_node(no));
        return ort_value_make(c, &time);
    }
    if (!ort_is_scalar(yes) || !ort_is_scalar(no) || ort_is_text(yes) != ort_is_text(no) || yes->clock || no->clock)
        return NULL;
    ort_type type = ORTHANT_MAX(yes->node->type, no->node->type);
    ort_node *a = ort_convert(c, yes->node, type), *b = ort_convert(c, no->node, type);
    return ort_one_of(c, MAP(c, type == ORTHANT_BOOL ? ORTHANT_SELECT_BOOL : ORTHANT_SELECT, test, a, b), NULL,
                      (ort_val[]){yes, no}, 2);
}

bool ort_compare_as_float32(ort_val a, ort_val b) {
    ort_precision first = ort_precision_of(a), second = ort_precision_of(b);
    return first && second && (first | second) == (ORTHANT_FROM_FLOAT32 | ORTHANT_FROM_CONSTANTS);
}

ort_node *ort_as_float32(ort_compiler *c, ort_val number) {
    ort_node *x = ort_convert(c, number->node, ORTHANT_FLOAT);
    return number->precision == ORTHANT_FROM_FLOAT32 ? x : MAP(c, ORTHANT_TO_FLOAT32, x);
}
