#include "compile/operations/fill.h"

#include <string.h>

#include "compile/grids/grids.h"

static void count_bins(ort_compiler *c, const ort_result_spec *spec) {
    size_t bins = spec->kind == ORTHANT_RESULT_HIST;
    for (size_t i = 0; bins && i < spec->value_count; i++) bins *= spec->axes[i].bins + 2;
    if ((c->bins += bins) > ORTHANT_MAX_QUERY_BINS)
        ort_graph_refuse_limit(&c->graph, "use fewer bins, or several queries",
                               "the histograms together are past the limit of %d bins", ORTHANT_MAX_QUERY_BINS);
}

static size_t find_result(ort_compiler *c, const ort_result_spec *spec) {
    ort_program *program = c->program;
    uint64_t hash = ort_hash_bytes(spec->name, strlen(spec->name)), number;
    for (size_t probe = 0; (number = ort_hashset_next(&c->results, hash, &probe));)
        if (strcmp(program->results[number - 1].name, spec->name) == 0) return number - 1;
    count_bins(c, spec);
    program->results = ort_grow(c, program->results, program->result_count, sizeof *spec);
    c->declared = ort_grow(c, c->declared, program->result_count, sizeof *c->declared);
    program->results[program->result_count++] = *spec;
    ort_trap_memory(c->graph.trap, ort_hashset_add(&c->results, hash, program->result_count) ? c : NULL);
    return program->result_count - 1;
}

static bool same_numbers(const double *a, size_t a_count, const double *b, size_t b_count) {
    size_t same = a == b ? a_count : 0;
    while (same < a_count && same < b_count && a[same] == b[same]) same++;
    return same == a_count && same == b_count;
}

static bool widen(ort_named_type *into, const ort_named_type *other) {
    if (other->untyped && other->depth <= into->depth) return true;
    if (into->untyped && into->depth <= other->depth) {
        const char *name = into->name;
        *into = *other;
        into->name = name;
        return true;
    }
    bool fits = into->depth == other->depth && (into->type == ORTHANT_STR) == (other->type == ORTHANT_STR) &&
                !into->clock == !other->clock && (!into->clock || into->clock->calendar == other->clock->calendar);
    if (into->attributes != other->attributes) into->attributes = NULL;
    if (into->dimension != other->dimension) into->dimension = NULL;
    into->is_float32 &= other->is_float32;
    into->type = ORTHANT_MAX(into->type, other->type);
    return fits;
}

/* Also puts the fill's fields in the order of the first call's. */
static bool widen_fields(ort_compiler *c, ort_result_spec *into, const ort_result_spec *spec, ort_fill *fill) {
    ort_fill_field *in_order = ort_graph_allocate(&c->graph, spec->field_count * sizeof *in_order);
    for (size_t i = 0; i < into->field_count; i++) {
        size_t same = 0;
        while (same < spec->field_count && strcmp(spec->fields[same].name, into->fields[i].name) != 0) same++;
        if (same == spec->field_count || !widen(&into->fields[i], &spec->fields[same])) return false;
        in_order[i] = fill->fields[same];
    }
    fill->fields = in_order;
    return true;
}

/* What differs, or NULL. */
static const char *reconcile(ort_compiler *c, ort_result_spec *into, const ort_result_spec *spec, ort_fill *fill) {
    if (into->kind != spec->kind) return "another kind of result";
    if (into->value_count != spec->value_count) return "other bins";
    for (size_t i = 0; spec->kind == ORTHANT_RESULT_HIST && i < spec->value_count; i++)
        if (!same_numbers(into->axes[i].edges, into->axes[i].bins + 1, spec->axes[i].edges, spec->axes[i].bins + 1))
            return "other bins";
    if (!same_numbers(into->levels, into->level_count, spec->levels, spec->level_count)) return "other levels";
    if (into->kept != spec->kept) return "another k";
    if (into->along != spec->along || into->min_length != spec->min_length) return "other options";
    if (into->key_count != spec->key_count) return "other keys";
    for (size_t i = 0; i < spec->key_count; i++)
        if (!widen(&into->keys[i], &spec->keys[i])) return "other keys";
    if (into->field_count != spec->field_count || !widen_fields(c, into, spec, fill)) return "other columns";
    into->repeats = true;
    into->weighted |= spec->weighted;
    into->of_ints &= spec->of_ints;
    if (into->attributes != spec->attributes) into->attributes = NULL;
    return NULL;
}

static size_t loop_depth(const ort_loop *loop) { return loop ? 1 + loop_depth(loop->outer) : 0; }

/* The name of the dimension whose coordinate the key is, step for step; else NULL. */
static const char *dimension_of(ort_compiler *c, ort_node *key) {
    for (const ort_coordinate *known = c->coordinates; key->axis && known; known = known->next) {
        if (known->dataset != c->dataset || known->dimension != (size_t)key->axis->value.i ||
            known->type != key->type || strcmp(known->name, c->dataset->dimensions[known->dimension].name) != 0)
            continue;
        if (memcmp(ort_table_along(&c->graph, key), known->values->items, known->length * sizeof(ort_scalar)) == 0)
            return ort_intern_bytes(c, known->name, strlen(known->name) + 1);
    }
    return NULL;
}

