/* One choice is changed at a time, and the change is kept if it pays. */
#include "reorganize/search.h"

#include <math.h>
#include <string.h>

#include "dataset/packing.h"

enum {
    FEWEST_LEAF_CELLS = 256,   /* below this, the index outweighs the values */
    MOST_LEAF_CELLS = 1 << 18, /* above it, a leaf outgrows the caches */
    START_LEAF_CELLS = 8192,
    LEAST_PACK_BYTES = 1 << 20,
    RANDOM_STARTS = 96,
    MOST_GROUPS = 7,
};

static const double least_gain = 0.01;

typedef struct search {
    ort_cost_model *model;
    ort_scope *scope;
    const ort_build_options *options;
    ort_arrangement *best;
    double seconds; /* of the best */
    ort_cost *each;
    /* The columns whose layout is being chosen: all of events, or the variables on the same dimensions as one. */
    size_t position;
    const ort_column *variable;
    const ort_demand **demands; /* on those */
    size_t demand_count;
} search;

static bool pays(search *self) {
    double enough = self->seconds * (1 - least_gain);
    if (ort_workload_cost(self->model, self->best, NULL).seconds >= enough) return false;
    /* Among many quick looks, some are lucky. */
    double seconds = ort_workload_cost(self->model, self->best, self->each).seconds;
    if (seconds >= enough) return false;
    self->seconds = seconds;
    return true;
}

static bool shares_layout(const search *self, size_t position) {
    if (position == ORTHANT_FOREIGN) return false;
    if (!self->variable) return true;
    const ort_variable_facts *a = &self->variable->facts,
                             *b = &ort_scope_column(self->scope, self->model->dataset, position)->facts;
    return a->rank == b->rank && memcmp(a->dimensions, b->dimensions, a->rank * sizeof *a->dimensions) == 0;
}

static void set_layout(const search *self, const ort_layout *layout) {
    for (size_t i = 0; i < self->model->dataset->column_count; i++)
        if (shares_layout(self, i)) self->best->layouts[i] = *layout;
}

static bool try_layout(search *self, ort_layout layout) {
    ort_layout before = self->best->layouts[self->position];
    set_layout(self, &layout);
    if (pays(self)) return true;
    set_layout(self, &before);
    return false;
}

/* Takes the reference to `value`. */
static bool try_packing(search *self, const char *key, json_t *value) {
    json_t *provenance = self->best->provenance, *before = ort_packing_get(provenance, key);
    before = before ? ort_scope_json(self->scope, json_incref(before)) : json_null();
    ORTHANT_DO(self->scope, ort_packing_set(provenance, key, value, ort_scope_error(self->scope)));
    if (pays(self)) return true;
    ORTHANT_DO(self->scope, ort_packing_set(provenance, key, json_incref(before), ort_scope_error(self->scope)));
    return false;
}

static bool reads_part(const ort_demand *demand) {
    for (unsigned d = 0; d < demand->layout->dimensions; d++)
        if (demand->wanted[d] && demand->wanted[d][demand->layout->extent[d]] < demand->layout->extent[d]) return true;
    return false;
}

/* A scan reads every node whatever the scheme, so it has no say. */
static double nodes_wanted(const search *self, const uint64_t *lengths) {
    double sum = 0;
    for (size_t i = 0; i < self->demand_count; i++) {
        double nodes = reads_part(self->demands[i]);
        for (unsigned d = 0; nodes > 0 && d < self->variable->facts.rank; d++)
            nodes *= (double)ort_wanted_blocks(self->demands[i], d, lengths[d]);
        sum += nodes;
    }
    return sum;
}

/* From the leaves up, each level joins along the dimension that leaves the fewest nodes to read. Among equals it takes
 * the one that is cut into most, which keeps nodes compact. */
