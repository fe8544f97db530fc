#include "reorganize/revise.h"

#include <string.h>

#include "abstracts/definitions/view.h"
#include "abstracts/updates.h"
#include "dataset/versions.h"
#include "views/stored_rows.h"

typedef struct revision {
    ort_scope *scope;
    ort_dataset *dataset, *view; /* the view is NULL until a column changes */
    const ort_table_options *options;
    ort_object_writer objects;
} revision;

static void close_writer(void *writer) { ort_table_writer_close(writer); }
static void close_dataset(void *dataset) { ort_dataset_close(dataset); }
static void remove_objects(void *objects) { ort_object_writer_close(objects, false); }

static ort_table_writer *open_writer(ort_scope *scope, ort_dataset *dataset, const ort_table_options *options) {
    ort_table_writer *writer;
    ORTHANT_DO(scope, ort_table_writer_open(dataset, options, &writer, ort_scope_error(scope)));
    ort_scope_defer(scope, close_writer, writer);
    return writer;
}

/* Makes the data of one new field from a batch of the stored column. It may use both buffers. */
typedef ort_field_data conversion(const ort_batch *stored, const ort_field *field, const json_t *renames,
                                  ort_buffer *offsets, ort_buffer *text);

static ort_field_data rename_files(const ort_batch *stored, const ort_field *field, const json_t *renames,
                                   ort_buffer *offsets, ort_buffer *text) {
    (void)field;
    ort_field_data data = *stored->data;
    const int64_t *ends = data.values;
    ort_buffer_add_u64(offsets, 0);
    ort_buffer_extend(text, 0);
    for (size_t i = 0; i < stored->rows; i++) {
        size_t size = (size_t)(ends[i + 1] - ends[i]);
        const json_t *name = json_object_getn(renames, data.text + ends[i], size);
        ort_buffer_add(text, name ? json_string_value(name) : data.text + ends[i],
                       name ? json_string_length(name) : size);
        ort_buffer_add_u64(offsets, text->size);
    }
    data.values = offsets->bytes;
    data.text = (const char *)text->bytes;
    return data;
}

/* Nulls become empty lists, so every further level has offsets of zero. */
static ort_field_data deepen(const ort_batch *stored, const ort_field *field, const json_t *renames,
                             ort_buffer *offsets, ort_buffer *text) {
    (void)renames, (void)text;
    ort_field_data data = *stored->data;
    size_t count = stored->rows;
    for (unsigned level = 0; level < stored->fields->depth; level++) count = (size_t)data.offsets[level][count];
    ort_buffer_fill(offsets, 0, (count + 1) * sizeof(int64_t));
    for (unsigned level = stored->fields->depth; level < field->depth; level++)
        data.offsets[level] = (const int64_t *)offsets->bytes;
    return data;
}

/* Writes `field` for all the dataset's rows, and shows it in the view. */
static void write_column(revision *self, const ort_column *stored, ort_field field, conversion *convert,
                         const json_t *renames) {
    ort_scope *scope = self->scope;
    ort_error *err = ort_scope_error(scope);
    ort_dataset *target = ort_view_empty(scope, self->dataset), *written;
    target->stage = ort_scope_copy(scope, &(ort_stage){&self->objects}, sizeof(ort_stage));
    ort_table_options options = *self->options;
    options.append = false;
    options.leaf_rows = self->dataset->layout.leaf_shape[0];
    ort_table_writer *writer = open_writer(scope, target, &options);
    ORTHANT_DO(scope, ort_table_writer_declare(writer, &(ort_batch){1, &field}, field.name, err));
    ort_rows *rows = ort_rows_of_events(
        scope, &(ort_event_choice){self->dataset, ort_scope_copy(scope, &stored, sizeof(void *)), 1});
    rows->share_of_progress = 0;
    ort_buffer *offsets = ort_scope_buffer(scope), *text = ort_scope_buffer(scope);
    for (const ort_batch *batch; (batch = ort_rows_next(rows)); offsets->size = text->size = 0) {
        ort_field_data data = convert(batch, &field, renames, offsets, text);
        ORTHANT_DO(scope, ort_buffer_status(offsets, err));
        ORTHANT_DO(scope, ort_buffer_status(text, err));
        ORTHANT_DO(scope, ort_table_writer_add(writer, &(ort_batch){1, &field, &data, batch->rows, batch->bytes}, err));
    }
    ort_buffer_print(text, "{}");
    ORTHANT_DO(scope, ort_table_writer_commit(writer, text, err));
    ORTHANT_DO(scope, ort_version_open(target->store, &target->stage->manifest, &written, err));
    ort_scope_defer(scope, close_dataset, written);
    if (!self->view) self->view = ort_view_whole(scope, self->dataset);
    ort_view_put(self->view, written, ort_column_named(scope, written, field.name));
}

