/* The levels are written a band of the growing dimension at a time, so that memory does not grow with the dataset. An
 * append is more bands, the first of which writes a coarse step again if that was partial. */
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "abstracts/coarse/totals.h"
#include "abstracts/partials.h"
#include "dataset/coarse.h"
#include "dataset/lossy_marks.h"
#include "dataset/provenance.h"
#include "formats/out/attributes.h"
#include "views/step_dates.h"
#include "write/grid_writer.h"
#include "write/output.h"

/* Of the memory, a band's first level aims for an eighth. All its totals spill past a quarter, and the writer has
 * another. */
static uint64_t memory_of(size_t given) { return given ? ORTHANT_MIN(given, (size_t)INT64_MAX) : (uint64_t)1 << 30; }

typedef enum measure { MEAN, ERROR, SUM, COUNT, MEASURES } measure;

typedef struct measured {
    const ort_totals *totals;
    measure what;
    bool is_narrow;
} measured;

static bool has_narrow_mean(const ort_column *column) { return column->dtype == ORTHANT_DTYPE_FLOAT32; }

static double mean_at(const ort_totals *totals, size_t cell) {
    double mean = totals->counts[cell] > 0 ? totals->sums[cell] / totals->counts[cell] : NAN;
    if (totals->lows[cell] == totals->highs[cell]) mean = totals->lows[cell];
    return has_narrow_mean(totals->column) ? (float)mean : mean;
}

/* The furthest that an original is from the mean as it is stored, rounded up. */
static float error_at(const ort_totals *totals, size_t cell) {
    double mean = mean_at(totals, cell), low = totals->lows[cell], high = totals->highs[cell];
    if (totals->counts[cell] == 0) return NAN;
    double error = low == high ? 0 : isfinite(mean) ? ORTHANT_MAX(high - mean, mean - low) : INFINITY;
    error += totals->column->facts.loss.error;
    double size = ORTHANT_MAX(-low, high);
    /* Such ints were rounded when they were read as floats. */
    if (size >= 0x1p53 && ort_dtype_read_as(totals->column->dtype) != ORTHANT_FLOAT) error += size * 0x1p-53;
    return (float)error < error ? nextafterf((float)error, INFINITY) : (float)error;
}

static ort_status read_measure(void *context, const ort_box *box, void *out, uint8_t *states, ort_error *err) {
    (void)err;
    const measured *self = context;
    const ort_totals *totals = self->totals;
    unsigned last = totals->column->facts.rank - 1;
    uint64_t at[ORTHANT_MAX_DIMENSIONS] = {0};
    size_t done = 0;
    do {
        size_t cell = 0;
        for (unsigned d = 0; d <= last; d++) cell = cell * totals->coarse.size[d] + box->start[d] + at[d];
        for (size_t end = done + box->size[last]; done < end; done++, cell++)
            if (self->what == COUNT) ((int64_t *)out)[done] = (int64_t)totals->counts[cell];
            else if (self->what == SUM) ((double *)out)[done] = totals->sums[cell];
            else if (self->what == ERROR) ((float *)out)[done] = error_at(totals, cell);
            else if (self->is_narrow) ((float *)out)[done] = (float)mean_at(totals, cell);
            else ((double *)out)[done] = mean_at(totals, cell);
    } while (ort_next_position(at, box->size, last));
    memset(states, ORTHANT_PRESENT, box->cells);
    return ORTHANT_OK;
}

/* Names under `lossy` all that the source rests on. Its `max_abs_error` would not hold for sums. */
static void mark_lossy(ort_scope *scope, json_t *own, const json_t *given, const ort_grid_variable *source) {
    json_t *bounds = ort_scope_json(scope, ort_marked_bounds(given));
    double bound = ort_marked_error(given) + (source->facts.loss.error > 0 ? source->facts.loss.bound : 0);
    if (!ort_raise_bound(bounds, source->name, bound)) ORTHANT_DO(scope, ort_no_memory(ort_scope_error(scope)));
    if (json_object_size(bounds)) ort_scope_set(scope, own, "lossy", json_string(ort_scope_dump(scope, bounds)));
}

