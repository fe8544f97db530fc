/* The variables of a coarse grid that describe the others: coordinates, their bounds, and the like. */
#include <math.h>
#include <string.h>

#include "abstracts/coarse/coarsening.h"
#include "dataset/coarse.h"
#include "formats/out/attributes.h"
#include "views/step_dates.h"

ort_grid_variable ort_band_adopt(const ort_coarse_band *band, ort_grid_variable variable) {
    const ort_grid *grid = band->coarsening->grid;
    for (uint16_t *d = variable.facts.dimensions; d < variable.facts.dimensions + variable.facts.rank; d++) {
        bool grows = *d == grid->growing;
        *d = ort_assembly_dimension(band->assembly, grid->dimensions[*d].name,
                                    grows ? band->end - band->first : band->axes[*d].length);
        if (grows) band->assembly->grid.growing = *d;
    }
    return variable;
}

static uint64_t first_step(const ort_coarse_band *band, size_t dimension) {
    return (int)dimension == band->coarsening->grid->growing ? band->first : 0;
}

typedef struct sampler {
    ort_coarse_band band;
    size_t variable;
    ort_buffer *row;
} sampler;

static uint64_t middle_step(const sampler *self, unsigned d, uint64_t step) {
    size_t dimension = self->band.coarsening->grid->variables[self->variable].facts.dimensions[d];
    const ort_coarse_axis *axis = &self->band.axes[dimension];
    step += first_step(&self->band, dimension);
    return (ort_coarse_edge(axis, step) + ort_coarse_edge(axis, step + 1) - 1) / 2;
}

/* Each coarse cell takes the value of its middle one. That suits strings, and longitudes across a seam. */
static ort_status read_samples(void *context, const ort_box *box, void *out, uint8_t *states, ort_error *err) {
    const sampler *self = context;
    ort_grid *grid = self->band.coarsening->grid;
    const ort_grid_variable *variable = &grid->variables[self->variable];
    if (!variable->facts.rank) return grid->read(grid, self->variable, box, out, states, err);
    unsigned last = variable->facts.rank - 1;
    size_t size = ort_dtype_size(variable->dtype);
    ort_box row = ort_box_counted(*box, 0);
    row.start[last] = middle_step(self, last, box->start[last]);
    row.cells = row.size[last] = middle_step(self, last, box->start[last] + box->size[last] - 1) + 1 - row.start[last];
    uint8_t *values = ort_buffer_reset(self->row, row.cells * (size + 1));
    if (!values) return ort_no_memory(err);
    uint8_t *row_states = memset(values + row.cells * size, ORTHANT_PRESENT, row.cells);
    uint64_t at[ORTHANT_MAX_DIMENSIONS] = {0};
    do {
        for (unsigned d = 0; d < last; d++) row.start[d] = middle_step(self, d, box->start[d] + at[d]);
        ORTHANT_TRY(grid->read(grid, self->variable, &row, values, row_states, err));
        for (uint64_t i = 0; i < box->size[last]; i++) {
            uint64_t place = middle_step(self, last, box->start[last] + i) - row.start[last];
            out = mempcpy(out, values + place * size, size);
            *states++ = row_states[place];
        }
    } while (ort_next_position(at, box->size, last));
    return ORTHANT_OK;
}

static void add_samples(const ort_coarse_band *band, size_t variable) {
    ort_scope *scope = band->assembly->scope;
    ort_assembly_add(band->assembly, ort_band_adopt(band, band->coarsening->grid->variables[variable]), read_samples,
                     ort_scope_copy(scope, &(sampler){*band, variable, ort_scope_buffer(scope)}, sizeof(sampler)));
}

static const double *read_all(const ort_coarse_band *band, size_t variable) {
    ort_grid *grid = band->coarsening->grid;
    ort_box whole = ort_grid_whole(grid, &grid->variables[variable].facts);
    return ort_grid_read_floats(band->assembly->scope, grid, variable, &whole, ort_scope_buffer(band->assembly->scope));
}

/* `bounds` may be NULL. */
static void add_floats(const ort_coarse_band *band, ort_grid_variable variable, const char *bounds,
                       const double *values) {
    ort_scope *scope = band->assembly->scope;
    json_t *attributes = ort_scope_parse(scope, variable.attributes);
    ort_drop_storage_attributes(attributes);
    ort_drop_references(attributes);
    if (bounds) ort_scope_set(scope, attributes, "bounds", json_string(bounds));
    variable.attributes = ort_scope_dump(scope, attributes);
    variable.dtype = variable.facts.file_dtype = ORTHANT_DTYPE_FLOAT64;
    variable.facts.loss = (ort_loss){0};
    ort_assembly_add_array(band->assembly, variable, values);
}

static double mean_of(const double *values, uint64_t count, bool is_longitude) {
    double sum = 0, way = 0;
    for (uint64_t i = 1; i < count; i++) {
        double gap = values[i] - values[i - 1];
        sum += way += is_longitude ? remainder(gap, 360) : gap;
    }
    return values[0] + sum / (double)count;
}

static void join_bounds(const double *first, const double *last, bool is_longitude, double *out) {
    bool follows = is_longitude || (first[0] <= first[1]) == (first[0] <= last[0]) || first == last;
    out[0] = follows ? first[0] : last[0];
    out[1] = follows ? last[1] : first[1];
}

