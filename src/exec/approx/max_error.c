#include "exec/approx/max_error.h"

#include <math.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "exec/approx/original_leaves.h"
#include "prune/leaf_bounds.h"

/* A filter changes which items there are, and not their values. */
static bool depends_on_lossy(const ort_program *program, const bool *is_uncertain, const ort_node *node) {
    if (node->op == ORTHANT_GATHER && ort_only_filters(node->args[1])) return is_uncertain[node->args[0]->slot];
    bool reads = node->op == ORTHANT_COLUMN || node->op == ORTHANT_CELL_AT;
    bool depends = reads && ort_stream_error(&program->streams[node->value.i]) > 0;
    for (int i = 0; i < ORTHANT_MAX_OPERANDS && node->args[i]; i++) depends |= is_uncertain[node->args[i]->slot];
    if (reads || ort_is_map(node)) return depends;
    return depends || (node->domain && is_uncertain[node->domain->slot]) ||
           (node->pool && is_uncertain[node->pool->slot]);
}

void ort_find_uncertain(const ort_program *program, bool *is_uncertain) {
    for (size_t slot = 0; slot < program->node_count; slot++)
        is_uncertain[slot] = depends_on_lossy(program, is_uncertain, program->nodes[slot]);
}

/* 0 if it is always NaN. */
static double size_of(ort_pruner *pruner, const ort_node *x) {
    ort_interval range = ort_prune_range(pruner, x);
    return fmax(fmax(-range.low.f, range.high.f), 0);
}

static double max_error_of_quotient(ort_pruner *pruner, const ort_node *x, double above, double below) {
    ort_interval divisor = ort_prune_range(pruner, x->args[1]);
    double least = fmax(divisor.low.f, -divisor.high.f);
    return least > 0 ? (above + below * size_of(pruner, x)) / least : INFINITY;
}

static double max_error_of(ort_pruner *pruner, const ort_node *x, const double *max_errors) {
    double of[3];
    for (size_t i = 0; i < ORTHANT_COUNT(of); i++) of[i] = x->args[i] ? max_errors[x->args[i]->slot] : 0;
    const ort_program_stream *streams = pruner->program->streams;
    double max_error;
    switch (x->op) {
    case ORTHANT_COLUMN:
        return streams[x->value.i].source == ORTHANT_FROM_TREE ? pruner->orthant->entries[x->value.i]->abstract.error
                                                               : ort_stream_error(&streams[x->value.i]);
    case ORTHANT_CELL_AT: return of[0] == 0 ? ort_stream_error(&streams[x->value.i]) : INFINITY;
    case ORTHANT_GATHER: return ort_only_filters(x->args[1]) ? of[0] : INFINITY;
    case ORTHANT_FNEG:
    case ORTHANT_FABS:
    case ORTHANT_FMIN:
    case ORTHANT_FMAX: return fmax(of[0], of[1]);
    case ORTHANT_SELECT: return of[0] == 0 ? fmax(of[1], of[2]) : INFINITY;
    case ORTHANT_FADD:
    case ORTHANT_FSUB: max_error = of[0] + of[1]; break;
    case ORTHANT_FMUL: max_error = of[0] * size_of(pruner, x->args[1]) + of[1] * size_of(pruner, x->args[0]); break;
    case ORTHANT_FDIV: max_error = max_error_of_quotient(pruner, x, of[0], of[1]); break;
    default: return INFINITY;
    }
    max_error += 0x1p-50 * (max_error + size_of(pruner, x)) + 0x1p-1000; /* the rounding of both results */
    return isnan(max_error) ? INFINITY : max_error;
}

void ort_find_max_errors(ort_pruner *pruner, const bool *is_uncertain, double *max_errors) {
    const ort_program *program = pruner->program;
    for (size_t slot = 0; slot < program->node_count; slot++)
        max_errors[slot] = is_uncertain[slot] ? max_error_of(pruner, program->nodes[slot], max_errors) : 0;
}