static const char *attributes_of(const ort_coarse_band *band, const ort_grid_variable *source, measure what) {
    static const char *const titles[] = {NULL, "largest error of", "sum of", "count of"};
    ort_scope *scope = band->assembly->scope;
    json_t *given = ort_scope_parse(scope, source->attributes),
           *own = what == MEAN ? given : ort_scope_parse(scope, NULL);
    json_t *units = json_object_get(given, "units");
    if (what != MEAN) ort_scope_set(scope, own, "long_name", json_sprintf("%s %s", titles[what], source->name));
    if (what != MEAN && what != COUNT && units) ort_scope_set(scope, own, "units", json_incref(units));
    if (what == MEAN || what == SUM) mark_lossy(scope, own, given, source);
    if (what != MEAN) return ort_scope_dump(scope, own);
    const char *methods = json_string_value(json_object_get(own, "cell_methods"));
    for (unsigned d = 0; d < source->facts.rank; d++)
        if (band->axes[source->facts.dimensions[d]].edges)
            methods = ort_scope_print(scope, "%s%s%s:", methods ? methods : "", methods ? " " : "",
                                      band->coarsening->grid->dimensions[source->facts.dimensions[d]].name);
    ort_scope_set(scope, own, "cell_methods", json_sprintf("%s mean", methods));
    ort_drop_storage_attributes(own);
    return ort_scope_dump(scope, own);
}

static void add_measures(const ort_coarse_band *band, size_t number, const ort_totals *totals) {
    static const char *const endings[] = {"", ORTHANT_ERROR_ENDING, ORTHANT_SUM_ENDING, ORTHANT_COUNT_ENDING};
    ort_scope *scope = band->assembly->scope;
    const ort_grid_variable *source = &band->coarsening->grid->variables[number];
    bool is_narrow = has_narrow_mean(totals->column);
    const ort_dtype dtypes[] = {is_narrow ? ORTHANT_DTYPE_FLOAT32 : ORTHANT_DTYPE_FLOAT64, ORTHANT_DTYPE_FLOAT32,
                                ORTHANT_DTYPE_FLOAT64, ORTHANT_DTYPE_INT64};
    for (measure what = MEAN; what < (band->coarsening->keeps_sums ? MEASURES : SUM); what++) {
        ort_grid_variable variable = ort_band_adopt(band, *source);
        variable.name = ort_scope_print(scope, "%s%s", source->name, endings[what]);
        variable.attributes = attributes_of(band, source, what);
        variable.dtype = variable.facts.file_dtype = dtypes[what];
        variable.facts.loss = (ort_loss){0};
        if (what <= ERROR) ort_declare_nan_missing(scope, &variable);
        if (ort_grid_find(&band->assembly->grid, variable.name) >= 0)
            ort_raise(scope, ORTHANT_INVALID, "two variables would be called '%s'; leave one out with --columns",
                      variable.name);
        ort_assembly_add(band->assembly, variable, read_measure,
                         ort_scope_copy(scope, &(measured){totals, what, is_narrow}, sizeof(measured)));
    }
}

typedef struct writing {
    const ort_coarsening *coarsening;
    ort_store *store;
    ort_dataset **children;
    const ort_column *largest;
    const char *leaf_shape;
    ort_buffer *provenance;
    uint64_t first, end; /* the band, in fine steps */
    uint64_t memory;
    bool appends;
    ort_partials **partials; /* of each variable, if a cluster has read them; or NULL */
} writing;

static uint64_t step_at(const ort_coarse_axis *axis, uint64_t fine_step) {
    uint64_t step = 0;
    while (step < axis->length && ort_coarse_edge(axis, step + 1) <= fine_step) step++;
    return step;
}

static ort_coarse_band band_of(const ort_coarsening *all, size_t level, uint64_t first, uint64_t end) {
    const ort_coarse_axis *axes = all->levels[level];
    int growing = all->grid->growing;
    return (ort_coarse_band){all, axes, growing < 0 ? 0 : step_at(&axes[growing], first),
                             growing < 0 ? 0 : step_at(&axes[growing], end)};
}

static bool grows(const ort_coarsening *all, size_t variable) {
    return ort_cf_axis_of(&all->grid->variables[variable].facts, all->grid->growing) >= 0;
}

