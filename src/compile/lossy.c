#include "compile/lossy.h"

#include <jansson.h>
#include <stdlib.h>
#include <string.h>

#include "base/format.h"
#include "base/json.h"
#include "compile/context.h"

/* All of these give false without memory. */
static bool note(json_t *bounds, const char *grid, const char *variable, double bound) {
    json_t *name = json_sprintf("%s%s%s", grid, *grid ? "." : "", variable);
    bool noted = name && ort_raise_bound(bounds, json_string_value(name), bound);
    json_decref(name);
    return noted;
}

static bool note_attributes(json_t *bounds, const char *grid, const ort_column *column) {
    if (!ort_is_marked_lossy(column)) return true;
    json_error_t problem;
    bool ran_out = false;
    json_t *attributes =
        ort_json_parse(column->attributes, strlen(column->attributes), JSON_ALLOW_NUL, &problem, &ran_out);
    json_t *sources = ort_marked_bounds(attributes), *bound;
    bool noted = sources && (attributes || !ran_out);
    const char *name;
    json_object_foreach(sources, name, bound) noted = noted && note(bounds, grid, name, json_number_value(bound));
    double error = ort_marked_error(attributes);
    /* A bound of its own comes on top of that of the file which it was read from. */
    if (error > 0) noted = noted && note(bounds, grid, column->name, error + column->facts.loss.bound);
    json_decref(sources);
    json_decref(attributes);
    return noted;
}

static bool note_column(json_t *bounds, const char *grid, const ort_column *column) {
    return note_attributes(bounds, grid, column) &&
           (column->facts.loss.error == 0 || note(bounds, grid, column->name, column->facts.loss.bound));
}

/* The name that the query knows a variable's grid by, or "" for its own. */
static const char *grid_of(ort_compiler *c, const ort_column *variable) {
    for (size_t i = 0; i < c->options->other_count; i++) {
        const ort_named_dataset *other = &c->options->others[i];
        if (other->dataset == c->dataset) continue;
        if (ort_column_by_name(c, other->dataset, variable->name) == variable) return other->name;
    }
    return "";
}

static bool write_bounds(ort_compiler *c, json_t *bounds) {
    ort_buffer text = {0};
    const char *name;
    json_t *bound;
    json_object_foreach(bounds, name, bound) {
        json_t *key = json_string(name);
        char *quoted = key ? ort_json_dump(key, JSON_ENCODE_ANY) : NULL;
        text.failed |= !quoted;
        if (quoted)
            ort_buffer_print(&text, "%s%s: %s", text.size ? ", " : "{", quoted,
                             ort_format_float(json_number_value(bound)).text);
        free(quoted);
        json_decref(key);
    }
    ort_buffer_print(&text, "}");
    if (!text.failed) c->program->lossy = ort_arena_text(c->graph.arena, text.bytes, text.size);
    ort_buffer_free(&text);
    return c->program->lossy;
}

void ort_note_lossy(ort_compiler *c) {
    const ort_program *program = c->program;
    const char **grids = ort_graph_allocate(&c->graph, program->variable_count * sizeof *grids);
    for (size_t i = 0; i < program->variable_count; i++) grids[i] = grid_of(c, program->variables[i]);
    /* Even the number of regions rests on what they were found in. */
    const ort_column *of_regions = NULL;
    if (c->dataset->abstract && !c->dataset->is_grid && c->dataset->column_count)
        of_regions = ort_column_at(c, c->dataset, 0);
    json_t *bounds = ort_trap_memory(c->graph.trap, json_object());
    bool noted = !of_regions || note_column(bounds, "", of_regions);
    for (size_t i = 0; i < program->variable_count; i++)
        noted = noted && note_column(bounds, grids[i], program->variables[i]);
    for (size_t i = 0; !program->space.is_grid && i < program->stream_count; i++) {
        const ort_program_stream *stream = &program->streams[i];
        if (stream->source == ORTHANT_FROM_TREE) noted = noted && note_column(bounds, "", stream->column);
    }
    noted = noted && (!json_object_size(bounds) || write_bounds(c, bounds));
    json_decref(bounds);
    ort_trap_memory(c->graph.trap, noted ? c : NULL);
}
