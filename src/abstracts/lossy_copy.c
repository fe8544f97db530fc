/* --error-bound: a lossy copy of some variables, with their coordinates and in their layout. */
#include <string.h>

#include "abstracts/partials.h"
#include "dataset/provenance.h"
#include "formats/out/assembly.h"
#include "formats/out/attributes.h"
#include "write/grid_writer/hosted.h"
#include "write/grid_writer/losses.h"
#include "write/output.h"

typedef struct later_steps {
    ort_grid *grid;
    size_t variable;
    uint64_t first;
} later_steps;

static ort_status read_later(void *context, const ort_box *box, void *out, uint8_t *states, ort_error *err) {
    const later_steps *self = context;
    const ort_variable_facts *facts = &self->grid->variables[self->variable].facts;
    ort_box moved = *box;
    for (unsigned d = 0; d < facts->rank; d++)
        if (facts->dimensions[d] == self->grid->growing) moved.start[d] += self->first;
    return self->grid->read(self->grid, self->variable, &moved, out, states, err);
}

/* With it come its coordinates, and the variables that its attributes name as such. */
static void choose(ort_scope *scope, const ort_grid *grid, int variable, bool *chosen) {
    static const char *const references[] = {"coordinates", "bounds", "climatology", "grid_mapping"};
    if (variable < 0 || chosen[variable]) return;
    chosen[variable] = true;
    const ort_grid_variable *own = &grid->variables[variable];
    for (unsigned d = 0; d < own->facts.rank; d++)
        choose(scope, grid, ort_grid_find(grid, grid->dimensions[own->facts.dimensions[d]].name), chosen);
    const json_t *attributes = ort_scope_parse(scope, own->attributes);
    for (size_t i = 0; i < ORTHANT_COUNT(references); i++)
        for (char *names = ort_scope_print(scope, "%s", ort_attribute_text(attributes, references[i])); names;)
            choose(scope, grid, ort_grid_find(grid, strsep(&names, " :")), chosen);
}

static ort_grid *steps_from(ort_scope *scope, ort_grid *grid, const bool *chosen, uint64_t first) {
    ort_assembly *later = ort_assembly_make(scope, grid->attributes);
    if (first) {
        const ort_dimension *growing = &grid->dimensions[grid->growing];
        ort_assembly_dimension(later, growing->name, growing->length - first);
    }
    for (size_t i = 0; i < grid->variable_count; i++)
        if (chosen[i])
            ort_assembly_add(later, ort_assembly_adopt(later, grid, grid->variables[i]), read_later,
                             ort_scope_copy(scope, &(later_steps){grid, i, first}, sizeof(later_steps)));
    return &later->grid;
}

/* In the order of the names, as a dataset's columns are. */
static const ort_layout *layouts_of(ort_abstract_job *job, const ort_grid *grid, const bool *chosen) {
    ort_layout *layouts = ort_scope_zeroed(job->scope, grid->variable_count, sizeof *layouts), *next = layouts;
    for (size_t i = 0; i < job->dataset->column_count; i++) {
        const ort_column *column;
        ORTHANT_DO(job->scope, ort_dataset_column(job->dataset, i, &column, ort_scope_error(job->scope)));
        if (chosen[ort_grid_find(grid, column->name)]) *next++ = column->layout;
    }
    return layouts;
}

static void note_errors(ort_abstract_job *job, ort_dataset *child, const ort_error_bound *bounds) {
    json_t *errors = json_object();
    ort_scope_set(job->scope, job->facts, "error", errors);
    for (const ort_column *column; bounds->variable; bounds++) {
        ORTHANT_DO(job->scope, ort_dataset_find(child, bounds->variable, &column, ort_scope_error(job->scope)));
        ort_scope_set(job->scope, errors, bounds->variable, json_real(column->facts.loss.error));
    }
}

static void make(ort_abstract_job *job) {
    ort_scope *scope = job->scope;
    ort_error *err = ort_scope_error(scope);
    if (ort_job_option(job, "columns"))
        ort_raise(scope, ORTHANT_INVALID, "--error-bound names the variables to copy, so --columns does not apply");
    ort_grid_options options = {
        .spread = -1,
        .threads = scope->threads,
        .error_bounds = ort_job_option(job, "error-bound"),
        .transform = ort_job_option(job, "transform"),
    };
    const ort_error_bound *bounds;
    ORTHANT_DO(scope, ort_error_bounds_parse(options.error_bounds, &scope->arena, &bounds, err));
    ort_grid *grid = ort_scope_grid(scope, job->dataset);
    bool *chosen = ort_scope_zeroed(scope, grid->variable_count, sizeof *chosen);
    for (const ort_error_bound *given = bounds; given->variable; given++) {
        ort_job_source(job, given->variable);
        choose(scope, grid, ort_grid_find(grid, given->variable), chosen);
    }
    bool appends = job->earlier && job->kept_steps && grid->growing >= 0, grows = false;
    for (size_t i = 0; i < grid->variable_count; i++) {
        if (!chosen[i]) continue;
        ort_job_source(job, grid->variables[i].name);
        appends = appends && ort_named_has_source(job->earlier, grid->variables[i].name);
        grows |= ort_cf_axis_of(&grid->variables[i].facts, grid->growing) >= 0;
    }
    appends &= grows;
    options.change = appends ? ORTHANT_GRID_APPEND : ORTHANT_GRID_ANEW;
    options.layouts = appends ? NULL : layouts_of(job, grid, chosen);
    ort_grid_hosting hosting = {job->runner, job->query, job->published};
    if (job->runner && !appends) options.hosting = &hosting;
    ort_dataset *child = ort_job_child(job, appends ? job->earlier->children : NULL);
    json_t *provenance = ort_scope_provenance(scope, NULL);
    ort_scope_set(scope, provenance, "attributes", json_incref(ort_scope_parse(scope, grid->attributes)));
    ort_buffer *text = ort_scope_buffer(scope);
    ort_provenance_write(provenance, text);
    ORTHANT_DO(scope, ort_buffer_status(text, err));
    ORTHANT_DO(scope, ort_grid_write(child, steps_from(scope, grid, chosen, appends ? job->kept_steps : 0), &options,
                                     text, NULL, err));
    note_errors(job, ort_job_reopen(job, child), bounds);
}

const ort_abstract_kind ort_lossy_copy_kind = {
    "error-bound",
    make,
};
