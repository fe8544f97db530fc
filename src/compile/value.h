/* value.h: what a Python expression is while a query compiles: a tree of graph nodes. Values never change.
 *
 * The compiler runs the query once, on these. Types are whatever turns up, functions are inlined by being
 * called, and constant loops are unrolled by being run. */
#pragma once

#include "dataset/column.h"
#include "lang/syntax.h"
#include "plan/graph.h"

typedef enum ort_value_kind {
    ORTHANT_VALUE_NONE,
    ORTHANT_VALUE_SCALAR, /* node */
    ORTHANT_VALUE_VECTOR, /* items: px, py, pz, energy */
    ORTHANT_VALUE_DICT,   /* items: key, value, key, ... */

    ORTHANT_VALUE_TUPLE,  /* items */
    ORTHANT_VALUE_FIXED,  /* items: a list whose length is a constant */
    ORTHANT_VALUE_SPAN,   /* a list of `node` items: `inner`, at the positions from `start` in `pool` */
    ORTHANT_VALUE_JOINED, /* a list of `node` items: `inner` + `other`, laid out only where it is used */

    /* Records. A field is looked up when it is read, so a collection's other columns cost nothing. */
    ORTHANT_VALUE_STORED,   /* the columns that start with `name`, along the lists of `leader` to `count` levels */
    ORTHANT_VALUE_MOVED,    /* `inner`, after `move` */
    ORTHANT_VALUE_REPLACED, /* `inner`, with items: name, value, name, ... */
    ORTHANT_VALUE_CHOICE,   /* `inner` if items[0] else `other`, in `domain` */

    ORTHANT_VALUE_ROW,
    ORTHANT_VALUE_CELL,     /* of the grid `dataset`, known as `name`; items: a place along each dimension, or NULL */
    ORTHANT_VALUE_FUNCTION, /* `syntax`, in `frame`; items: the defaults, or NULL */

    /* Only names hold these. */
    ORTHANT_VALUE_MERGED,  /* as a CHOICE, of any kind: `name` after branches, merged if it is read */
    ORTHANT_VALUE_LAPSED,  /* `name`, assigned in a loop over data; `inner` is its value from before, or NULL */
    ORTHANT_VALUE_UNBOUND, /* `name`, a function's local before its assignment */
} ort_value_kind;

/* A change of domain: a gather by `positions`, or else a widening to `outer`. */
typedef struct ort_move {
    ort_node *positions, *outer;
} ort_move;

/* What a number may be in any row: see scalars.c in values.h. The last two combine. */
typedef enum ort_precision { ORTHANT_FULL_PRECISION, ORTHANT_FROM_FLOAT32, ORTHANT_FROM_CONSTANTS } ort_precision;

typedef struct ort_value ort_value;
struct ort_value {
    ort_value_kind kind;
    ort_node *fault; /* where it is not 0, Python would have raised; may be NULL */
    ort_node *node, *start, *pool;
    ort_node *domain; /* of a SPAN: where its items are exactly the pool's, or NULL */
    const ort_value *inner, *other;
    const ort_value **items;
    size_t count;
    const char *name;                /* of a SPAN: the column or collection that it is */
    const ort_clock *clock;          /* of a SCALAR that is a time */
    const struct ort_origin *origin; /* of a SCALAR that is a variable of a grid */
    union {
        ort_move move;
        struct ort_dataset *dataset;
        const ort_column *leader;
        struct {
            const ort_syntax *syntax;
            struct ort_frame *frame;
        };
    };
    struct ort_memo **memo;  /* of a record's fields, and of a MERGED's value */
    bool untyped;            /* of a SCALAR: the item of a list known to be empty. It passes for anything */
    ort_precision precision; /* of a SCALAR */
    bool fits_float32;       /* of a choice between SCALARs: a float32 holds each of them exactly */
    ort_node *middle;        /* of a time that is stamped at the end of its step: the middle of that step */
};

/* The moment that gives a time its fields, and that is compared with dates. */
static inline ort_node *ort_date_node(const ort_value *time) { return time->middle ? time->middle : time->node; }
static inline ort_precision ort_stored_precision(const ort_column *column) {
    return column && column->dtype == ORTHANT_DTYPE_FLOAT32 ? ORTHANT_FROM_FLOAT32 : ORTHANT_FULL_PRECISION;
}

static inline bool ort_is_scalar(const ort_value *v) { return v->kind == ORTHANT_VALUE_SCALAR; }
static inline bool ort_is_number(const ort_value *v) {
    return ort_is_scalar(v) && v->node->type != ORTHANT_STR && !v->clock;
}
static inline bool ort_is_text(const ort_value *v) { return ort_is_scalar(v) && v->node->type == ORTHANT_STR; }
static inline bool ort_is_known(const ort_value *v) {
    return ort_is_scalar(v) && ort_is_constant(v->node) && !v->fault;
}
static inline bool ort_is_unrolled(const ort_value *v) {
    return v->kind == ORTHANT_VALUE_TUPLE || v->kind == ORTHANT_VALUE_FIXED;
}
static inline bool ort_is_sequence(const ort_value *v) {
    return v->kind >= ORTHANT_VALUE_TUPLE && v->kind <= ORTHANT_VALUE_JOINED;
}
static inline bool ort_is_list(const ort_value *v) { return ort_is_sequence(v) && v->kind != ORTHANT_VALUE_TUPLE; }
static inline bool ort_is_record(const ort_value *v) {
    return v->kind >= ORTHANT_VALUE_STORED && v->kind <= ORTHANT_VALUE_CHOICE;
}