static void add_partials(ort_scope *scope, ort_totals *totals, const ort_partials *partials) {
    ort_cursor partial;
    for (size_t position = 0; ort_partials_next(scope, partials, &totals->fine, &position, &partial);) {
        ort_totals_add_written(totals, &partial);
        ort_partial_check(scope, partial);
    }
}

static void write_band(ort_scope *scope, const void *context) {
    const writing *self = context;
    const ort_coarsening *all = self->coarsening;
    ort_budget *budget = ort_scope_zeroed(scope, 1, sizeof *budget);
    budget->left = (int64_t)(self->memory / 4);
    ort_totals **totals = ort_scope_zeroed(scope, all->grid->variable_count, sizeof(void *));
    for (size_t level = 0; level < all->level_count; level++) {
        ort_coarse_band band = band_of(all, level, self->first, self->end);
        band.assembly = ort_assembly_make(scope, all->grid->attributes);
        for (size_t i = 0; i < all->grid->variable_count; i++) {
            if (all->roles[i] != ORTHANT_AVERAGED || (self->appends && !grows(all, i))) continue;
            const ort_totals *finer = totals[i];
            totals[i] = !finer && all->gathered ? all->gathered[i] : ort_totals_make(scope, &band, i, budget);
            if (finer) ort_totals_merge(totals[i], finer);
            else if (self->partials) add_partials(scope, totals[i], self->partials[i]);
            else ort_totals_read(scope, totals[i], self->store);
            add_measures(&band, i, totals[i]);
        }
        ort_band_add_carried(&band);
        ort_dataset *child = self->children[level];
        ort_grid_options options = {
            self->appends ? ORTHANT_GRID_APPEND : ORTHANT_GRID_ANEW, self->appends ? NULL : self->leaf_shape,
            .spread = -1, .memory = ORTHANT_MAX(self->memory / 4, (uint64_t)1 << 20), .threads = scope->threads};
        if (self->appends &&
            (!child->is_grid || child->growing < 0 || child->dimensions[child->growing].length < band.first))
            ORTHANT_DO(scope, ort_ref_damaged(child->store, &child->manifest, "an abstract lacks steps",
                                              ort_scope_error(scope)));
        if (self->appends) options.replaced_steps = child->dimensions[child->growing].length - band.first;
        ORTHANT_DO(scope, ort_grid_write(child, &band.assembly->grid, &options, self->provenance, NULL,
                                         ort_scope_error(scope)));
    }
}

/* With the source's leaves, no query meets more of them at a coarse level. */
static void choose_leaves(writing *self) {
    const ort_coarsening *all = self->coarsening;
    for (size_t i = 0; i < all->grid->variable_count; i++)
        if (all->roles[i] == ORTHANT_AVERAGED && (!self->largest || ort_layout_whole(&all->columns[i]->layout).cells >
                                                                        ort_layout_whole(&self->largest->layout).cells))
            self->largest = all->columns[i];
    for (unsigned d = 0; self->largest && d < self->largest->facts.rank; d++) {
        const char *name = all->grid->dimensions[self->largest->facts.dimensions[d]].name;
        if (strpbrk(name, "=,")) continue;
        self->leaf_shape = ort_scope_print(all->scope, "%s%s%s=%" PRIu64, self->leaf_shape ? self->leaf_shape : "",
                                           self->leaf_shape ? "," : "", name, self->largest->layout.leaf_shape[d]);
    }
}

/* In steps of the last level. A band is of whole leaves, so that none is read or written twice. */
static uint64_t band_length(const writing *self) {
    const ort_coarsening *all = self->coarsening;
    int growing = all->grid->growing;
    uint64_t steps = all->levels[all->level_count - 1][growing].length, leaf = 1;
    double bytes = 0, room = (double)self->memory / 8;
    for (size_t i = 0; i < all->grid->variable_count; i++) {
        const ort_column *column = all->columns[i];
        if (all->roles[i] != ORTHANT_AVERAGED || !grows(all, i)) continue;
        double cells = 1;
        for (unsigned d = 0; d < column->facts.rank; d++)
            cells *= (double)all->levels[0][column->facts.dimensions[d]].length;
        bytes += cells * ORTHANT_TOTALS_CELL_BYTES;
        leaf = ORTHANT_MAX(leaf, column->layout.leaf_shape[column->layout.growing]);
    }
    if (all->gathered || bytes <= room) return steps;
    return leaf * (uint64_t)fmax(floor((double)steps * room / bytes / (double)leaf), 1);
}

