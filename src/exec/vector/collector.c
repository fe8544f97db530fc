/* A copying collector. Slots are in the order in which the checks and sinks first need their nodes, so a node is still
 * wanted if it has a user at or after the highest slot that has been computed, or a wanted user that is not computed.
 */
#include "exec/vector/collector.h"

#include <string.h>

#include "plan/order.h"

enum {
    LARGE_PLAN = 400,       /* nodes */
    LEAST_ROOM = 256 << 10, /* bytes of new vectors between two collections: two such arenas fit the second cache */
    MOST_ROOM = 6 << 20,
    ROOM_FOR_A_BYTE = 3,    /* that was copied, and */
    ROOM_FOR_A_VISIT = 256, /* for a node that was visited, so that collecting costs a fixed share of the work */
    SLOTS_AHEAD = 48,
    MOST_NEEDS = ORTHANT_MAX_OPERANDS + 3,
};

struct ort_collector {
    ort_evaluator *evaluator;
    struct use {
        unsigned last;        /* the slot of its last user */
        uint64_t round;       /* the last collection that found it wanted */
    } * uses;                 /* by slot */
    const ort_node **held;    /* that have a vector */
    const ort_node **pending; /* that are before `reached`, and had a user after it */
    size_t held_count, pending_count;
    size_t reached, listed; /* the highest slot computed, and how many slots `pending` has been drawn from */
    size_t limit, peak, visits;
    uint64_t round;
    ort_arena spare;
};

/* The nodes that computing this one reads; some are NULL. */
static void list_needs(const ort_node *node, const ort_node *out[MOST_NEEDS]) {
    const ort_node *items = node->op == ORTHANT_PARENT ? node->domain : node->op == ORTHANT_OFFSETS ? node->pool : NULL;
    memcpy(out, node->args, sizeof node->args);
    out[ORTHANT_MAX_OPERANDS] = node->domain;
    out[ORTHANT_MAX_OPERANDS + 1] = node->op == ORTHANT_REDUCE ? node->args[1]->domain : node->pool;
    out[ORTHANT_MAX_OPERANDS + 2] = items && items->op == ORTHANT_FILTER ? items->args[0] : NULL;
}

static void use_root(ort_collector *self, const ort_node *root, unsigned *highest) {
    *highest = ORTHANT_MAX(*highest, root->slot);
    self->uses[root->slot].last = ORTHANT_MAX(self->uses[root->slot].last, *highest);
}

/* A check or a sink uses its nodes at the highest slot of any of them, or of any before. */
static void find_root_uses(ort_collector *self, const ort_program *program) {
    unsigned highest = 0;
    for (size_t i = 0, check = 0; i <= program->sink_count; i++) {
        for (; check < ort_checks_before(program, i); check++) {
            use_root(self, program->checks[check].fault, &highest);
            use_root(self, program->checks[check].domain, &highest);
        }
        const ort_sink *sink = i < program->sink_count ? &program->sinks[i] : NULL;
        for (size_t k = 0; sink && k < sink->input_count; k++)
            highest = ORTHANT_MAX(highest, sink->inputs[k].node->slot);
        if (sink) use_root(self, sink->domain, &highest);
        for (size_t k = 0; sink && k < sink->input_count; k++) use_root(self, sink->inputs[k].node, &highest);
    }
}

static void *lasting(ort_evaluator *e, size_t size) {
    return ort_trap_memory(e->trap, ort_arena_zeroed(e->lasting, size));
}

ort_collector *ort_collector_open(ort_evaluator *e) {
    const ort_program *program = e->program;
    size_t count = program->node_count;
    if (count < LARGE_PLAN) return NULL;
    ort_collector *self = lasting(e, sizeof *self);
    self->evaluator = e;
    self->uses = lasting(e, count * sizeof *self->uses);
    self->held = lasting(e, count * sizeof(void *));
    self->pending = lasting(e, count * sizeof(void *));
    for (unsigned slot = 0; slot < count; slot++) {
        const ort_node *needs[MOST_NEEDS];
        list_needs(program->nodes[slot], needs);
        for (int i = 0; i < MOST_NEEDS; i++)
            if (needs[i] && !ort_is_constant(needs[i])) self->uses[needs[i]->slot].last = slot;
    }
    find_root_uses(self, program);
    return self;
}

void ort_collector_close(ort_collector *self) {
    if (self) ort_arena_free(&self->spare);
}

void ort_collector_begin_batch(ort_collector *self) {
    self->held_count = self->pending_count = self->reached = self->listed = self->peak = 0;
    self->limit = LEAST_ROOM;
}

void ort_collector_note(ort_collector *self, const ort_node *node) { self->held[self->held_count++] = node; }

size_t ort_collector_peak(const ort_collector *self) { return self->peak; }

