#include "abstracts/definitions/view.h"

#include <string.h>

typedef struct view {
    ort_dataset dataset;
    ort_scope *scope;
    ort_buffer *columns, *pages;
} view;

static void free_arena(void *arena) { ort_arena_free(arena); }

ort_dataset *ort_view_empty(ort_scope *scope, const ort_dataset *model) {
    view *self =
        ort_scope_copy(scope, &(view){*model, scope, ort_scope_buffer(scope), ort_scope_buffer(scope)}, sizeof *self);
    ort_dataset *dataset = &self->dataset;
    dataset->arena = (ort_arena){0};
    ort_scope_defer(scope, free_arena, &dataset->arena);
    dataset->owns_store = false;
    dataset->column_count = dataset->named_count = 0;
    dataset->pages = NULL;
    dataset->named = NULL;
    dataset->named_list = (ort_ref){0};
    dataset->stage = NULL;
    dataset->updates = NULL;
    dataset->make_version = NULL;
    return dataset;
}

static ort_column *columns_of(const view *self) { return (ort_column *)self->columns->bytes; }

static void cut_into_pages(view *self) {
    self->dataset.column_count = self->columns->size / sizeof(ort_column);
    self->pages->size = 0;
    for (size_t i = 0; i < self->dataset.column_count; i += ORTHANT_PAGE_COLUMNS) {
        ort_directory_page page = {columns_of(self)[i].name, .columns = columns_of(self) + i};
        ort_buffer_add(self->pages, &page, sizeof page);
    }
    ORTHANT_DO(self->scope, ort_buffer_status(self->pages, ort_scope_error(self->scope)));
    self->dataset.pages = (ort_directory_page *)self->pages->bytes;
}

ort_dataset *ort_view_whole(ort_scope *scope, ort_dataset *model) {
    view *self = (view *)ort_view_empty(scope, model);
    for (size_t i = 0; i < model->column_count; i++) {
        const ort_column *column;
        ORTHANT_DO(scope, ort_dataset_column(model, i, &column, ort_scope_error(scope)));
        ort_buffer_add(self->columns, column, sizeof *column);
    }
    ORTHANT_DO(scope, ort_buffer_status(self->columns, ort_scope_error(scope)));
    cut_into_pages(self);
    return &self->dataset;
}

/* Gives whether the name is there. `place` is where it belongs. */
static bool seek(view *self, const char *name, size_t *place) {
    ORTHANT_DO(self->scope, ort_dataset_seek(&self->dataset, name, place, ort_scope_error(self->scope)));
    return *place < self->dataset.column_count && strcmp(columns_of(self)[*place].name, name) == 0;
}

/* Two versions may number their dimensions differently. */
static void renumber(const view *self, const ort_dataset *owner, ort_column *variable) {
    const ort_dataset *grid = &self->dataset;
    for (unsigned d = 0; d < variable->facts.rank; d++) {
        const char *name = owner->dimensions[variable->facts.dimensions[d]].name;
        size_t number = 0;
        while (number < grid->dimension_count && strcmp(grid->dimensions[number].name, name) != 0) number++;
        if (number == grid->dimension_count || grid->dimensions[number].length != variable->layout.extent[d])
            ort_raise(self->scope, ORTHANT_BAD_DATA, "variable '%s' does not fit the dataset's dimension '%s'",
                      variable->name, name);
        variable->facts.dimensions[d] = (uint16_t)number;
    }
}

void ort_view_put(ort_dataset *dataset, const ort_dataset *owner, const ort_column *column) {
    view *self = (view *)dataset;
    ort_column own = *column;
    size_t place;
    renumber(self, owner, &own);
    if (!seek(self, own.name, &place)) {
        ort_trap_memory(&self->scope->trap, ort_buffer_extend(self->columns, sizeof own));
        memmove(columns_of(self) + place + 1, columns_of(self) + place, (dataset->column_count - place) * sizeof own);
    }
    columns_of(self)[place] = own;
    cut_into_pages(self);
}

void ort_view_remove(ort_dataset *dataset, const char *name) {
    view *self = (view *)dataset;
    size_t place;
    if (!seek(self, name, &place)) return;
    self->columns->size -= sizeof(ort_column);
    memmove(columns_of(self) + place, columns_of(self) + place + 1, self->columns->size - place * sizeof(ort_column));
    cut_into_pages(self);
}

ort_contents ort_view_contents(const ort_dataset *dataset, const ort_buffer *provenance) {
    return (ort_contents){.layout = dataset->layout,
                          .columns = columns_of((const view *)dataset),
                          .column_count = dataset->column_count,
                          .provenance = provenance,
                          .is_grid = dataset->is_grid,
                          .dimensions = dataset->dimensions,
                          .dimension_count = dataset->dimension_count,
                          .growing = dataset->growing};
}

const ort_column *ort_column_named(ort_scope *scope, ort_dataset *dataset, const char *name) {
    const ort_column *column = NULL;
    if (dataset) ORTHANT_DO(scope, ort_dataset_find(dataset, name, &column, ort_scope_error(scope)));
    return column;
}

const ort_column *ort_column_emptied(ort_scope *scope, const ort_column *column) {
    ort_column *empty = ort_scope_copy(scope, column, sizeof *column);
    empty->streams = ort_scope_zeroed(scope, column->depth + 1, sizeof *empty->streams);
    empty->facts.loss.error = 0;
    return empty;
}

bool ort_variable_grows(const ort_dataset *grid, const ort_column *variable) {
    return variable->facts.rank && variable->facts.dimensions[variable->layout.growing] == grid->growing;
}
