/* Finds the first row that Python would have raised on. */

#include "exec/vector/collector.h"

static bool is_clean(ort_evaluator *e, const ort_node *fault);

static bool find_clean(ort_evaluator *e, const ort_node *fault) {
    ort_advance_to(e, fault->domain);
    size_t n = ort_size_of(e, fault->domain);
    if (!n) return true;
    switch (fault->op) {
    case ORTHANT_FAULT:
        ort_advance_to_truth(e, fault->args[0]);
        return ort_truth_of(e, fault->args[0], n) == ORTHANT_NEVER;
    case ORTHANT_FIRST_FAULT: return is_clean(e, fault->args[0]) && is_clean(e, fault->args[1]);
    case ORTHANT_SELECT: return is_clean(e, fault->args[1]) && is_clean(e, fault->args[2]);
    case ORTHANT_GATHER:
    case ORTHANT_REDUCE: return is_clean(e, fault->args[0]);
    default: return false;
    }
}

/* Faults are rare. True if the conditions alone show that this one is 0 throughout, so it need not be computed. */
static bool is_clean(ort_evaluator *e, const ort_node *fault) {
    if (ort_is_constant(fault)) return !fault->value.i;
    ort_slot *slot = ort_slot_of(e, fault);
    if (slot->clean_batch != e->batch) {
        slot->is_clean = find_clean(e, fault);
        slot->clean_batch = e->batch;
    }
    return slot->is_clean;
}

ort_failure ort_first_failure(ort_evaluator *e, const ort_check *const *checks, size_t count) {
    ort_failure first = {0};
    for (size_t i = 0; i < count; i++) {
        ort_advance_to(e, checks[i]->domain);
        size_t n = ort_size_of(e, checks[i]->domain), item = 0;
        if (!n || is_clean(e, checks[i]->fault)) continue;
        ort_advance_to(e, checks[i]->fault);
        const int64_t *faults = ort_vector_of(e, checks[i]->fault, n);
        while (item < n && !faults[item]) item++;
        if (item == n) continue;
        uint64_t row = ort_cell_position(&e->program->space.layout, &e->pruner->orthant->box,
                                         e->first + ort_row_of(e, checks[i]->domain, item));
        first = ort_earlier_failure(first, (ort_failure){faults[item], e->leaf->run->code + e->leaf->index, row});
    }
    return first;
}
