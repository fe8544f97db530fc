#include "compile/context.h"

#include <string.h>

enum { MAX_RECURSION = 160 * ORTHANT_MAX_NESTING };

void ort_refuse(ort_compiler *c, const char *hint, const char *format, ...) {
    va_list args;
    va_start(args, format);
    ort_source_refuse(c->graph.source, c->graph.trap, c->graph.at, hint, format, args);
}

const char *ort_print(ort_compiler *c, const char *format, ...) {
    va_list args;
    va_start(args, format);
    size_t size = (size_t)vsnprintf(NULL, 0, format, args) + 1;
    va_end(args);
    char *text = ort_graph_allocate(&c->graph, size);
    va_start(args, format);
    vsnprintf(text, size, format, args);
    va_end(args);
    return text;
}

void ort_warn(ort_compiler *c, const char *message) {
    uint64_t hash = ort_hash_bytes(message, strlen(message));
    if (c->unreached || ort_hashset_next(&c->warnings, hash, &(size_t){0})) return;
    ort_trap_memory(c->graph.trap, ort_hashset_add(&c->warnings, hash, 1) ? c : NULL);
    if (c->options->on_warning) c->options->on_warning(c->options->context, message);
}

void *ort_grow(ort_compiler *c, void *items, size_t count, size_t item_size) {
    if (count & (count - 1)) return items; /* it is full only at a power of two */
    void *larger = ort_graph_allocate(&c->graph, (count ? 2 * count : 1) * item_size);
    return count ? memcpy(larger, items, count * item_size) : larger;
}

void ort_count_unrolled(ort_compiler *c, uint64_t more) {
    if (more > ORTHANT_MAX_UNROLLED || (c->unrolled += more) > ORTHANT_MAX_UNROLLED)
        ort_graph_refuse_limit(&c->graph, "loop over data rather than constants",
                               "constant loops and calls unroll past the limit of %d", ORTHANT_MAX_UNROLLED);
}

void ort_descend(ort_compiler *c) {
    ort_graph_spend(&c->graph, 1);
    if (++c->recursion > MAX_RECURSION)
        ort_graph_refuse_limit(&c->graph, "make the query flatter",
                               "this, with its calls, is nested past the limit of %d", MAX_RECURSION);
}

ort_val ort_ascend(ort_compiler *c, ort_val result) {
    c->recursion--;
    return result;
}

const ort_binding *ort_lookup(ort_compiler *c, const ort_frame *frame, const char *name) {
    const ort_binding *binding = NULL;
    ort_graph_spend(&c->graph, 1);
    for (; frame && !binding; frame = frame->outer) binding = ort_names_find(frame->names, name);
    return binding;
}

ort_val ort_take_named(ort_call *call, const char *name) {
    for (size_t i = 0; i < call->named_count; i++) {
        if (!call->names[i] || strcmp(call->names[i], name) != 0) continue;
        call->names[i] = NULL;
        return call->named[i]->kind == ORTHANT_VALUE_NONE ? NULL : call->named[i];
    }
    return NULL;
}

void ort_point_at(ort_compiler *c, const ort_call *call, size_t argument) {
    if (call->syntax)
        c->graph.at = argument < call->syntax->count ? call->syntax->items[argument]->at : call->syntax->at;
}

const ort_column *ort_column_at(ort_compiler *c, ort_dataset *dataset, size_t position) {
    const ort_column *column;
    ort_trap_check(c->graph.trap, ort_dataset_column(dataset, position, &column, c->graph.trap->err));
    return column;
}

const ort_column *ort_column_by_name(ort_compiler *c, ort_dataset *dataset, const char *name) {
    const ort_column *column;
    ort_trap_check(c->graph.trap, ort_dataset_find(dataset, name, &column, c->graph.trap->err));
    return column;
}
