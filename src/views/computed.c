#include "views/computed.h"

#include <float.h>
#include <math.h>
#include <string.h>

#include "codec/lossy/lossy.h"
#include "compile/lossy.h"
#include "exec/approx/max_error.h"
#include "formats/out/attributes.h"

enum { WINDOW_ROWS = 1 << 18 };

static void release(void *thing) {
    ort_computed *self = thing;
    ort_script_close(self->script);
    ort_arena_free(&self->pieces);
}

static void describe(ort_computed *self) {
    const ort_named_type *value = &self->facts.value;
    ort_grid_variable *variable = &self->variable;
    json_t *attributes = ort_scope_parse(self->scope, value->attributes);
    ort_drop_storage_attributes(attributes);
    ort_drop_references(attributes);

    if (value->clock && !self->dataset->is_grid) json_object_del(attributes, "units");
    /* Values that have an error keep float64, so that storing them adds nothing to it. */
    bool is_float32 = value->is_float32 && self->facts.error == 0;
    *variable = (ort_grid_variable){NULL,
                                    json_object_size(attributes) ? ort_scope_dump(self->scope, attributes) : "",
                                    is_float32 ? ORTHANT_DTYPE_FLOAT32 : ort_dtype_for(value->type),
                                    {(unsigned)self->facts.rank}};
    memcpy(variable->facts.dimensions, self->facts.dimensions, sizeof variable->facts.dimensions);
    if (!self->dataset->is_grid) return;
    if (value->depth)
        ort_raise(self->scope, ORTHANT_INVALID, "the script's value is a list, which a cell of a grid cannot hold");
    if (value->clock) ort_describe_time(self->scope, variable, *value->clock);
    ort_declare_nan_missing(self->scope, variable);
}

/* Bounds from the abstracts need no data, but exist only for arithmetic. */
static double find_max_error(const ort_computed *self, uint64_t first_step) {
    const ort_loop_space *space = &self->facts.program->space;
    double max_error = self->facts.max_error;
    if (isfinite(max_error) || !space->is_grid) return max_error;
    ort_box window = ort_layout_whole(&space->layout);
    for (unsigned d = 0; d < space->rank; d++)
        if (space->dimensions[d].number == self->dataset->growing) {
            window.start[d] = first_step;
            window.size[d] -= first_step;
        }
    ORTHANT_DO(self->scope, ort_max_error_of_cells(self->facts.program, first_step ? &window : NULL,
                                                   self->scope->threads, &max_error, ort_scope_error(self->scope)));
    return max_error;
}

/* Only a field of floats can have an error. It inherits its whole bound, so none is left for rounding. */
static void record_max_error(ort_computed *self, double max_error) {
    ort_variable_facts *facts = &self->variable.facts;
    bool is_float = self->facts.value.type == ORTHANT_FLOAT;
    const char *problem =
        !self->dataset->is_grid ? "a column of events cannot have an error"
        : !is_float             ? "their originals may give another answer in some cells; float(...) can have an "
                                  "error, and an int or a bool cannot"
        : !isfinite(max_error)  ? "its own error has no bound: in some cells their originals may give no value, or an "
                                  "infinite one"
        : facts->rank < 2 || facts->role != ORTHANT_PLAIN ? "only a field of two or more dimensions can have an error"
                                                          : NULL;
    if (problem)
        ort_raise(self->scope, ORTHANT_BAD_DATA,
                  "the script reads values that are only within %.3g of their originals, and %s. Use the originals, or "
                  "a query, whose results say what they rest on",
                  self->facts.error, problem);
    facts->loss = (ort_loss){max_error, DBL_TRUE_MIN, ORTHANT_DEFAULT_TRANSFORM, max_error};
}

/* What was made from lossy values and has no bound of its own says so in an attribute, and hands that on. */
static bool reads_marked(const ort_computed *self) {
    const ort_program *program = self->facts.program;
    bool is_marked = self->facts.error == 0;
    for (size_t i = 0; i < program->variable_count; i++) is_marked |= ort_is_marked_lossy(program->variables[i]);
    return program->lossy && is_marked;
}