static ort_layout with_scheme(const search *self, ort_layout layout) {
    const ort_dataset *dataset = self->model->dataset;
    if (self->options->grid.scheme)
        return ort_layout_asked(self->scope, dataset, self->variable, &layout, self->options->grid.scheme);
    uint64_t lengths[ORTHANT_MAX_DIMENSIONS];
    memcpy(lengths, layout.leaf_shape, sizeof lengths);
    for (layout.split_count = 0; layout.split_count < ORTHANT_MAX_LEVELS;) {
        double fewest = INFINITY;
        unsigned chosen = 0;
        for (unsigned d = layout.dimensions; d--;) {
            if (lengths[d] >= layout.extent[d]) continue;
            lengths[d] *= 2;
            double nodes = nodes_wanted(self, lengths) + (double)lengths[d] / (double)layout.extent[d] / 4;
            lengths[d] /= 2;
            if (nodes < fewest) fewest = nodes, chosen = d;
        }
        if (isinf(fewest)) break;
        lengths[chosen] *= 2;
        layout.splits[layout.split_count++] = (uint8_t)chosen;
    }
    return ort_layout_completed(self->scope, dataset, self->variable, &layout);
}

static double cells_of(const ort_layout *layout) { return (double)ort_layout_box(layout, 0, 0).cells; }

/* About twice or half as long, and so that the last leaf is no sliver. False if it cannot be. */
static bool stretch(ort_layout *layout, unsigned dimension, bool longer) {
    uint64_t extent = layout->extent[dimension], before = ORTHANT_MIN(layout->leaf_shape[dimension], extent);
    uint64_t leaves = ort_layout_leaves_along(layout, dimension);
    layout->leaf_shape[dimension] = (extent - 1) / (longer ? (leaves + 1) / 2 : 2 * leaves) + 1;
    return layout->leaf_shape[dimension] != before;
}

/* Either may be the rank, for none. */
static bool try_reshaping(search *self, unsigned longer, unsigned shorter) {
    ort_layout layout = self->best->layouts[self->position];
    double before = cells_of(&layout);
    if (longer < layout.dimensions && !stretch(&layout, longer, true)) return false;
    if (shorter < layout.dimensions && !stretch(&layout, shorter, false)) return false;
    if (cells_of(&layout) < fmin(FEWEST_LEAF_CELLS, before) || cells_of(&layout) > fmax(MOST_LEAF_CELLS, before))
        return false;
    return try_layout(self, with_scheme(self, layout));
}

/* A leaf in the shape of what one demand reads. */
static ort_layout shaped_like(const ort_demand *demand) {
    ort_layout layout = *demand->layout;
    unsigned rank = layout.dimensions;
    for (unsigned d = 0; d < rank; d++) layout.leaf_shape[d] = ORTHANT_MAX(ort_wanted_blocks(demand, d, 1), 1);
    while (cells_of(&layout) > START_LEAF_CELLS) {
        unsigned longest = 0;
        for (unsigned d = 1; d < rank; d++)
            if (layout.leaf_shape[d] > layout.leaf_shape[longest]) longest = d;
        stretch(&layout, longest, false);
    }
    for (unsigned d = rank - 1; cells_of(&layout) < fmin(FEWEST_LEAF_CELLS, (double)ort_layout_whole(&layout).cells);
         d = (d ? d : rank) - 1)
        stretch(&layout, d, true);
    return layout;
}

/* Between the shapes that suit two queries, the cost may rise before it falls. */
static ort_layout shaped_at_random(const search *self, uint64_t *random) {
    ort_layout layout = self->variable->layout;
    double weights[ORTHANT_MAX_DIMENSIONS] = {0}, sum = 0;
    double cells = FEWEST_LEAF_CELLS * pow((double)MOST_LEAF_CELLS / FEWEST_LEAF_CELLS, ort_draw(random));
    cells = fmin(cells, (double)ort_layout_whole(&layout).cells);
    for (unsigned d = 0; d < layout.dimensions; d++) {
        layout.leaf_shape[d] = 1;
        sum += weights[d] = 0.05 + ort_draw(random);
    }
    while (cells_of(&layout) < fmax(cells / 2, fmin(cells, FEWEST_LEAF_CELLS))) {
        unsigned d = 0;
        for (double left = sum * ort_draw(random); d + 1 < layout.dimensions && (left -= weights[d]) > 0;) d++;
        stretch(&layout, d, true);
    }
    return layout;
}

