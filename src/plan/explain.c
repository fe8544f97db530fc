#include <ctype.h>
#include <inttypes.h>
#include <string.h>

#include "base/format.h"
#include "plan/program.h"

static const char *const op_names[] = {"constant", "column",      "state",  "row_number", "axis",         "variable",
                                       "cell_at",  "place",       "gather", "gather_sum", "four_vectors", "mass_of_sum",
                                       "position", "count",       "rows",   "filter",     "expand",       "parent",
                                       "span",     "combination", "sort",   "chain",      "chain_length", "offsets",
                                       "nest",     "reduce"};
_Static_assert(ORTHANT_COUNT(op_names) == ORTHANT_REDUCE - ORTHANT_CONSTANT + 1, "a name for each operation");

static const char *const reduction_names[ORTHANT_REDUCTION_COUNT] = {
    "sum",   "sum",   "product", "product", "min",    "max",   "first_fault",
    "first", "first", "argmin",  "argmax",  "argmin", "argmax"};

const char *ort_operation_name(const ort_node *node) {
    if (node->op == ORTHANT_REDUCE) return reduction_names[node->value.i];
    return ort_is_map(node) ? ort_map_ops[node->op].name : op_names[node->op - ORTHANT_CONSTANT];
}

static void add_quoted(ort_buffer *out, const char *text, size_t size) {
    ort_buffer_print(out, "\"");
    ort_format_printable(out, text, size);
    ort_buffer_print(out, "\"");
}

static void add_operand(ort_buffer *out, const char *before, const ort_node *node) {
    ort_buffer_print(out, "%s", before);
    if (!ort_is_constant(node)) ort_buffer_print(out, "%c%u", ort_is_domain(node) ? 'D' : 'v', node->slot);
    else if (node->type == ORTHANT_STR) add_quoted(out, ort_string_text(node->value.s), ort_string_size(node->value.s));
    else if (node->type == ORTHANT_FLOAT) ort_buffer_print(out, "%s", ort_format_float(node->value.f).text);
    else ort_buffer_print(out, "%" PRId64, node->value.i);
}

static void add_stream(const ort_program *program, const ort_program_stream *stream, ort_buffer *out) {
    static const char *const sources[] = {"", "by step of ", "of positions", "at other indices: ", ""};
    ort_buffer_print(out, " %s", ort_stream_holds_lengths(stream) ? "lengths of " : sources[stream->source]);
    if (stream->source == ORTHANT_FROM_POSITION) return;
    const char *name = stream->column ? stream->column->name : program->space.dimensions[stream->along->dimension].name;
    add_quoted(out, name, strlen(name));
}

static void add_node(const ort_program *program, const ort_node *node, ort_buffer *out) {
    const char *name = ort_operation_name(node);
    add_operand(out, "", node);
    ort_buffer_print(out, " = ");
    for (; *name; name++) ort_buffer_print(out, "%c", tolower((uint8_t)*name));
    if (node->op == ORTHANT_COLUMN || node->op == ORTHANT_STATE || node->op == ORTHANT_CELL_AT)
        add_stream(program, &program->streams[node->value.i], out);
    if (node->op == ORTHANT_COMBINATION)
        ort_buffer_print(out, " %d of %d:", (int)(node->value.i % 256) + 1, (int)(node->value.i / 256));
    bool has_pointer = node->op >= ORTHANT_SEARCH && node->op <= ORTHANT_MOMENT;
    bool has_table = node->op >= ORTHANT_LOOKUP && node->op <= ORTHANT_FIND;
    for (int i = 0; i < (has_table || has_pointer ? 1 : ORTHANT_MAX_OPERANDS) && node->args[i]; i++)
        add_operand(out, i ? ", " : " ", node->args[i]);
    if (has_table) ort_buffer_print(out, ", a table of %zu", ((const ort_lookup_table *)node->args[1]->value.p)->count);
    if (node->domain) add_operand(out, " over ", node->domain);
    if (node->pool) add_operand(out, " into ", node->pool);
    ort_buffer_add_byte(out, 0);
}

void ort_program_explain(const ort_program *program, const ort_findings *findings, ort_buffer *lines) {
    for (size_t i = 0; i < program->node_count; i++)
        if (!ort_is_constant(program->nodes[i])) add_node(program, program->nodes[i], lines);
    for (size_t i = 0; i < program->check_count; i++) {
        add_operand(lines, "check ", program->checks[i].fault);
        add_operand(lines, " over ", program->checks[i].domain);
        ort_buffer_add_byte(lines, 0);
    }
    for (const ort_sink *sink = program->sinks; sink < program->sinks + program->sink_count; sink++) {
        const ort_result_spec *result = &program->results[sink->result];
        ort_buffer_print(lines, "%s ", ort_result_kinds[result->kind].name);
        add_quoted(lines, result->name, strlen(result->name));
        for (size_t i = 0; i < sink->input_count; i++) add_operand(lines, i ? ", " : " ", sink->inputs[i].node);
        add_operand(lines, " over ", sink->domain);
        ort_buffer_add_byte(lines, 0);
    }
    if (program->answering_abstract)
        ort_buffer_print(lines, "abstract '%s' gives the exact answer, from the sums and counts of its cells%c",
                         program->answering_abstract, 0);
    if (findings->notes.size) ort_buffer_add(lines, findings->notes.bytes, findings->notes.size);
}
