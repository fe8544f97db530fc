/* --pyramid: coarser and coarser grids, each with half the steps of the one before. */
#include <string.h>

#include "abstracts/coarse/coarsening.h"
#include "dataset/coarse.h"
#include "formats/in/attributes.h"

enum { TOP_STEPS = 16, MOST_LEVELS = 32 };

/* Times, heights and names are not what a map shows. */
static bool is_halved_unasked(const ort_coarsening *self, size_t dimension) {
    int coordinate = ort_cf_coordinate(self->grid, (int)dimension);
    if ((int)dimension == self->grid->growing || ort_coarsening_time(self, dimension) >= 0) return false;
    if (coordinate < 0) return true;
    const ort_grid_variable *variable = &self->grid->variables[coordinate];
    const json_t *attributes = ort_scope_parse(self->scope, variable->attributes);
    return variable->dtype != ORTHANT_DTYPE_STRING && !json_object_get(attributes, "positive") &&
           !ort_attribute_is(attributes, "axis", "Z");
}

static bool *choose_dimensions(const ort_coarsening *self, const char *given) {
    const ort_grid *grid = self->grid;
    bool *halved = ort_scope_zeroed(self->scope, grid->dimension_count, sizeof *halved);
    char *rest = given ? ort_scope_print(self->scope, "%s", given) : NULL;
    for (char *name; (name = strsep(&rest, ","));)
        halved[ort_coarsening_dimension(self, "--along", name + strspn(name, " "))] = true;
    for (size_t i = 0; i < grid->variable_count && !given; i++)
        for (unsigned d = 0; d < grid->variables[i].facts.rank && self->roles[i] == ORTHANT_AVERAGED; d++)
            halved[grid->variables[i].facts.dimensions[d]] =
                is_halved_unasked(self, grid->variables[i].facts.dimensions[d]);
    return halved;
}

static ort_coarsening *plan(ort_abstract_job *job) {
    ort_coarsening *self = ort_coarsening_start(job);
    const ort_grid *grid = self->grid;
    const bool *halved = choose_dimensions(self, ort_job_option(job, "along"));
    const char *given = ort_job_option(job, "levels");
    uint64_t levels = 1, longest = 0;
    for (size_t d = 0; d < grid->dimension_count; d++)
        if (halved[d]) longest = ORTHANT_MAX(longest, grid->dimensions[d].length);
    while (longest > (uint64_t)TOP_STEPS << levels && levels < MOST_LEVELS) levels++;
    if (given)
        ORTHANT_DO(job->scope, ort_parse_count("--levels", given, MOST_LEVELS, &levels, ort_scope_error(job->scope)));
    for (uint64_t level = 1; level <= levels; level++) {
        ort_coarse_axis *axes = ort_coarsening_add_level(self);
        for (size_t d = 0; d < grid->dimension_count; d++)
            if (halved[d]) axes[d] = ort_coarse_axis_by(job->scope, grid->dimensions[d].length, (uint64_t)1 << level);
    }
    ort_coarsening_settle(self, job);
    return self;
}

static void make(ort_abstract_job *job) { ort_coarsening_write(job->given ? job->given : plan(job), job); }
static ort_leaf_watcher watch(ort_abstract_job *job) { return ort_coarsening_watch(plan(job), job->query.memory); }

static void partial(ort_abstract_job *job, size_t variable, const ort_box *box, ort_buffer *out) {
    ort_coarsening_partial(plan(job), job, variable, box, out);
}

const ort_abstract_kind ort_pyramid_kind = {
    ORTHANT_PYRAMID_KIND,
    make,
    watch,
    partial,
};
