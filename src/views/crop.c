#include "views/crop.h"

#include <math.h>
#include <string.h>

#include "formats/out/attributes.h"
#include "formats/stored_grid.h"

enum { CIRCLE = 360 };

/* What is kept of a dimension. On a longitude it may run past the end, and go on from the start. */
typedef struct span {
    uint64_t start, length;
    double turns[2]; /* the degrees to add to longitudes before and after that seam */
} span;

typedef struct cropping {
    ort_grid *grid;
    ort_computed *condition;
    span *spans;
    atomic_uchar *hits[ORTHANT_MAX_DIMENSIONS]; /* along each of the condition's dimensions */
    atomic_uint_least64_t hit_count;
    ort_buffer *piece, *mask;
} cropping;

typedef struct cropped_variable {
    cropping *crop;
    size_t number;
    ort_dtype dtype;
    bool masked, turned;
    unsigned axes[ORTHANT_MAX_DIMENSIONS]; /* where it has each of the condition's dimensions */
} cropped_variable;

static void hit(atomic_uchar *flag) {
    if (!atomic_load_explicit(flag, memory_order_relaxed)) atomic_store_explicit(flag, 1, memory_order_relaxed);
}

static ort_status note_hits(void *context, size_t count, const int64_t *places, const ort_vector *parts,
                            ort_error *err) {
    (void)parts, (void)err;
    cropping *crop = context;
    const ort_script_facts *facts = &crop->condition->facts;
    crop->hit_count += count;
    for (size_t i = 0; facts->rank && i < count;) {
        size_t last = facts->rank - 1;
        uint64_t width = crop->grid->dimensions[facts->dimensions[last]].length, row = (uint64_t)places[i] / width;
        for (; i < count && (uint64_t)places[i] - row * width < width; i++)
            hit(&crop->hits[last][(uint64_t)places[i] - row * width]);
        for (size_t d = last; d--;) {
            uint64_t length = crop->grid->dimensions[facts->dimensions[d]].length;
            hit(&crop->hits[d][row % length]);
            row /= length;
        }
    }
    return ORTHANT_OK;
}

/* If both ends of a longitude that closes the circle are hit, the box leaves out the widest gap between them. */
static void cross_seam(ort_scope *scope, cropping *crop, size_t dimension, const atomic_uchar *hits) {
    int coordinate = ort_cf_coordinate(crop->grid, (int)dimension);
    uint64_t length = crop->grid->dimensions[dimension].length, widest = 0, start = 0;
    if (coordinate < 0 || crop->grid->variables[coordinate].facts.role != ORTHANT_LONGITUDE) return;
    for (uint64_t i = 0, gap = 0; i < length; i++) {
        gap = hits[i] ? 0 : gap + 1;
        if (gap > widest) widest = gap, start = i + 1;
    }
    if (!widest) return;
    const double *lon =
        ort_grid_read_floats(scope, crop->grid, (size_t)coordinate, &(ort_box){{0}, {length}, length}, crop->piece);
    double step = (lon[length - 1] - lon[0]) / (double)(length - 1), turn = copysign(CIRCLE, step);
    if (!(fabs(step * (double)length - turn) < fabs(step) / 2)) return;
    span *kept = &crop->spans[dimension];
    *kept = (span){start, length - widest};
    /* 350..10 becomes -10..10, and 170..-170 becomes 170..190. */
    double lowered = step > 0 ? lon[start] - CIRCLE : lon[start - widest - 1] - CIRCLE;
    bool lowers = lowered >= -CIRCLE / 2.0 && fmin(lon[0], lon[length - 1]) > -CIRCLE / 4.0;
    if (lowers == (step > 0)) kept->turns[0] = -turn;
    else kept->turns[1] = turn;
}

/* Gives whether the condition holds all over the box. */
static bool find_box(ort_scope *scope, cropping *crop) {
    const ort_script_facts *facts = &crop->condition->facts;
    const ort_dimension *dimensions = crop->grid->dimensions;
    for (size_t d = 0; d < crop->grid->dimension_count; d++) crop->spans[d].length = dimensions[d].length;
    for (size_t d = 0; d < facts->rank; d++)
        crop->hits[d] = ort_scope_zeroed(scope, dimensions[facts->dimensions[d]].length, sizeof **crop->hits);
    ORTHANT_DO(scope, ort_script_run(crop->condition->script, NULL, note_hits, crop, ort_scope_error(scope)));
    if (!crop->hit_count)
        ort_raise(scope, ORTHANT_BAD_DATA, "the condition holds in no cell, so there is no box to write");
    uint64_t cells = 1;
    for (size_t d = 0; d < facts->rank; d++) {
        span *kept = &crop->spans[facts->dimensions[d]];
        while (!crop->hits[d][kept->start]) kept->start++, kept->length--;
        while (!crop->hits[d][kept->start + kept->length - 1]) kept->length--;
        if (kept->length == dimensions[facts->dimensions[d]].length)
            cross_seam(scope, crop, facts->dimensions[d], crop->hits[d]);
        cells *= kept->length;
    }
    return cells == crop->hit_count;
}

