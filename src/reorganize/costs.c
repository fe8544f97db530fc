#include "reorganize/costs.h"

#include <math.h>
#include <string.h>

#include "base/threads.h"
#include "dataset/packing.h"
#include "write/grid_writer/variable.h"

enum { QUICK_SAMPLES = 192, CLOSE_SAMPLES = 4096, ENTRY_BYTES = 38, OPENING_REQUESTS = 3 };

/* docs/reference/layout-details.md lists these. */
static const ort_device devices[] = {
    {"disk", "a disk", 100e-6, 500e6},
    {"object", "an object store", 2e-3, 200e6, 16 << 10},
    {"tape", "tape", 100e-6, 500e6, 0, 20, 300e6},
};
static const double seconds_for_a_cell = 1e-9, seconds_for_a_chunk = 1e-6;

ort_status ort_device_find(const char *name, const ort_store *store, const ort_device **out, ort_error *err) {
    if (!name) name = store->has_tape ? "tape" : ort_store_takes_hints(store) ? "object" : "disk";
    for (*out = devices; *out < devices + ORTHANT_COUNT(devices); ++*out)
        if (strcmp(name, (*out)->name) == 0) return ORTHANT_OK;
    return ort_fail(err, ORTHANT_INVALID, "--device is '%s'; it may be disk, object or tape", name);
}

ort_cost_model *ort_cost_model_make(ort_scope *scope, ort_dataset *dataset, const ort_device *device,
                                    const ort_build_options *options) {
    const ort_workload *workload = &options->workload;
    ort_cost_model *model = ort_scope_zeroed(scope, 1, sizeof *model);
    *model = (ort_cost_model){scope,
                              dataset,
                              device,
                              options->memory,
                              ort_scope_zeroed(scope, workload->count, sizeof *model->queries),
                              workload->count,
                              dataset->is_grid ? ort_sizes_open(scope, dataset) : NULL,
                              {scope},
                              ort_scope_zeroed(scope, dataset->column_count, sizeof *model->groups)};
    for (size_t i = 0; i < workload->count; i++)
        model->queries[i] = ort_demands_of(scope, dataset, &workload->queries[i]);
    return model;
}

uint64_t ort_arranged_pack_bytes(const ort_cost_model *model, const ort_arrangement *arrangement) {
    uint64_t chosen = ort_packing_size_within(arrangement->provenance, model->memory);
    if (model->dataset->is_grid) return ort_grid_pack_bytes(chosen, ort_rewriting_memory(model->memory));
    return ort_table_pack_bytes(&(ort_table_options){
        .memory = model->memory, .pack_bytes = chosen, .groups = ort_packing_get(arrangement->provenance, "groups")});
}

/* One arrangement, while it is priced. */
typedef struct pricing {
    ort_cost_model *model;
    const ort_arrangement *arrangement;
    ort_order order;
    double pack_bytes;
    double group_bytes[ORTHANT_MAX_PACK_GROUPS + 1];
} pricing;

static double column_bytes(const ort_column *column) {
    double bytes = 0;
    for (unsigned level = 0; level <= column->depth; level++)
        bytes += (double)column->streams[level].root.abstract.bytes;
    return bytes;
}

static double leaf_cells(const ort_layout *layout) { return fmax((double)ort_layout_box(layout, 0, 0).cells, 1); }

/* Of chunks that take `cell_bytes` for each cell now. */
static double cell_bytes_in(ort_cost_model *model, size_t position, const ort_layout *layout, double cell_bytes) {
    if (position == ORTHANT_FOREIGN) return cell_bytes;
    if (model->sizes) return cell_bytes * ort_sizes_growth(model->sizes, position, layout);
    double overhead = fmin(ORTHANT_CHUNK_OVERHEAD, cell_bytes * leaf_cells(&model->dataset->layout));
    return cell_bytes + overhead * (1 / leaf_cells(layout) - 1 / leaf_cells(&model->dataset->layout));
}

static double bytes_in(ort_cost_model *model, size_t position, const ort_layout *layout) {
    double cells = fmax((double)ort_layout_whole(layout).cells, 1);
    return cells * cell_bytes_in(model, position, layout,
                                 column_bytes(ort_scope_column(model->scope, model->dataset, position)) / cells);
}

