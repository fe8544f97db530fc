/* What a plot can call the input of a result. */
#include <string.h>

#include "compile/evaluation.h"
#include "compile/grids/grids.h"

/* `MET.pt` and `row.MET.pt` give "MET_pt", and `row` itself "". NULL if it does not start from the row or a column. */
static const char *column_name(ort_compiler *c, const ort_syntax *e) {
    if (e->kind == ORTHANT_SYNTAX_NAME) {
        const ort_binding *local = ort_lookup(c, c->frame, e->text);
        if (local) return local->value->kind == ORTHANT_VALUE_ROW ? "" : NULL;
        return strcmp(e->text, "row") == 0 ? "" : e->text;
    }
    const char *before = e->kind == ORTHANT_SYNTAX_ATTRIBUTE ? column_name(c, e->a) : NULL;
    return before ? ort_print(c, "%s%s%s", before, *before ? "_" : "", e->text) : NULL;
}

ort_named_type ort_label_of(ort_compiler *c, const ort_syntax *expression, ort_val value) {
    bool is_named = expression->kind == ORTHANT_SYNTAX_NAME || expression->kind == ORTHANT_SYNTAX_ATTRIBUTE;
    ort_named_type label = {is_named ? expression->text : NULL,
                            .attributes = value->origin ? value->origin->attributes : NULL};
    const char *name = c->dataset->is_grid || c->unreached ? NULL : column_name(c, expression);
    const ort_column *column = name ? ort_column_by_name(c, c->dataset, name) : NULL;
    if (column) label = (ort_named_type){name, .attributes = ort_print(c, "%s", column->attributes)};
    return label;
}