static bool has_growing(const ort_coarsening *all) {
    for (size_t i = 0; i < all->grid->variable_count; i++)
        if (all->roles[i] && grows(all, i)) return true;
    return false;
}

static json_t *list_averaged(const ort_coarsening *all) {
    json_t *list = ort_scope_json(all->scope, json_object());
    for (size_t i = 0; i < all->grid->variable_count; i++)
        if (all->roles[i] == ORTHANT_AVERAGED)
            ort_scope_set(all->scope, list, all->columns[i]->name, json_string(ort_dtype_name(all->columns[i]->dtype)));
    return list;
}

static bool is_stamped_at_end(const ort_coarsening *all) {
    int growing = all->grid->growing,
        time = growing >= 0 && all->levels[0][growing].edges ? ort_coarsening_time(all, (size_t)growing) : -1;
    return time >= 0 && ort_step_middles(all->scope, all->grid, (size_t)time);
}

/* An append may bring new variables, wider types, need of another level, or stamps that change how all are dated. */
static bool can_extend(const ort_coarsening *all, const ort_abstract_job *job, const json_t *averaged) {
    if (!job->earlier || job->earlier->child_count != all->level_count || !has_growing(all)) return false;
    for (size_t i = 0; i < all->grid->variable_count; i++)
        if (all->roles[i] && !ort_named_has_source(job->earlier, all->columns[i]->name)) return false;
    const json_t *earlier = ort_scope_parse(all->scope, job->earlier->facts);
    return json_equal(averaged, json_object_get(earlier, "averaged")) &&
           !json_object_get(earlier, "stamped_at_end") == !json_object_get(job->facts, "stamped_at_end");
}

static json_t *errors_of(const ort_coarsening *all, ort_dataset *child) {
    ort_scope *scope = all->scope;
    json_t *errors = ort_scope_json(scope, json_object());
    for (size_t i = 0; i < all->grid->variable_count; i++) {
        const ort_column *error;
        if (all->roles[i] != ORTHANT_AVERAGED) continue;
        const char *name = all->columns[i]->name;
        ORTHANT_DO(scope, ort_dataset_find(child, ort_scope_print(scope, "%s" ORTHANT_ERROR_ENDING, name), &error,
                                           ort_scope_error(scope)));
        const ort_abstract *root = error ? &error->streams->root.abstract : NULL;
        double largest = root && ort_abstract_known(root) ? root->max.f : 0;
        ort_scope_set(scope, errors, name, isfinite(largest) ? json_real(largest) : json_string("inf"));
    }
    return errors;
}

static void record_levels(const writing *self, ort_abstract_job *job) {
    const ort_coarsening *all = self->coarsening;
    json_t *levels = ort_scope_json(job->scope, json_array());
    for (size_t level = 0; level < all->level_count; level++) {
        ort_dataset *child = self->children[level];
        json_t *sizes = ort_scope_json(job->scope, json_object()), *errors = errors_of(all, child);
        for (const ort_dimension *d = child->dimensions; d < child->dimensions + child->dimension_count; d++) {
            int number = ort_cf_find_dimension(all->grid, d->name);
            if (number >= 0 && all->levels[level][number].edges)
                ort_scope_set(job->scope, sizes, d->name, json_integer((json_int_t)d->length));
        }
        ort_scope_append(job->scope, levels, json_pack("{sOsO}", "dimensions", sizes, "error", errors));
        ort_scope_set(job->scope, job->facts, "error", json_incref(errors));
    }
    ort_scope_set(job->scope, job->facts, "levels", json_incref(levels));
}

