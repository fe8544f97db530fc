/* grids.h: what the parts of the compiler that know about grids share. */
#pragma once

#include "compile/operations.h"
#include "kernels/coordinates.h"

/* A 1-D variable, or a dimension without one, read whole. */
typedef struct ort_coordinate {
    ort_dataset *dataset;
    const ort_column *variable; /* NULL: the index */
    size_t dimension, length;
    const char *name;
    ort_type type;
    const ort_clock *clock;
    const ort_lookup_table *values; /* times are moments here */
    /* Found when first needed. */
    const ort_step *steps;
    size_t step_count;
    double least_gap, widest_gap;
    const ort_lookup_table *bounds[2];
    struct ort_coordinate *dated;
    struct ort_coordinate *next;
} ort_coordinate;

/* A variable that a value is, unchanged. */
typedef struct ort_origin {
    const char *attributes;
    ort_coordinate *coordinate; /* NULL unless it is one */
    ort_node *index;            /* along the coordinate */
} ort_origin;

/* The operand of ORTHANT_VARIABLE and ORTHANT_CELL_AT, until the loop is known. */
typedef struct ort_variable_access {
    ort_dataset *dataset;
    const ort_column *variable;
    ort_node *indices[ORTHANT_MAX_DIMENSIONS];
} ort_variable_access;

/* coordinates.c */
const ort_column *ort_find_variable(ort_compiler *c, ort_dataset *dataset, const char *name);
int ort_find_dimension(const ort_dataset *dataset, const char *name); /* -1 without one */
ort_type ort_variable_type(ort_compiler *c, const ort_column *variable);
const ort_column *ort_axis_variable(ort_compiler *c, ort_dataset *dataset, size_t dimension); /* NULL without one */
/* A box of a variable, in C order. With a clock the values become moments. */
ort_lookup_table *ort_read_table(ort_compiler *c, ort_dataset *dataset, const ort_column *variable, ort_box box,
                                 ort_type type, const ort_clock *clock);
/* Both read a coordinate whole; the second refuses one that is too long to be searched. */
ort_coordinate *ort_read_coordinate(ort_compiler *c, ort_dataset *dataset, size_t dimension,
                                    const ort_column *variable);
ort_coordinate *ort_coordinate_of(ort_compiler *c, ort_dataset *dataset, size_t dimension, const ort_column *variable);
ort_coordinate *ort_axis_of(ort_compiler *c, ort_dataset *dataset, size_t dimension);
const ort_lookup_table *ort_coordinate_bounds(ort_compiler *c, ort_coordinate *coordinate, bool upper);
/* A text attribute from JSON `attributes`, which may be NULL. "" if there is none of that name. */
const char *ort_text_attribute(ort_compiler *c, const char *attributes, const char *name);
/* The variable that its `bounds` attribute names, or NULL. */
const ort_column *ort_bounds_variable(ort_compiler *c, const ort_coordinate *coordinate);
/* A copy with the middles of its steps, for a time that is stamped at their ends; else the coordinate itself. */
ort_coordinate *ort_dated(ort_compiler *c, ort_coordinate *coordinate);
/* For a 1-D time of any length that is stamped at the ends of its steps, a coordinate of their middles; else NULL. */
ort_coordinate *ort_middles_of(ort_compiler *c, ort_dataset *dataset, const ort_column *time);
/* For a time without dimensions: the middle of its bounds if it is stamped at their end; else NULL. */
ort_node *ort_middle_of_scalar(ort_compiler *c, ort_dataset *dataset, const ort_column *time);
/* Whether a coordinate has the same value twice, like NEMO's time_counter, which is 0 at every step. */
bool ort_repeats_a_value(ort_compiler *c, const ort_coordinate *coordinate);
/* Whether its first step goes down, or to the west. */
bool ort_coordinate_falls(const ort_coordinate *coordinate);
bool ort_closes_circle(ort_compiler *c, ort_coordinate *coordinate);
/* The constant for SEARCH and SHARE. With `exact`, the nearest value must match. */
ort_node *ort_search_over(ort_compiler *c, ort_coordinate *coordinate, ort_search_mode mode, bool exact);
ort_node *ort_look_up(ort_compiler *c, ort_node *index, const ort_lookup_table *table, ort_type type);

/* auxiliary.c: refuses to join another grid's variable by position if its auxiliary coordinates show other places. */
void ort_check_same_places(ort_compiler *c, ort_val cell, const ort_column *variable);

/* gaps.c: `run_ends` for a dimension of the query's dataset; NULL if it has no gaps. */
const uint32_t *ort_find_run_ends(ort_compiler *c, size_t dimension);

/* times.c */
ort_val ort_time_value(ort_compiler *c, ort_node *moment, const ort_clock *clock, ort_node *fault);
/* A day that the calendar lacks is NaN if `exact`, and otherwise the last day before it. */
ort_node *ort_moment_in(ort_compiler *c, ort_val time, ort_calendar calendar, bool exact);
/* The first moment of the period that a string or a tuple names, and the first after it. */
void ort_period_value(ort_compiler *c, ort_val period, ort_calendar calendar, ort_node *edges[2]);

/* searches.c: a cell's place along one dimension, as a tuple: an index, or two and the second's weight. */
typedef enum ort_join_kind { ORTHANT_JOIN_AT, ORTHANT_JOIN_NEAREST, ORTHANT_JOIN_INTERP } ort_join_kind;
ort_val ort_place_along(ort_compiler *c, ort_coordinate *axis, ort_val target, ort_join_kind how);
ort_val ort_single_place(ort_compiler *c, ort_node *index, ort_node *fault);

/* results.c: gives the dimensions of the loop their coordinates. */
void ort_describe_dimensions(ort_compiler *c);

/* loop.c */
ort_node *ort_axis_index(ort_compiler *c, size_t dimension);
void ort_mention(ort_compiler *c, const ort_column *variable);
/* The loop's dimension that is this one of the dataset; -1 if there is none. Only once the loop is chosen. */
int ort_loop_position(const ort_compiler *c, size_t dimension);