static void choose_shape(search *self) {
    ort_layout usual = self->variable->layout;
    memset(usual.leaf_shape, 0, sizeof usual.leaf_shape);
    usual.split_count = 0;
    try_layout(self,
               with_scheme(self, ort_layout_completed(self->scope, self->model->dataset, self->variable, &usual)));
    for (size_t i = 0; i < self->demand_count; i++) try_layout(self, with_scheme(self, shaped_like(self->demands[i])));
    uint64_t random = 0;
    for (int i = 0; i < RANDOM_STARTS; i++) try_layout(self, with_scheme(self, shaped_at_random(self, &random)));
    unsigned rank = self->variable->facts.rank, moves = (rank + 1) * (rank + 1);
    for (unsigned move = 0, idle = 0; idle < moves; move = (move + 1) % moves, idle++)
        while (move / (rank + 1) != move % (rank + 1) && try_reshaping(self, move / (rank + 1), move % (rank + 1)))
            idle = 0;
}

static void move_levels_down(search *self) {
    const ort_layout *best = &self->best->layouts[self->position];
    for (unsigned low = 0; low < best->split_count; low++)
        for (unsigned high = low + 1; high < best->split_count; high++) {
            if (best->splits[low] == best->splits[high] || best->splits[high] == best->splits[high - 1]) continue;
            ort_layout layout = *best;
            memmove(layout.splits + low + 1, layout.splits + low, high - low);
            layout.splits[low] = best->splits[high];
            try_layout(self, ort_layout_completed(self->scope, self->model->dataset, self->variable, &layout));
        }
}

static void choose_layout(search *self) {
    static const char *const schemes[] = {NULL, "kd", "quadtree"};
    const ort_build_options *options = self->options;
    const ort_layout *best = &self->best->layouts[self->position];
    try_layout(self, with_scheme(self, *best));
    if (!options->grid.leaf_shape && !options->leaf_rows) choose_shape(self);
    for (size_t i = 0; !options->grid.scheme && i < ORTHANT_COUNT(schemes); i++)
        try_layout(self, ort_layout_asked(self->scope, self->model->dataset, self->variable, best, schemes[i]));
    if (!options->grid.scheme) move_levels_down(self);
}

static void note_demand(search *self, const ort_demand *demand) {
    if (demand->need_count && shares_layout(self, demand->needs->position))
        self->demands[self->demand_count++] = demand;
}

static void choose_layouts(search *self) {
    const ort_cost_model *model = self->model;
    size_t most = 0, count = model->dataset->column_count;
    for (size_t q = 0; q < model->query_count; q++) most += 1 + model->queries[q].join_count;
    self->demands = ort_scope_zeroed(self->scope, most, sizeof(ort_demand *));
    bool *done = ort_scope_zeroed(self->scope, count, sizeof *done);
    for (self->position = 0; self->position < count; self->position++) {
        self->variable = ort_scope_column(self->scope, model->dataset, self->position);
        if (done[self->position] || !ort_is_field(self->scope, model->dataset, self->variable)) continue;
        for (size_t i = self->position; i < count; i++) done[i] |= shares_layout(self, i);
        self->demand_count = 0;
        for (const ort_query_demands *query = model->queries; query < model->queries + model->query_count; query++) {
            note_demand(self, &query->loop);
            for (size_t j = 0; j < query->join_count; j++) note_demand(self, &query->joins[j]);
        }
        if (self->demand_count && ort_layout_whole(&self->variable->layout).cells) choose_layout(self);
    }
}

