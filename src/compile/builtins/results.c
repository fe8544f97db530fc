/* The arguments of the calls that fill results. */
#include <math.h>
#include <string.h>

#include "compile/evaluation.h"
#include "compile/grids/grids.h"
#include "compile/operations/fill.h"

static void require(ort_compiler *c, ort_val v) {
    if (!c->unreached) ort_require(c, v->fault, c->here.domain);
}

static const char *attributes_of(ort_val v) { return v->origin ? v->origin->attributes : NULL; }

static double known_number(ort_compiler *c, ort_val v, const char *what) {
    if (!ort_is_known(v) || !ort_is_number(v))
        ort_refuse(c, "they cannot depend on the data", "%s must be constant numbers", what);
    return ort_number(c, v, ORTHANT_FLOAT)->value.f;
}

static double *known_numbers(ort_compiler *c, ort_val list, const char *what) {
    double *numbers = ort_graph_allocate(&c->graph, list->count * sizeof *numbers);
    for (size_t i = 0; i < list->count; i++) numbers[i] = known_number(c, list->items[i], what);
    return numbers;
}

static const char bins_hint[] = "bins are a tuple (n, low, high) or a list of edges";

static _Noreturn void refuse_bins(ort_compiler *c) {
    ort_graph_refuse_limit(&c->graph, "use fewer or wider bins", "the histogram is past the limit of %d bins",
                           ORTHANT_MAX_BINS);
}

static ort_axis even_axis(ort_compiler *c, ort_val bins) {
    const double *given = known_numbers(c, bins, "bins");
    if (bins->items[0]->node->type != ORTHANT_INT || given[0] < 1)
        ort_refuse(c, bins_hint, "the number of bins must be an int of 1 or more");
    if (given[0] > ORTHANT_MAX_BINS) refuse_bins(c);
    double n = given[0];
    /* Less effort than other memory is, so that a query can reach its limit on bins. */
    ort_graph_spend(&c->graph, (uint64_t)n / 8);
    double *edges = ort_trap_memory(c->graph.trap, ort_arena_zeroed(c->graph.arena, ((size_t)n + 1) * sizeof *edges));
    for (size_t i = 0; i <= (size_t)n; i++) edges[i] = (given[1] * (n - (double)i) + given[2] * (double)i) / n;
    return (ort_axis){.bins = (size_t)n, .edges = edges};
}

static ort_axis axis_of(ort_compiler *c, ort_val bins) {
    ort_axis axis;
    if (bins->kind == ORTHANT_VALUE_TUPLE && bins->count == 3) axis = even_axis(c, bins);
    else if (bins->kind == ORTHANT_VALUE_FIXED && bins->count > 1)
        axis = (ort_axis){.bins = bins->count - 1, .edges = known_numbers(c, bins, "bin edges")};
    else ort_refuse(c, bins_hint, "expected constant bins, found %s", ort_describe(c, bins));
    for (size_t i = 0; i < axis.bins; i++)
        if (!(axis.edges[i] < axis.edges[i + 1]))
            ort_refuse(c, bins_hint, "bin edges must increase, but %g is followed by %g", axis.edges[i],
                       axis.edges[i + 1]);
    return ort_axis_over(axis.edges, axis.bins);
}

static void take_axes(ort_compiler *c, const ort_call *call, ort_result_spec *spec) {
    if (call->count % 2 == 0)
        ort_refuse(c, "write hist(name, x, (n, low, high))", "each value of a histogram needs its bins");
    double bins = 1;
    spec->value_count = call->count / 2;
    for (size_t i = 0; i < spec->value_count; i++) {
        ort_point_at(c, call, 2 + 2 * i);
        spec->axes[i] = axis_of(c, call->args[2 + 2 * i]);
        if ((bins *= (double)spec->axes[i].bins) > ORTHANT_MAX_BINS) refuse_bins(c);
    }
}

