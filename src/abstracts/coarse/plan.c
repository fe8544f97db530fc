/* Which variables a coarse grid has, and how its dimensions are cut. */
#include <string.h>

#include "abstracts/coarse/coarsening.h"
#include "views/globs.h"
#include "write/output.h"

static bool can_be_averaged(const ort_grid_variable *variable) {
    return variable->dtype != ORTHANT_DTYPE_STRING && variable->facts.role == ORTHANT_PLAIN;
}

static void mark_uses(const ort_coarsening *self, size_t variable, uint8_t *uses) {
    ORTHANT_DO(self->scope, ort_cf_mark_uses(self->grid, variable, uses, ort_scope_error(self->scope)));
}

ort_coarsening *ort_coarsening_start(ort_abstract_job *job) {
    ort_scope *scope = job->scope;
    if (!job->dataset->is_grid) ort_raise(scope, ORTHANT_INVALID, "only a grid has a resolution, and these are events");
    ort_grid *grid = ort_scope_grid(scope, job->dataset);
    size_t count = grid->variable_count;
    ort_coarsening *self = ort_scope_zeroed(scope, 1, sizeof *self);
    *self = (ort_coarsening){scope,
                             grid,
                             ort_scope_zeroed(scope, count, sizeof(void *)),
                             ort_scope_zeroed(scope, count, 1),
                             ort_scope_zeroed(scope, count, 1),
                             ort_scope_zeroed(scope, ORTHANT_MAX_LEVELS, sizeof(void *))};
    const char **names = ort_scope_zeroed(scope, count, sizeof *names), *globs = ort_job_option(job, "columns");
    for (size_t i = 0; i < count; i++) {
        names[i] = grid->variables[i].name;
        ORTHANT_DO(scope, ort_dataset_find(job->dataset, names[i], &self->columns[i], ort_scope_error(scope)));
        mark_uses(self, i, self->uses);
    }
    const bool *chosen = ort_choose_by_globs(scope, &globs, globs != NULL, names, count, true);
    for (size_t i = 0; i < count; i++) {
        bool is_data = self->uses[i] == ORTHANT_CF_DATA || (globs && self->uses[i] == ORTHANT_CF_AUXILIARY);
        if (chosen[i] && is_data && can_be_averaged(&grid->variables[i])) self->roles[i] = ORTHANT_AVERAGED;
        else if (chosen[i] && globs) self->roles[i] = ORTHANT_CARRIED;
    }
    return self;
}

size_t ort_coarsening_dimension(const ort_coarsening *self, const char *flag, const char *name) {
    int found = ort_cf_find_dimension(self->grid, name);
    if (found >= 0) return (size_t)found;
    const char *all = "none";
    for (size_t d = 0; d < self->grid->dimension_count; d++)
        all = ort_scope_print(self->scope, "%s%s%s", d ? all : "", d ? ", " : "", self->grid->dimensions[d].name);
    ort_raise(self->scope, ORTHANT_INVALID, "%s names '%s', which is not a dimension; the grid has %s", flag, name,
              all);
}

int ort_coarsening_time(const ort_coarsening *self, size_t dimension) {
    int coordinate = ort_cf_coordinate(self->grid, (int)dimension);
    int auxiliary = ort_cf_auxiliary_time(self->grid, (int)dimension);
    return coordinate >= 0 && self->grid->variables[coordinate].facts.role == ORTHANT_TIME ? coordinate : auxiliary;
}

ort_coarse_axis *ort_coarsening_add_level(ort_coarsening *self) {
    ort_coarse_axis *axes = ort_scope_zeroed(self->scope, self->grid->dimension_count, sizeof *axes);
    for (size_t d = 0; d < self->grid->dimension_count; d++) axes[d].length = self->grid->dimensions[d].length;
    return self->levels[self->level_count++] = axes;
}

ort_coarse_axis ort_coarse_axis_by(ort_scope *scope, uint64_t length, uint64_t factor) {
    uint64_t steps = length / factor + (length % factor != 0),
             *edges = ort_scope_zeroed(scope, steps + 1, sizeof *edges);
    for (uint64_t i = 0; i < steps; i++) edges[i] = i * factor;
    edges[steps] = length;
    return (ort_coarse_axis){steps, edges};
}

static bool is_coarsened(const ort_coarsening *self, const ort_variable_facts *facts) {
    for (unsigned d = 0; d < facts->rank; d++)
        if (self->levels[0][facts->dimensions[d]].edges) return true;
    return false;
}

static bool repeats_a_dimension(const ort_variable_facts *facts) {
    for (unsigned d = 0; d < facts->rank; d++)
        if (ort_cf_axis_of(facts, facts->dimensions[d]) != (int)d) return true;
    return false;
}

void ort_coarsening_settle(ort_coarsening *self, const ort_abstract_job *job) {
    const ort_grid *grid = self->grid;
    uint8_t *needed = ort_scope_zeroed(self->scope, grid->variable_count, 1);
    size_t averaged = 0;
    for (size_t i = 0; i < grid->variable_count; i++) {
        const ort_variable_facts *facts = &grid->variables[i].facts;
        if (self->roles[i] == ORTHANT_AVERAGED && !is_coarsened(self, facts))
            self->roles[i] = ort_job_option(job, "columns") ? ORTHANT_CARRIED : ORTHANT_LEFT_OUT;
        if (repeats_a_dimension(facts)) self->roles[i] = ORTHANT_LEFT_OUT;
        if (self->roles[i]) mark_uses(self, i, needed);
        averaged += self->roles[i] == ORTHANT_AVERAGED;
    }
    if (!averaged) ort_raise(self->scope, ORTHANT_INVALID, "no variable of numbers lies along those dimensions");
    for (size_t d = 0; d < grid->dimension_count; d++) {
        int time = self->levels[0][d].periods ? ort_coarsening_time(self, d) : -1;
        if (time >= 0) needed[time] = true;
    }
    for (size_t i = 0; i < grid->variable_count; i++)
        if (needed[i] && !self->roles[i] && !repeats_a_dimension(&grid->variables[i].facts))
            self->roles[i] = ORTHANT_CARRIED;
}
