/* The script runs on a *frame*: a temporary dataset with nothing but the united coordinates, to which the grids are
 * joined as they are to any other. */
#include "derive/composite.h"

#include "dataset/inputs.h"
#include "derive/destination.h"
#include "views/axis_union.h"
#include "views/computed.h"

typedef struct request {
    const char *out;
    const ort_composite_options *options;
} request;

static ort_scalar value_of(ort_scope *scope, ort_grid *grid, size_t scalar) {
    ort_buffer *value = ort_scope_buffer(scope);
    ORTHANT_DO(scope, ort_cf_read_meaning(grid, scalar, &(ort_box){.cells = 1}, value, ort_scope_error(scope)));
    return *(const ort_scalar *)value->bytes;
}

/* Whether a scalar coordinate, such as a height, has another value in another grid. */
static bool differs_between(ort_scope *scope, ort_grid *const *grids, size_t count, ort_grid *grid, size_t variable) {
    const ort_grid_variable *own = &grid->variables[variable];
    if (own->facts.rank || json_object_get(ort_scope_parse(scope, own->attributes), "grid_mapping_name")) return false;
    bool is_text = own->dtype == ORTHANT_DTYPE_STRING;
    for (size_t i = 0; i < count; i++) {
        int other = grids[i] == grid ? -1 : ort_grid_find(grids[i], own->name);
        if (other < 0) continue;
        if (grids[i]->variables[other].facts.rank ||
            is_text != (grids[i]->variables[other].dtype == ORTHANT_DTYPE_STRING) ||
            ort_scalar_compare(is_text ? ORTHANT_STR : ORTHANT_FLOAT, value_of(scope, grid, variable),
                               value_of(scope, grids[i], (size_t)other)) != 0)
            return true;
    }
    return false;
}

/* Auxiliary coordinates, projections and the like hold for the frame where it kept their grid's axes. */
static void add_locators(ort_assembly *frame, ort_grid *const *grids, size_t count, ort_grid *grid,
                         ort_grid *const *owners) {
    uint8_t *uses = ort_scope_zeroed(frame->scope, grid->variable_count, sizeof *uses);
    for (size_t i = 0; i < grid->variable_count; i++)
        ORTHANT_DO(frame->scope, ort_cf_mark_uses(grid, i, uses, ort_scope_error(frame->scope)));
    for (size_t i = 0; i < grid->variable_count; i++) {
        ort_grid_variable variable = ort_assembly_adopt(frame, grid, grid->variables[i]);
        bool holds = uses[i] && ort_grid_find(&frame->grid, variable.name) < 0;
        for (unsigned d = 0; d < variable.facts.rank; d++) {
            uint16_t united = variable.facts.dimensions[d], own = grid->variables[i].facts.dimensions[d];
            holds &= ort_cf_coordinate(grid, own) < 0
                         ? frame->grid.dimensions[united].length == grid->dimensions[own].length
                         : owners[united] == grid;
        }
        if (holds && !differs_between(frame->scope, grids, count, grid, i)) ort_assembly_borrow(frame, grid, i);
    }
}

static ort_grid *make_frame(ort_scope *scope, const ort_query_options *query) {
    ort_grid **grids = ort_scope_zeroed(scope, query->other_count, sizeof *grids);
    size_t dimensions = 0;
    for (size_t i = 0; i < query->other_count; i++)
        dimensions += (grids[i] = ort_scope_grid(scope, query->others[i].dataset))->dimension_count;
    ort_grid **owners = ort_scope_zeroed(scope, dimensions, sizeof *owners);
    ort_assembly *frame = ort_assembly_make(scope, "{}");
    for (size_t i = 0; i < query->other_count; i++) {
        for (const ort_dimension *d = grids[i]->dimensions; d < grids[i]->dimensions + grids[i]->dimension_count; d++) {
            size_t next = frame->grid.dimension_count;
            if (ort_cf_find_dimension(&frame->grid, d->name) < 0)
                owners[next] = ort_unite_axis(frame, d->name, grids, query->others, query->other_count);
        }
    }
    for (size_t i = 0; i < query->other_count; i++) add_locators(frame, grids, query->other_count, grids[i], owners);
    return &frame->grid;
}

static void composite(ort_scope *scope, const void *context) {
    const request *asked = context;
    const ort_operation_options *options = &asked->options->operation;
    if (!options->query.other_count) ort_raise(scope, ORTHANT_INVALID, "a composite needs grids, as NAME=DATASET");
    ort_output *output = ort_open_destination(scope, asked->out, options->replace),
               *scratch = ort_output_scratch(scope, output);
    ort_output_grid(scratch, make_frame(scope, &options->query), NULL);
    ort_dataset *dataset = ort_scope_dataset(scope, scratch->location);
    ort_grid *frame = ort_scope_grid(scope, dataset);
    const char *name = ort_new_column_name(scope, dataset, asked->options->name);
    ort_query_options *query = ort_scope_copy(scope, &options->query, sizeof *query);
    query->is_on_frame = true;
    query->on_warning = NULL; /* that a grid covers only part of the frame is no mistake */
    ort_computed *value = ort_computed_open(scope, dataset, asked->options->script, query, false);
    ort_scope_reads(scope, value->facts.inputs);

    ort_assembly *all = ort_assembly_make(scope, "{}"), *needed = ort_assembly_make(scope, "{}");
    for (size_t i = 0; i < frame->variable_count; i++) ort_assembly_borrow(all, frame, i);
    for (size_t i = 0; i < options->query.other_count; i++)
        ort_computed_locate_like(value, frame, ort_scope_grid(scope, options->query.others[i].dataset));
    ort_computed_add(value, name, frame, all);
    uint8_t *kept = ort_scope_zeroed(scope, all->grid.variable_count, sizeof *kept);
    ORTHANT_DO(scope, ort_cf_mark_uses(&all->grid, frame->variable_count, kept, ort_scope_error(scope)));
    for (size_t i = 0; i < all->grid.variable_count; i++)
        if (kept[i] || i == frame->variable_count) ort_assembly_borrow(needed, &all->grid, i);
    ort_output_grid(output, &needed->grid, NULL);
}

ort_status ort_composite(const char *out, const ort_composite_options *options, ort_error *err) {
    return ort_operate(&options->operation, composite, &(request){out, options}, err);
}