void ort_add_fill(ort_compiler *c, const ort_result_spec *given, ort_fill *fill) {
    fill->result = find_result(c, given);
    if (c->unreached) return;
    ort_result_spec located = *given, *spec = &located;
    for (size_t k = 0; k < spec->key_count; k++) spec->keys[k].dimension = dimension_of(c, fill->keys[k]);
    ort_result_spec *result = &c->program->results[fill->result];
    ort_declared *declared = &c->declared[fill->result];
    const char *clash = declared->fills++ ? reconcile(c, result, spec, fill) : (*result = *spec, NULL);
    if (clash)
        ort_refuse(c, "calls that share a result must agree; or give this one another name",
                   "result '%s' has %s in line %zu", spec->name, clash, ort_source_line(c->graph.source, result->at));
    ort_require_guards(c);
    if (!result->domain) result->domain = c->here.domain;
    fill->at = spec->at;
    fill->checks_before = c->program->check_count;
    fill->context = c->here;
    fill->serial = ++c->serial;
    declared->deepest_loop = ORTHANT_MAX(declared->deepest_loop, loop_depth(c->here.loops));
    *c->fills_end = fill;
    c->fills_end = &fill->next;
}

static void add_input(ort_compiler *c, ort_sink *sink, ort_input input, ort_type type) {
    c->here.domain = input.domain;
    if (input.node == INT(c, 0)) input.node = ort_constant(&c->graph, type, (ort_scalar){0}); /* it may be untyped */
    sink->inputs = ort_grow(c, sink->inputs, sink->input_count, sizeof input);
    sink->inputs[sink->input_count++] =
        (ort_input){ort_lift(&c->graph, ort_convert(c, input.node, type), input.domain), input.domain};
}

/* For each loop, from the outermost: which loop it is, and which of its turns. */
static void add_loop_order(ort_compiler *c, ort_sink *sink, const ort_loop *loop) {
    if (!loop) return;
    add_loop_order(c, sink, loop->outer);
    ort_node *place = ort_graph_node(&c->graph, &(ort_node){ORTHANT_PLACE, ORTHANT_INT, .domain = loop->pool});
    ort_node *turn =
        ORTHANT_APPLY(&c->graph, loop->pool, ORTHANT_ISUB, place, ort_starts(&c->graph, loop->pool, loop->home));
    add_input(c, sink, (ort_input){INT(c, loop->serial), sink->domain}, ORTHANT_INT);
    add_input(c, sink, (ort_input){turn, sink->domain}, ORTHANT_INT);
}

/* One call's entries come in order within a row, so the row is enough. Several calls' must be interleaved. */
static void add_order(ort_compiler *c, ort_sink *sink, const ort_fill *fill, size_t count) {
    size_t end = sink->input_count + count;
    add_input(
        c, sink,
        (ort_input){ort_graph_node(&c->graph, &(ort_node){ORTHANT_ROW_NUMBER, ORTHANT_INT, .domain = c->graph.rows}),
                    sink->domain},
        ORTHANT_INT);
    if (count > 1) add_loop_order(c, sink, fill->context.loops);
    while (sink->input_count < end) add_input(c, sink, (ort_input){INT(c, fill->serial), sink->domain}, ORTHANT_INT);
}

static ort_sink sink_of(ort_compiler *c, const ort_fill *fill) {
    const ort_result_spec *spec = &c->program->results[fill->result];
    ort_node *domain = fill->context.domain;
    ort_sink sink = {fill->result, domain, .checks_before = fill->checks_before};
    c->graph.at = fill->at;
    if (spec->lattice)
        add_input(
            c, &sink,
            (ort_input){ort_graph_node(&c->graph, &(ort_node){ORTHANT_PLACE, ORTHANT_INT, .domain = c->graph.rows}),
                        domain},
            ORTHANT_INT);
    for (size_t i = 0; i < spec->key_count && !spec->lattice; i++)
        add_input(c, &sink, (ort_input){fill->keys[i], domain}, spec->keys[i].type);
    for (size_t i = 0; i < spec->value_count; i++)
        add_input(c, &sink, (ort_input){fill->values[i], domain}, ORTHANT_FLOAT);
    if (spec->weighted)
        add_input(c, &sink, (ort_input){fill->weight ? fill->weight : FLOAT(c, 1), domain}, ORTHANT_FLOAT);
    if (spec->of_ints) add_input(c, &sink, (ort_input){fill->values[0], domain}, ORTHANT_INT);
    if (spec->order_count) add_order(c, &sink, fill, spec->order_count);
    for (size_t i = 0; i < spec->field_count; i++)
        for (unsigned level = 0; level <= spec->fields[i].depth; level++)
            add_input(c, &sink, fill->fields[i].parts[ORTHANT_MIN(level, fill->fields[i].depth)],
                      level < spec->fields[i].depth ? ORTHANT_INT : spec->fields[i].type);
    return sink;
}

void ort_finish_results(ort_compiler *c) {
    ort_program *program = c->program;
    if (!program->result_count)
        ort_refuse(c, "fill one, as in count(\"events\") or hist(\"met\", MET.pt, (100, 0, 200))",
                   "the query has no results");
    for (size_t i = 0; i < program->result_count; i++) {
        const ort_result_traits *traits = &ort_result_kinds[program->results[i].kind];
        bool interleaves = traits->has_columns && c->declared[i].fills > 1;
        if (traits->is_ordered) program->results[i].order_count = interleaves ? 2 + 2 * c->declared[i].deepest_loop : 1;
    }
    for (const ort_fill *fill = c->fills; fill; fill = fill->next) {
        program->sinks = ort_grow(c, program->sinks, program->sink_count, sizeof *program->sinks);
        program->sinks[program->sink_count++] = sink_of(c, fill);
    }
}
