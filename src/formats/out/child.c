/* Zarr, Parquet and ROOT, written by python/orthant/writers.
 *
 * It gets these notes (base/child.h has the form of a message). Each buffer that a note announces follows in a message
 * of its own, whose note is null.
 *
 *     {"format", "threads", "attributes"}                       once, with the path as its bytes
 *     {"table", "attributes", "columns", "edges", "of_results"}   the rows that follow are of this table
 *     {"rows"}                 for each column: the offsets of each level, and its values, text, validity and absent
 * rows
 *     {"variable", "dtype", "dimensions", "shape", "chunks", "attributes"}
 *     {"start", "shape"}       the values of that box, and their text
 *     {"array", "name", "note", "length", "parts", "children", "dictionary"}   its buffers, then the arrays inside
 *     {"end"}
 *
 * It answers once, at its end, with {"messages"} or a failure. */
#include <string.h>

#include "base/child.h"
#include "base/threads.h"
#include "formats/out/assembly.h"
#include "formats/out/counters.h"
#include "formats/out/files.h"

enum { ZARR_CHUNK_CELLS = 1 << 19 };

typedef struct child {
    ort_scope *scope;
    ort_python python;
} child;

static void stop(void *thing) { ort_python_stop(&((child *)thing)->python); }

static void hear_answer(child *self) {
    ort_scope *scope = self->scope;
    json_t *answer = NULL;
    ort_status status = ort_message_receive(&self->python, &answer, &(uint64_t){0}, ort_scope_error(scope));
    if (answer) ort_scope_json(scope, answer);
    if (status != ORTHANT_NOT_FOUND) ORTHANT_DO(scope, status);
    ORTHANT_DO(scope, ort_python_finish(&self->python, ort_scope_error(scope)));
    if (!answer) ort_raise(scope, ORTHANT_IO, "the child Python gave no answer");
    ORTHANT_DO(scope, ort_message_failure(answer, ort_scope_error(scope)));
    const json_t *messages = json_object_get(answer, "messages");
    for (size_t i = 0; i < json_array_size(messages); i++)
        ort_scope_say(scope, "%s", json_string_value(json_array_get(messages, i)));
}

/* Takes the reference to `note`. */
static void send_message(child *self, json_t *note, const void *bytes, size_t size) {
    ort_status status = ort_message_send(&self->python, note, bytes, size, ort_scope_error(self->scope));
    if (status == ORTHANT_NOT_FOUND) {
        hear_answer(self);
        ort_raise(self->scope, ORTHANT_IO, "the child Python stopped early");
    }
    ORTHANT_DO(self->scope, status);
}

static void send_note(child *self, json_t *note) { send_message(self, note, NULL, 0); }
static void send_buffer(child *self, const void *bytes, size_t size) { send_message(self, json_null(), bytes, size); }

static child *start(ort_scope *scope, const char *path, const char *format, const char *attributes) {
    child *self = ort_scope_copy(scope, &(child){scope}, sizeof *self);
    ort_scope_defer(scope, stop, self);
    ORTHANT_DO(scope, ort_python_start("orthant.writers", &self->python, ort_scope_error(scope)));
    send_message(self,
                 json_pack("{sssisO}", "format", format, "threads", ort_thread_count(scope->threads), "attributes",
                           ort_scope_parse(scope, attributes)),
                 path, strlen(path));
    return self;
}

static void finish(child *self) {
    send_note(self, json_pack("{sb}", "end", true));
    hear_answer(self);
}

static void send_table(child *self, ort_rows *rows) {
    ort_scope *scope = self->scope;
    const ort_rows_column *end = rows->columns + rows->column_count;
    json_t *columns = ort_scope_json(scope, json_array());
    for (const ort_rows_column *column = rows->columns; column < end; column++)
        ort_scope_append(scope, columns,
                         json_pack("{sssssisIsbsbsO}", "name", column->field.name, "dtype",
                                   ort_dtype_name(column->field.dtype), "depth", (int)column->field.depth, "digest",
                                   (json_int_t)column->digest, "stray", column->is_stray, "wide", column->is_wide,
                                   "attributes", ort_scope_parse(scope, column->field.attributes)));
    send_note(self,
              json_pack("{sssOsOsO?sb}", "table", rows->name, "attributes", ort_scope_parse(scope, rows->attributes),
                        "columns", columns, "edges", rows->edges, "of_results", rows->is_of_results));
    for (const ort_batch *batch; (batch = ort_rows_next(rows));) {
        send_note(self, json_pack("{sI}", "rows", (json_int_t)batch->rows));
        for (const ort_rows_column *column = rows->columns; column < end; column++) {
            const ort_buffer *parts[] = {&column->values, &column->text, &column->present, &column->absent};
            for (unsigned level = 0; level < column->field.depth; level++)
                send_buffer(self, column->offsets[level].bytes, column->offsets[level].size);
            for (size_t i = 0; i < ORTHANT_COUNT(parts); i++) send_buffer(self, parts[i]->bytes, parts[i]->size);
        }
    }
}

