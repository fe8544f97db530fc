/* Results for a person. Long ones are cut short, and say so. */
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "base/table.h"
#include "result/cut_flow.h"
#include "result/drawing.h"

enum { MOST_ROWS = 100, MOST_ITEMS = 12, MOST_PICTURES = 20 };

static void add_element(ort_buffer *out, const ort_array *array, unsigned level, size_t i) {
    if (level < array->depth) {
        size_t first = ort_array_start(array, level, i), count = ort_array_start(array, level, i + 1) - first;
        ort_buffer_print(out, "[");
        for (size_t item = 0; item < ORTHANT_MIN(count, (size_t)MOST_ITEMS); item++) {
            if (item) ort_buffer_print(out, ", ");
            add_element(out, array, level + 1, first + item);
        }
        ort_buffer_print(out, "%s]", count > MOST_ITEMS ? ", ..." : "");
        return;
    }
    ort_scalar value = ort_scalar_at(array->type, array->data, i);
    if ((array->present && !array->present[i]) || (array->type == ORTHANT_FLOAT && value.f != value.f))
        ort_buffer_print(out, "nan");
    else if (array->is_time) ort_buffer_print(out, "%s", ort_format_moment(array->calendar, value.f).text);
    else if (array->type == ORTHANT_FLOAT) ort_buffer_print(out, "%.8g", value.f);
    else if (array->type == ORTHANT_STR) ort_format_printable(out, ort_string_text(value.s), ort_string_size(value.s));
    else if (array->type == ORTHANT_BOOL) ort_buffer_print(out, "%s", value.i ? "True" : "False");
    else ort_buffer_print(out, "%" PRId64, value.i);
}

static void add_cell(ort_table *table, const ort_array *array, unsigned level, size_t i) {
    add_element(&table->cells, array, level, i);
    ort_buffer_add_byte(&table->cells, 0);
}

static void say_what_is_left(size_t count, size_t shown, const char *what, FILE *file) {
    if (count > shown) fprintf(file, "  ... and %zu more %s; --json gives them all\n", count - shown, what);
}

static void add_summary(ort_table *table, const ort_result *result, size_t fields, size_t i, size_t group) {
    add_element(&table->cells, &result->fields[i], 0, group);
    const ort_array *bounds = result->fields[result->field_count - 1].is_bound ? &result->fields[fields + 2 * i] : NULL;
    if (bounds && ((const int64_t *)bounds[0].data)[group] != ((const int64_t *)bounds[1].data)[group]) {
        for (int side = 0; side < 2; side++) {
            ort_buffer_print(&table->cells, side ? " to " : " (");
            add_element(&table->cells, &bounds[side], 0, group);
        }
        ort_buffer_print(&table->cells, ")");
    }
    ort_buffer_add_byte(&table->cells, 0);
}

/* A row for each group. */
static void write_summaries(const ort_result *result, FILE *file) {
    const ort_result_spec *spec = result->spec;
    size_t fields = result->field_count - (spec->level_count > 0); /* quantiles get a column each */
    while (result->fields[fields - 1].is_bound) fields--;
    ort_table table = {.columns = spec->key_count + fields + spec->level_count};
    for (size_t k = 0; k < spec->key_count; k++) ort_table_print(&table, "%s", result->keys[k].values.name);
    for (size_t i = 0; i < fields; i++) ort_table_print(&table, "%s", result->fields[i].name);
    for (size_t i = 0; i < spec->level_count; i++) ort_table_print(&table, "%.8g%%", 100 * spec->levels[i]);
    for (size_t group = 0; group < ORTHANT_MIN(result->group_count, (size_t)MOST_ROWS); group++) {
        for (size_t k = 0; k < spec->key_count; k++)
            add_cell(&table, &result->keys[k].values, 0, ort_key_position(result, k, group));
        for (size_t i = 0; i < fields; i++) add_summary(&table, result, fields, i, group);
        for (size_t i = 0; i < spec->level_count; i++)
            add_cell(&table, &result->fields[fields], 1, group * spec->level_count + i);
    }
    ort_table_finish(&table, file);
    say_what_is_left(result->group_count, MOST_ROWS, "groups", file);
}

static size_t column_count(const ort_result *result) {
    size_t count = 0;
    for (size_t i = 0; i < result->field_count; i++) count += result->fields[i].is_column;
    return count;
}

static void write_listing(const ort_result *result, size_t group, FILE *file) {
    size_t width = column_count(result);
    const ort_array *columns = result->fields + result->field_count - width;
    size_t first = ort_array_start(columns, 0, group), count = ort_array_start(columns, 0, group + 1) - first;
    ort_table table = {.columns = width};
    for (size_t i = 0; i < width; i++) ort_table_print(&table, "%s", columns[i].name);
    for (size_t row = 0; row < ORTHANT_MIN(count, (size_t)MOST_ROWS); row++)
        for (size_t i = 0; i < width; i++) add_cell(&table, &columns[i], 1, first + row);
    ort_table_finish(&table, file);
    say_what_is_left(count, MOST_ROWS, "rows", file);
}