static void take_levels(ort_compiler *c, const ort_call *call, ort_result_spec *spec) {
    static const char hint[] = "write quantiles(name, x, [0.5, 0.9])";
    ort_point_at(c, call, 2);
    if (!ort_is_unrolled(call->args[2]) || !call->args[2]->count)
        ort_refuse(c, hint, "the levels must be a list of constants");
    spec->levels = known_numbers(c, call->args[2], "levels");
    spec->level_count = call->args[2]->count;
    for (size_t i = 0; i < spec->level_count; i++)
        if (!(spec->levels[i] >= 0 && spec->levels[i] <= 1))
            ort_refuse(c, hint, "level %g is not between 0 and 1", spec->levels[i]);
}

static const ort_syntax *named_syntax(const ort_call *call, const char *name) {
    for (size_t i = call->count; i < call->syntax->count; i++)
        if (strcmp(call->syntax->items[i]->text, name) == 0) return call->syntax->items[i]->a;
    return call->syntax;
}

static bool is_condition(const ort_syntax *e) {
    return e->kind == ORTHANT_SYNTAX_COMPARE || e->kind == ORTHANT_SYNTAX_IF ||
           (e->kind == ORTHANT_SYNTAX_UNARY && e->op == ORTHANT_LOGICAL_NOT);
}

/* The last name in the text of an expression, called names and conditions aside. */
static void find_last_identifier(const ort_syntax *e, const ort_syntax **last) {
    if (!e || is_condition(e)) return;
    bool quoted_name =
        e->kind == ORTHANT_SYNTAX_INDEX && e->b->kind == ORTHANT_SYNTAX_LITERAL && e->b->type == ORTHANT_STR;
    const ort_syntax *named = quoted_name                                                             ? e->b
                              : e->kind == ORTHANT_SYNTAX_NAME || e->kind == ORTHANT_SYNTAX_ATTRIBUTE ? e
                                                                                                      : NULL;
    if (named && (!*last || named->at > (*last)->at)) *last = named;
    if (e->kind != ORTHANT_SYNTAX_CALL && e->kind != ORTHANT_SYNTAX_CONDITIONAL) find_last_identifier(e->a, last);
    find_last_identifier(e->b, last);
    find_last_identifier(e->c, last);
    for (size_t i = 0; i < e->count; i++) find_last_identifier(e->items[i], last);
}

static const char *key_name(ort_compiler *c, const ort_syntax *e, const ort_result_spec *spec, size_t position) {
    const ort_syntax *last = NULL;
    find_last_identifier(e, &last);
    const char *name = last ? last->text : "key";
    for (size_t i = 0; i < position; i++)
        if (strcmp(spec->keys[i].name, name) == 0) return ort_print(c, "%s_%zu", name, position + 1);
    return name;
}

static void take_keys(ort_compiler *c, ort_call *call, ort_result_spec *spec, ort_fill *fill) {
    ort_val by = ort_take_named(call, "by");
    if (!by) return;
    const ort_syntax *syntax = named_syntax(call, "by");
    bool named = by->kind == ORTHANT_VALUE_DICT, several = by->kind == ORTHANT_VALUE_TUPLE;
    c->graph.at = syntax->at;
    spec->key_count = named ? by->count / 2 : several ? by->count : 1;
    if (!spec->key_count || spec->key_count > ORTHANT_MAX_KEYS)
        ort_refuse(c, "pack several keys into one int", "by= takes from 1 to the limit of %d keys", ORTHANT_MAX_KEYS);
    for (size_t i = 0; i < spec->key_count; i++) {
        ort_val key = named ? ort_item(c, by, 2 * i + 1) : several ? ort_item(c, by, i) : by;
        if (!ort_is_scalar(key))
            ort_refuse(c, "several keys go in a tuple; for a key of each item, fill the result in a loop",
                       "a key must be a number or a string, not %s", ort_describe(c, key));
        const ort_syntax *own = !several ? syntax : syntax->kind == ORTHANT_SYNTAX_TUPLE ? syntax->items[i] : NULL;
        spec->keys[i] =
            (ort_named_type){named ? ort_known_text(c, by->items[2 * i], "a key's name") : key_name(c, own, spec, i),
                             key->node->type,
                             0,
                             attributes_of(key),
                             key->clock,
                             key->untyped};
        fill->keys[i] = key->node;
        require(c, key);
    }
}

