/* placement.h: which task of a job a free node takes. It does no input or output and reads no clock, so a simulation
 * can drive it as the coordinator does.
 *
 * Each waiting task is queued for the node that holds most of its shard, or else for the shard's home. A node works
 * through its own queue, and then takes from the longest other one: at once what nobody holds, and what is held as the
 * policy allows. The caller asks only for a node that has room, which is how load counts. */
#pragma once

#include "cluster/holdings.h"

typedef enum ort_locality {
    ORTHANT_LOCALITY_NONE,   /* any task goes to any node, in order */
    ORTHANT_LOCALITY_STRICT, /* a held task waits for a holder */
    ORTHANT_LOCALITY_DELAY,  /* a node that has found nothing for `delay` takes what others hold */
} ort_locality;

typedef struct ort_policy {
    ort_locality locality;
    double delay;        /* seconds */
    bool shortest_first; /* among jobs: the one that began with the fewest bytes, and not the oldest */
    uint32_t hot_uses;   /* a shard gets another copy, without delay, for so many uses of each that it has; 0: never */
} ort_policy;

extern const ort_policy ort_usual_policy;

/* Of the jobs that have a task for a node, the lowest goes first. A job keeps its rank: were it to fall, the tasks that
 * wait on nodes would be passed by every later one. `submitted` is in seconds since 1970. */
double ort_job_rank(const ort_policy *policy, double submitted, uint64_t bytes);

typedef struct ort_node_facts {
    uint64_t name;    /* a hash that outlasts restarts */
    unsigned threads; /* 0: the node is gone */
} ort_node_facts;

typedef struct ort_placement_demand {
    uint64_t shard, bytes; /* that the task may read */
} ort_placement_demand;

#define ORTHANT_NOBODY UINT32_MAX

/* By weighted rendezvous hashing: homes are spread evenly by threads, whatever the shards hold, and a new node takes
 * only its own share of them. ORTHANT_NOBODY without nodes. */
uint32_t ort_home_of(uint64_t shard, const ort_node_facts *nodes, size_t node_count);

typedef struct ort_placer ort_placer;

/* For one job, all of whose tasks wait. It copies the tasks and borrows the table. NULL without memory. */
ort_placer *ort_placer_make(const ort_policy *policy, const ort_holdings *table, const ort_placement_demand *tasks,
                            size_t count);
void ort_placer_free(ort_placer *placer); /* NULL is allowed */

/* Queues the waiting tasks afresh, by the table as it is now. Call it first, and whenever nodes come or go; a node
 * keeps its number. False without memory. */
ORTHANT_MUST_USE bool ort_placer_arrange(ort_placer *placer, const ort_node_facts *nodes, size_t node_count);
/* A task for the node, which then no longer waits; or ORTHANT_NOBODY. It has been `given` so many that have not
 * ended. `now` is in seconds. */
uint32_t ort_placer_next(ort_placer *placer, uint32_t node, unsigned given, double now);
/* A task that need not run: one that has committed, say. It takes effect at the next arrangement, as does the next. */
void ort_placer_drop(ort_placer *placer, uint32_t task);
/* A task that was given out waits again. */
void ort_placer_return(ort_placer *placer, uint32_t task);
uint64_t ort_placer_bytes_waiting(const ort_placer *placer);
