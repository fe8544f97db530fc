#include "exec/condition_recorder.h"

#include <stdlib.h>
#include <string.h>

ort_status ort_condition_recorder_init(ort_condition_recorder *recorder, const ort_program *program, ort_budget *budget,
                                       ort_error *err) {
    recorder->empty_leaves.budget = budget;
    recorder->is_void = calloc(program->node_count, sizeof *recorder->is_void);
    recorder->empty = recorder->is_void ? calloc(program->node_count, sizeof(void *)) : NULL;
    return recorder->empty ? ORTHANT_OK : ort_no_memory(err);
}

void ort_condition_recorder_free(ort_condition_recorder *recorder) {
    free(recorder->empty);
    free(recorder->is_void);
    ort_buffer_free(&recorder->empty_leaves);
}

void ort_condition_recorder_begin_leaf(ort_condition_recorder *recorder, ort_evaluator *e) {
    recorder->empty_count = 0;
    for (size_t i = 0; recorder->empty && i < e->program->node_count; i++) {
        const ort_node *node = e->program->nodes[i];
        if (node->op == ORTHANT_FILTER && ort_is_memorable(node->domain, node->args[0]) &&
            ort_prune_range(&e->pruner, node).high.i)
            recorder->empty[recorder->empty_count++] = node;
    }
}

void ort_condition_recorder_see_batch(ort_condition_recorder *recorder, const ort_evaluator *e) {
    for (size_t i = 0; recorder->empty_count && i < e->program->node_count; i++) {
        const ort_node *node = e->program->nodes[i];
        if (!ort_is_domain(node)) continue;
        recorder->is_void[i] = ort_is_computed(e, node) ? !ort_slot_of(e, node)->size
                                                        : node->domain && recorder->is_void[node->domain->slot];
    }
    size_t kept = 0;
    for (size_t i = 0; i < recorder->empty_count; i++)
        if (recorder->is_void[recorder->empty[i]->slot]) recorder->empty[kept++] = recorder->empty[i];
    recorder->empty_count = kept;
}

/* Marks the filters that kept nothing of the leaf, and all that lies under them. */
static void mark_under_empty(ort_condition_recorder *recorder, const ort_program *program) {
    memset(recorder->is_void, 0, program->node_count * sizeof *recorder->is_void);
    for (size_t i = 0; i < recorder->empty_count; i++) recorder->is_void[recorder->empty[i]->slot] = true;
    for (size_t i = 0; i < program->node_count; i++)
        if (program->nodes[i]->domain) recorder->is_void[i] |= recorder->is_void[program->nodes[i]->domain->slot];
}

/* What lies under an empty filter needs no lesson of its own: a query that has it has that filter too. */
static void note(ort_condition_recorder *recorder, const ort_node *node, uint64_t code) {
    if (!recorder->is_void[node->slot])
        ort_buffer_add(&recorder->empty_leaves, &(ort_empty_leaf){node->slot, code}, sizeof(ort_empty_leaf));
}

void ort_condition_recorder_end_leaf(ort_condition_recorder *recorder, ort_evaluator *e, const ort_check *const *checks,
                                     size_t count) {
    if (!recorder->empty) return;
    uint64_t code = e->leaf.run->code + e->leaf.index;
    mark_under_empty(recorder, e->program);
    for (size_t i = 0; i < recorder->empty_count; i++) note(recorder, recorder->empty[i]->args[0], code);
    for (size_t i = 0; i < count; i++)
        if (ort_is_memorable(checks[i]->domain, checks[i]->fault)) note(recorder, checks[i]->fault, code);
}
