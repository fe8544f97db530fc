#include "cluster/placement.h"

#include <math.h>
#include <stdlib.h>

const ort_policy ort_usual_policy = {ORTHANT_LOCALITY_DELAY, 3, true};

double ort_job_rank(const ort_policy *policy, double submitted, uint64_t bytes) {
    /* Among jobs within a tenth of one size, the oldest is first. */
    return (policy->shortest_first ? ceil(8 * log2((double)bytes + 1)) * 1e10 : 0) + submitted;
}

/* A node's queues, in the order in which it works through them: what it holds might be evicted by what it fetches. */
enum { HELD, HOT, UNHELD, QUEUES };

typedef struct queue {
    uint32_t first, last;
    uint64_t bytes;
} queue;

typedef struct node {
    unsigned threads;
    queue queues[QUEUES];
    double starved_since; /* NaN while it has work of its own */
} node;

typedef struct task {
    ort_placement_demand demand;
    uint32_t before, after;
    bool waits;
} task;

struct ort_placer {
    ort_policy policy;
    const ort_holdings *table;
    node *nodes;
    size_t node_count, task_count;
    uint64_t bytes[QUEUES]; /* over all nodes */
    task tasks[];
};

uint32_t ort_home_of(uint64_t shard, const ort_node_facts *nodes, size_t node_count) {
    uint32_t home = ORTHANT_NOBODY;
    uint64_t best_draw = 0;
    double best_score = 0;
    for (uint32_t i = 0; i < node_count; i++) {
        uint64_t draw = ort_hash_mix(ort_hash_mix(ort_hash_mix(1, shard), nodes[i].name), shard);
        if (!nodes[i].threads ||
            (home != ORTHANT_NOBODY && draw <= best_draw && nodes[i].threads <= nodes[home].threads))
            continue;
        double score = nodes[i].threads / -log(((double)(draw >> 12) + 0.5) * 0x1p-52);
        if (score > best_score) home = i, best_draw = draw, best_score = score;
    }
    return home;
}

ort_placer *ort_placer_make(const ort_policy *policy, const ort_holdings *table, const ort_placement_demand *tasks,
                            size_t count) {
    ort_placer *self = malloc(sizeof *self + count * sizeof *self->tasks);
    if (!self) return NULL;
    *self = (ort_placer){*policy, table, .task_count = count};
    /* No task is free, so a queue of no bytes is empty. */
    for (size_t i = 0; i < count; i++)
        self->tasks[i] = (task){{tasks[i].shard, ORTHANT_MAX(tasks[i].bytes, 1)}, .waits = true};
    return self;
}

void ort_placer_free(ort_placer *placer) {
    if (placer) free(placer->nodes);
    free(placer);
}

static void enqueue(ort_placer *self, uint32_t owner, int kind, uint32_t number) {
    queue *line = &self->nodes[owner].queues[kind];
    task *added = &self->tasks[number];
    added->before = line->last;
    if (line->bytes) self->tasks[line->last].after = number;
    else line->first = number;
    line->last = number;
    line->bytes += added->demand.bytes;
    self->bytes[kind] += added->demand.bytes;
}

static uint32_t dequeue(ort_placer *self, uint32_t owner, int kind, bool from_the_back) {
    queue *line = &self->nodes[owner].queues[kind];
    uint32_t number = from_the_back ? line->last : line->first;
    task *taken = &self->tasks[number];
    if (from_the_back) line->last = taken->before;
    else line->first = taken->after;
    line->bytes -= taken->demand.bytes;
    self->bytes[kind] -= taken->demand.bytes;
    taken->waits = false;
    return number;
}

static double backlog(const node *of) {
    return (double)(of->queues[HELD].bytes + of->queues[HOT].bytes + of->queues[UNHELD].bytes) / of->threads;
}

static const ort_holding *next_holder(const ort_placer *self, uint64_t shard, size_t *probe) {
    const ort_holding *holder;
    while ((holder = ort_holdings_next(self->table, shard, probe)) &&
           (holder->node >= self->node_count || !self->nodes[holder->node].threads)) {}
    return holder;
}

