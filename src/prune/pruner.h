/* pruner.h: runs a program on the abstracts of one node of the tree, to learn what need not be read.
 *
 * Where a plan leaves a value arbitrary, because a condition or a fault discards it, its interval may not hold it. */
#pragma once

#include "plan/program.h"
#include "prune/intervals.h"

/* A node of the tree, with the entry of each of the program's streams. */
typedef struct ort_orthant {
    ort_box box;
    const ort_entry **entries;
    uint64_t described; /* the cells that the entries are of: the box's, or those of a node around it */
} ort_orthant;

/* For one thread. */
typedef struct ort_pruner {
    const ort_program *program;
    bool enabled;                 /* if not, nothing is ever known */
    bool of_originals;            /* intervals hold what lossy values were before they were stored */
    bool of_one_cell;             /* set by ort_pruner_assume: single values are then computed exactly */
    const ort_findings *findings; /* NULL at first; set it to prune by indexes and remembered conditions too */
    const ort_orthant *orthant;
    uint64_t visit;
    struct ort_known {
        uint64_t visit;
        ort_interval interval;
        uint64_t start, count; /* of the steps that an axis's interval is of */
    } * known;                 /* by slot */
    /* For domains, by slot: what would otherwise take a walk up all the filters above. */
    struct ort_known_domain {
        uint64_t unfiltered_visit, items_visit;
        const ort_node *unfiltered, *home;
        ort_interval items; /* for each item of `home` */
    } * domains;
} ort_pruner;

typedef enum ort_verdict { ORTHANT_NEVER, ORTHANT_ALWAYS, ORTHANT_UNKNOWN } ort_verdict;

ORTHANT_MUST_USE ort_status ort_pruner_init(ort_pruner *pruner, const ort_program *program, bool enabled,
                                            ort_error *err);
void ort_pruner_free(ort_pruner *pruner);

/* Makes this node of the tree the subject of the calls below. It is borrowed until the next one is entered. */
void ort_pruner_enter(ort_pruner *pruner, const ort_orthant *orthant);

/* Takes this for the node's interval, in place of what the abstracts say. */
void ort_pruner_assume(ort_pruner *pruner, const ort_node *node, ort_interval interval);

ort_interval ort_prune_range(ort_pruner *pruner, const ort_node *node);
ort_verdict ort_prune_truth(ort_pruner *pruner, const ort_node *mask);
/* How many items of `pool` each item of `home`, a domain around it, has. */
ort_interval ort_prune_items(ort_pruner *pruner, const ort_node *pool, const ort_node *home);
bool ort_may_fail(ort_pruner *pruner, const ort_check *check);

/* Whether the cells get to some sink, or could fail a check. The entries may be those of a larger node. */
ort_verdict ort_prune_reach(ort_pruner *pruner);

/* Whether the positions take each item to itself in a domain above, through filters alone. */
static inline bool ort_only_filters(const ort_node *positions) {
    return positions->lifts && positions->pool->base == positions->domain->base;
}

/* What the abstracts of a node of the tree add to a count, a total or a mean. */
typedef struct ort_answer {
    bool reached;
    uint32_t group;
    uint64_t count;
    double sum;
    double error; /* of each value, if the pruner is of originals */
} ort_answer;

/* Whether only the data can say what the sink gets. If not, the abstracts have answered. */
bool ort_needs_data(ort_pruner *pruner, const ort_sink *sink, ort_answer *out);
/* Whether some check or sink needs the data. */
bool ort_must_read(ort_pruner *pruner);
