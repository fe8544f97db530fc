#include "exec/condition_recorder.h"

#include <stdlib.h>
#include <string.h>

ort_status ort_learner_init(ort_learner *learner, const ort_program *program, ort_budget *budget, ort_error *err) {
    learner->lessons.budget = budget;
    learner->is_void = calloc(program->node_count, sizeof *learner->is_void);
    learner->empty = learner->is_void ? calloc(program->node_count, sizeof(void *)) : NULL;
    return learner->empty ? ORTHANT_OK : ort_no_memory(err);
}

void ort_learner_free(ort_learner *learner) {
    free(learner->empty);
    free(learner->is_void);
    ort_buffer_free(&learner->lessons);
}

void ort_learner_begin_leaf(ort_learner *learner, ort_evaluator *e) {
    learner->empty_count = 0;
    for (size_t i = 0; learner->empty && i < e->program->node_count; i++) {
        const ort_node *node = e->program->nodes[i];
        if (node->op == ORTHANT_FILTER && ort_is_memorable(node->domain, node->args[0]) &&
            ort_prune_range(&e->pruner, node).high.i)
            learner->empty[learner->empty_count++] = node;
    }
}

void ort_learner_see_batch(ort_learner *learner, const ort_evaluator *e) {
    for (size_t i = 0; learner->empty_count && i < e->program->node_count; i++) {
        const ort_node *node = e->program->nodes[i];
        if (!ort_is_domain(node)) continue;
        learner->is_void[i] = ort_is_computed(e, node) ? !ort_slot_of(e, node)->size
                                                       : node->domain && learner->is_void[node->domain->slot];
    }
    size_t kept = 0;
    for (size_t i = 0; i < learner->empty_count; i++)
        if (learner->is_void[learner->empty[i]->slot]) learner->empty[kept++] = learner->empty[i];
    learner->empty_count = kept;
}

/* Marks the filters that kept nothing of the leaf, and all that lies under them. */
static void mark_under_empty(ort_learner *learner, const ort_program *program) {
    memset(learner->is_void, 0, program->node_count * sizeof *learner->is_void);
    for (size_t i = 0; i < learner->empty_count; i++) learner->is_void[learner->empty[i]->slot] = true;
    for (size_t i = 0; i < program->node_count; i++)
        if (program->nodes[i]->domain) learner->is_void[i] |= learner->is_void[program->nodes[i]->domain->slot];
}

/* What lies under an empty filter needs no lesson of its own: a query that has it has that filter too. */
static void note(ort_learner *learner, const ort_node *node, uint64_t code) {
    if (!learner->is_void[node->slot])
        ort_buffer_add(&learner->lessons, &(ort_lesson){node->slot, code}, sizeof(ort_lesson));
}

void ort_learner_end_leaf(ort_learner *learner, ort_evaluator *e, const ort_check *const *checks, size_t count) {
    if (!learner->empty) return;
    uint64_t code = e->leaf.run->code + e->leaf.index;
    mark_under_empty(learner, e->program);
    for (size_t i = 0; i < learner->empty_count; i++) note(learner, learner->empty[i]->args[0], code);
    for (size_t i = 0; i < count; i++)
        if (ort_is_memorable(checks[i]->domain, checks[i]->fault)) note(learner, checks[i]->fault, code);
}
