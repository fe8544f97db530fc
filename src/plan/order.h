/* order.h: the order in which a program runs. Its checks and sinks follow the query's text, and its nodes follow them.
 */
#pragma once

#include "plan/program.h"

/* How many checks run before sink number `sink`. For the number past the last sink, that is all of them. */
static inline size_t ort_checks_before(const ort_program *program, size_t sink) {
    return sink < program->sink_count ? ORTHANT_MIN(program->sinks[sink].checks_before, program->check_count)
                                      : program->check_count;
}

/* A large plan does not fit the cache, and is walked in about the order of its slots. This fetches a node that is some
 * way after `slot`, as far as a running query reads it. */
static inline void ort_prefetch_node_after(const ort_program *program, size_t slot) {
    enum { AHEAD = 48 };
    if (slot + AHEAD >= program->node_count) return;
    __builtin_prefetch(program->nodes[slot + AHEAD]);
    __builtin_prefetch(&program->nodes[slot + AHEAD]->args[2]);
    __builtin_prefetch(&program->nodes[slot + AHEAD]->uses);
}