/* The bounds of a calendar's periods, for a time that has none. */
static ort_grid_variable new_bounds(const ort_coarse_band *band, const ort_grid_variable *time) {
    int taken = ort_cf_find_dimension(band->coarsening->grid, "bnds");
    bool is_free = taken < 0 || band->axes[taken].length == 2;
    ort_grid_variable bounds = ort_band_adopt(band, *time);
    bounds.name = ort_scope_print(band->assembly->scope, "%s_bnds", time->name);
    bounds.attributes = "";
    bounds.facts.dimensions[bounds.facts.rank++] =
        ort_assembly_dimension(band->assembly, is_free ? "bnds" : "bnds2", 2);
    return bounds;
}

static void add_coordinate(const ort_coarse_band *band, size_t number) {
    ort_scope *scope = band->assembly->scope;
    const ort_grid *grid = band->coarsening->grid;
    const ort_grid_variable *variable = &grid->variables[number];
    size_t dimension = variable->facts.dimensions[0];
    const ort_coarse_axis *axis = &band->axes[dimension];
    int stored = ort_grid_bounds(scope, grid, number);
    bool by_periods = axis->periods && ort_coarsening_time(band->coarsening, dimension) == (int)number;
    bool is_longitude = variable->facts.role == ORTHANT_LONGITUDE;
    const ort_clock *clock = &variable->facts.clock, *bounds_clock = clock;
    if (stored >= 0 && grid->variables[stored].facts.role == ORTHANT_TIME)
        bounds_clock = &grid->variables[stored].facts.clock;
    double *middles = by_periods ? NULL : ort_step_middles(scope, band->coarsening->grid, number);
    for (uint64_t i = 0; middles && i < grid->dimensions[dimension].length; i++)
        middles[i] = ort_clock_encode(clock, middles[i]);
    const double *fine = middles ?: read_all(band, number),
                 *pairs = stored >= 0 ? read_all(band, (size_t)stored) : NULL;
    double *centres = ort_scope_zeroed(scope, 3 * axis->length, sizeof *centres), *bounds = centres + axis->length;
    for (uint64_t i = 0; i < axis->length; i++) {
        uint64_t first = axis->edges[i], end = axis->edges[i + 1];
        centres[i] = by_periods ? ort_clock_encode(clock, (axis->periods[2 * i] + axis->periods[2 * i + 1]) / 2)
                                : mean_of(fine + first, end - first, is_longitude);
        for (uint64_t side = 2 * i; by_periods && side < 2 * i + 2; side++)
            bounds[side] = ort_clock_encode(bounds_clock, axis->periods[side]);
        if (pairs && !by_periods) join_bounds(pairs + 2 * first, pairs + 2 * (end - 1), is_longitude, bounds + 2 * i);
    }
    ort_grid_variable adopted = ort_band_adopt(band, *variable), edges = {0};
    if (pairs) edges = ort_band_adopt(band, grid->variables[stored]);
    else if (by_periods) edges = new_bounds(band, variable);
    add_floats(band, adopted, edges.name, centres + first_step(band, dimension));
    if (edges.name && ort_grid_find(&band->assembly->grid, edges.name) < 0)
        add_floats(band, edges, NULL, bounds + 2 * first_step(band, dimension));
}

static void add_step_counts(const ort_coarse_band *band, size_t dimension) {
    ort_scope *scope = band->assembly->scope;
    const ort_coarse_axis *axis = &band->axes[dimension];
    const char *name = band->coarsening->grid->dimensions[dimension].name;
    int64_t *counts = ort_scope_zeroed(scope, axis->length, sizeof *counts);
    for (uint64_t i = 0; i < axis->length; i++) counts[i] = (int64_t)(axis->edges[i + 1] - axis->edges[i]);
    ort_grid_variable variable = {ort_scope_print(scope, "%s" ORTHANT_STEPS_ENDING, name),
                                  "{\"long_name\":\"steps of the original\"}",
                                  ORTHANT_DTYPE_INT64,
                                  {1, {(uint16_t)dimension}}};
    ort_assembly_add_array(band->assembly, ort_band_adopt(band, variable), counts + first_step(band, dimension));
}

static bool is_coarse_coordinate(const ort_coarse_band *band, size_t number) {
    const ort_coarsening *all = band->coarsening;
    const ort_grid_variable *variable = &all->grid->variables[number];
    return variable->facts.rank == 1 && band->axes[variable->facts.dimensions[0]].edges &&
           variable->dtype != ORTHANT_DTYPE_STRING &&
           (all->uses[number] == ORTHANT_CF_COORDINATE || variable->facts.role == ORTHANT_TIME);
}

/* The corners of one fine cell are not those of a coarse one. */
static bool is_coarse_bounds(const ort_coarse_band *band, size_t number) {
    const ort_variable_facts *facts = &band->coarsening->grid->variables[number].facts;
    for (unsigned d = 0; d < facts->rank && band->coarsening->uses[number] == ORTHANT_CF_BOUNDS; d++)
        if (band->axes[facts->dimensions[d]].edges) return true;
    return false;
}

void ort_band_add_carried(const ort_coarse_band *band) {
    const ort_coarsening *all = band->coarsening;
    for (size_t i = 0; i < all->grid->variable_count; i++) {
        if (all->roles[i] != ORTHANT_CARRIED || is_coarse_bounds(band, i)) continue;
        if (is_coarse_coordinate(band, i)) add_coordinate(band, i);
        else add_samples(band, i);
    }
    for (size_t d = 0; d < all->grid->dimension_count && all->keeps_sums; d++)
        if (band->axes[d].edges) add_step_counts(band, d);
}
