#include "result/bounds.h"

#include <string.h>

static double times(double a, double b) { return a == 0 || b == 0 ? 0 : a * b; }

ort_between ort_between_product(ort_between a, ort_between b) {
    double corners[] = {times(a.low, b.low), times(a.low, b.high), times(a.high, b.low), times(a.high, b.high)};
    return (ort_between){fmin(fmin(corners[0], corners[1]), fmin(corners[2], corners[3])),
                         fmax(fmax(corners[0], corners[1]), fmax(corners[2], corners[3]))};
}

void ort_leaf_bounds_merge(ort_leaf_bounds *into, const ort_leaf_bounds *other) {
    into->count = ort_between_sum(into->count, other->count);
    into->missing = ort_between_sum(into->missing, other->missing);
    into->weight = ort_between_hull(into->weight, other->weight);
    for (size_t i = 0; i < ORTHANT_MAX_AXES; i++) into->values[i] = ort_between_hull(into->values[i], other->values[i]);
}

void ort_tally_add_leaf_bounds(ort_tally *tally, const ort_leaf_bounds *leaf_bounds) {
    ort_make_cells(tally);
    if (tally->spec->lattice) tally->reached.bytes[leaf_bounds->group] = true;
    *(ort_leaf_bounds *)ort_trap_memory(tally->trap, ort_buffer_extend(&tally->records, sizeof *leaf_bounds)) =
        *leaf_bounds;
}

void ort_tally_merge_leaf_bounds(ort_tally *into, ort_tally *other, const uint32_t *renumbered) {
    ort_leaf_bounds *all_bounds = (ort_leaf_bounds *)other->records.bytes;
    for (size_t i = 0; renumbered && i < other->records.size / sizeof *all_bounds; i++)
        all_bounds[i].group = renumbered[all_bounds[i].group];
    ort_merge_records(into, other, renumbered);
}

static void write_number(const ort_array *field, size_t element, double value) {
    ort_scalar *out = (ort_scalar *)field->data + element;
    if (field->type == ORTHANT_FLOAT) out->f = value;
    else out->i = ort_clamped_int(value);
}

double ort_write_estimate(ort_bounding *self, const char *name, size_t element, ort_estimate estimate) {
    const ort_result *result = self->job->result;
    const ort_array *field = ort_result_field(result, name);
    if (!field) return 0;
    const ort_array *bounds = result->fields + self->field_count + 2 * (size_t)(field - result->fields);
    double low = isnan(estimate.bounds.low) ? -INFINITY : estimate.bounds.low,
           high = isnan(estimate.bounds.high) ? INFINITY : estimate.bounds.high;
    if (field->type == ORTHANT_INT) low = ceil(low), high = floor(high), estimate.likely = rint(estimate.likely);
    /* Nothing is guessed between bounds that are infinite. */
    double likely = isfinite(low) && isfinite(high) ? fmin(fmax(estimate.likely, low), high) : low == high ? low : NAN;
    write_number(field, element, likely);
    write_number(&bounds[0], element, low);
    write_number(&bounds[1], element, high);
    double off = fmax(likely - low, high - likely), allowed = self->tolerance * fabs(likely);
    return low == high || off <= allowed ? 0 : isfinite(off) ? 1 - allowed / off : 1;
}

/* Adds the fields NAME_low and NAME_high, which equal the values until the unread leaves are counted in. */
static void add_bound_fields(const ort_finishing *job) {
    ort_result *result = job->result;
    for (size_t i = 0, count = result->field_count; i < 2 * count; i++) {
        const ort_array *field = &result->fields[i / 2];
        size_t each = 1;
        for (unsigned level = 0; level < field->depth; level++) each *= field->levels[level].size;
        char *name = ort_finishing_memory(job, strlen(field->name) + sizeof "_high");
        stpcpy(stpcpy(name, field->name), i % 2 ? "_high" : "_low");
        ort_array *bound = ort_add_field(job, name, field->type, each);
        memcpy((void *)bound->data, field->data, result->group_count * each * sizeof(ort_scalar));
        memcpy(bound->levels, field->levels, sizeof bound->levels);
        bound->depth = field->depth;
        bound->is_bound = true;
        if (field->present) bound->present = ort_result_field(result, "count_high")->data;
    }
}

static size_t first_bounds_from(const ort_leaf_bounds *all_bounds, size_t count, uint64_t group) {
    size_t low = 0;
    for (size_t high = count; low < high;) {
        size_t middle = (low + high) / 2;
        if (all_bounds[middle].group < group) low = middle + 1;
        else high = middle;
    }
    return low;
}

double ort_bound_result(const ort_finishing *job, double tolerance) {
    ort_tally *tally = job->tally;
    ort_bounding self = {job, job->result->field_count, tolerance};
    add_bound_fields(job);
    ort_sort_by_word(tally, &tally->records, sizeof(ort_leaf_bounds) / sizeof(uint64_t), 0);
    ort_leaf_bounds *all_bounds = (ort_leaf_bounds *)tally->records.bytes;
    size_t count = tally->records.size / sizeof *all_bounds;
    for (size_t i = 0; i < count; i++) all_bounds[i].importance = 0;
    for (; (count || tally->max_error > 0) && self.group < job->result->group_count; self.group++) {
        uint32_t group = job->order[self.group];
        size_t first = first_bounds_from(all_bounds, count, group);
        self.all_bounds = all_bounds + first;
        self.count = first_bounds_from(all_bounds, count, (uint64_t)group + 1) - first;
        if (!self.count && tally->max_error == 0) continue;
        if (tally->spec->kind == ORTHANT_RESULT_HIST) {
            ort_bound_histogram(&self);
        } else {
            ort_moments known = tally->kind->moments(tally, ort_cell(tally, group));
            if (self.count || known.count) ort_bound_summary(&self, &known);
        }
    }
    return self.needed;
}