static void choose_leaf_rows(search *self) {
    ort_dataset *dataset = self->model->dataset;
    double bytes = 0, rows = (double)ort_dataset_rows(dataset);
    for (size_t i = 0; i < dataset->column_count; i++) {
        const ort_column *column = ort_scope_column(self->scope, dataset, i);
        bytes += rows * 8 * column->depth +
                 (double)(column->streams[column->depth].root.abstract.values * ort_dtype_size(column->dtype));
    }
    double most = fmin(fmin(MOST_LEAF_CELLS, 2 * rows), (double)self->options->memory / 32 / (bytes / rows));
    for (uint64_t length = FEWEST_LEAF_CELLS; (double)length <= most; length *= 2)
        try_layout(self, ort_layout_make(1, dataset->layout.extent, &length));
}

/* `classes` numbers each column's group from 1, or has 0 for those that no query reads. */
static bool try_groups(search *self, const size_t *classes, size_t count) {
    json_t *groups = ort_scope_json(self->scope, json_array());
    for (size_t class = 1; class <= count; class ++) {
        json_t *names = ort_scope_json(self->scope, json_array());
        for (size_t i = 0; i < self->model->dataset->column_count; i++)
            if (classes[i] == class)
                ort_scope_append(self->scope, names,
                                 json_string(ort_scope_column(self->scope, self->model->dataset, i)->name));
        if (json_array_size(names)) ort_scope_append(self->scope, groups, json_incref(names));
    }
    return try_packing(self, "groups", json_array_size(groups) ? json_incref(groups) : json_null());
}

/* No groups; then what is read, apart from the rest; then each query may part its own columns from their groups. */
static void choose_groups(search *self) {
    const ort_cost_model *model = self->model;
    size_t columns = model->dataset->column_count, count = 1;
    size_t *classes = ort_scope_zeroed(self->scope, columns, sizeof *classes);
    size_t *parted = ort_scope_zeroed(self->scope, columns, sizeof *parted);
    try_groups(self, classes, 0);
    for (size_t q = 0; q < model->query_count; q++)
        for (size_t i = 0; i < model->queries[q].loop.need_count; i++)
            classes[model->queries[q].loop.needs[i].position] = 1;
    try_groups(self, classes, count);
    for (size_t q = 0; q < model->query_count; q++)
        for (size_t class = count; class && count < MOST_GROUPS; class --) {
            const ort_demand *loop = &model->queries[q].loop;
            memcpy(parted, classes, columns * sizeof *parted);
            for (size_t i = 0; i < loop->need_count; i++)
                if (classes[loop->needs[i].position] == class) parted[loop->needs[i].position] = count + 1;
            if (!try_groups(self, parted, count + 1)) continue;
            memcpy(classes, parted, columns * sizeof *parted);
            count++;
        }
}

static void choose_pack_size(search *self) {
    for (uint64_t size = self->options->memory / ORTHANT_PACKS_IN_MEMORY; size >= LEAST_PACK_BYTES; size /= 2)
        try_packing(self, "size", json_integer((json_int_t)size));
}

static void choose_order(search *self) {
    try_packing(self, "order", json_string("hilbert"));
    try_packing(self, "order", json_string("row-major"));
}

void ort_arrangement_improve(ort_cost_model *model, const ort_build_options *options, ort_arrangement *arrangement) {
    search self = {model, model->scope, options, arrangement};
    ort_order order;
    bool order_is_open = model->dataset->is_grid && !options->grid.order &&
                         ort_order_parse(json_string_value(ort_packing_get(arrangement->provenance, "order")), &order);
    /* A scheme is chosen for its own order, which is also much the quickest to price. */
    if (order_is_open)
        ORTHANT_DO(self.scope,
                   ort_packing_set(arrangement->provenance, "order", json_null(), ort_scope_error(self.scope)));
    self.each = ort_scope_zeroed(self.scope, model->query_count, sizeof *self.each);
    self.seconds = ort_workload_cost(model, arrangement, self.each).seconds;
    if (model->dataset->is_grid) choose_layouts(&self);
    if (!model->dataset->is_grid && ort_dataset_rows(model->dataset)) {
        if (!options->pack_columns.count) choose_groups(&self);
        if (!options->leaf_rows) choose_leaf_rows(&self);
    }
    if (!options->pack_bytes) choose_pack_size(&self);
    if (order_is_open) choose_order(&self);
}
