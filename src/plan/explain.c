#include <ctype.h>
#include <inttypes.h>
#include <string.h>

#include "base/format.h"
#include "plan/program.h"

static const char *const reduction_names[ORTHANT_REDUCTION_COUNT] = {
    [ORTHANT_REDUCE_FSUM] = "sum",          [ORTHANT_REDUCE_ISUM] = "sum",       [ORTHANT_REDUCE_FPROD] = "product",
    [ORTHANT_REDUCE_IPROD] = "product",     [ORTHANT_REDUCE_FMIN] = "min",       [ORTHANT_REDUCE_FMAX] = "max",
    [ORTHANT_REDUCE_FAULT] = "first_fault", [ORTHANT_REDUCE_FIRST] = "first",    [ORTHANT_REDUCE_FIRST_BOOL] = "first",
    [ORTHANT_REDUCE_FARGMIN] = "argmin",    [ORTHANT_REDUCE_FARGMAX] = "argmax", [ORTHANT_REDUCE_IARGMIN] = "argmin",
    [ORTHANT_REDUCE_IARGMAX] = "argmax"};

const char *ort_operation_name(const ort_node *node) {
    return node->op == ORTHANT_REDUCE ? reduction_names[node->value.i] : ort_ops[node->op].name;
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
    if (ort_reads_stream(node)) add_stream(program, &program->streams[node->value.i], out);
    if (node->op == ORTHANT_COMBINATION)
        ort_buffer_print(out, " %d of %d:", (int)(node->value.i % 256) + 1, (int)(node->value.i / 256));
    const ort_lookup_table *table = ort_ops[node->op].payload == ORTHANT_HOLDS_TABLE ? node->args[1]->value.p : NULL;
    for (int i = 0; i < (ort_holds_pointer(node->op) ? 1 : ORTHANT_MAX_OPERANDS) && node->args[i]; i++)
        add_operand(out, i ? ", " : " ", node->args[i]);
    if (table) ort_buffer_print(out, ", a table of %zu", table->count);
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