double ort_stored_bytes(ort_cost_model *model, const ort_arrangement *arrangement) {
    double bytes = 0;
    for (size_t i = 0; i < model->dataset->column_count; i++) bytes += bytes_in(model, i, &arrangement->layouts[i]);
    return bytes;
}

/* The highest whose nodes take at most `bytes`. */
static unsigned level_within(const ort_layout *layout, double cell_bytes, double bytes) {
    unsigned level = 0;
    while (level < ort_layout_levels(layout) &&
           (double)ort_layout_box(layout, level + 1, 0).cells * cell_bytes <= bytes)
        level++;
    return level;
}

static void add_cost(ort_cost *sum, ort_cost more) {
    *sum = (ort_cost){sum->bytes + more.bytes, sum->requests + more.requests, sum->packs + more.packs,
                      sum->seconds + more.seconds};
}

static ort_cost reading(const ort_device *device, double bytes, double requests, double computing) {
    return (ort_cost){bytes, requests, 0,
                      bytes / device->bytes_a_second + requests * device->request_seconds + computing};
}

/* The packs that hold the leaves that are read, of a variable or of a group of columns of `all` bytes. */
static ort_cost packs_of(const pricing *self, ort_toucher *toucher, double all) {
    const ort_device *device = self->model->device;
    double cell_bytes = all / fmax((double)ort_layout_whole(toucher->layout).cells, 1);
    unsigned level = level_within(toucher->layout, cell_bytes, self->pack_bytes);
    /* A pack of events is a subtree. Those of a grid are filled. */
    double size = (double)ort_layout_box(toucher->layout, level, 0).cells * cell_bytes;
    if (self->model->dataset->is_grid) size = fmin(fmax(size, self->pack_bytes), all);
    double packs = size > 0 ? fmin(ort_touch_level(toucher, level)->nodes, ceil(all / size)) : 0;
    return (ort_cost){.packs = packs,
                      .seconds = device->pack_seconds > 0 ? packs * device->pack_seconds +
                                                                fmin(packs * size, all) / device->pack_bytes_a_second
                                                          : 0};
}

static ort_cost index_of(const ort_device *device, ort_toucher *toucher) {
    ort_cost cost = {0};
    for (unsigned height = 1; height <= ort_index_height(toucher->layout); height++) {
        const struct ort_touch *pages = ort_touch_level(toucher, height * ORTHANT_PAGE_LEVELS);
        add_cost(&cost, reading(device, pages->children * ENTRY_BYTES, pages->nodes, 0));
    }
    return cost;
}

static const ort_layout *layout_of(const pricing *self, const ort_demand *demand) {
    size_t position = demand->need_count ? demand->needs->position : ORTHANT_FOREIGN;
    return position == ORTHANT_FOREIGN ? demand->layout : &self->arrangement->layouts[position];
}

/* No more than `most_leaves` are read. */
static ort_cost demand_cost(const pricing *self, const ort_demand *demand, double most_leaves) {
    ort_cost_model *model = self->model;
    ort_toucher *toucher = &model->toucher;
    const ort_layout *layout = layout_of(self, demand);
    ort_touch_start(toucher, demand, layout);
    const struct ort_touch *leaves = ort_touch_level(toucher, 0);
    double runs = leaves->runs;
    if (self->order != ORTHANT_MORTON && demand->needs->position != ORTHANT_FOREIGN)
        runs =
            ort_touch_runs(toucher, self->order,
                           ort_slab_level(layout, demand->needs->column->dtype, ort_rewriting_memory(model->memory)));
    ort_cost cost = {0}, index = index_of(model->device, toucher);
    bool counted[ORTHANT_MAX_PACK_GROUPS + 1] = {0};
    for (const ort_need *need = demand->needs; need < demand->needs + demand->need_count; need++) {
        double share = 1 - pow(fmax(1 - need->share, 0), leaf_cells(layout) / leaf_cells(demand->layout));
        share = fmin(share, most_leaves / fmax(leaves->nodes, 1));
        double cell_bytes = cell_bytes_in(model, need->position, layout, need->cell_bytes);
        size_t group = model->sizes ? 0 : model->groups[need->position];
        ort_cost packs = packs_of(self, toucher,
                                  !model->sizes                       ? self->group_bytes[group]
                                  : need->position == ORTHANT_FOREIGN ? column_bytes(need->column)
                                                                      : bytes_in(model, need->position, layout));
        double requests = share * (fmax(runs, packs.packs) + (1 - share) * leaves->nodes);
        unsigned joined = level_within(layout, cell_bytes, model->device->gap_bytes);
        if (joined) requests = fmin(requests, ort_touch_level(toucher, joined)->nodes);
        add_cost(&cost, index);
        add_cost(&cost, reading(model->device, share * leaves->cells * cell_bytes, requests,
                                share * (leaves->cells * seconds_for_a_cell + leaves->nodes * seconds_for_a_chunk)));
        if (model->sizes || !counted[group]) add_cost(&cost, packs);
        counted[group] = true;
    }
    return cost;
}