/* Lists among the values are looped over together, and the rest repeated. */
static void take_values(ort_compiler *c, const ort_call *call, ort_result_spec *spec, ort_fill *fill) {
    size_t stride = spec->kind == ORTHANT_RESULT_HIST ? 2 : 1;
    ort_val values[ORTHANT_MAX_AXES], first_list = NULL;
    for (size_t i = 0; i < spec->value_count; i++) {
        ort_point_at(c, call, 1 + i * stride);
        require(c, values[i] = call->args[1 + i * stride]);
        spec->labels[i] = ort_label_of(c, call->syntax->items[1 + i * stride], values[i]);
        if (!ort_is_sequence(values[i])) continue;
        ort_val list = ort_dense(c, values[i]);
        if (!first_list) first_list = list;
        require(c, ort_taint(c, list,
                             ort_fault(c, MAP(c, ORTHANT_INE, list->node, first_list->node),
                                       "the lists have different lengths",
                                       "fill the result in a loop over pairs of items")));
        values[i] = list == first_list ? list->inner : ort_items_along(c, list, first_list->pool, ORTHANT_NARROWS);
    }
    if (first_list) ort_enter_loop(c, first_list);
    for (size_t i = 0; i < spec->value_count; i++) {
        ort_point_at(c, call, 1 + i * stride);
        fill->values[i] = ort_number(c, values[i], ORTHANT_INT);
        if (first_list) require(c, values[i]);
    }
    if (spec->value_count) spec->attributes = attributes_of(values[0]);
    spec->of_ints = spec->kind == ORTHANT_RESULT_STATS && fill->values[0]->type == ORTHANT_INT;
}

static void take_field(ort_compiler *c, const char *name, ort_val v, ort_result_spec *spec, ort_fill *fill) {
    ort_fill_field *field = &fill->fields[spec->field_count];
    ort_node *before = c->here.domain;
    for (require(c, v); ort_is_sequence(v); require(c, v)) {
        if (field->depth == ORTHANT_MAX_LIST_DEPTH)
            ort_graph_refuse_limit(&c->graph, "flatten them", "lists are nested past the limit of %d",
                                   ORTHANT_MAX_LIST_DEPTH);
        v = ort_dense(c, v);
        field->parts[field->depth++] = (ort_input){v->node, c->here.domain};
        c->here.domain = v->pool;
        v = v->inner;
    }
    if (!ort_is_scalar(v))
        ort_refuse(c, "select its fields one by one: pt=jet.pt, or pt=[j.pt for j in Jet]",
                   "column '%s' cannot hold %s", name, ort_describe(c, v));
    field->parts[field->depth] = (ort_input){v->node, c->here.domain};
    spec->fields[spec->field_count++] = (ort_named_type){
        name, v->node->type, field->depth, attributes_of(v), v->clock, v->untyped, .is_float32 = ort_is_float32(v)};
    c->here.domain = before;
}

static void take_top(ort_compiler *c, const ort_call *call, ort_result_spec *spec, ort_fill *fill) {
    ort_point_at(c, call, 1);
    ort_node *kept = ort_whole_number(c, call->args[1]);
    if (!ort_is_constant(kept) || kept->value.i < 1 || kept->value.i > ORTHANT_MAX_TOP)
        ort_refuse(c, "for all the rows, use select()",
                   "top() keeps a constant number of rows, from 1 to the limit of %d", ORTHANT_MAX_TOP);
    spec->kept = (size_t)kept->value.i;
    ort_point_at(c, call, 2);
    ort_number(c, call->args[2], ORTHANT_BOOL);
    take_field(c, "key", call->args[2], spec, fill);
}

