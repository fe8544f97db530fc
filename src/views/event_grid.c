#include <string.h>

#include "dataset/variable_reader.h"
#include "formats/out/attributes.h"
#include "views/stored_rows.h"

typedef struct flat_column {
    ort_store *store;
    ort_column column;
    ort_strings *strings;
} flat_column;

static ort_status read_flat(void *context, const ort_box *box, void *out, uint8_t *states, ort_error *err) {
    const flat_column *self = context;
    ort_variable_reader *reader;
    ort_strings_clear(self->strings);
    ORTHANT_TRY(ort_variable_reader_open(self->store, &self->column, self->strings, 0, &reader, err));
    ort_status status = ort_variable_read(reader, box, self->column.dtype, out, states, err);
    ort_variable_reader_close(reader);
    for (size_t i = 0; i < box->cells; i++) states[i] = states[i] ? ORTHANT_NULL : ORTHANT_PRESENT;
    return status;
}

ort_grid *ort_grid_of_events(ort_scope *scope, ort_dataset *dataset, const char *attributes) {
    ort_assembly *assembly = ort_assembly_make(scope, attributes);
    ort_variable_facts facts = {1, {ort_assembly_dimension(assembly, "row", ort_dataset_rows(dataset))}};
    ort_strings *strings = ort_scope_strings(scope);
    for (size_t i = 0; i < dataset->column_count; i++) {
        const ort_column *column;
        ORTHANT_DO(scope, ort_dataset_column(dataset, i, &column, ort_scope_error(scope)));
        if (column->depth) continue;
        flat_column from = {dataset->store, *column, strings};
        from.column.facts = facts;
        from.column.layout = dataset->layout;
        /* Events are never unpacked or masked, so such metadata would make readers change their values. */
        json_t *own = ort_scope_parse(scope, column->attributes);
        ort_drop_storage_attributes(own);
        ort_assembly_add(assembly, (ort_grid_variable){column->name, ort_scope_dump(scope, own), column->dtype, facts},
                         read_flat, ort_scope_copy(scope, &from, sizeof from));
    }
    return &assembly->grid;
}
