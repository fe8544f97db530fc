/* Arithmetic, on numbers and on what else takes + and -. */
#include <string.h>

#include "compile/operations.h"

static const char itemwise_hint[] = "for each item, write a comprehension: [j.pt * 2 for j in Jet]";

ort_val ort_unary(ort_compiler *c, ort_operator op, ort_val a) {
    if (op == ORTHANT_LOGICAL_NOT) return ort_scalar_value(c, MAP(c, ORTHANT_NOT, ort_truth(c, a)->node), a->fault);
    if (op == ORTHANT_INVERT && ort_is_scalar(a) && a->node->type == ORTHANT_BOOL)
        ort_refuse(c, "write `not x`", "'~' of a bool is -1 or -2, and always true");
    if (op == ORTHANT_INVERT)
        return ort_scalar_value(c, MAP(c, ORTHANT_IXOR, ort_whole_number(c, a), INT(c, -1)), a->fault);
    ort_node *x = ort_number(c, a, ORTHANT_INT);
    if (op == ORTHANT_MINUS)
        x = x->type == ORTHANT_FLOAT ? MAP(c, ORTHANT_FNEG, x) : MAP(c, ORTHANT_IMUL, x, INT(c, -1));
    return ort_one_of(c, x, a->fault, &a, 1);
}

static ort_node *int_fault(ort_compiler *c, ort_operator op, ort_node *y) {
    if (op == ORTHANT_FLOOR_DIVIDE || op == ORTHANT_MODULO)
        return ort_fault(c, MAP(c, ORTHANT_IEQ, y, INT(c, 0)), "integer division or modulo by zero",
                         "guard it with an `if`, or divide with /");
    if (op == ORTHANT_POWER)
        return ort_fault(c, MAP(c, ORTHANT_ILT, y, INT(c, 0)), "an int to a negative power is not an int",
                         "write the base as a float: 2.0 ** n");
    if (op == ORTHANT_SHIFT_LEFT || op == ORTHANT_SHIFT_RIGHT)
        return ort_fault(c, MAP(c, ORTHANT_ILT, y, INT(c, 0)), "negative shift count", "guard it with an `if`");
    return NULL;
}

static ort_val on_numbers(ort_compiler *c, ort_operator op, ort_val a, ort_val b) {
    static const ort_map_op ops[][3] = {
        /* for bools, ints and floats */
        [ORTHANT_PLUS] = {ORTHANT_NONE, ORTHANT_IADD, ORTHANT_FADD},
        [ORTHANT_MINUS] = {ORTHANT_NONE, ORTHANT_ISUB, ORTHANT_FSUB},
        [ORTHANT_TIMES] = {ORTHANT_NONE, ORTHANT_IMUL, ORTHANT_FMUL},
        [ORTHANT_DIVIDE] = {ORTHANT_NONE, ORTHANT_NONE, ORTHANT_FDIV},
        [ORTHANT_FLOOR_DIVIDE] = {ORTHANT_NONE, ORTHANT_IFLOORDIV, ORTHANT_FFLOORDIV},
        [ORTHANT_MODULO] = {ORTHANT_NONE, ORTHANT_IMOD, ORTHANT_FMOD},
        [ORTHANT_POWER] = {ORTHANT_NONE, ORTHANT_IPOW, ORTHANT_FPOW},
        [ORTHANT_BIT_AND] = {ORTHANT_AND, ORTHANT_IAND},
        [ORTHANT_BIT_OR] = {ORTHANT_OR, ORTHANT_IOR},
        [ORTHANT_BIT_XOR] = {ORTHANT_XOR, ORTHANT_IXOR},
        [ORTHANT_SHIFT_LEFT] = {ORTHANT_NONE, ORTHANT_SHL},
        [ORTHANT_SHIFT_RIGHT] = {ORTHANT_NONE, ORTHANT_SHR},
    };
    ort_type type = ORTHANT_MAX(a->node->type, b->node->type);
    if (op == ORTHANT_POWER && ort_is_constant(b->node) && b->node->value.i < 0) type = ORTHANT_FLOAT;
    while (type < ORTHANT_FLOAT && !ops[op][type]) type++;
    if (!ops[op][type])
        ort_refuse(c,
                   *ort_operator_texts[op] == '^' ? "a power is written x ** 2"
                                                  : "for conditions write `and` and `or`: a > 1 and b > 0",
                   "'%s' takes ints, not floats", ort_operator_texts[op]);
    ort_node *x = ort_convert(c, a->node, type), *y = ort_convert(c, b->node, type),
             *fault = ort_first_fault(c, a->fault, b->fault);
    if (type == ORTHANT_INT) fault = ort_first_fault(c, fault, int_fault(c, op, y));
    bool squares = op == ORTHANT_POWER && y == ort_convert(c, INT(c, 2), type);
    ort_node *result = squares ? MAP(c, ops[ORTHANT_TIMES][type], x, x) : MAP(c, ops[op][type], x, y);
    bool of_constants = ort_precision_of(a) == ORTHANT_FROM_CONSTANTS && ort_precision_of(b) == ORTHANT_FROM_CONSTANTS;
    ort_precision precision = of_constants ? ORTHANT_FROM_CONSTANTS : ORTHANT_FULL_PRECISION;
    return ort_value_make(c, &(ort_value){ORTHANT_VALUE_SCALAR, fault, result, .precision = precision});
}