static void take_fields(ort_compiler *c, ort_call *call, ort_result_spec *spec, ort_fill *fill) {
    spec->fields = ort_graph_allocate(&c->graph, (call->named_count + 1) * sizeof *spec->fields);
    fill->fields = ort_graph_allocate(&c->graph, (call->named_count + 1) * sizeof *fill->fields);
    if (spec->kind == ORTHANT_RESULT_TOP) take_top(c, call, spec, fill);
    for (size_t i = 0; i < call->named_count; i++) {
        if (!call->names[i] || (spec->kind == ORTHANT_RESULT_TOP && strcmp(call->names[i], "key") == 0)) continue;
        ort_point_at(c, call, call->count + i);
        take_field(c, call->names[i], call->named[i], spec, fill);
        call->names[i] = NULL;
    }
}

static ort_val optional_argument(ort_call *call, size_t position, const char *name) {
    return position < call->count ? call->args[position] : ort_take_named(call, name);
}

static void take_region_value(ort_compiler *c, ort_call *call, ort_result_spec *spec, ort_fill *fill) {
    ort_val x = optional_argument(call, 1, "x");
    ort_point_at(c, call, 1);
    spec->value_count = 1;
    fill->values[0] = x ? ort_number(c, x, ORTHANT_FLOAT) : FLOAT(c, 1);
    if (x) require(c, x);
}

static void take_spell_options(ort_compiler *c, ort_call *call, ort_result_spec *spec) {
    ort_val along = optional_argument(call, 1, "along"), shortest = optional_argument(call, 2, "min_length");
    ort_point_at(c, call, SIZE_MAX);
    spec->along = (unsigned)ort_spell_dimension(c, along ? ort_known_text(c, along, "along=") : NULL);
    ort_node *length = shortest ? ort_whole_number(c, shortest) : INT(c, 1);
    if (!ort_is_constant(length) || length->value.i < 1)
        ort_refuse(c, "write min_length=3", "min_length must be a constant of 1 or more");
    spec->min_length = (size_t)length->value.i;
}

static void take_sort_keys(ort_compiler *c, ort_val value, ort_result_spec *spec, ort_fill *fill) {
    static const char hint[] = "give a number, a string or a tuple of them, as in (run, event) or -MET.pt";
    bool is_tuple = value->kind == ORTHANT_VALUE_TUPLE && value->count;
    if (is_tuple && value->count > ORTHANT_MAX_KEYS)
        ort_graph_refuse_limit(&c->graph, "leave out the last ones", "the keys are past the limit of %d",
                               ORTHANT_MAX_KEYS);
    if (is_tuple) require(c, value);
    for (size_t i = 0; i < (is_tuple ? value->count : 1); i++) {
        ort_val key = is_tuple ? value->items[i] : value;
        if (!ort_is_scalar(key)) ort_refuse(c, hint, "events cannot be sorted by %s", ort_describe(c, key));
        take_field(c, ort_print(c, "key %zu", i + 1), key, spec, fill);
    }
}

static ort_val keep_positive(ort_compiler *c, ort_val value) {
    ort_node *score = ort_number(c, value, ORTHANT_FLOAT);
    ort_enter_branch(c, ort_scalar_value(c, MAP(c, ORTHANT_FGT, score, FLOAT(c, 0)), value->fault), true,
                     ORTHANT_NARROWS);
    return ort_scalar_value(c, score, NULL);
}

void ort_fill_value(ort_compiler *c, const ort_syntax *expression) {
    ort_result_spec spec = {"value", expression->at, ORTHANT_RESULT_VALUE, .space = &c->program->space};
    ort_fill *fill = ort_graph_allocate(&c->graph, sizeof *fill);
    spec.fields = ort_graph_allocate(&c->graph, ORTHANT_MAX_KEYS * sizeof *spec.fields);
    fill->fields = ort_graph_allocate(&c->graph, ORTHANT_MAX_KEYS * sizeof *fill->fields);
    bool selects = c->goal == ORTHANT_GOAL_CONDITION;
    if (selects) ort_enter_branch(c, ort_test(c, expression), true, ORTHANT_NARROWS);
    ort_val value = selects ? ort_bool_value(c, true) : ort_evaluate(c, expression);
    c->graph.at = expression->at;
    if (c->goal == ORTHANT_GOAL_SCORE) value = keep_positive(c, value);
    if (c->goal == ORTHANT_GOAL_KEYS) take_sort_keys(c, value, &spec, fill);
    else take_field(c, spec.name, value, &spec, fill);
    ort_add_fill(c, &spec, fill);
}

