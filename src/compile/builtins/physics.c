/* Four-vectors, angles, and changed copies of records. */
#include <string.h>

#include "compile/evaluation.h"

enum { PARTS = ORTHANT_VECTOR_PARTS };

static const char *const polar[PARTS] = {"pt", "eta", "phi", "mass"};

static ort_val vector_of(ort_compiler *c, ort_node *const *parts, ort_node *fault) {
    ort_val *items = ort_values_make(c, PARTS);
    for (int i = 0; i < PARTS; i++) items[i] = ort_scalar_value(c, parts[i], NULL);
    return ort_taint(c, ort_items_value(c, ORTHANT_VALUE_VECTOR, items, PARTS), fault);
}

static ort_val from_parts(ort_compiler *c, ort_val *given, bool is_polar) {
    ort_node *parts[PARTS], *fault = NULL;
    for (int i = 0; i < PARTS; i++) {
        parts[i] = ort_number(c, given[i], ORTHANT_FLOAT);
        fault = ort_first_fault(c, fault, given[i]->fault);
    }
    if (!is_polar) return vector_of(c, parts, fault);
    ort_node *pt = parts[0], *phi = parts[2], *pz = MAP(c, ORTHANT_FMUL, pt, MAP(c, ORTHANT_SINH, parts[1]));
    return vector_of(c,
                     (ort_node *[]){MAP(c, ORTHANT_FMUL, pt, MAP(c, ORTHANT_COS, phi)),
                                    MAP(c, ORTHANT_FMUL, pt, MAP(c, ORTHANT_SIN, phi)), pz,
                                    MAP(c, ORTHANT_NORM3, pt, pz, parts[3])},
                     fault);
}

static ort_val vector_from(ort_compiler *c, ort_val thing) {
    if (thing->kind == ORTHANT_VALUE_VECTOR) return thing;
    if (!ort_is_record(thing) && !thing->untyped && !c->unreached)
        ort_refuse(c, "name the parts: p4(pt=..., eta=..., phi=..., mass=...)",
                   "p4() takes records, four-vectors or one list of them, not %s", ort_describe(c, thing));
    ort_val fields[PARTS];
    for (int i = 0; i < PARTS; i++) fields[i] = ort_field(c, thing, polar[i]);
    return from_parts(c, fields, true);
}

static ort_val sum_of_list(ort_compiler *c, ort_val list) {
    list = ort_dense(c, list);
    ort_context before = ort_enter_loop(c, list);
    ort_val each = vector_from(c, list->inner);
    c->here = before;
    ort_node *parts[PARTS];
    for (int i = 0; i < PARTS; i++)
        parts[i] = ort_reduce(&c->graph, ORTHANT_REDUCE_FSUM, each->items[i]->node, list->pool, c->here.domain);
    return vector_of(c, parts, ort_first_fault(c, list->fault, ort_fault_in_list(c, each->fault, list->pool)));
}

static ort_val from_named_parts(ort_compiler *c, ort_call *call) {
    bool is_polar = false;
    for (size_t i = 0; i < call->named_count; i++) is_polar |= strcmp(call->names[i], "pt") == 0;
    const char *const *names = is_polar ? polar : ort_vector_parts;
    ort_val given[PARTS];
    for (int i = 0; i < PARTS; i++)
        if (!(given[i] = ort_take_named(call, names[i])))
            ort_refuse(c, "give pt, eta, phi and mass, or px, py, pz and energy", "p4() needs %s=", names[i]);
    return from_parts(c, given, is_polar);
}

static ort_val p4(ort_compiler *c, ort_call *call) {
    if (!call->count) return from_named_parts(c, call);
    ort_val things = call->count == 1 && ort_is_sequence(call->args[0])
                         ? call->args[0]
                         : ort_items_value(c, ORTHANT_VALUE_TUPLE, call->args, call->count);
    if (!ort_is_unrolled(things)) return sum_of_list(c, things);
    ort_node *zero = FLOAT(c, 0);
    ort_val total =
        things->count ? vector_from(c, things->items[0]) : vector_of(c, (ort_node *[]){zero, zero, zero, zero}, NULL);
    for (size_t i = 1; i < things->count; i++)
        total = ort_binary(c, ORTHANT_PLUS, total, vector_from(c, things->items[i]));
    return ort_taint(c, total, things->fault);
}

static ort_val difference(ort_compiler *c, const ort_call *call, const char *field, ort_map_op op) {
    ort_val sides[2];
    for (size_t i = 0; i < 2; i++) {
        ort_point_at(c, call, i);
        sides[i] = call->variant && ort_is_number(call->args[i]) ? call->args[i] : ort_field(c, call->args[i], field);
    }
    return ort_scalar_value(c,
                            MAP(c, op, ort_number(c, sides[0], ORTHANT_FLOAT), ort_number(c, sides[1], ORTHANT_FLOAT)),
                            ort_first_fault(c, sides[0]->fault, sides[1]->fault));
}

static ort_val delta_phi(ort_compiler *c, ort_call *call) { return difference(c, call, "phi", ORTHANT_DELTA_PHI); }

static ort_val delta_r(ort_compiler *c, ort_call *call) {
    ort_val eta = difference(c, call, "eta", ORTHANT_FSUB), phi = delta_phi(c, call);
    return ort_scalar_value(c, MAP(c, ORTHANT_NORM2, eta->node, phi->node), ort_first_fault(c, eta->fault, phi->fault));
}

static ort_val replace(ort_compiler *c, ort_call *call) {
    ort_val record = call->args[0], *items = ort_values_make(c, 2 * call->named_count);
    if (!ort_is_record(record))
        ort_refuse(c, "for each of a list, write [replace(j, pt=...) for j in Jet]", "replace() takes a record, not %s",
                   ort_describe(c, record));
    for (size_t i = 0; i < call->named_count; i++) {
        items[2 * i] = ort_text_value(c, call->names[i], strlen(call->names[i]));
        items[2 * i + 1] = call->named[i];
        call->names[i] = NULL;
    }
    return ort_value_make(c, &(ort_value){ORTHANT_VALUE_REPLACED, record->fault, .inner = record, .items = items,
                                          .count = 2 * call->named_count});
}

const ort_builtin ort_physics_functions[] = {
    {"p4", p4, 0, SIZE_MAX, 0, "record, ..."},
    {"delta_phi", delta_phi, 2, 2, true, "a, b"},
    {"delta_r", delta_r, 2, 2, false, "a, b"},
    {"replace", replace, 1, 1, 0, "record, field=value, ..."},
    {0},
};
