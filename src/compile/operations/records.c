/* Fields: of records, of four-vectors, of the row, and of each item of a list. */
#include <string.h>

#include "compile/operations.h"

const char *const ort_vector_parts[ORTHANT_VECTOR_PARTS] = {"px", "py", "pz", "energy"};

static ort_val choose_field(ort_compiler *c, ort_val choice, const char *field) {
    ort_val yes = ort_find_field(c, choice->inner, field), no = yes ? ort_find_field(c, choice->other, field) : NULL;
    if (!no) return NULL;
    ort_node *before = c->here.domain;
    c->here.domain = choice->domain;
    ort_val chosen = ort_choose(c, choice->items[0], yes, no);
    c->here.domain = before;
    return chosen;
}

static ort_val compute_field(ort_compiler *c, ort_val record, const char *field) {
    if (record->kind == ORTHANT_VALUE_STORED) return ort_stored_field(c, record, field);
    if (record->kind == ORTHANT_VALUE_MOVED) return ort_carry(c, ort_find_field(c, record->inner, field), record->move);
    if (record->kind == ORTHANT_VALUE_CHOICE) return choose_field(c, record, field);
    for (size_t i = 0; i < record->count; i += 2)
        if (strcmp(record->items[i]->node->value.s->text, field) == 0) return record->items[i + 1];
    return ort_find_field(c, record->inner, field);
}

static ort_val record_field(ort_compiler *c, ort_val record, const char *field) {
    /* A stored field is cheap to read again, and its faults then point at this use of it. */
    if (record->kind == ORTHANT_VALUE_STORED) return compute_field(c, record, field);
    for (const ort_memo *memo = *record->memo; memo; memo = memo->next)
        if (strcmp(memo->name, field) == 0) return memo->value;
    ort_val value = compute_field(c, record, field);
    ort_memo *memo = ort_graph_allocate(&c->graph, sizeof *memo);
    *memo = (ort_memo){field, value, *record->memo};
    *record->memo = memo;
    return value;
}

static ort_val field_of_each(ort_compiler *c, ort_val list, const char *field) {
    if (list->kind == ORTHANT_VALUE_SPAN && list->name && list->inner->kind == ORTHANT_VALUE_STORED) {
        ort_val column = ort_read_column(c, ort_print(c, "%s_%s", list->name, field));
        if (column) return ort_taint(c, column, list->fault);
    }
    ort_value each = *(list->kind == ORTHANT_VALUE_JOINED ? ort_spanned(c, list) : list);
    if (each.kind == ORTHANT_VALUE_FIXED) {
        each.items = ort_values_make(c, list->count);
        for (size_t i = 0; i < list->count; i++)
            if (!(each.items[i] = ort_find_field(c, list->items[i], field))) return NULL;
        return ort_value_make(c, &each);
    }
    ort_node *before = c->here.domain;
    c->here.domain = each.pool;
    each.inner = ort_find_field(c, each.inner, field);
    c->here.domain = before;
    each.name = ORTHANT_ORIGIN_FIELD; /* so that `jets.pt + jets.eta` is seen for the slip that it is */
    return each.inner ? ort_value_make(c, &each) : NULL;
}

static ort_val vector_field(ort_compiler *c, ort_val vector, const char *field) {
    for (size_t i = 0; i < ORTHANT_VECTOR_PARTS; i++)
        if (strcmp(field, ort_vector_parts[i]) == 0) return ort_item(c, vector, i);
    ort_node *px = vector->items[ORTHANT_PX]->node, *py = vector->items[ORTHANT_PY]->node,
             *pz = vector->items[ORTHANT_PZ]->node, *value = NULL;
    if (strcmp(field, "pt") == 0) value = MAP(c, ORTHANT_NORM2, px, py);
    if (strcmp(field, "eta") == 0)
        value = MAP(c, ORTHANT_ASINH, MAP(c, ORTHANT_FDIV, pz, MAP(c, ORTHANT_NORM2, px, py)));
    /* Adding 0 turns -0.0 into 0.0, so that no pt means no phi either. */
    if (strcmp(field, "phi") == 0)
        value = MAP(c, ORTHANT_ATAN2, MAP(c, ORTHANT_FADD, py, FLOAT(c, 0)), MAP(c, ORTHANT_FADD, px, FLOAT(c, 0)));
    if (strcmp(field, "mass") == 0) value = MAP(c, ORTHANT_MASS, vector->items[ORTHANT_ENERGY]->node, px, py, pz);
    return value ? ort_scalar_value(c, value, vector->fault) : NULL;
}

ort_val ort_find_field(ort_compiler *c, ort_val v, const char *field) {
    if (v->untyped) return v;
    if (v->kind == ORTHANT_VALUE_ROW && strcmp(field, "file") == 0) {
        ort_val file = ort_read_exact_column(c, ORTHANT_FILE_COLUMN);
        if (file) return file;
    }
    if (v->kind == ORTHANT_VALUE_ROW) return ort_read_column(c, field);
    if (v->kind == ORTHANT_VALUE_CELL) return ort_cell_field(c, v, field);
    if (v->clock) return ort_time_field(c, v, field);
    if (v->kind == ORTHANT_VALUE_VECTOR) return vector_field(c, v, field);
    ort_descend(c);
    if (ort_is_list(v)) return ort_ascend(c, field_of_each(c, v, field));
    ort_val value = ort_is_record(v) ? record_field(c, v, field) : NULL;
    return ort_ascend(c, value ? ort_taint(c, value, v->fault) : NULL);
}

ort_val ort_field(ort_compiler *c, ort_val v, const char *field) {
    ort_val value = ort_find_field(c, v, field);
    return value ? value : ort_unknown_field(c, v, field);
}
