/* The items of each domain, for one batch. */
#include <inttypes.h>
#include <string.h>

#include "exec/vector/collector.h"

static const int32_t *counting_numbers(ort_evaluator *e, size_t n) {
    if (n > e->counted) {
        int32_t *numbers = ort_trap_memory(e->trap, ort_arena_vector(e->lasting, 2 * n * sizeof *numbers));
        for (size_t i = 0; i < 2 * n; i++) numbers[i] = (int32_t)i;
        e->counting = numbers;
        e->counted = 2 * n;
    }
    return e->counting;
}

/* Which items it keeps is found only if something is moved there. */
static void compute_filter(ort_evaluator *e, const ort_node *filter, size_t above, ort_slot *out) {
    const ort_node *mask = filter->args[0];
    ort_verdict requested = above ? ort_prune_truth(e->pruner, mask) : ORTHANT_NEVER;
    out->size = requested == ORTHANT_NEVER    ? 0
                : requested == ORTHANT_ALWAYS ? above
                                              : e->kernels->count(above, ort_vector_of(e, mask, above));
}

const int32_t *ort_kept_by(ort_evaluator *e, const ort_node *filter) {
    size_t above = ort_size_of(e, filter->domain), kept = ort_size_of(e, filter);
    if (kept == above) return counting_numbers(e, kept);
    int32_t *positions = ort_batch_memory(e, kept + 1, ORTHANT_INDEX);
    e->kernels->select(above, ort_vector_of(e, filter->args[0], above), positions);
    return positions;
}

static bool is_stored_list(const ort_evaluator *e, const ort_node *expansion) {
    return expansion->args[0]->op == ORTHANT_COLUMN &&
           ort_stream_holds_lengths(&e->program->streams[expansion->args[0]->value.i]);
}

/* The leaf has these already, though not from 0. */
static const int32_t *stored_offsets(ort_evaluator *e, const ort_node *expansion) {
    size_t stream = (size_t)expansion->args[0]->value.i;
    return ort_leaf_get(e->leaf, stream)->offsets + ort_leaf_position(e->leaf, stream, e->first);
}

static _Noreturn void refuse_items(ort_evaluator *e, const ort_node *expansion) {
    char message[160];
    snprintf(message, sizeof message, "row %" PRIu64 " is past the limit of %d combinations or loop items in one row",
             ort_cell_position(&e->program->space.layout, &e->pruner->orthant->box, e->first), ORTHANT_MAX_ROW_ITEMS);
    ort_source_report(&e->program->source, expansion->at, message,
                      "cut the list first, or take its leading items: Jet[:20]", e->trap->err);
    e->wants_fewer_rows = e->rows > 1;
    ort_trap_raise(e->trap, ORTHANT_INVALID);
}

/* Gives the number of its items, unless it is a stored list. */
static size_t compute_offsets(ort_evaluator *e, const ort_node *expansion, size_t above) {
    int32_t *offsets = ort_batch_memory(e, above + 1, ORTHANT_INDEX);
    size_t size = 0;
    if (above && is_stored_list(e, expansion)) e->kernels->rebase(above, stored_offsets(e, expansion), offsets);
    else size = e->kernels->count_offsets(above, ort_vector_of(e, expansion->args[0], above), offsets);
    ort_slot_of(e, expansion)->data = offsets;
    if (e->collector) ort_collector_note(e->collector, expansion);
    return size;
}

static void compute_expansion(ort_evaluator *e, const ort_node *expansion, size_t above, ort_slot *out) {
    if (above && is_stored_list(e, expansion)) {
        const int32_t *offsets = stored_offsets(e, expansion);
        out->size = (size_t)(offsets[above] - offsets[0]);
        out->data = NULL;
        return;
    }
    out->size = compute_offsets(e, expansion, above);
    if (out->size > ORTHANT_MAX_ROW_ITEMS) refuse_items(e, expansion);
}

void ort_compute_domain(ort_evaluator *e, const ort_node *domain) {
    ort_slot *out = ort_slot_of(e, domain);
    if (domain->op == ORTHANT_ROWS) out->size = e->rows;
    else
        (domain->op == ORTHANT_FILTER ? compute_filter : compute_expansion)(e, domain, ort_size_of(e, domain->domain),
                                                                            out);
}

const int32_t *ort_offsets_of(ort_evaluator *e, const ort_node *domain) {
    size_t above = ort_size_of(e, domain->domain);
    if (domain->op == ORTHANT_EXPAND) {
        if (!ort_values_of(e, domain)) compute_offsets(e, domain, above);
        return ort_values_of(e, domain);
    }
    int32_t *offsets = ort_batch_memory(e, above + 1, ORTHANT_INDEX);
    ort_verdict requested = ort_prune_truth(e->pruner, domain->args[0]);
    if (requested == ORTHANT_UNKNOWN)
        e->kernels->mask_offsets(above, ort_vector_of(e, domain->args[0], above), offsets);
    for (size_t i = 0; requested != ORTHANT_UNKNOWN && i <= above; i++)
        offsets[i] = requested == ORTHANT_ALWAYS ? (int32_t)i : 0;
    return offsets;
}

size_t ort_row_of(ort_evaluator *e, const ort_node *domain, size_t item) {
    for (; domain->op != ORTHANT_ROWS; domain = domain->domain) {
        const int32_t *offsets = ort_offsets_of(e, domain);
        size_t parent = 0;
        while ((size_t)offsets[parent + 1] <= item) parent++;
        item = parent;
    }
    return item;
}