void ort_coarsening_write(ort_coarsening *self, ort_abstract_job *job) {
    ort_scope *scope = job->scope;
    json_t *averaged = list_averaged(self), *provenance = ort_scope_provenance(scope, NULL);
    if (is_stamped_at_end(self)) ort_scope_set(scope, job->facts, "stamped_at_end", json_true());
    writing bands = {self,
                     job->dataset->store,
                     ort_scope_zeroed(scope, self->level_count, sizeof(void *)),
                     .provenance = ort_scope_buffer(scope),
                     .memory = memory_of(job->query.memory),
                     .appends = can_extend(self, job, averaged)};
    for (size_t i = 0; i < self->grid->variable_count; i++)
        if (self->roles[i]) ort_job_source(job, self->columns[i]->name);
    ort_scope_set(scope, job->facts, "averaged", json_incref(averaged));
    ort_scope_set(scope, provenance, "attributes", json_incref(ort_scope_parse(scope, self->grid->attributes)));
    ort_provenance_write(provenance, bands.provenance);
    choose_leaves(&bands);
    if (job->runner) bands.partials = ort_scope_zeroed(scope, self->grid->variable_count, sizeof(void *));
    for (size_t i = 0; bands.partials && i < self->grid->variable_count; i++)
        if (self->roles[i] == ORTHANT_AVERAGED)
            bands.partials[i] = ort_partials_make(job, i, &self->columns[i]->layout);
    for (size_t level = 0; level < self->level_count; level++)
        bands.children[level] = ort_job_child(job, bands.appends ? &job->earlier->children[level] : NULL);

    const ort_coarse_axis *top =
        has_growing(self) ? &self->levels[self->level_count - 1][self->grid->growing] : &(ort_coarse_axis){0};
    uint64_t step = bands.appends ? step_at(top, job->kept_steps) : 0, length = top->length ? band_length(&bands) : 1;
    do {
        bands.first = ort_coarse_edge(top, step);
        step = ORTHANT_MIN(step - step % length + length, top->length);
        bands.end = ort_coarse_edge(top, step);
        ORTHANT_DO(scope, ort_scope_run(&(ort_scope){scope->threads}, write_band, &bands, ort_scope_error(scope)));
        for (size_t level = 0; level < self->level_count; level++)
            bands.children[level] = ort_job_reopen(job, bands.children[level]);
        bands.appends = true;
    } while (step < top->length);
    record_levels(&bands, job);
}

static ort_status take_leaf(void *context, const ort_column *column, const ort_box *leaf, const ort_values *values,
                            ort_error *err) {
    const ort_coarsening *self = context;
    for (size_t i = 0; i < self->grid->variable_count; i++)
        if (self->columns[i] == column && self->gathered[i])
            return ort_totals_add_leaf(self->gathered[i], leaf, values, err);
    return ORTHANT_OK;
}

ort_leaf_watcher ort_coarsening_watch(ort_coarsening *self, size_t memory) {
    ort_scope *scope = self->scope;
    ort_coarse_band whole = band_of(self, 0, 0, UINT64_MAX);
    ort_budget *budget = ort_scope_zeroed(scope, 1, sizeof *budget);
    budget->left = (int64_t)memory_of(memory);
    self->gathered = ort_scope_zeroed(scope, self->grid->variable_count, sizeof(void *));
    for (size_t i = 0; i < self->grid->variable_count; i++) {
        if (self->roles[i] != ORTHANT_AVERAGED) continue;
        self->gathered[i] = ort_totals_make(scope, &whole, i, budget);
        self->gathered[i]->added = ort_scope_zeroed(scope, ort_layout_whole(&self->columns[i]->layout).leaves, 1);
    }
    return (ort_leaf_watcher){take_leaf, self};
}

void ort_coarsening_partial(const ort_coarsening *self, const ort_abstract_job *job, size_t variable,
                            const ort_box *box, ort_buffer *out) {
    ort_budget *budget = ort_scope_zeroed(self->scope, 1, sizeof *budget);
    budget->left = (int64_t)memory_of(job->query.memory);
    ort_totals *totals =
        ort_totals_within(self->scope, &(ort_coarse_band){self, self->levels[0]}, variable, box, budget);
    ort_totals_read(self->scope, totals, job->dataset->store);
    ort_totals_write(totals, out);
}