static ort_status apply_mask(const cropped_variable *self, const ort_cells *cells, ort_error *err) {
    ort_computed *condition = self->crop->condition;
    unsigned rank = (unsigned)condition->facts.rank, last = cells->dimensions - 1;
    ort_box window = {0};
    uint64_t strides[ORTHANT_MAX_DIMENSIONS] = {0}, at[ORTHANT_MAX_DIMENSIONS] = {0}, stride = 1;
    for (unsigned d = rank; d--; stride *= window.size[d]) {
        window.start[d] = cells->box.start[self->axes[d]];
        window.size[d] = cells->box.size[self->axes[d]];
        strides[self->axes[d]] = stride;
    }
    window = ort_box_counted(window, rank);
    uint8_t *mask = ort_buffer_reset(self->crop->mask, 2 * window.cells);
    if (!mask) return ort_no_memory(err);
    ORTHANT_TRY(ort_computed_read(condition, &window, mask, mask + window.cells, err));
    size_t cell = 0, size = ort_dtype_size(cells->dtype);
    do {
        const uint8_t *holds = mask;
        for (unsigned d = 0; d < last; d++) holds += at[d] * strides[d];
        for (size_t i = 0; i < cells->box.size[last]; i++, cell++) {
            if (holds[i * strides[last]]) continue;
            if (cells->dtype == ORTHANT_DTYPE_FLOAT32) ((float *)cells->data)[cell] = NAN;
            else if (cells->dtype == ORTHANT_DTYPE_FLOAT64) ((double *)cells->data)[cell] = NAN;
            else memset((uint8_t *)cells->data + cell * size, 0, size), cells->states[cell] = ORTHANT_NULL;
        }
    } while (ort_next_position(at, cells->box.size, last));
    return ORTHANT_OK;
}

static void add_degrees(const ort_cells *cells, const ort_box *part, double degrees) {
    size_t each = cells->box.cells / cells->box.size[0], first = (part->start[0] - cells->box.start[0]) * each;
    for (size_t i = first; i < first + part->cells; i++) {
        if (cells->dtype == ORTHANT_DTYPE_FLOAT32) ((float *)cells->data)[i] += (float)degrees;
        else ((double *)cells->data)[i] += degrees;
    }
}

/* Cuts `part` at each seam, and reads the pieces. */
static ort_status read_part(const cropped_variable *self, const ort_cells *into, ort_box part, ort_error *err) {
    ort_grid *grid = self->crop->grid;
    const ort_grid_variable *variable = &grid->variables[self->number];
    ort_cells piece = {into->dimensions, ort_box_counted(part, into->dimensions), variable->dtype, into->data,
                       into->states};
    double degrees = 0;
    for (unsigned d = 0; d < into->dimensions; d++) {
        const span *kept = &self->crop->spans[variable->facts.dimensions[d]];
        uint64_t length = grid->dimensions[variable->facts.dimensions[d]].length, start = kept->start + part.start[d];
        if (start < length && start + part.size[d] > length) {
            ort_box after = part;
            part.size[d] = length - start;
            after.start[d] += part.size[d];
            after.size[d] -= part.size[d];
            ORTHANT_TRY(read_part(self, into, part, err));
            return read_part(self, into, after, err);
        }
        piece.box.start[d] = start % length;
        degrees += kept->turns[start >= length];
    }
    part.cells = piece.box.cells;
    if (part.cells < into->box.cells || piece.dtype != into->dtype) {
        if (!(piece.data = ort_buffer_reset(self->crop->piece, part.cells * (ort_dtype_size(piece.dtype) + 1))))
            return ort_no_memory(err);
        piece.states = (uint8_t *)piece.data + part.cells * ort_dtype_size(piece.dtype);
    }
    if (ort_dtype_read_as(piece.dtype) == ORTHANT_FLOAT) piece.states = NULL;
    ORTHANT_TRY(grid->read(grid, self->number, &piece.box, piece.data, piece.states, err));
    if (self->masked) ORTHANT_TRY(apply_mask(self, &piece, err));
    if (piece.data != into->data)
        ort_cells_copy(into, &part, &(ort_values){piece.dtype, part.cells, piece.data, piece.states}, &part);
    if (self->turned) add_degrees(into, &part, degrees);
    return ORTHANT_OK;
}