static void carry_error(ort_computed *self, uint64_t first_step) {
    ort_scope *scope = self->scope;
    double max_error = self->facts.max_error > 0 ? find_max_error(self, first_step) : 0;
    if (max_error > 0) record_max_error(self, max_error);
    if (!reads_marked(self)) return;
    json_t *attributes = ort_scope_parse(scope, self->variable.attributes);
    json_object_del(attributes, "max_abs_error");
    ort_scope_set(scope, attributes, "lossy", json_string(self->facts.lossy));
    self->variable.attributes = ort_scope_dump(scope, attributes);
}

static ort_computed *open_script(ort_scope *scope, ort_dataset *dataset, const char *text,
                                 const ort_query_options *options, bool as_condition) {
    ort_computed *self = ort_scope_zeroed(scope, 1, sizeof *self);
    *self = (ort_computed){scope,
                           dataset,
                           .is_condition = as_condition,
                           .lock = PTHREAD_MUTEX_INITIALIZER,
                           .strings = ort_scope_strings(scope),
                           .slots = ort_scope_buffer(scope)};
    ort_scope_defer(scope, release, self);
    ORTHANT_DO(scope, ort_script_open(dataset, text, options, as_condition, &self->script, &self->facts,
                                      ort_scope_error(scope)));
    if (as_condition) self->facts.value = (ort_named_type){.type = ORTHANT_BOOL};
    describe(self);
    return self;
}

ort_computed *ort_computed_open_from(ort_scope *scope, ort_dataset *dataset, const char *text,
                                     const ort_query_options *options, uint64_t first_step) {
    ort_computed *self = open_script(scope, dataset, text, options, false);
    carry_error(self, first_step);
    return self;
}

ort_computed *ort_computed_open(ort_scope *scope, ort_dataset *dataset, const char *text,
                                const ort_query_options *options, bool as_condition) {
    if (!as_condition) return ort_computed_open_from(scope, dataset, text, options, 0);
    ort_computed *self = open_script(scope, dataset, text, options, true);
    if (self->facts.error > 0)
        ort_scope_say(scope,
                      "the condition reads values that are only within %.3g of their originals, and takes them as "
                      "they are stored",
                      self->facts.error);
    return self;
}

static bool adopt(ort_computed *self, const ort_string **strings, size_t count) {
    bool adopted = true;
    pthread_mutex_lock(&self->lock);
    for (size_t i = 0; i < count; i++) adopted &= ort_strings_adopt(self->strings, &strings[i]);
    pthread_mutex_unlock(&self->lock);
    return adopted;
}

typedef struct filling {
    ort_computed *self;
    ort_cells into;
} filling;

/* Where the cell at `place` lies in the box, and how many from it on are inside or outside alike, along the row. */
static bool locate(const filling *job, uint64_t place, size_t *at, uint64_t *run) {
    const ort_box *box = &job->into.box;
    bool inside = true;
    *at = 0, *run = 1;
    for (size_t d = job->into.dimensions, stride = 1; d--; stride *= box->size[d]) {
        uint64_t length = job->self->dataset->dimensions[job->self->facts.dimensions[d]].length,
                 position = place % length;
        uint64_t end = box->start[d] + box->size[d];
        if (d + 1 == job->into.dimensions)
            *run = (position < box->start[d] ? box->start[d] : position < end ? end : length) - position;
        inside &= position >= box->start[d] && position < end;
        *at += (position - box->start[d]) * stride;
        place /= length;
    }
    return inside;
}

static ort_status take_cells(void *context, size_t count, const int64_t *places, const ort_vector *parts,
                             ort_error *err) {
    const filling *job = context;
    ort_computed *self = job->self;
    const ort_variable_facts *facts = &self->variable.facts;
    ort_type type = self->facts.value.type;
    ort_scalar *scalars = job->into.data;
    for (size_t i = 0, at; i < count;) {
        uint64_t first = (uint64_t)places[i], run;
        bool inside = locate(job, first, &at, &run);
        for (; i < count && (uint64_t)places[i] - first < run; i++) {
            size_t to = at + ((uint64_t)places[i] - first);
            if (!inside) continue;
            job->into.states[to] = ORTHANT_PRESENT;
            if (type == ORTHANT_BOOL)
                ((uint8_t *)job->into.data)[to] = self->is_condition || ((const uint8_t *)parts->data)[i];
            else if (self->variable.dtype == ORTHANT_DTYPE_FLOAT32)
                ((float *)job->into.data)[to] = (float)((const double *)parts->data)[i];
            else scalars[to] = ((const ort_scalar *)parts->data)[i];
            if (facts->role == ORTHANT_TIME) scalars[to].f = ort_clock_encode(&facts->clock, scalars[to].f);
            if (type == ORTHANT_STR && !adopt(self, &scalars[to].s, 1)) return ort_no_memory(err);
        }
    }
    return ORTHANT_OK;
}