static void mark(ort_collector *self, const ort_node *node) {
    if (!node || ort_is_constant(node) || self->uses[node->slot].round == self->round) return;
    self->uses[node->slot].round = self->round;
    self->visits++;
    if (ort_is_computed(self->evaluator, node)) return;
    const ort_node *needs[MOST_NEEDS];
    list_needs(node, needs);
    for (int i = 0; i < MOST_NEEDS; i++) mark(self, needs[i]);
}

static void mark_wanted(ort_collector *self) {
    self->round++;
    self->visits = 0;
    for (; self->listed <= self->reached; self->listed++)
        if (self->uses[self->listed].last >= self->reached)
            self->pending[self->pending_count++] = self->evaluator->program->nodes[self->listed];
    size_t kept = 0;
    for (size_t i = 0; i < self->pending_count; i++)
        if (self->uses[self->pending[i]->slot].last >= self->reached)
            mark(self, self->pending[kept++] = self->pending[i]);
    self->pending_count = kept;
}

static size_t vector_bytes(const ort_node *node, size_t items) {
    bool holds_offsets = node->op == ORTHANT_EXPAND || node->op == ORTHANT_OFFSETS || node->op == ORTHANT_NEST;
    return (node->op == ORTHANT_FOUR_VECTORS ? 4 * items : items + holds_offsets) * ort_type_size(node->type);
}

static void move_to_spare(ort_collector *self, const ort_node *node) {
    ort_evaluator *e = self->evaluator;
    ort_slot *slot = ort_slot_of(e, node);
    size_t size = vector_bytes(node, ort_slot_of(e, node->domain)->size);
    slot->data = memcpy(ort_trap_memory(e->trap, ort_arena_vector(&self->spare, size)), slot->data, size);
}

/* A domain stays computed, since it keeps its size. An expansion only loses its offsets. */
static void collect(ort_collector *self) {
    ort_evaluator *e = self->evaluator;
    mark_wanted(self);
    ort_arena_reset(&self->spare);
    size_t kept = 0;
    for (size_t i = 0; i < self->held_count; i++) {
        const ort_node *node = self->held[i];
        if (self->uses[node->slot].round == self->round) move_to_spare(self, self->held[kept++] = node);
        else if (node->op == ORTHANT_EXPAND) ort_slot_of(e, node)->data = NULL;
        else ort_slot_of(e, node)->batch = 0;
    }
    self->held_count = kept;
    ort_arena emptied = e->arena;
    e->arena = self->spare;
    self->spare = emptied;
    size_t room = ROOM_FOR_A_BYTE * e->arena.total + ROOM_FOR_A_VISIT * self->visits;
    self->limit = e->arena.total + ORTHANT_MIN(ORTHANT_MAX(room, (size_t)LEAST_ROOM), (size_t)MOST_ROOM);
    self->peak = ORTHANT_MAX(self->peak, e->arena.total + 1);
}

/* Only those that computing the node would ask for. */
static void advance_operands(ort_evaluator *e, const ort_node *node, size_t n) {
    bool is_lazy = ort_is_lazy(node);
    if (is_lazy || node->op == ORTHANT_FILTER) ort_advance_to_truth(e, node->args[0]);
    if (node->op == ORTHANT_FILTER) return;
    ort_verdict test = is_lazy ? ort_truth_of(e, node->args[0], n) : ORTHANT_UNKNOWN;
    for (int i = is_lazy; i < ORTHANT_MAX_OPERANDS && node->args[i]; i++) {
        bool is_for_true = i == 1 && node->op != ORTHANT_OR;
        if (test == ORTHANT_UNKNOWN || (test == ORTHANT_ALWAYS) == is_for_true) ort_collector_advance(e, node->args[i]);
    }
}

void ort_collector_advance(ort_evaluator *e, const ort_node *node) {
    if (ort_is_constant(node) || ort_is_computed(e, node)) return;
    if (node->domain) ort_collector_advance(e, node->domain);
    size_t n = node->domain ? ort_size_of(e, node->domain) : 0;
    if (n) advance_operands(e, node, n);
    /* Its user may take these a tile at a time, or as float32. */
    if (ort_slot_of(e, node)->is_inlined || (node->op == ORTHANT_GATHER && node->type != ORTHANT_INDEX)) return;
    ort_computed(e, node);
    ort_collector *self = e->collector;
    for (; self->reached < node->slot; self->reached++) {
        ort_prefetch_node_after(e->program, self->reached);
        size_t ahead = ORTHANT_MIN(self->reached + SLOTS_AHEAD, e->program->node_count - 1);
        __builtin_prefetch(&e->slots[ahead]);
        __builtin_prefetch(&e->pruner->known[ahead]);
    }
    if (e->arena.total > self->limit) collect(self);
}