static bool is_member(ort_scope *scope, const ort_field *field, const ort_column *untyped) {
    size_t size = strlen(untyped->name);
    if (strncmp(field->name, untyped->name, size) != 0 || field->name[size] != '_') return false;
    const json_t *path = json_object_get(ort_scope_parse(scope, field->attributes), "path");
    return field->depth >= untyped->depth && json_string_length(path) > size && json_string_value(path)[size] == '.';
}

static void give_type(revision *self, const ort_column *untyped, const ort_batch *coming) {
    bool has_members = false;
    for (const ort_field *field = coming->fields; field < coming->fields + coming->field_count; field++) {
        bool is_deeper = strcmp(field->name, untyped->name) == 0 && field->depth > untyped->depth;
        bool is_new_member =
            is_member(self->scope, field, untyped) && !ort_column_named(self->scope, self->dataset, field->name);
        if (is_deeper || is_new_member)
            write_column(self, untyped, (ort_field){field->name, field->attributes, ORTHANT_DTYPE_NULL, field->depth},
                         deepen, NULL);
        has_members |= is_new_member;
    }
    if (has_members) ort_view_remove(self->view, untyped->name);
}

ort_table_writer *ort_open_revising_writer(ort_scope *scope, ort_dataset *dataset, const ort_table_options *options,
                                           const ort_batch *coming, const json_t *renames) {
    if (!options->append || !dataset->version) return open_writer(scope, dataset, options);
    revision *self = ort_scope_copy(scope, &(revision){scope, dataset, NULL, options, {dataset->store}}, sizeof *self);
    ort_scope_defer(scope, remove_objects, &self->objects);
    ort_event_choice all = ort_choose_all_events(scope, dataset, true, NULL);
    for (size_t i = 0; i < all.column_count; i++) {
        const ort_column *column = all.columns[i];
        if (column->dtype == ORTHANT_DTYPE_NULL) give_type(self, column, coming);
        else if (json_object_size(renames) && strcmp(column->name, ORTHANT_FILE_COLUMN) == 0)
            write_column(self, column, (ort_field){column->name, column->attributes, column->dtype}, rename_files,
                         renames);
    }
    if (!self->view) return open_writer(scope, dataset, options);

    /* The commit compares the view with the dataset, and makes the abstracts of revised columns again. */
    ort_scope_update_abstracts(scope, dataset);
    ort_abstract_updates *updates = ort_scope_copy(scope, dataset->updates, sizeof *updates);
    if (!updates->viewed) updates->viewed = dataset;
    ort_dataset_use_updates(self->view, updates);
    ort_table_writer *writer = open_writer(scope, self->view, options);
    ort_buffer *written = &ort_table_writer_objects(writer)->written;
    ort_buffer_add(written, self->objects.written.bytes, self->objects.written.size);
    ORTHANT_DO(scope, ort_buffer_status(written, ort_scope_error(scope)));
    self->objects.written.size = 0;
    return writer;
}

const json_t *ort_renames_of(const json_t *provenance) {
    const json_t *first = json_array_get(json_object_get(provenance, "sources"), 0);
    return json_object_get(json_object_get(first, "identity"), "renames");
}