ort_status ort_computed_read(void *context, const ort_box *box, void *out, uint8_t *states, ort_error *err) {
    ort_computed *self = context;
    filling job = {self, {self->variable.facts.rank, *box, self->variable.dtype, out, states}};
    ort_cells_set_missing(&job.into, box);
    return ort_script_run(self->script, self->facts.rank ? box : NULL, take_cells, &job, err);
}

static bool same_dimensions(const ort_grid *grid, const ort_variable_facts *facts, const ort_grid *other,
                            const ort_variable_facts *others) {
    bool same = facts->rank == others->rank;
    for (unsigned d = 0; same && d < facts->rank; d++)
        same = strcmp(grid->dimensions[facts->dimensions[d]].name, other->dimensions[others->dimensions[d]].name) == 0;
    return same;
}

static bool names_coordinate(ort_scope *scope, const ort_column *variable, const char *name) {
    const char *text = ort_attribute_text(ort_scope_parse(scope, variable->attributes), "coordinates");
    for (size_t length; (length = ort_cf_next_name(&text)); text += length)
        if (length == strlen(name) && strncmp(text, name, length) == 0) return true;
    return false;
}

/* Whether all the fields that the script reads have this scalar coordinate. A scalar of another dataset is not this
 * one, unless both are in a composite's frame. */
static bool fields_share(const ort_computed *self, const char *scalar, bool is_on_frame) {
    const ort_program *program = self->facts.program;
    bool any = false;
    for (size_t i = 0; i < program->variable_count; i++) {
        const ort_column *field = program->variables[i], *own = field;
        if (field->facts.rank < self->variable.facts.rank) continue;
        if (!is_on_frame)
            ORTHANT_DO(self->scope, ort_dataset_find(self->dataset, field->name, &own, ort_scope_error(self->scope)));
        if (own != field || !names_coordinate(self->scope, field, scalar)) return false;
        any = true;
    }
    return any;
}

static bool reads(const ort_computed *self, const char *name) {
    const ort_program *program = self->facts.program;
    for (size_t i = 0; i < program->variable_count; i++)
        if (strcmp(program->variables[i]->name, name) == 0) return true;
    return false;
}

static void take_locators(ort_computed *self, const ort_grid *grid, const ort_grid_variable *like, bool is_on_frame,
                          json_t *attributes) {
    static const char *const keys[] = {"coordinates", "grid_mapping"};
    const json_t *theirs = ort_scope_parse(self->scope, like->attributes);
    for (size_t i = 0; i < ORTHANT_COUNT(keys); i++) {
        const char *text = json_string_value(json_object_get(theirs, keys[i]));
        if (!text || json_object_get(attributes, keys[i])) continue;
        ort_buffer *known = ort_scope_buffer(self->scope);
        for (size_t length; (length = ort_cf_next_name(&text)); text += length) {
            int found = ort_cf_find_variable(grid, text, length);
            if (found < 0) continue;
            const ort_grid_variable *named = &grid->variables[found];
            bool is_scalar_coordinate = i == 0 && !named->facts.rank;
            if (!is_scalar_coordinate || fields_share(self, named->name, is_on_frame))
                ort_buffer_print(known, "%s%s", known->size ? " " : "", named->name);
        }
        if (known->size) ort_scope_set(self->scope, attributes, keys[i], json_string((const char *)known->bytes));
    }
}

void ort_computed_locate_like(ort_computed *computed, const ort_grid *grid, const ort_grid *model) {
    json_t *attributes = ort_scope_parse(computed->scope, computed->variable.attributes);
    for (int any = 0; any < 2; any++)
        for (const ort_grid_variable *like = model->variables; like < model->variables + model->variable_count; like++)
            if ((any || reads(computed, like->name)) &&
                same_dimensions(grid, &computed->variable.facts, model, &like->facts))
                take_locators(computed, grid, like, model != grid, attributes);
    computed->variable.attributes = ort_scope_dump(computed->scope, attributes);
}

