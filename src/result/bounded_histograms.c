/* Bounds on the bins of hist. An unread leaf may put all its entries in any bin that its values reach, and must put
 * them in one if they reach no other. */
#include <string.h>

#include "result/bounds.h"

typedef struct bin_sums {
    ort_estimate values, variances;
    double size, width, excess;
} bin_sums;

typedef struct spreading {
    const ort_result_spec *spec;
    bin_sums *bins;
    ort_leaf_bounds *leaf_bounds;
    int32_t ends[ORTHANT_MAX_AXES][2];
    double reached; /* how many bins */
} spreading;

typedef void (*bin_visitor)(const spreading *, bin_sums *);

/* An axis that the histogram lacks has one place. */
static void visit_bins(const spreading *job, bin_visitor visit) {
    size_t places[ORTHANT_MAX_AXES] = {1, 1, 1};
    for (size_t axis = 0; axis < job->spec->value_count; axis++) places[axis] = job->spec->axes[axis].bins + 2;
    for (size_t x = (size_t)job->ends[0][0]; x <= (size_t)job->ends[0][1]; x++)
        for (size_t y = (size_t)job->ends[1][0]; y <= (size_t)job->ends[1][1]; y++)
            for (size_t z = (size_t)job->ends[2][0]; z <= (size_t)job->ends[2][1]; z++)
                visit(job, &job->bins[(x * places[1] + y) * places[2] + z]);
}

static void visit_leaf_bounds(const ort_bounding *self, bin_sums *bins, bin_visitor visit) {
    const ort_tally *tally = self->job->tally;
    for (ort_leaf_bounds *leaf_bounds = self->all_bounds; leaf_bounds < self->all_bounds + self->count; leaf_bounds++) {
        spreading job = {tally->spec, bins, leaf_bounds, .reached = 1};
        for (size_t axis = 0; axis < tally->spec->value_count && leaf_bounds->count.high > 0; axis++) {
            tally->kernels->bin(2,
                                (ort_floats){(double[]){leaf_bounds->values[axis].low, leaf_bounds->values[axis].high}},
                                &tally->spec->axes[axis], job.ends[axis]);
            job.reached *= job.ends[axis][1] - job.ends[axis][0] + 1;
        }
        if (leaf_bounds->count.high > 0) visit_bins(&job, visit);
    }
}

static ort_between entries_in_bin(const spreading *job) {
    return (ort_between){job->reached == 1 ? job->leaf_bounds->count.low : 0, job->leaf_bounds->count.high};
}

static void add_entries(const spreading *job, ort_between each, ort_estimate *sum) {
    sum->bounds = ort_between_sum(sum->bounds, ort_between_product(entries_in_bin(job), each));
    sum->likely +=
        (job->leaf_bounds->count.low + job->leaf_bounds->count.high) * (each.low + each.high) / 4 / job->reached;
}

static double width_in_bin(const spreading *job) {
    ort_between sum = ort_between_product(entries_in_bin(job), job->leaf_bounds->weight);
    return fmin(sum.high - sum.low, 1e100) + 1e-100;
}

static void add_leaf_bounds(const spreading *job, bin_sums *bin) {
    ort_between weight = job->leaf_bounds->weight, squares = ort_between_product(weight, weight);
    add_entries(job, weight, &bin->values);
    add_entries(job, (ort_between){fmax(squares.low, 0), squares.high}, &bin->variances);
    bin->size += job->leaf_bounds->count.high * fmax(-weight.low, weight.high);
    bin->width += width_in_bin(job);
}

static void blame_leaf(const spreading *job, bin_sums *bin) {
    if (bin->excess > 0) job->leaf_bounds->importance += width_in_bin(job) / bin->width;
}

static ort_estimate known_element(const ort_bounding *self, const char *name, size_t element) {
    const ort_array *field = ort_result_field(self->job->result, name);
    double value = !field                       ? 0
                   : field->type == ORTHANT_INT ? (double)((const int64_t *)field->data)[element]
                                                : ((const double *)field->data)[element];
    return (ort_estimate){{value, value}, value};
}

static ort_estimate widened(ort_estimate sum, double size) {
    return (ort_estimate){ort_between_sum(sum.bounds, (ort_between){-1e-11 * size, 1e-11 * size}), sum.likely};
}

static void bound_missing(ort_bounding *self) {
    ort_estimate missing = known_element(self, "missing", self->group);
    for (size_t i = 0; i < self->count; i++)
        missing.bounds = ort_between_sum(missing.bounds, self->all_bounds[i].missing);
    missing.likely = (missing.bounds.low + missing.bounds.high) / 2;
    double excess = ort_write_estimate(self, "missing", self->group, missing);
    self->needed += excess;
    for (size_t i = 0; excess > 0 && i < self->count; i++)
        self->all_bounds[i].importance += (self->all_bounds[i].missing.high - self->all_bounds[i].missing.low) /
                                          (missing.bounds.high - missing.bounds.low);
}

void ort_bound_histogram(ort_bounding *self) {
    ort_tally *tally = self->job->tally;
    size_t count = 1;
    for (size_t axis = 0; axis < tally->spec->value_count; axis++) count *= tally->spec->axes[axis].bins + 2;
    size_t first = self->group * count;
    bin_sums *bins = ort_trap_memory(tally->trap, ort_buffer_reset(&tally->scratch, count * sizeof *bins));
    for (size_t i = 0; i < count; i++)
        bins[i] = (bin_sums){known_element(self, "values", first + i), known_element(self, "variances", first + i)};
    visit_leaf_bounds(self, bins, add_leaf_bounds);
    for (size_t i = 0; i < count; i++) {
        bin_sums *bin = &bins[i];
        if (bin->width == 0) continue;
        double size = tally->spec->weighted ? bin->size + fabs(bin->values.likely) : 0;
        bin->excess =
            fmax(ort_write_estimate(self, "values", first + i, widened(bin->values, size)),
                 ort_write_estimate(self, "variances", first + i, widened(bin->variances, bin->variances.bounds.high)));
        self->needed += bin->excess;
    }
    visit_leaf_bounds(self, bins, blame_leaf);
    bound_missing(self);
}
