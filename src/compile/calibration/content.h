/* content.h: a correction of correctionlib's schema 2, as a checked tree in the compiler's arena. */
#pragma once

#include "compile/calibration/files.h"

typedef struct ort_correction_input {
    const char *name;
    ort_type type;
} ort_correction_input;

/* A formula in postfix order. Its numbers are kept apart, so that those of many bins share their steps. */
enum {
    ORTHANT_STEP_NUMBER = ORTHANT_MAP_OP_COUNT, /* the next of the numbers; a lower step is an ort_map_op */
    ORTHANT_STEP_INPUT,                         /* plus the input's position */
};

typedef struct ort_correction_formula {
    size_t step_count, number_count;
    const uint32_t *steps; /* interned */
    double *numbers;
} ort_correction_formula;

typedef enum ort_content_kind {
    ORTHANT_CONTENT_NUMBER,
    ORTHANT_CONTENT_FAILURE, /* where correctionlib raises */
    ORTHANT_CONTENT_FORMULA,
    ORTHANT_CONTENT_BINNING, /* a multibinning is a tree of these */
    ORTHANT_CONTENT_CATEGORY,
    ORTHANT_CONTENT_TRANSFORM, /* children: the rule, the content */
} ort_content_kind;

/* How an input is brought into the range of periodic bins: see `wrap` in branches.c. */
typedef struct ort_period {
    double low, width;
    bool to_share; /* the edges are then from 0 to 1 */
} ort_period;

typedef struct ort_content ort_content;
struct ort_content {
    ort_content_kind kind;
    size_t input;
    union {
        double number;
        ort_correction_formula formula;
        struct {
            const char *message, *hint;
            ort_node *key; /* an int to show after the message, or NULL */
        };
        struct {
            /* A binning's edges, with a child below the first, between each two, and from the last on; or a
             * category's keys, in the order of their bits, each with a child. */
            const ort_lookup_table *keys;
            const ort_content **children; /* NULL for an error */
            const ort_content *fallback;  /* a category's default */
            const ort_period *period;
        };
    };
};

typedef struct ort_correction {
    const char *name;
    ort_calibration_file *file;
    const json_t *json;
    size_t input_count;
    ort_correction_input *inputs;
    const ort_content *content; /* NULL for a compound correction */
    struct ort_correction *next;
} ort_correction;

/* content.c */
const ort_correction *ort_find_correction(ort_compiler *c, ort_calibration_file *file, const char *name,
                                          bool may_be_compound);
_Noreturn void ort_refuse_correction(ort_compiler *c, const ort_correction *correction, const char *problem);
size_t ort_correction_input_named(ort_compiler *c, const ort_correction *correction, const char *name);
double ort_correction_number(ort_compiler *c, const ort_correction *correction, const json_t *json);

/* edges.c: `*period` is set unless it is NULL. */
const ort_lookup_table *ort_read_edges(ort_compiler *c, const ort_correction *correction, const json_t *edges,
                                       size_t most_bins, ort_period *period);

/* formula.c */
ort_correction_formula ort_read_formula(ort_compiler *c, const ort_correction *correction, const json_t *formula,
                                        const json_t *parameters);
ort_node *ort_apply_formula(ort_compiler *c, const ort_correction_formula *formula, ort_node *const *numbers,
                            ort_node *const *inputs);

/* Where in the tree each item of the data has got to: at[slot]. All the siblings of one shape then take their
 * next step together, through tables that the slot indexes. A NULL is for items that have gone another way: their
 * value is arbitrary, and they have no fault. */
typedef struct ort_frontier {
    ort_node *slot;
    size_t count;
    const ort_content **at;
} ort_frontier;

/* branches.c: a step down from binnings or categories of one input, `x`. */
ort_frontier ort_branch(ort_compiler *c, const ort_correction *correction, ort_frontier from, ort_node *x);
/* The child of one binning or category that the constant `x` chooses. */
const ort_content *ort_branch_at(ort_compiler *c, const ort_correction *correction, const ort_content *content,
                                 ort_node *x);
/* table[slot], or a constant if it has only one value wherever `at` is not NULL. */
ort_node *ort_by_slot(ort_compiler *c, ort_frontier frontier, const ort_lookup_table *table, ort_type type);

/* evaluate.c */
ort_val ort_evaluate_correction(ort_compiler *c, const ort_correction *correction, ort_node *const *inputs);
