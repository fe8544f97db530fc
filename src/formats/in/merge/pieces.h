/* pieces.h: the state of a merge, for its parts. A piece is one of the grids that go in. */
#pragma once

#include "formats/in/cf/coordinates.h"
#include "formats/in/merge.h"
#include "tree/cells.h"

/* Position i of the merged axis is (shift + i) or (shift - i) of the piece's, modulo its length. */
typedef struct ort_axis_map {
    uint64_t shift;
    bool reversed;
} ort_axis_map;

enum { ORTHANT_MEMBER_ATTRIBUTES = 7 };

typedef struct ort_merge_piece {
    const char *name;
    ort_grid *grid;
    bool is_dataset;
    uint16_t *dimensions; /* for each of its own, the merged one */
    ort_axis_map *maps;   /* likewise */
    uint32_t *merged;     /* for each of its own variables, the merged one */
    uint8_t *uses;        /* likewise, an ort_cf_use */
    uint32_t *own;        /* for the first `own_count` merged variables, its own plus 1, or 0 */
    size_t own_count;
    const char **names, **dimension_names; /* for each of its own variables and dimensions, the merged name */
    const char
        *member[ORTHANT_MEMBER_ATTRIBUTES]; /* its global attributes that name a member of an ensemble, or NULL */
    bool contradicts;                       /* one of its global attributes has another value in the pieces before it */

    uint64_t steps; /* along the joined dimension */
    int field;      /* the merged number of its first data variable of the most dimensions along it, or -1 */
    double *stamps, *auxiliary; /* its coordinate there, and its auxiliary time; either may be NULL */
    double *dates;              /* the keys of its dates as text (see ort_date_text_key), or NULL */
    bool stamps_are_times;
    bool is_repeat;                 /* the dataset has all that it holds */
    uint64_t first_step, last_step; /* merged */
} ort_merge_piece;

typedef struct ort_merged_variable {
    ort_grid_variable variable;
    json_t *attributes;
    size_t first, holder; /* pieces: the first that has it, and the one that is read if it has no steps */
    bool is_data, in_a_file;
    bool mixed; /* pieces encode it in different ways */
} ort_merged_variable;

/* One piece's part in one merged step. */
typedef struct ort_step_part {
    double key;
    uint64_t index;
    uint32_t piece, repeat; /* how many steps of the piece just before have this key too */
} ort_step_part;

struct ort_merge {
    ort_grid grid;
    ort_reading *reading;
    ort_overlap overlap;
    ort_arena arena;
    json_t *attributes;
    ort_buffer pieces, variables, dimensions; /* of ort_merge_piece, ort_merged_variable and ort_dimension */
    ort_hashset by_name;                      /* of the variables: their numbers plus 1 */
    ort_buffer axes;                          /* of ort_merged_axis, one for each dimension */
    int joined;                               /* a dimension, or -1 */
    ort_step_part *parts;                     /* sorted by step */
    size_t *first_part;                       /* for each step, and one more */
    bool changes_dataset;
    uint64_t skipped_steps; /* `grid` starts after so many */
    uint32_t *shown;        /* for each variable of `grid`, the merged one */
    ort_buffer cells, states, spare[2];
};

typedef struct ort_merged_axis {
    size_t piece;       /* the first with a coordinate, or else the first with the dimension */
    const void *values; /* as ort_cf_read_meaning gives them, or NULL */
    bool is_text;
    ort_role role;
} ort_merged_axis;

static inline ort_merge_piece *ort_pieces(const ort_merge *self) { return (ort_merge_piece *)self->pieces.bytes; }
static inline size_t ort_piece_count(const ort_merge *self) { return self->pieces.size / sizeof(ort_merge_piece); }
static inline ort_merged_variable *ort_merged_variables(const ort_merge *self) {
    return (ort_merged_variable *)self->variables.bytes;
}
static inline size_t ort_merged_count(const ort_merge *self) {
    return self->variables.size / sizeof(ort_merged_variable);
}
static inline ort_dimension *ort_merged_dimensions(const ort_merge *self) {
    return (ort_dimension *)self->dimensions.bytes;
}
/* The piece's own number for a merged variable, or -1. */
static inline int ort_piece_variable(const ort_merge_piece *piece, size_t variable) {
    return variable < piece->own_count ? (int)piece->own[variable] - 1 : -1;
}
/* The place of the joined dimension among a merged variable's, or -1. */
static inline int ort_joined_axis(const ort_merge *self, size_t variable) {
    return ort_cf_axis_of(&ort_merged_variables(self)[variable].variable.facts, self->joined);
}

