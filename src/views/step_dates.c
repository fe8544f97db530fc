#include "views/step_dates.h"

#include "base/time_axis.h"
#include "formats/out/assembly.h"
#include "formats/out/attributes.h"

double *ort_read_moments(ort_scope *scope, ort_grid *grid, size_t variable, const ort_clock *clock) {
    const ort_variable_facts *facts = &grid->variables[variable].facts;
    ort_box whole = ort_grid_whole(grid, facts);
    double *moments = ort_grid_read_floats(scope, grid, variable, &whole, ort_scope_buffer(scope));
    for (size_t i = 0; i < whole.cells; i++)
        moments[i] = ort_clock_decode(facts->role == ORTHANT_TIME ? &facts->clock : clock, moments[i]);
    return moments;
}

double *ort_step_middles(ort_scope *scope, ort_grid *grid, size_t variable) {
    const ort_variable_facts *facts = &grid->variables[variable].facts;
    int stored = facts->role == ORTHANT_TIME && facts->rank == 1 ? ort_grid_bounds(scope, grid, variable) : -1;
    if (stored < 0) return NULL;
    size_t length = grid->dimensions[facts->dimensions[0]].length;
    double *stamps = ort_read_moments(scope, grid, variable, &facts->clock);
    const double *bounds = ort_read_moments(scope, grid, (size_t)stored, &facts->clock);
    if (!ort_is_stamped_at_end(stamps, bounds, length)) return NULL;
    for (size_t i = 0; i < length; i++)
        if (!isnan(stamps[i])) stamps[i] = ort_middle_of_step(bounds, i);
    return stamps;
}
