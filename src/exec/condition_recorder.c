#include "exec/condition_recorder.h"

/* A filter that the abstracts show to be empty needs no record. */
static bool is_newly_empty(ort_feed *feed, const ort_node *node) {
    return node->op == ORTHANT_FILTER && feed->is_empty[node->slot] && ort_is_memorable(node->domain, node->args[0]) &&
           ort_prune_range(&feed->pruner, node).high.i;
}

/* What lies under an empty filter needs no record of its own: a query that has it has that filter too. */
static void note(ort_condition_recorder *self, const ort_node *node, uint64_t code) {
    if (!self->is_under_empty[node->slot])
        ort_buffer_add(&self->empty_leaves, &(ort_empty_leaf){node->slot, code}, sizeof(ort_empty_leaf));
}

static ort_status see(void *context, ort_feed *feed, const ort_leaf_job *job, ort_error *err) {
    (void)err;
    ort_condition_recorder *self = context;
    uint64_t code = feed->leaf.run->code + feed->leaf.index;
    for (size_t i = 0; i < feed->program->node_count; i++) {
        const ort_node *node = feed->program->nodes[i];
        bool is_empty = is_newly_empty(feed, node);
        self->is_under_empty[i] = is_empty || (node->domain && self->is_under_empty[node->domain->slot]);
        if (is_empty) note(self, node->args[0], code);
    }
    for (size_t i = 0; i < job->check_count; i++)
        if (ort_is_memorable(job->checks[i]->domain, job->checks[i]->fault)) note(self, job->checks[i]->fault, code);
    return ORTHANT_OK;
}

ort_observer ort_condition_recorder_open(ort_condition_recorder *self, ort_feed *feed, ort_budget *budget) {
    self->empty_leaves.budget = budget;
    self->is_under_empty = ort_feed_memory(feed, feed->program->node_count, sizeof(bool));
    feed->is_empty = ort_feed_memory(feed, feed->program->node_count, sizeof(bool));
    return (ort_observer){see, self};
}
