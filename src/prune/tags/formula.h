/* formula.h: what a row must be like for a node of a plan not to be 0 or empty, in terms of indexed columns. It is a
 * necessary condition: whatever else the node depends on is taken to hold.
 *
 * A column without lists has its own row's value in every domain, so moves between domains make no difference.
 *
 * Ownership: formulas live in the arena. Failures raise on the trap. */
#pragma once

#include "plan/program.h"
#include "prune/intervals.h"

enum { ORTHANT_FORMULA_COLUMNS = 64 };

typedef enum ort_formula_kind { ORTHANT_ALL_OF, ORTHANT_ANY_OF, ORTHANT_ONE_NODE } ort_formula_kind;

typedef struct ort_formula {
    ort_formula_kind kind;
    int column;                              /* if it depends on just one, which makes it a test; else -1 */
    struct ort_formula *first, *last, *next; /* its parts, in the query's order */
    const ort_node *node;
    bool is_zero;          /* what is asked of the node */
    const ort_scalar *key; /* if not NULL, it is asked to equal this instead */

    /* For the search, in the current segment. */
    double share;          /* of the rows that are expected to pass */
    double cost;           /* of finding them, in bytes */
    double cost_if_sliced; /* of a test: what its slices cost, over all the blocks */
    bool is_planned;       /* its parent counts on it */
} ort_formula;

/* Set the first four members, and call ort_formulas_start. */
typedef struct ort_formulas {
    const ort_program *program;
    const int *columns; /* for each stream: a number below ORTHANT_FORMULA_COLUMNS if it is indexed, or else -1 */
    ort_arena *arena;
    ort_trap *trap;
    struct ort_node_facts {
        uint64_t reads;            /* a bit for each indexed column that it needs */
        uint64_t tests;            /* the same, of those that it is made from by element-wise operations */
        bool is_pure;              /* it is made from nothing else */
        const ort_node *last_test; /* of a domain: the nearest filter at or above it that a formula has a part for */
        uint64_t visit;
        ort_interval interval;
    } * facts; /* by slot */
    size_t steps_left;
    uint64_t visit;
    ort_interval value, state;
} ort_formulas;

void ort_formulas_start(ort_formulas *self);
/* The formula for `domain` to have an item; or, unless `fault` is NULL, an item in which that is not 0. */
ort_formula *ort_formula_for(ort_formulas *self, const ort_node *domain, const ort_node *fault);
bool ort_formulas_equal(const ort_formula *a, const ort_formula *b);

/* Whether a test holds, as the interval of a bool, where its column has such values in this ort_state. */
ort_interval ort_formula_truth(ort_formulas *self, const ort_formula *test, ort_interval values, int state);