static void write_heading(const ort_result *result, size_t keys, size_t group, FILE *file) {
    ort_buffer text = {0};
    ort_format_printable(&text, result->spec->name, strlen(result->spec->name));
    ort_buffer_print(&text, " (%s)", ort_result_kinds[result->spec->kind].name);
    for (size_t k = 0; k < keys; k++) {
        ort_buffer_print(&text, ", ");
        ort_format_printable(&text, result->keys[k].values.name, strlen(result->keys[k].values.name));
        ort_buffer_print(&text, " = ");
        add_element(&text, &result->keys[k].values, 0, ort_key_position(result, k, group));
    }
    if (!text.failed) fprintf(file, "%s\n", (const char *)text.bytes);
    ort_buffer_free(&text);
}

static void write_result(const ort_result *result, FILE *file) {
    const ort_result_spec *spec = result->spec;
    if (!result->group_count || (spec->kind != ORTHANT_RESULT_HIST && !column_count(result))) {
        write_heading(result, 0, 0, file);
        if (result->group_count) write_summaries(result, file);
        else fputs("  no groups\n", file);
        return;
    }
    for (size_t group = 0; group < ORTHANT_MIN(result->group_count, (size_t)MOST_PICTURES); group++) {
        write_heading(result, spec->key_count, group, file);
        (column_count(result) ? write_listing : ort_draw_histogram)(result, group, file);
    }
    say_what_is_left(result->group_count, MOST_PICTURES, "groups", file);
}

static void write_loop(const ort_loop_space *space, FILE *file) {
    ort_buffer text = {0};
    for (unsigned d = 0; d < space->rank; d++) {
        ort_buffer_print(&text, d ? " x " : "Looped over ");
        ort_format_printable(&text, space->dimensions[d].name, strlen(space->dimensions[d].name));
        const uint64_t *edges = space->dimensions[d].edges, steps = space->layout.extent[d];
        if (edges) ort_buffer_print(&text, " (%" PRIu64 ", in %" PRIu64 " blocks of an abstract)", edges[steps], steps);
        else ort_buffer_print(&text, " (%" PRIu64 ")", steps);
    }
    if (text.size && !text.failed) fprintf(file, "%s\n", (const char *)text.bytes);
    ort_buffer_free(&text);
}

void ort_results_write_text(const ort_results *results, FILE *file) {
    for (size_t i = 0, next_cut = 0; results->items && i < results->program->result_count; i++) {
        bool is_written = i && i == next_cut;
        size_t following = ort_next_cut(results, i);
        if (following) next_cut = following;
        if (is_written) continue;
        if (following) ort_write_cut_flow(results, i, file);
        else write_result(&results->items[i], file);
        fputc('\n', file);
    }
    const char *plan = (const char *)results->plan.bytes;
    for (size_t at = 0; at < results->plan.size; at += strlen(plan + at) + 1) fprintf(file, "%s\n", plan + at);
    if (!results->items) fputc('\n', file);
    if (results->is_approximate)
        fputs("These are estimates. Bounds are in brackets; --json gives those of bins too.\n", file);
    if (results->program->lossy)
        fprintf(file, "These rest on lossy values, each within this of its original: %s\n", results->program->lossy);
    if (results->program->node_count) write_loop(&results->program->space, file); /* a search has no loop */
    const ort_scan *scan = &results->scan;
    fprintf(file, "%s %" PRIu64 " of %" PRIu64 " leaves, %s", results->items ? "Read" : "Would read at most",
            scan->leaves_read, scan->leaves_total, ort_format_bytes(scan->bytes_read).text);
    if (scan->requests)
        fprintf(file, " (fetched %s; requests: %" PRIu64 ")", ort_format_bytes(scan->bytes_fetched).text,
                scan->requests);
    if (scan->packs_recalled) fprintf(file, " (packs from tape: %" PRIu64 ")", scan->packs_recalled);
    if (results->items) fprintf(file, ", in %.3f s (threads: %d, %s)", scan->seconds, scan->threads, scan->isa);
    fputc('\n', file);
    if (*scan->job)
        fprintf(file,
                "Job %s: %" PRIu64 " tasks (%" PRIu64
                " run again); %s from local disks, %s from peers, %s from the origin\n",
                scan->job, scan->tasks, scan->tasks_rerun, ort_format_bytes(scan->bytes_local).text,
                ort_format_bytes(scan->bytes_peer).text, ort_format_bytes(scan->bytes_origin).text);
    if (*scan->job && scan->share < 1)
        fprintf(file, "These results are partial: they cover %.1f%% of the job's rows.\n",
                floor(1000 * scan->share) / 10);
}
