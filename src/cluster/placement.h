/* placement.h: chooses which task of a job a free node takes. It does no I/O and reads no clock, so a simulation can
 * drive it as the coordinator does.
 *
 * Each waiting task is queued for the node that has cached most of its shard (its rows), or else for the shard's home
 * node. A node works through its own queue, then steals from the longest other one: uncached tasks at once, and cached
 * ones as the policy allows. The caller asks only for nodes with free threads, which balances the load. */
#pragma once

#include "cluster/holdings.h"

typedef enum ort_locality {
    ORTHANT_LOCALITY_NONE,   /* any task goes to any node, in order */
    ORTHANT_LOCALITY_STRICT, /* a task whose rows are cached waits for a node that has them */
    ORTHANT_LOCALITY_DELAY,  /* a node that has been idle for `delay` may take tasks cached elsewhere */
} ort_locality;

typedef struct ort_policy {
    ort_locality locality;
    double delay;        /* in seconds */
    bool shortest_first; /* run the job with the fewest bytes first, rather than the oldest */
    uint32_t hot_uses;   /* steal a task at once if its shard has this many uses per copy; 0: never */
} ort_policy;

extern const ort_policy ort_usual_policy;

/* Returns a job's priority on the nodes: the lowest rank goes first. Compute it once, since if it fell, later tasks
 * would overtake those already queued on nodes. `submitted` is in seconds since 1970. */
double ort_job_rank(const ort_policy *policy, double submitted, uint64_t bytes);

typedef struct ort_node_facts {
    uint64_t name;    /* a hash of the node's name, which stays the same across restarts */
    unsigned threads; /* 0: the node is gone */
} ort_node_facts;

typedef struct ort_placement_demand {
    uint64_t shard, bytes; /* the task's shard, and the most bytes that it may read */
} ort_placement_demand;

#define ORTHANT_NOBODY UINT32_MAX

/* Returns a shard's home node, or ORTHANT_NOBODY if there are no nodes. Rendezvous hashing spreads shards in proportion
 * to threads, and a new node takes over only its own fraction of them. */
uint32_t ort_home_of(uint64_t shard, const ort_node_facts *nodes, size_t node_count);

typedef struct ort_placer ort_placer;

/* Makes a placer for one job, with all tasks waiting. It copies `tasks` and borrows `table`. NULL if out of memory. */
ort_placer *ort_placer_make(const ort_policy *policy, const ort_holdings *table, const ort_placement_demand *tasks,
                            size_t count);
void ort_placer_free(ort_placer *placer); /* NULL is allowed */

/* Rebuilds the nodes' queues from the current table of holdings. Call it first, and whenever nodes come or go; a node
 * must keep its number. Returns false when out of memory. */
ORTHANT_MUST_USE bool ort_placer_arrange(ort_placer *placer, const ort_node_facts *nodes, size_t node_count);
/* Takes a task for `node`, which has `given` unfinished ones, or returns ORTHANT_NOBODY. `now` is in seconds. */
uint32_t ort_placer_next(ort_placer *placer, uint32_t node, unsigned given, double now);
/* Marks a task as not waiting, for example because it has committed. Takes effect at the next ort_placer_arrange. */
void ort_placer_drop(ort_placer *placer, uint32_t task);
/* Marks a task as waiting again. Takes effect at the next ort_placer_arrange. */
void ort_placer_return(ort_placer *placer, uint32_t task);
uint64_t ort_placer_bytes_waiting(const ort_placer *placer);