static ort_val fill_result(ort_compiler *c, ort_call *call) {
    if (!call->syntax) ort_refuse(c, "write key=lambda j: j.pt", "a result is no key");
    if (c->goal != ORTHANT_GOAL_RESULTS)
        ort_refuse(c, "its last line is its value; use `orthant query` for results", "this script cannot fill results");
    ort_result_spec spec = {
        .at = call->syntax->at, .kind = (ort_result_kind)call->variant, .space = &c->program->space};
    const ort_result_traits *traits = &ort_result_kinds[spec.kind];
    if (traits->needs_grid && !c->dataset->is_grid)
        ort_refuse(c, "events have no neighbours", "%s() is for grids, and this dataset holds events", call->name);
    ort_fill *fill = ort_graph_allocate(&c->graph, sizeof *fill);
    ort_context before = c->here;
    ort_point_at(c, call, 0);
    spec.name = ort_known_text(c, call->args[0], "a result's name");
    if (spec.kind == ORTHANT_RESULT_HIST) take_axes(c, call, &spec);
    else if (spec.kind == ORTHANT_RESULT_QUANTILES) take_levels(c, call, &spec), spec.value_count = 1;
    else if (!traits->is_ordered) spec.value_count = call->count - 1;
    if (spec.kind != ORTHANT_RESULT_SELECT && spec.kind != ORTHANT_RESULT_REGIONS) take_keys(c, call, &spec, fill);
    ort_val weight = traits->takes_weight ? ort_take_named(call, "weight") : NULL;
    if (weight) {
        c->graph.at = named_syntax(call, "weight")->at;
        fill->weight = ort_number(c, weight, ORTHANT_FLOAT);
        spec.weighted = true;
        require(c, weight);
    }
    if (spec.kind == ORTHANT_RESULT_REGIONS) take_region_value(c, call, &spec, fill);
    else if (spec.kind == ORTHANT_RESULT_SPELLS) take_spell_options(c, call, &spec);
    else if (traits->has_columns) take_fields(c, call, &spec, fill);
    else take_values(c, call, &spec, fill);
    c->graph.at = spec.at;
    ort_add_fill(c, &spec, fill);
    c->here = before;
    return ort_none();
}

const ort_builtin ort_result_functions[] = {
    {"count", fill_result, 1, 1, ORTHANT_RESULT_COUNT, "name, weight=..., by=..."},
    {"total", fill_result, 2, 2, ORTHANT_RESULT_TOTAL, "name, x, weight=..., by=..."},
    {"mean", fill_result, 2, 2, ORTHANT_RESULT_MEAN, "name, x, weight=..., by=..."},
    {"stats", fill_result, 2, 2, ORTHANT_RESULT_STATS, "name, x, weight=..., by=..."},
    {"fit", fill_result, 3, 3, ORTHANT_RESULT_FIT, "name, x, y, weight=..., by=..."},
    {"hist", fill_result, 3, 1 + 2 * ORTHANT_MAX_AXES, ORTHANT_RESULT_HIST,
     "name, x, (n, low, high), weight=..., by=..."},
    {"quantiles", fill_result, 3, 3, ORTHANT_RESULT_QUANTILES, "name, x, [0.5, 0.9], by=..."},
    {"select", fill_result, 1, 1, ORTHANT_RESULT_SELECT, "name, a=..., b=..."},
    {"top", fill_result, 3, 3, ORTHANT_RESULT_TOP, "name, k, key, a=..., by=..."},
    {"regions", fill_result, 1, 2, ORTHANT_RESULT_REGIONS, "name, x=1"},
    {"spells", fill_result, 1, 3, ORTHANT_RESULT_SPELLS, "name, along=\"time\", min_length=1, by=..."},
    {0},
};
