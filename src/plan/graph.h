/* graph.h: a query as pure dataflow over columns. It knows nothing of the machine.
 *
 * Every value has one element for each item of a *domain*. Domains form a tree under the rows: a filter
 * keeps some of its parent's items, and an expansion gives each any number of children, both in order.
 * Equal nodes are one node, which is all that sharing work between results takes.
 *
 * No node can fail or reach out of bounds: positions are clamped to their pool, and what Python would raise
 * on is a value too, a fault. So anything may be computed early, late or not at all.
 *
 * Ownership: nodes live in the graph's arena. A lack of memory raises on its trap. */
#pragma once

#include "kernels/kernels.h"
#include "plan/ops.h"

/* How often a node of positions refers to each item of its pool. That decides in which domain a value is cheapest. */
typedef enum ort_reach {
    ORTHANT_NARROWS, /* each at most once */
    ORTHANT_SKIMS,   /* the same, for the right side of `and`: only costly operations are worth narrowing */
    ORTHANT_PICKS,   /* unknown */
    ORTHANT_REPEATS, /* each many times */
} ort_reach;

typedef struct ort_node ort_node;
struct ort_node {
    int op; /* an ort_map_op or an ort_op */
    ort_type type;
    ort_reach reach;  /* of positions, and of a filter */
    ort_node *domain; /* of a domain: its parent */
    ort_node *pool;   /* the domain that positions and offsets point into */
    ort_node *args[ORTHANT_MAX_OPERANDS];
    ort_scalar value;

    /* The rest is not part of a node's identity. */
    unsigned slot, uses, pass; /* set by ort_program_finish; `slot` is its index in the program's nodes */
    const char *at;            /* where the query first asked for it */
    unsigned id, chain, level;
    ort_node *base; /* of a domain: the nearest one at or above it that is not a filter */
    ort_node *jump; /* of a domain: an ancestor, chosen so that any ancestor is a few jumps away */
    unsigned parts; /* of positions: how many sets of positions were gathered to make them, at most 255 */
    bool lifts;     /* of positions: they only take each item to one of its ancestors */
    bool gathered;
    uint64_t spans;       /* the dimensions of a grid that it depends on: see ort_dimension_bit */
    const ort_node *axis; /* if it changes along one dimension only: the index along that */
    size_t steps;         /* and then the dimension's length */
    const void *table;    /* and its value at each step, once that is asked for */
    ort_node *rewritten;
};

typedef struct ort_graph {
    ort_arena *arena;
    ort_trap *trap;
    const struct ort_source *source;
    const char *at; /* the place in the query that is being compiled */
    ort_hashset nodes;
    struct ort_memo_table *memos;
    ort_node *rows;
    uint64_t effort, table_bytes;
    unsigned pass;
    bool past_limit;
} ort_graph;

static inline bool ort_is_map(const ort_node *node) { return ort_ops[node->op].class == ORTHANT_CLASS_MAP; }
static inline bool ort_is_constant(const ort_node *node) { return node->op == ORTHANT_CONSTANT; }
static inline bool ort_is_domain(const ort_node *node) { return ort_ops[node->op].class == ORTHANT_CLASS_DOMAIN; }
static inline bool ort_reads_stream(const ort_node *node) { return ort_ops[node->op].payload == ORTHANT_HOLDS_STREAM; }
static inline bool ort_is_int(const ort_node *node, int64_t value) {
    return ort_is_constant(node) && node->value.i == value;
}

void *ort_graph_allocate(ort_graph *g, size_t size);
/* Counts the compiler's steps, so that no query compiles for long. */
void ort_graph_spend(ort_graph *g, uint64_t steps);
_Noreturn void ort_graph_refuse_limit(ort_graph *g, const char *hint, const char *format, ...) ORTHANT_PRINTF(3, 4);

/* The one node like `model`; `find` gives NULL if there is none yet. */
ort_node *ort_graph_node(ort_graph *g, const ort_node *model);
ort_node *ort_graph_find(ort_graph *g, const ort_node *model);

ort_node *ort_constant(ort_graph *g, ort_type type, ort_scalar value);
ort_node *ort_int(ort_graph *g, int64_t value);
ort_node *ort_float(ort_graph *g, double value);
ort_node *ort_bool(ort_graph *g, bool value);

/* An element-wise operation for the items of `domain`. The node may lie further out, if that is cheaper. */
ort_node *ort_apply(ort_graph *g, ort_node *domain, ort_map_op op, ort_node *const operands[ORTHANT_MAX_OPERANDS]);
#define ORTHANT_APPLY(g, domain, op, ...) ort_apply(g, domain, op, (ort_node *[ORTHANT_MAX_OPERANDS]){__VA_ARGS__})

/* Makes a LOOKUP node of `type`, the type of the table's items. */
ort_node *ort_look_up_as(ort_graph *g, ort_node *domain, ort_node *index, ort_node *table, ort_type type);

static inline uint64_t ort_dimension_bit(size_t dimension) { return (uint64_t)1 << dimension % 64; }
/* The axis of all the operands that are not constants, if they share one. */
const ort_node *ort_common_axis(ort_node *const *operands);
/* The values of a node that has an `axis`, one for each step along that. A constant gives its one value. */
const void *ort_table_along(ort_graph *g, ort_node *node);

/* Domains. A value of one is also a value of every domain below it. */
bool ort_encloses(const ort_node *outer, const ort_node *inner);
ort_node *ort_deeper(ort_node *a, ort_node *b); /* either may be NULL */
/* The last domain on the way from `outer` to `inner` that only filters lead to. */
ort_node *ort_narrowest(ort_graph *g, ort_node *outer, ort_node *inner);
ort_node *ort_filter(ort_graph *g, ort_node *domain, ort_node *mask, ort_reach reach);
ort_node *ort_expand(ort_graph *g, ort_node *domain, ort_node *counts);
/* Whether a filter on the way to `domain` already makes sure of `x >= constant`. */
bool ort_is_implied(const ort_node *domain, ort_node *at_least);

/* `x` with exactly one element for each item of `domain`, unless it is a constant. */
ort_node *ort_lift(ort_graph *g, ort_node *x, ort_node *domain);
/* `x`, which filters lead to from `outer`, for the items of `outer`. It is arbitrary for those left out. */
ort_node *ort_widen(ort_graph *g, ort_node *x, ort_node *outer);
/* True for the items of `outer` that the filters down to `inner` keep. */
ort_node *ort_reached(ort_graph *g, ort_node *inner, ort_node *outer);

ort_node *ort_gather(ort_graph *g, ort_node *x, ort_node *positions);
ort_node *ort_position(ort_graph *g, ort_node *domain, ort_node *ints, ort_node *pool);
/* Without a pool, the span is not clamped and serves only as a number. */
ort_node *ort_span(ort_graph *g, ort_node *expansion, ort_node *starts, ort_node *pool, ort_reach reach);

/* These give a value for each item of the domain `home`, from its descendants in the domain `pool`. */
ort_node *ort_offsets(ort_graph *g, ort_node *pool, ort_node *home);
ort_node *ort_starts(ort_graph *g, ort_node *pool, ort_node *home);
ort_node *ort_counts(ort_graph *g, ort_node *pool, ort_node *home);
ort_node *ort_reduce(ort_graph *g, ort_reduction how, ort_node *x, ort_node *pool, ort_node *home);