static bool columns_of_one_collection(ort_val a, ort_val b) {
    if (a->kind != ORTHANT_VALUE_SPAN || b->kind != ORTHANT_VALUE_SPAN || !a->name || !b->name || a->pool != b->pool ||
        !ort_is_scalar(a->inner))
        return false;
    size_t prefix = strcspn(a->name, "_");
    return strncmp(a->name, b->name, prefix + 1) == 0;
}

static ort_val join_texts(ort_compiler *c, ort_val a, ort_val b) {
    if (!ort_is_known(a) || !ort_is_known(b))
        ort_refuse(c, "to group by both, write by=(a, b)", "only constant strings can be joined");
    const ort_string *first = a->node->value.s, *second = b->node->value.s;
    size_t split = ort_string_size(first), size = split + ort_string_size(second);
    char *text = ort_graph_allocate(&c->graph, size);
    memcpy(text, ort_string_text(first), split);
    memcpy(text + split, ort_string_text(second), size - split);
    return ort_text_value(c, text, size);
}

ort_val ort_binary(ort_compiler *c, ort_operator op, ort_val a, ort_val b) {
    if (a->untyped || b->untyped) return a->untyped ? a : ort_taint(c, b, a->fault);
    if (ort_is_number(a) && ort_is_number(b)) return on_numbers(c, op, a, b);
    if (a->kind == ORTHANT_VALUE_VECTOR && b->kind == ORTHANT_VALUE_VECTOR && op <= ORTHANT_MINUS) {
        ort_val *parts = ort_values_make(c, a->count);
        for (size_t i = 0; i < a->count; i++) parts[i] = on_numbers(c, op, a->items[i], b->items[i]);
        return ort_taint(c, ort_items_value(c, ORTHANT_VALUE_VECTOR, parts, a->count),
                         ort_first_fault(c, a->fault, b->fault));
    }
    if (op == ORTHANT_PLUS && ort_is_text(a) && ort_is_text(b)) return join_texts(c, a, b);
    if (op == ORTHANT_PLUS && ort_is_sequence(a) && ort_is_sequence(b) && ort_is_list(a) == ort_is_list(b)) {
        if (columns_of_one_collection(a, b))
            ort_refuse(c, "to add them for each item, write [j.pt + j.eta for j in Jet]",
                       "'+' would put two columns of one collection end to end");
        return ort_join(c, a, b);
    }
    const char *hint = "the two sides need types that go together";
    if (ort_is_sequence(a) || ort_is_sequence(b)) hint = itemwise_hint;
    else if (ort_is_record(a) || ort_is_record(b)) hint = "take a field such as .pt, or add four-vectors: p4(a, b)";
    ort_refuse(c, hint, "'%s' cannot take %s and %s", ort_operator_texts[op], ort_describe(c, a), ort_describe(c, b));
}
