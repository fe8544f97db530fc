/* The wanted steps of each dimension span a hull, whose nodes are counted exactly. The pruner is asked about a sample
 * of those. Where values decide, or the hull is nearly empty, the nodes that hold the demand's points are counted. */
#include "reorganize/touch.h"

#include <math.h>
#include <string.h>

#include "base/sort.h"

typedef struct ort_touch touch;

/* Also lists them, unless `out` is NULL or all are wanted. */
static uint64_t list_blocks(const ort_demand *demand, unsigned dimension, uint64_t length, ort_buffer *out) {
    const uint32_t *wanted = demand->wanted[dimension];
    uint64_t extent = demand->layout->extent[dimension], count = 0;
    if (!wanted) return extent ? (extent - 1) / length + 1 : 0;
    for (uint64_t start = 0; start < extent; start += length) {
        if (wanted[ORTHANT_MIN(start + length, extent)] == wanted[start]) continue;
        if (out) ort_buffer_add_u64(out, start / length);
        count++;
    }
    return count;
}

uint64_t ort_wanted_blocks(const ort_demand *demand, unsigned dimension, uint64_t length) {
    return list_blocks(demand, dimension, length, NULL);
}

static uint64_t code_at(const ort_layout *layout, const uint64_t *cell) {
    uint64_t position[ORTHANT_MAX_DIMENSIONS];
    for (unsigned d = 0; d < layout->dimensions; d++) position[d] = cell[d] / layout->leaf_shape[d];
    return ort_layout_code(layout, position);
}

static void sort_codes(ort_toucher *self, ort_buffer *records, size_t words) {
    if (records->failed || !ort_sort_records(records, self->spare, words, 0))
        ORTHANT_DO(self->scope, ort_no_memory(ort_scope_error(self->scope)));
}

void ort_touch_start(ort_toucher *self, const ort_demand *demand, const ort_layout *layout) {
    if (!self->codes) {
        for (size_t d = 0; d < ORTHANT_COUNT(self->blocks); d++) self->blocks[d] = ort_scope_buffer(self->scope);
        self->codes = ort_scope_buffer(self->scope);
        self->spare = ort_scope_buffer(self->scope);
    }
    self->demand = demand;
    self->layout = layout;
    self->codes->size = 0;
    memset(self->levels, 0, sizeof self->levels);
}

/* The nodes that hold no point are reckoned from those that hold one or two: A. Chao, Scandinavian Journal of
 * Statistics 11 (1984), in the form that is corrected for bias. */
static double nodes_with_points(ort_toucher *self, unsigned level) {
    size_t count = self->demand->point_count;
    if (!self->codes->size && count) {
        for (size_t i = 0; i < count; i++)
            ort_buffer_add_u64(self->codes, code_at(self->layout, self->demand->points + i * self->layout->dimensions));
        sort_codes(self, self->codes, 1);
    }
    const uint64_t *codes = (const uint64_t *)self->codes->bytes;
    double seen = 0, once = 0, twice = 0;
    for (size_t first = 0, end; first < count; first = end) {
        for (end = first + 1; end < count && codes[end] >> level == codes[first] >> level;) end++;
        seen++;
        once += end - first == 1;
        twice += end - first == 2;
    }
    return seen + once * (once - 1) / (2 * (twice + 1));
}

/* The leaf before is the far corner of the subtree to the left. */
static bool starts_run(const ort_toucher *self, uint64_t code) {
    if (!code) return true;
    ort_box left = ort_layout_box(self->layout, (unsigned)__builtin_ctzll(code), code & (code - 1));
    for (unsigned d = 0; d < self->layout->dimensions; d++) left.start[d] += left.size[d] - 1;
    ort_box before = ort_layout_box(self->layout, 0, code_at(self->layout, left.start));
    return !ort_demand_reads(self->demand, &before);
}

static double children_of(const ort_layout *layout, const ort_box *node, unsigned level) {
    ort_box child = ort_layout_box(layout, (level - 1) / ORTHANT_PAGE_LEVELS * ORTHANT_PAGE_LEVELS, 0);
    double count = 1;
    for (unsigned d = 0; d < layout->dimensions; d++) count *= ceil((double)node->size[d] / (double)child.size[d]);
    return count;
}

static void scale(touch *counted, double factor) {
    counted->nodes *= factor;
    counted->cells *= factor;
    counted->children *= factor;
    counted->runs *= factor;
}

static uint64_t block_at(const ort_toucher *self, unsigned dimension, uint64_t number) {
    return self->demand->wanted[dimension] ? ((const uint64_t *)self->blocks[dimension]->bytes)[number] : number;
}