static ort_status read_cropped(void *context, const ort_box *box, void *out, uint8_t *states, ort_error *err) {
    const cropped_variable *self = context;
    unsigned rank = self->crop->grid->variables[self->number].facts.rank;
    return read_part(self, &(ort_cells){rank, *box, self->dtype, out, states}, *box, err);
}

static bool find_axes(const ort_script_facts *condition, const ort_variable_facts *facts, unsigned *axes) {
    for (size_t d = 0; d < condition->rank; d++) {
        while (axes[d] < facts->rank && facts->dimensions[axes[d]] != condition->dimensions[d]) axes[d]++;
        if (axes[d] == facts->rank) return false;
    }
    return true;
}

/* Whether it is a longitude that has been cut at the seam, or the bounds of one. */
static bool is_turned(ort_scope *scope, const cropping *crop, size_t number) {
    const ort_variable_facts *facts = &crop->grid->variables[number].facts;
    const span *kept = &crop->spans[facts->dimensions[0]];
    if (!facts->rank || (kept->turns[0] == 0 && kept->turns[1] == 0)) return false;
    int coordinate = ort_cf_coordinate(crop->grid, facts->dimensions[0]);
    return coordinate == (int)number || ort_grid_bounds(scope, crop->grid, (size_t)coordinate) == (int)number;
}

/* A span that runs past the seam is two boxes. */
static void request_recall(ort_scope *scope, const cropping *crop, size_t number, ort_box box, unsigned d) {
    const ort_variable_facts *facts = &crop->grid->variables[number].facts;
    if (d == facts->rank) {
        ORTHANT_DO(scope, ort_stored_grid_request_recall(crop->grid, number, &box, ort_scope_error(scope)));
        return;
    }
    const span *kept = &crop->spans[facts->dimensions[d]];
    for (uint64_t at = kept->start, left = kept->length; left; at += box.size[d], left -= box.size[d]) {
        uint64_t length = crop->grid->dimensions[facts->dimensions[d]].length;
        box.start[d] = at % length;
        box.size[d] = ORTHANT_MIN(left, length - box.start[d]);
        request_recall(scope, crop, number, box, d + 1);
    }
}

/* Catalogues take a file's extent from these global attributes, which are those of the whole grid. */
static const char *without_extent(ort_scope *scope, const char *text) {
    static const char *const names[] = {"geospatial_lat_min",    "geospatial_lat_max",      "geospatial_lon_min",
                                        "geospatial_lon_max",    "geospatial_vertical_min", "geospatial_vertical_max",
                                        "geospatial_bounds",     "time_coverage_start",     "time_coverage_end",
                                        "time_coverage_duration"};
    json_t *attributes = ort_scope_parse(scope, text);
    for (size_t i = 0; i < ORTHANT_COUNT(names); i++) json_object_del(attributes, names[i]);
    return ort_scope_dump(scope, attributes);
}

ort_grid *ort_grid_cropped(ort_scope *scope, ort_grid *grid, ort_computed *condition, const bool *chosen,
                           const uint8_t *uses) {
    cropping *crop = ort_scope_zeroed(scope, 1, sizeof *crop);
    *crop = (cropping){grid, condition, ort_scope_zeroed(scope, grid->dimension_count + 1, sizeof(span)),
                       .piece = ort_scope_buffer(scope), .mask = ort_scope_buffer(scope)};
    bool full = find_box(scope, crop);
    ort_assembly *cropped = ort_assembly_make(scope, without_extent(scope, grid->attributes));
    for (size_t d = 0; d < grid->dimension_count; d++)
        ort_assembly_dimension(cropped, grid->dimensions[d].name, crop->spans[d].length);
    for (size_t i = 0; i < grid->variable_count; i++) {
        ort_grid_variable variable = ort_assembly_adopt(cropped, grid, grid->variables[i]);
        if (chosen[i] || uses[i]) request_recall(scope, crop, i, (ort_box){.cells = 1}, 0);
        cropped_variable self = {crop, i, .turned = is_turned(scope, crop, i)};
        self.masked = !full && !uses[i] && find_axes(&condition->facts, &variable.facts, self.axes);
        if (self.masked) ort_declare_nan_missing(scope, &variable);
        if (!uses[i]) ort_state_lossy(scope, &variable.attributes, condition->facts.lossy);
        if (self.turned) {
            json_t *attributes = ort_scope_parse(scope, variable.attributes);
            ort_drop_storage_attributes(attributes);
            variable.attributes = ort_scope_dump(scope, attributes);
            if (variable.dtype != ORTHANT_DTYPE_FLOAT32) variable.dtype = ORTHANT_DTYPE_FLOAT64;
            variable.facts.file_dtype = variable.dtype;
        }
        self.dtype = variable.dtype;
        ort_assembly_add(cropped, variable, read_cropped, ort_scope_copy(scope, &self, sizeof self));
    }
    return &cropped->grid;
}