bool ort_has_sure_items(ort_pruner *pruner, const bool *is_uncertain, const ort_node *domain) {
    for (; domain->op != ORTHANT_ROWS; domain = domain->domain)
        if (is_uncertain[domain->args[0]->slot] &&
            (domain->op != ORTHANT_FILTER || ort_prune_truth(pruner, domain->args[0]) != ORTHANT_ALWAYS))
            return false;
    return true;
}

static double max_error_at_root(ort_pruner *pruner, const ort_entry **roots, bool *is_uncertain, double *max_errors) {
    const ort_program *program = pruner->program;
    ort_box whole = ort_layout_whole(&program->space.layout);
    if (!whole.cells) return 0;
    for (size_t i = 0; i < program->stream_count; i++)
        if (ort_stream_is_walked(&program->streams[i])) roots[i] = &program->streams[i].column->streams->root;
    ort_orthant root = {whole, roots, whole.cells};
    pruner->of_originals = true;
    ort_pruner_enter(pruner, &root);
    ort_find_uncertain(program, is_uncertain);
    ort_find_max_errors(pruner, is_uncertain, max_errors);
    double max_error = 0;
    for (const ort_sink *sink = program->sinks; sink < program->sinks + program->sink_count; sink++)
        max_error = ort_has_sure_items(pruner, is_uncertain, sink->domain)
                        ? fmax(max_error, max_errors[sink->inputs[sink->input_count - 1].node->slot])
                        : INFINITY;
    return max_error;
}

ort_status ort_max_error_of_script(const ort_program *program, double *out, ort_error *err) {
    ort_pruner pruner;
    ORTHANT_TRY(ort_pruner_init(&pruner, program, true, err));
    const ort_entry **roots = calloc(program->stream_count + 1, sizeof(void *));
    bool *is_uncertain = calloc(program->node_count, sizeof *is_uncertain);
    double *max_errors = calloc(program->node_count, sizeof *max_errors);
    bool has_room = roots && is_uncertain && max_errors;
    if (has_room) *out = max_error_at_root(&pruner, roots, is_uncertain, max_errors);
    free(roots);
    free(is_uncertain);
    free(max_errors);
    ort_pruner_free(&pruner);
    return has_room ? ORTHANT_OK : ort_no_memory(err);
}

static double max_error_of_cell(ort_pruner *pruner, const ort_sink *sink) {
    ort_interval reach = ort_prune_range(pruner, sink->domain);
    if (!reach.high.i) return 0;
    if (!reach.low.i) return INFINITY;
    const ort_node *value = sink->inputs[sink->input_count - 1].node;
    ort_interval range = ort_prune_range(pruner, value);
    if (value->type != ORTHANT_FLOAT) return range.low.i == range.high.i ? 0 : INFINITY;
    if (range.low.f > range.high.f) return 0; /* always NaN */
    if (range.may_be_nan) return INFINITY;
    return range.low.f == range.high.f ? 0 : nextafter(range.high.f - range.low.f, INFINITY);
}

static void measure_leaf(void *context, ort_leaf *leaf, ort_pruner *pruner, const ort_box *box, ort_trap *trap) {
    (void)trap;
    _Atomic double *largest = context;
    const ort_program *program = pruner->program;
    double max_error = *largest;
    for (size_t cell = 0; cell < box->cells && isfinite(max_error); cell++) {
        ort_enter_original_cell(leaf, pruner, cell);
        for (const ort_sink *sink = program->sinks; sink < program->sinks + program->sink_count; sink++)
            max_error = fmax(max_error, max_error_of_cell(pruner, sink));
    }
    for (double known = *largest; known < max_error && !atomic_compare_exchange_weak(largest, &known, max_error);) {}
}

ort_status ort_max_error_of_cells(const ort_program *program, const ort_box *window, int threads, double *out,
                                  ort_error *err) {
    _Atomic double largest = 0;
    ORTHANT_TRY(ort_visit_original_leaves(program, window, threads, measure_leaf, (void *)&largest, err));
    *out = largest;
    return ORTHANT_OK;
}
