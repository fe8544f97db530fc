#include <math.h>
#include <string.h>

#include "views/results.h"

enum { ROWS_AT_ONCE = 4096 };

/* Which element of an array a row takes. A group's *items* are its rows. */
typedef enum reach { OF_RESULT, OF_KEY, OF_GROUP, OF_ITEM, OF_AXIS } reach;

typedef struct feed {
    ort_array array;
    reach reach;
    size_t key;            /* OF_KEY */
    size_t stride, length; /* OF_AXIS: among a group's items */
    size_t column;
} feed;

typedef struct table_part {
    const ort_result *result;
    const int64_t *offsets; /* of each group's items; NULL if each has `items` */
    size_t items;
    feed *feeds;
    size_t feed_count;
} table_part;

typedef struct stack {
    table_part *parts, *end;
    size_t group, item; /* the next, in the first of the parts; items are counted over all groups */
} stack;

static size_t most_columns(const ort_result *result) {
    return 1 + result->spec->key_count + 2 * (size_t)ORTHANT_MAX_AXES + result->field_count;
}

static size_t first_item(const table_part *part, size_t group) {
    return part->offsets ? (size_t)part->offsets[group] : group * part->items;
}

static void put_element(ort_scope *scope, ort_rows_column *column, const ort_array *array, unsigned level, size_t i) {
    if (level < array->depth) {
        size_t first = ort_array_start(array, level, i), end = ort_array_start(array, level, i + 1);
        ort_rows_put_list(column, level + column->field.depth - array->depth, (int64_t)(end - first));
        for (size_t item = first; item < end; item++) put_element(scope, column, array, level + 1, item);
        return;
    }
    ort_scalar value = ort_scalar_at(array->type, array->data, i);
    uint8_t state = array->present && !array->present[i] ? ORTHANT_NULL : ORTHANT_PRESENT;
    if (column->field.dtype == ORTHANT_DTYPE_FLOAT64 && array->type != ORTHANT_FLOAT) {
        if (!state) ort_check_unrounded(scope, array->name, value.i);
        value.f = (double)value.i;
    }
    if (array->is_time) ort_rows_put_moment(column, array->calendar, value.f);
    else ort_rows_put(column, &(ort_values){column->field.dtype, 1, &value, state ? &state : NULL}, 0, 1);
}

static void put_row(ort_rows *rows, const table_part *part, size_t group, size_t item) {
    for (const feed *from = part->feeds; from < part->feeds + part->feed_count; from++) {
        size_t i = from->reach == OF_KEY     ? ort_key_position(part->result, from->key, group)
                   : from->reach == OF_GROUP ? group
                   : from->reach == OF_ITEM  ? item
                   : from->reach == OF_AXIS  ? item / from->stride % from->length
                                             : 0;
        put_element(rows->scope, &rows->columns[from->column], &from->array,
                    from->reach == OF_ITEM && from->array.depth, i);
    }
    rows->filled++;
    for (ort_rows_column *column = rows->columns; column < rows->columns + rows->column_count; column++) {
        size_t given = column->field.depth ? column->offsets->size / sizeof(int64_t) - 1 : column->count;
        if (given == rows->filled) continue;
        ort_rows_put_missing(column);
        ort_rows_mark_absent(column, given);
    }
}

static bool fill(ort_rows *rows) {
    stack *self = rows->source;
    for (size_t step = 0; step < ROWS_AT_ONCE && self->parts < self->end; step++) {
        if (self->group == self->parts->result->group_count) *self = (stack){self->parts + 1, self->end};
        else if (self->item == first_item(self->parts, self->group + 1)) self->group++;
        else put_row(rows, self->parts, self->group, self->item++);
    }
    return self->parts < self->end;
}

/* Stacked results share the columns of one name. */
static void add_feed(ort_rows *rows, table_part *part, const ort_array *array, feed from) {
    json_t *attributes = ort_result_attributes(rows->scope, part->result, array);
    if (array->is_time) json_object_del(attributes, "units");
    from.array = *array;
    if (from.reach == OF_ITEM && !part->offsets) from.array.depth = 0;
    ort_field field = {array->name, ort_scope_dump(rows->scope, attributes),
                       array->is_time ? ORTHANT_DTYPE_STRING : ort_dtype_for(array->type),
                       from.array.depth - (from.array.depth > 0)};
    const ort_rows_column *known = ort_rows_find_column(rows, field.name);
    from.column = known ? (size_t)(known - rows->columns) : rows->column_count;
    for (size_t i = 0; i < part->feed_count; i++)
        if (part->feeds[i].column == from.column) from.column = rows->column_count;
    if (from.column == rows->column_count) ort_rows_add_column(rows, field);
    ort_field *shared = &rows->columns[from.column].field;
    if (shared->depth != field.depth || !ort_dtype_widen(shared->dtype, field.dtype, &shared->dtype))
        ort_raise(rows->scope, ORTHANT_INVALID,
                  "'%s' has different types in different results, so they cannot be one table; rename one", field.name);
    if (strcmp(shared->attributes, field.attributes) != 0) shared->attributes = "";
    part->feeds[part->feed_count++] = from;
}