void ort_computed_add(ort_computed *computed, const char *name, const ort_grid *grid, ort_assembly *assembly) {
    computed->variable.name = name;
    ort_assembly_add(assembly, ort_assembly_adopt(assembly, grid, computed->variable), ort_computed_read, computed);
}

/* What one call of the taker brought. */
typedef struct piece {
    const int64_t *offsets[ORTHANT_MAX_LIST_DEPTH];
    ort_values items;
} piece;

typedef struct slot {
    const piece *piece; /* NULL if the row has no value */
    size_t index;
} slot;

static const piece *keep(ort_computed *self, const ort_vector *parts) {
    unsigned depth = self->facts.value.depth;
    size_t bytes = parts[depth].count * ort_dtype_size(self->variable.dtype), words = 0;
    for (unsigned level = 0; level < depth; level++) words += parts[level].count + 1;
    pthread_mutex_lock(&self->lock);
    piece *kept = ort_arena_vector(&self->pieces, sizeof *kept + words * sizeof(int64_t) + bytes);
    pthread_mutex_unlock(&self->lock);
    if (!kept) return NULL;
    int64_t *next = (int64_t *)(kept + 1);
    for (unsigned level = 0; level < depth; level++) {
        kept->offsets[level] = next;
        *next++ = 0;
        for (size_t i = 0; i < parts[level].count; i++, next++)
            *next = next[-1] + ((const int64_t *)parts[level].data)[i];
    }
    kept->items = (ort_values){self->variable.dtype, parts[depth].count, next};
    if (self->variable.dtype == ORTHANT_DTYPE_FLOAT32)
        for (size_t i = 0; i < kept->items.count; i++)
            ((float *)next)[i] = (float)((const double *)parts[depth].data)[i];
    else if (bytes) memcpy(next, parts[depth].data, bytes);
    return self->facts.value.type != ORTHANT_STR || adopt(self, (const ort_string **)next, kept->items.count) ? kept
                                                                                                              : NULL;
}

static ort_status take_rows(void *context, size_t count, const int64_t *places, const ort_vector *parts,
                            ort_error *err) {
    static const piece holds;
    ort_computed *self = context;
    const piece *kept = self->is_condition ? &holds : keep(self, parts);
    if (!kept) return ort_no_memory(err);
    for (size_t i = 0; i < count; i++) {
        uint64_t row = (uint64_t)places[i] - self->first_row;
        if (row < self->row_count) ((slot *)self->slots->bytes)[row] = (slot){kept, i};
    }
    return ORTHANT_OK;
}

void ort_computed_cover(ort_computed *computed, uint64_t first_row, uint64_t count) {
    if (first_row >= computed->first_row && first_row + count <= computed->first_row + computed->row_count) return;
    ort_scope *scope = computed->scope;
    count = ORTHANT_MIN(count * (WINDOW_ROWS / count + (count > WINDOW_ROWS)),
                        ort_dataset_rows(computed->dataset) - first_row);
    computed->first_row = first_row;
    computed->row_count = count;
    ort_arena_reset(&computed->pieces);
    ort_strings_clear(computed->strings);
    memset(ort_trap_memory(&scope->trap, ort_buffer_reset(computed->slots, count * sizeof(slot))), 0,
           count * sizeof(slot));
    ORTHANT_DO(scope, ort_script_run(computed->script, &(ort_box){{first_row}, {count}, count}, take_rows, computed,
                                     ort_scope_error(scope)));
}

static slot slot_of(const ort_computed *computed, uint64_t row) {
    return ((const slot *)computed->slots->bytes)[row - computed->first_row];
}

bool ort_computed_has(const ort_computed *computed, uint64_t row) { return slot_of(computed, row).piece; }

void ort_computed_put(const ort_computed *computed, uint64_t row, ort_rows_column *column) {
    slot found = slot_of(computed, row);
    if (found.piece) ort_rows_put_nested(column, found.piece->offsets, &found.piece->items, found.index, 1);
    else ort_rows_put_missing(column);
}