/* names.c, axes.c, variables.c and scalars.c: each merges that aspect of the newest piece. */
ORTHANT_MUST_USE ort_status ort_merge_names(ort_merge *self, ort_merge_piece *piece, ort_error *err);
ORTHANT_MUST_USE ort_status ort_merge_axes(ort_merge *self, ort_merge_piece *piece, ort_error *err);
ORTHANT_MUST_USE ort_status ort_merge_variables(ort_merge *self, ort_merge_piece *piece, ort_error *err);
ORTHANT_MUST_USE ort_status ort_merge_scalars(ort_merge *self, ort_merge_piece *piece, ort_error *err);

/* names.c: the number of a merged variable, or -1. */
int ort_merged_find(const ort_merge *self, const char *name, size_t length);
/* Makes the attributes of one of the piece's variables call the others by their merged names. */
ORTHANT_MUST_USE ort_status ort_piece_rename_references(const ort_merge_piece *piece, json_t *attributes,
                                                        ort_error *err);

/* scalars.c: whether a piece's own scalar, which has these attributes, is the same as a merged variable. */
ORTHANT_MUST_USE ort_status ort_scalar_agrees(ort_merge *self, size_t variable, const ort_merge_piece *piece,
                                              size_t own, json_t *attributes, bool *agrees, ort_error *err);
/* Lays a merged scalar along the joined dimension. A piece that has it as a scalar gives that value to all its steps.
 */
void ort_merge_spread_scalar(ort_merge *self, size_t variable);

/* attributes.c: the first merges the newest piece's global attributes, and the second runs after all pieces. */
ORTHANT_MUST_USE ort_status ort_merge_global_attributes(ort_merge *self, ort_merge_piece *piece, ort_error *err);
void ort_merge_finish_attributes(ort_merge *self);
void ort_drop_differing_attributes(ort_merged_variable *merged, const json_t *given);
/* Refuses a piece whose field an earlier one has for another member of an ensemble. */
ORTHANT_MUST_USE ort_status ort_merge_check_member(const ort_merge *self, const ort_merge_piece *piece, ort_error *err);

/* steps.c: puts the steps of all pieces in order. */
ORTHANT_MUST_USE ort_status ort_merge_steps(ort_merge *self, ort_error *err);
/* The part that gives a variable its values at a step, or NULL. */
const ort_step_part *ort_merge_owner(const ort_merge *self, size_t variable, uint64_t step);
/* The same, and for how many steps from there, up to `most`, they follow one another in that piece or are missing. */
const ort_step_part *ort_merge_run(const ort_merge *self, size_t variable, uint64_t step, uint64_t most, uint64_t *run);
ort_short_text ort_merge_step_text(const ort_merge *self, uint64_t step);

/* overlaps.c: refuses or reports steps that occur twice, alternate or are lacking. */
ORTHANT_MUST_USE ort_status ort_merge_check_steps(ort_merge *self, ort_error *err);
/* Where no dimension joins the pieces: refuses one that would vanish because its values equal another's. */
ORTHANT_MUST_USE ort_status ort_merge_check_equal_maps(const ort_merge *self, ort_error *err);

/* periods.c: refuses pieces whose time bounds cannot be one axis's. */
ORTHANT_MUST_USE ort_status ort_merge_check_periods(ort_merge *self, ort_error *err);

/* recipe.c: a hash of a grid's lengths, and of its variables' names, types and dimensions. */
uint64_t ort_grid_outline(const ort_grid *grid);

/* cells.c: reads `part` of a merged variable into `to`, taking the piece's steps from `step` on. */
ORTHANT_MUST_USE ort_status ort_piece_read(ort_merge *self, const ort_merge_piece *piece, size_t variable,
                                           uint64_t step, const ort_box *part, const ort_cells *to, ort_error *err);
/* Whether two pieces agree on a variable: at one step of each, if it has steps. */
ORTHANT_MUST_USE ort_status ort_pieces_agree(ort_merge *self, size_t variable, const ort_step_part *a,
                                             const ort_step_part *b, bool *agree, ort_error *err);
bool ort_clocks_equal(const ort_clock *a, const ort_clock *b);
