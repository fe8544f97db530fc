/* A defined column of events, for the rows that an append adds. No script reads any row but its own. */
#include "abstracts/definitions/follow.h"
#include "abstracts/definitions/view.h"
#include "views/computed.h"
#include "write/table_writer.h"

enum { ROWS_AT_ONCE = 8192 };

typedef struct new_rows {
    ort_computed *value; /* NULL if they are absent */
    uint64_t next, end;
} new_rows;

static bool fill(ort_rows *rows) {
    new_rows *self = rows->source;
    uint64_t count = ORTHANT_MIN(self->end - self->next, (uint64_t)ROWS_AT_ONCE);
    if (!count) return false;
    if (self->value) ort_computed_cover(self->value, self->next, count);
    for (uint64_t i = 0; i < count; i++) {
        if (self->value) {
            ort_computed_put(self->value, self->next + i, rows->columns);
        } else {
            ort_rows_put_missing(rows->columns);
            ort_rows_mark_absent(rows->columns, rows->filled + i);
        }
    }
    rows->filled += count;
    self->next += count;
    return true;
}

static void close_writer(void *writer) { ort_table_writer_close(writer); }

static void append(ort_scope *scope, const ort_turn *turn, ort_field field, ort_computed *value) {
    ort_error *err = ort_scope_error(scope);
    new_rows source = {value, ort_dataset_rows(turn->all->before), ort_dataset_rows(turn->all->now)};
    ort_rows *rows = ort_rows_make(scope, "its script", 1, fill, &source);
    ort_rows_add_column(rows, field);
    ort_rows_describe(rows);
    ort_dataset *target = ort_view_whole(scope, turn->earlier);
    target->stage = turn->stage;
    ort_table_options options = {
        .append = true, .memory = turn->all->memory, .threads = scope->threads, .groups = json_null()};
    ort_table_writer *writer;
    ORTHANT_DO(scope, ort_table_writer_open(target, &options, &writer, err));
    ort_scope_defer(scope, close_writer, writer);
    ORTHANT_DO(scope, ort_table_writer_declare(writer, &rows->batch, rows->name, err));
    for (const ort_batch *batch; (batch = ort_rows_next(rows));)
        ORTHANT_DO(scope, ort_table_writer_add(writer, batch, err));
    ort_buffer *provenance = ort_scope_buffer(scope);
    ort_buffer_print(provenance, "{}");
    ORTHANT_DO(scope, ort_table_writer_commit(writer, provenance, err));
}

void ort_compute_events(ort_scope *scope, const void *context) {
    const ort_turn *turn = context;
    const ort_following *all = turn->all;
    const char *name = turn->definition->name;
    if (ort_dataset_rows(all->now) == ort_dataset_rows(all->before)) return;
    ort_runnable *script = ort_kept_open(scope, turn->definition->script, all->now, "its script");
    ort_kept_check_others_only_grew(scope, turn->definition->script, script);
    script->options.first_row = ort_dataset_rows(all->before);
    ort_computed *value = ort_computed_open(scope, all->now, script->text, &script->options, false);
    append(scope, turn, (ort_field){name, value->variable.attributes, value->variable.dtype, value->facts.value.depth},
           value);
    ort_kept_note_others(scope, turn->definition->script, all->now, script, value->facts.program);
}

void ort_skip_events(ort_scope *scope, const void *context) {
    const ort_turn *turn = context;
    const ort_column *column = ort_column_named(scope, turn->earlier, turn->definition->name);
    if (column) append(scope, turn, (ort_field){column->name, column->attributes, column->dtype, column->depth}, NULL);
}