static void write_tables(ort_scope *scope, const char *path, const char *format, ort_rows *const *tables,
                         size_t count) {
    child *self = start(scope, path, format, NULL);
    for (size_t i = 0; i < count; i++) send_table(self, tables[i]);
    finish(self);
}

void ort_write_parquet(ort_scope *scope, const char *path, ort_rows *const *tables, size_t count) {
    ort_rows_spell_wide_integers(*tables);
    write_tables(scope, path, "parquet", tables, count);
}

void ort_write_root(ort_scope *scope, const char *path, ort_rows *const *tables, size_t count) {
    for (size_t i = 0; i < count; i++) ort_mark_stray_lists(tables[i]);
    write_tables(scope, path, "root", tables, count);
}

static json_t *list_of(ort_scope *scope, const uint64_t *numbers, unsigned count) {
    json_t *list = ort_scope_json(scope, json_array());
    for (unsigned i = 0; i < count; i++) ort_scope_append(scope, list, json_integer((json_int_t)numbers[i]));
    return list;
}

/* Strings go as their ends within the text. */
static void send_values(child *self, const ort_values *values, ort_buffer *text) {
    ort_scalar *strings = (ort_scalar *)values->data;
    text->size = 0;
    for (size_t i = 0; values->dtype == ORTHANT_DTYPE_STRING && i < values->count; i++) {
        ort_buffer_add(text, ort_string_text(strings[i].s), ort_string_size(strings[i].s));
        strings[i].i = (int64_t)text->size;
    }
    ORTHANT_DO(self->scope, ort_buffer_status(text, ort_scope_error(self->scope)));
    send_buffer(self, values->data, values->count * ort_dtype_size(values->dtype));
    send_buffer(self, text->bytes, text->size);
}

void ort_write_zarr(ort_scope *scope, const char *path, ort_grid *grid) {
    grid = ort_grid_encoded(scope, grid, false);
    child *self = start(scope, path, "zarr", grid->attributes);
    ort_buffer *room = ort_scope_buffer(scope), *text = ort_scope_buffer(scope);
    for (size_t i = 0; i < grid->variable_count; i++) {
        const ort_grid_variable *variable = &grid->variables[i];
        unsigned rank = variable->facts.rank;
        ort_box whole = ort_grid_whole(grid, &variable->facts),
                first = ort_first_tile(&whole, rank, ORTHANT_TILE_CELLS);
        json_t *names = ort_scope_json(scope, json_array());
        for (unsigned d = 0; d < rank; d++)
            ort_scope_append(scope, names, json_string(grid->dimensions[variable->facts.dimensions[d]].name));
        ort_box chunk = ort_first_slab(&first, rank, ZARR_CHUNK_CELLS);
        send_note(self, json_pack("{sssssOsOsOsO}", "variable", variable->name, "dtype",
                                  ort_dtype_name(variable->dtype), "dimensions", names, "shape",
                                  list_of(scope, whole.size, rank), "chunks", list_of(scope, chunk.size, rank),
                                  "attributes", ort_scope_parse(scope, variable->attributes)));
        for (ort_box tile = first; tile.cells; ort_next_slab(&whole, rank, &first, &tile)) {
            ort_values values = ort_grid_read_box(scope, grid, i, &tile, room);
            send_note(self, json_pack("{sOsO}", "start", list_of(scope, tile.start, rank), "shape",
                                      list_of(scope, tile.size, rank)));
            send_values(self, &values, text);
        }
    }
    finish(self);
}

static void send_array(child *self, const ort_arrow_node *node) {
    send_note(self, json_pack("{ssssss?sIsisIsb}", "array", node->format, "name", node->name, "note", node->note,
                              "length", (json_int_t)node->length, "parts", (int)node->part_count, "children",
                              (json_int_t)node->child_count, "dictionary", node->dictionary != NULL));
    for (size_t i = 0; i < node->part_count; i++) send_buffer(self, node->parts[i].bytes, node->parts[i].size);
    for (size_t i = 0; i < node->child_count; i++) send_array(self, &node->children[i]);
    if (node->dictionary) send_array(self, node->dictionary);
}

void ort_write_plot(ort_scope *scope, const char *path, const ort_arrow_node *results, size_t count) {
    child *self = start(scope, path, "plot", NULL);
    for (size_t i = 0; i < count; i++) send_array(self, &results[i]);
    finish(self);
}