/* Gives whether so few of a sample were read that it may have missed the rest. */
static bool count_hull(ort_toucher *self, unsigned level, touch *out) {
    enum { FEW = 8 };
    const ort_layout *layout = self->layout;
    ort_box first = ort_layout_box(layout, level, 0);
    uint64_t counts[ORTHANT_MAX_DIMENSIONS] = {0}, random = level;
    unsigned dimensions = layout->dimensions;
    double nodes = 1, cells = 1, sampled_cells = 0;
    if (!first.cells) return false;
    for (unsigned d = 0; d < dimensions; d++) {
        self->blocks[d]->size = 0;
        nodes *= (double)(counts[d] = list_blocks(self->demand, d, first.size[d], self->blocks[d]));
        ORTHANT_DO(self->scope, ort_buffer_status(self->blocks[d], ort_scope_error(self->scope)));
        if (!counts[d]) return false;
        uint64_t end = (block_at(self, d, counts[d] - 1) + 1) * first.size[d];
        cells *= (double)(counts[d] * first.size[d] - (end - ORTHANT_MIN(end, layout->extent[d])));
    }
    bool takes_all = nodes <= (double)self->samples;
    size_t tries = takes_all ? (size_t)nodes : self->samples;
    for (size_t i = 0; i < tries; i++) {
        uint64_t cell[ORTHANT_MAX_DIMENSIONS] = {0}, rest = i;
        for (unsigned d = 0; d < dimensions; rest /= counts[d++]) {
            uint64_t number = takes_all ? rest % counts[d] : (uint64_t)(ort_draw(&random) * (double)counts[d]);
            cell[d] = block_at(self, d, number) * first.size[d];
        }
        uint64_t code = code_at(layout, cell);
        ort_box node = ort_layout_box(layout, level, code);
        sampled_cells += (double)node.cells;
        if (!ort_demand_reads(self->demand, &node)) continue;
        out->nodes++;
        out->cells += (double)node.cells;
        if (level) out->children += children_of(layout, &node, level);
        else out->runs += starts_run(self, code);
        if (out->code_count < ORTHANT_COUNT(out->codes)) out->codes[out->code_count++] = code;
    }
    bool is_thin = !takes_all && out->nodes < FEW;
    double cells_read = cells * out->cells / sampled_cells;
    scale(out, nodes / (double)tries);
    out->cells = cells_read;
    return is_thin;
}

const touch *ort_touch_level(ort_toucher *self, unsigned level) {
    level = ORTHANT_MIN(level, ort_layout_levels(self->layout));
    touch *out = &self->levels[level];
    if (out->is_known) return out;
    out->is_known = true;
    bool is_thin = count_hull(self, level, out);
    if (!is_thin && !self->demand->prunes_by_values) return out;
    double nodes = nodes_with_points(self, level);
    if (is_thin && (self->demand->prunes_by_values || nodes > out->nodes)) {
        ort_box first = ort_layout_box(self->layout, level, 0);
        *out = (touch){true, nodes, nodes * (double)first.cells,
                       level ? nodes * children_of(self->layout, &first, level) : 0};
    } else if (nodes < 0.8 * out->nodes && !is_thin) { /* any less of a difference may be chance */
        scale(out, nodes / out->nodes);
    } else {
        return out;
    }
    /* A run has two ends, and each is as likely as not to lie within a pair of leaves. */
    if (!level) out->runs = fmax(out->runs, fmin(2 * nodes_with_points(self, 1) - nodes, nodes));
    return out;
}

static double runs_under(ort_toucher *self, ort_order order, unsigned level, uint64_t code, ort_buffer *leaves) {
    ort_box node = ort_layout_box(self->layout, level, code);
    leaves->size = 0;
    for (uint64_t i = code; i < code + ((uint64_t)1 << level); i++) {
        ort_box leaf = ort_layout_box(self->layout, 0, i);
        if (!leaf.cells) continue;
        ort_buffer_add_u64(leaves, ort_order_key(order, self->layout, &node, i));
        ort_buffer_add_u64(leaves, ort_demand_reads(self->demand, &leaf));
    }
    sort_codes(self, leaves, 2);
    const uint64_t *words = (const uint64_t *)leaves->bytes;
    double runs = 0;
    for (size_t i = 1; i < leaves->size / sizeof *words; i += 2) runs += words[i] && (i == 1 || !words[i - 2]);
    return runs;
}

double ort_touch_runs(ort_toucher *self, ort_order order, unsigned slab_level) {
    enum { MOST_LEVELS = 14 };
    const touch *leaves = ort_touch_level(self, 0);
    unsigned level = ORTHANT_MIN(slab_level, (unsigned)MOST_LEVELS);
    double ordered = 0, by_code = 0;
    for (size_t i = 0; order != ORTHANT_MORTON && i < leaves->code_count; i++) {
        ordered += runs_under(self, order, level, leaves->codes[i] >> level << level, *self->blocks);
        by_code += runs_under(self, ORTHANT_MORTON, level, leaves->codes[i] >> level << level, *self->blocks);
    }
    return by_code > 0 ? fmin(leaves->runs * ordered / by_code, leaves->nodes) : leaves->runs;
}