/* The least loaded of those that hold nearly as much as any. False if nobody holds any. */
static bool enqueue_for_a_holder(ort_placer *self, uint32_t number) {
    ort_placement_demand demand = self->tasks[number].demand;
    uint64_t most = 0, uses = 0, copies = 0;
    size_t probe = 0;
    for (const ort_holding *holder; (holder = next_holder(self, demand.shard, &probe)); copies++)
        most = ORTHANT_MAX(most, holder->bytes), uses += holder->uses;
    uint32_t best = ORTHANT_NOBODY;
    probe = 0;
    for (const ort_holding *holder; (holder = next_holder(self, demand.shard, &probe));)
        if (holder->bytes >= most - most / 16 &&
            (best == ORTHANT_NOBODY || backlog(&self->nodes[holder->node]) < backlog(&self->nodes[best])))
            best = holder->node;
    if (best == ORTHANT_NOBODY) return false;
    enqueue(self, best, self->policy.hot_uses && uses >= copies * self->policy.hot_uses ? HOT : HELD, number);
    return true;
}

bool ort_placer_arrange(ort_placer *self, const ort_node_facts *nodes, size_t node_count) {
    node *grown = realloc(self->nodes, (node_count + 1) * sizeof *grown);
    if (!grown) return false;
    self->nodes = grown;
    for (size_t i = 0; i < node_count; i++)
        grown[i] = (node){nodes[i].threads, .starved_since = i < self->node_count ? grown[i].starved_since : NAN};
    self->node_count = node_count;
    for (int kind = 0; kind < QUEUES; kind++) self->bytes[kind] = 0;
    bool is_blind = self->policy.locality == ORTHANT_LOCALITY_NONE;
    for (uint32_t i = 0; node_count && i < self->task_count; i++) {
        if (!self->tasks[i].waits || (!is_blind && enqueue_for_a_holder(self, i))) continue;
        uint32_t home = is_blind ? 0 : ort_home_of(self->tasks[i].demand.shard, nodes, node_count);
        if (home != ORTHANT_NOBODY) enqueue(self, home, UNHELD, i);
    }
    return true;
}

/* Some node must have a task of that kind. */
static uint32_t steal(ort_placer *self, int kind) {
    uint32_t victim = ORTHANT_NOBODY;
    for (uint32_t i = 0; i < self->node_count; i++)
        if (self->nodes[i].queues[kind].bytes &&
            (victim == ORTHANT_NOBODY || backlog(&self->nodes[i]) > backlog(&self->nodes[victim])))
            victim = i;
    return dequeue(self, victim, kind, true);
}

uint32_t ort_placer_next(ort_placer *self, uint32_t number, unsigned given, double now) {
    if (self->policy.locality == ORTHANT_LOCALITY_NONE)
        return self->bytes[UNHELD] ? dequeue(self, 0, UNHELD, false) : ORTHANT_NOBODY;
    node *asking = &self->nodes[number];
    for (int kind = 0; kind < QUEUES; kind++) {
        if (!asking->queues[kind].bytes) continue;
        asking->starved_since = NAN;
        return dequeue(self, number, kind, false);
    }
    if (isnan(asking->starved_since)) asking->starved_since = now;
    if (self->bytes[UNHELD]) return steal(self, UNHELD);
    /* On a slow link, threads that all wait for peers would hold up the node's own work, and others would take that. */
    if (4 * given >= asking->threads) return ORTHANT_NOBODY;
    if (self->bytes[HOT]) return steal(self, HOT);
    bool has_waited =
        self->policy.locality == ORTHANT_LOCALITY_DELAY && now - asking->starved_since >= self->policy.delay;
    return has_waited && self->bytes[HELD] ? steal(self, HELD) : ORTHANT_NOBODY;
}

void ort_placer_drop(ort_placer *placer, uint32_t number) { placer->tasks[number].waits = false; }
void ort_placer_return(ort_placer *placer, uint32_t number) { placer->tasks[number].waits = true; }

uint64_t ort_placer_bytes_waiting(const ort_placer *placer) {
    return placer->bytes[HELD] + placer->bytes[HOT] + placer->bytes[UNHELD];
}
