/* Making values, and asking them for a type. */
#include <string.h>

#include "compile/values.h"

ort_val ort_value_make(ort_compiler *c, const ort_value *model) {
    ort_value *v = ort_graph_allocate(&c->graph, sizeof *v);
    *v = *model;
    if (!v->memo && (ort_is_record(v) || v->kind == ORTHANT_VALUE_MERGED))
        v->memo = ort_graph_allocate(&c->graph, sizeof(void *));
    return v;
}

ort_val *ort_values_make(ort_compiler *c, size_t count) {
    return ort_graph_allocate(&c->graph, count * sizeof(void *));
}

ort_val ort_scalar_value(ort_compiler *c, ort_node *node, ort_node *fault) {
    return ort_value_make(c, &(ort_value){ORTHANT_VALUE_SCALAR, .fault = fault, .node = node});
}

ort_val ort_bool_value(ort_compiler *c, bool value) { return ort_scalar_value(c, ort_bool(&c->graph, value), NULL); }

ort_val ort_items_value(ort_compiler *c, ort_value_kind kind, ort_val *items, size_t count) {
    return ort_value_make(c, &(ort_value){kind, .items = items, .count = count});
}

ort_val ort_text_value(ort_compiler *c, const char *text, size_t size) {
    ort_scalar string;
    ort_graph_spend(&c->graph, size / 16);
    ort_trap_memory(c->graph.trap, ort_strings_intern(&c->program->strings, text, size, &string.s) ? c : NULL);
    return ort_scalar_value(c, ort_constant(&c->graph, ORTHANT_STR, string), NULL);
}

const void *ort_intern_bytes(ort_compiler *c, const void *bytes, size_t size) {
    return ort_text_value(c, bytes, size)->node->value.s->text;
}

ort_val ort_none(void) {
    static const ort_value none = {.kind = ORTHANT_VALUE_NONE};
    return &none;
}

static const char *noun(ort_val v) {
    if (ort_is_scalar(v)) return v->clock ? "time" : ort_type_name(v->node->type);
    if (ort_is_list(v)) return "list";
    if (ort_is_record(v)) return "record";
    switch (v->kind) {
    case ORTHANT_VALUE_VECTOR: return "four-vector";
    case ORTHANT_VALUE_DICT: return "dict";
    case ORTHANT_VALUE_TUPLE: return "tuple";
    case ORTHANT_VALUE_ROW: return "row";
    case ORTHANT_VALUE_CELL: return "cell";
    default: return "function";
    }
}

const char *ort_describe(ort_compiler *c, ort_val v) {
    if (v->kind == ORTHANT_VALUE_NONE) return "None";
    if (v->kind == ORTHANT_VALUE_SPAN && v->inner->kind != ORTHANT_VALUE_NONE)
        return ort_print(c, "a list of %ss", noun(v->inner));
    return ort_print(c, "%s %s", *noun(v) == 'i' ? "an" : "a", noun(v));
}

ort_node *ort_convert(ort_compiler *c, ort_node *x, ort_type to) {
    if (x->type == ORTHANT_BOOL && to > ORTHANT_BOOL) x = MAP(c, ORTHANT_BOOL_TO_INT, x);
    return x->type == ORTHANT_INT && to == ORTHANT_FLOAT ? MAP(c, ORTHANT_INT_TO_FLOAT, x) : x;
}

ort_node *ort_number(ort_compiler *c, ort_val v, ort_type least) {
    if (ort_is_number(v)) return ort_convert(c, v->node, least);
    const char *hint = "only a bool, an int or a float will do";
    if (ort_is_sequence(v))
        hint = "take the items one at a time, as in [j.pt * 2 for j in Jet], or reduce them with sum, max or len";
    else if (ort_is_record(v) || v->kind == ORTHANT_VALUE_VECTOR) hint = "take one of its fields, such as .pt";
    if (v->clock) hint = "take one of its fields, such as .year or .dayofyear";
    if (v->kind == ORTHANT_VALUE_CELL) hint = "take one of its variables, as in row.shift(time=-1).tas";
    ort_refuse(c, hint, "expected a number, found %s", ort_describe(c, v));
}

ort_node *ort_whole_number(ort_compiler *c, ort_val v) {
    ort_node *x = ort_number(c, v, ORTHANT_INT);
    if (x->type != ORTHANT_INT) ort_refuse(c, "convert it with int()", "expected an int, found a float");
    return x;
}

const char *ort_known_text(ort_compiler *c, ort_val v, const char *what) {
    if (!ort_is_known(v) || !ort_is_text(v))
        ort_refuse(c, "write it in quotes; an f-string of constants will do", "%s must be a constant string", what);
    const char *text = ort_string_text(v->node->value.s);
    if (strlen(text) != ort_string_size(v->node->value.s))
        ort_refuse(c, "take the \\0 out", "%s cannot hold a NUL", what);
    return text;
}

ort_lookup_table *ort_new_table(ort_compiler *c, size_t count) {
    ort_lookup_table *table = ort_graph_allocate(&c->graph, sizeof *table + count * sizeof *table->items);
    table->count = count;
    return table;
}

ort_node *ort_table_node(ort_compiler *c, const ort_lookup_table *table) {
    const void *interned = ort_intern_bytes(c, table, sizeof *table + table->count * sizeof *table->items);
    return ort_constant(&c->graph, ORTHANT_INT, (ort_scalar){.p = interned});
}

int ort_by_bits(const void *a, const void *b) {
    int64_t x = ((const ort_scalar *)a)->i, y = ((const ort_scalar *)b)->i;
    return (x > y) - (x < y);
}

ort_node *ort_table_of(ort_compiler *c, ort_val *items, size_t count, ort_type type) {
    for (size_t i = 0; i < count; i++)
        if (!ort_is_known(items[i]) || items[i]->clock || items[i]->untyped ||
            ort_is_text(items[i]) != (type == ORTHANT_STR))
            return NULL;
    if (!count) return NULL;
    ort_lookup_table *table = ort_new_table(c, count);
    for (size_t i = 0; i < count; i++) table->items[i] = ort_convert(c, items[i]->node, type)->value;
    return ort_table_node(c, table);
}

ort_node *ort_length(ort_compiler *c, ort_val list) {
    return ort_is_unrolled(list) ? INT(c, (int64_t)list->count) : list->node;
}

ort_val ort_truth(ort_compiler *c, ort_val v) {
    ort_node *truth;
    if (ort_is_scalar(v) && v->node->type == ORTHANT_BOOL) return v;
    if (ort_is_scalar(v))
        truth = v->node->type == ORTHANT_FLOAT ? MAP(c, ORTHANT_FNE, v->node, FLOAT(c, 0))
                                               : MAP(c, ORTHANT_INE, v->node, INT(c, 0));
    else if (ort_is_sequence(v)) truth = MAP(c, ORTHANT_IGT, ort_length(c, v), INT(c, 0));
    else truth = ort_bool(&c->graph, v->kind == ORTHANT_VALUE_DICT ? v->count > 0 : v->kind != ORTHANT_VALUE_NONE);
    return ort_scalar_value(c, truth, v->fault);
}