static void add_axis(ort_rows *rows, table_part *part, const char *name, const double *values, size_t stride,
                     size_t length) {
    add_feed(rows, part, &(ort_array){name, ORTHANT_FLOAT, .data = values},
             (feed){.reach = OF_AXIS, .stride = stride, .length = length});
}

static void start_part(ort_rows *rows, table_part *part, const ort_result *result, bool labelled) {
    const ort_result_spec *spec = result->spec;
    *part =
        (table_part){result, .items = 1, .feeds = ort_scope_zeroed(rows->scope, most_columns(result), sizeof(feed))};
    const ort_array *inner = result->fields;
    while (inner < result->fields + result->field_count - 1 && !inner->depth) inner++;
    part->offsets = inner->depth ? inner->levels->offsets : NULL;
    for (unsigned level = 0; !part->offsets && level < inner->depth; level++) part->items *= inner->levels[level].size;
    if (labelled) {
        const ort_string **name = ort_scope_zeroed(rows->scope, 1, sizeof *name);
        if (!ort_strings_intern(ort_scope_strings(rows->scope), spec->name, strlen(spec->name), name))
            ORTHANT_DO(rows->scope, ort_no_memory(ort_scope_error(rows->scope)));
        add_feed(rows, part, &(ort_array){"result", ORTHANT_STR, .data = name}, (feed){.reach = OF_RESULT});
    }
    for (size_t k = 0; k < spec->key_count; k++)
        add_feed(rows, part, &result->keys[k].values, (feed){.reach = OF_KEY, .key = k});
}

static void add_fields(ort_rows *rows, table_part *part) {
    const ort_result *result = part->result;
    const ort_result_spec *spec = result->spec;
    if (spec->kind == ORTHANT_RESULT_QUANTILES) add_axis(rows, part, "quantile", spec->levels, 1, spec->level_count);
    for (size_t axis = 0, stride = part->items; spec->kind == ORTHANT_RESULT_HIST && axis < spec->value_count; axis++) {
        size_t length = spec->axes[axis].bins + 2;
        stride /= length;
        for (int high = 0; high < 2; high++)
            add_axis(rows, part, ort_scope_print(rows->scope, "%c_%s", "xyz"[axis], high ? "high" : "low"),
                     ort_bin_edges(rows->scope, &spec->axes[axis], high), stride, length);
    }
    /* The count of a listing is that of its rows. */
    for (const ort_array *field = result->fields; field < result->fields + result->field_count; field++)
        if (field->depth || !part->offsets)
            add_feed(rows, part, field, (feed){.reach = field->depth ? OF_ITEM : OF_GROUP});
}

static ort_rows *make_rows(ort_scope *scope, const ort_result *results, size_t count) {
    size_t columns = 0;
    for (size_t i = 0; i < count; i++) columns += most_columns(&results[i]);
    table_part *parts = ort_scope_zeroed(scope, count, sizeof *parts);
    ort_rows *rows = ort_rows_make(scope, results->spec->name, columns, fill,
                                   ort_scope_copy(scope, &(stack){parts, parts + count}, sizeof(stack)));
    rows->origin = "a query";
    rows->is_of_results = true;
    return rows;
}

ort_rows *ort_rows_of_results(ort_scope *scope, const ort_result *results, size_t count) {
    ort_rows *rows = make_rows(scope, results, count);
    table_part *parts = ((stack *)rows->source)->parts;
    for (size_t i = 0; i < count; i++) start_part(rows, &parts[i], &results[i], count > 1);
    for (size_t i = 0; i < count; i++) add_fields(rows, &parts[i]);
    return rows;
}

ort_rows *ort_rows_of_histogram(ort_scope *scope, const ort_result *result) {
    ort_rows *rows = make_rows(scope, result, 1);
    table_part *part = ((stack *)rows->source)->parts;
    start_part(rows, part, result, false);
    const ort_array *values = ort_result_field(result, "values");
    ort_array variances = result->spec->weighted ? *ort_result_field(result, "variances") : *values;
    variances.name = "variances";
    add_feed(rows, part, values, (feed){.reach = OF_ITEM});
    add_feed(rows, part, &variances, (feed){.reach = OF_ITEM});
    rows->edges = ort_scope_json(scope, json_array());
    for (const ort_axis *axis = result->spec->axes; axis < result->spec->axes + result->spec->value_count; axis++) {
        json_t *edges = json_array();
        ort_scope_append(scope, rows->edges, edges);
        for (const double *edge = axis->edges; edge <= axis->edges + axis->bins; edge++)
            ort_scope_append(scope, edges,
                             isfinite(*edge) ? json_real(*edge) : json_string(ort_format_float(*edge).text));
    }
    return rows;
}