/* How many leaves of a joined variable one of the loop's may reach into. */
static double leaves_beside(const ort_layout *loop, const ort_program_stream *stream, const ort_layout *joined) {
    if (stream->source == ORTHANT_FROM_ANYWHERE) return leaf_cells(loop);
    double leaves = 1;
    for (unsigned d = 0; d < stream->column->facts.rank; d++) {
        int along = stream->source == ORTHANT_FROM_TREE ? (int)d : stream->along[d].dimension;
        if (along >= 0) leaves *= ceil((double)loop->leaf_shape[along] / (double)joined->leaf_shape[d]);
    }
    return leaves;
}

static ort_cost query_cost(const pricing *self, const ort_query_demands *query) {
    ort_cost cost = reading(self->model->device, query->opening_bytes, OPENING_REQUESTS, 0);
    double leaves = INFINITY;
    if (query->loop.need_count) {
        add_cost(&cost, demand_cost(self, &query->loop, INFINITY));
        leaves = ort_touch_level(&self->model->toucher, 0)->nodes;
    }
    for (const ort_demand *join = query->joins; join < query->joins + query->join_count; join++) {
        const ort_program_stream *stream = &query->loop.pruner->program->streams[join->needs->stream];
        double each = leaves_beside(layout_of(self, &query->loop), stream, layout_of(self, join));
        add_cost(&cost, demand_cost(self, join, leaves * each));
    }
    return cost;
}

/* Equal stripes are stored once, and the lengths of a record's members are neighbours. */
static void weigh_groups(pricing *self) {
    ort_cost_model *model = self->model;
    const json_t *groups = ort_packing_get(self->arrangement->provenance, "groups");
    uint64_t last_lengths[ORTHANT_MAX_PACK_GROUPS + 1] = {0};
    for (size_t i = 0; i < model->dataset->column_count; i++) {
        const ort_column *column = ort_scope_column(model->scope, model->dataset, i);
        size_t group = model->groups[i] = (uint8_t)ort_packing_group_of(groups, column->name);
        self->group_bytes[group] += column_bytes(column);
        if (!column->depth) continue;
        if (last_lengths[group] == column->streams->digest)
            self->group_bytes[group] -= (double)column->streams->root.abstract.bytes;
        last_lengths[group] = column->streams->digest;
    }
}

ort_cost ort_workload_cost(ort_cost_model *model, const ort_arrangement *arrangement, ort_cost *each) {
    pricing self = {model, arrangement, .pack_bytes = (double)ort_arranged_pack_bytes(model, arrangement)};
    const char *order = json_string_value(ort_packing_get(arrangement->provenance, "order"));
    if (!ort_order_parse(order, &self.order)) self.order = ORTHANT_MORTON; /* nothing is known of an extension's */
    if (!model->dataset->is_grid) weigh_groups(&self);
    model->toucher.samples = each ? CLOSE_SAMPLES : QUICK_SAMPLES;
    ort_cost sum = {0};
    for (size_t i = 0; i < model->query_count; i++) {
        ORTHANT_DO(model->scope, ort_check_interrupt(ort_scope_error(model->scope)));
        ort_cost cost = query_cost(&self, &model->queries[i]);
        if (each) each[i] = cost;
        add_cost(&sum, cost);
    }
    return sum;
}
