/* What Python would raise on travels beside each value, and fails the query only where a result needs it. */
#include <string.h>

#include "compile/values.h"
#include "plan/memo.h"

static size_t site_number(ort_compiler *c, ort_site site) {
    ort_program *program = c->program;
    uint64_t hash = ort_hash_mix(ort_hash_bytes(site.text, strlen(site.text)), (uintptr_t)site.at), number;
    for (size_t probe = 0; (number = ort_hashset_next(&c->sites, hash, &probe));)
        if (program->sites[number - 1].at == site.at && strcmp(program->sites[number - 1].text, site.text) == 0)
            return number;
    program->sites = ort_grow(c, program->sites, program->site_count, sizeof site);
    program->sites[program->site_count++] = site;
    ort_trap_memory(c->graph.trap, ort_hashset_add(&c->sites, hash, program->site_count) ? c : NULL);
    return program->site_count;
}

ort_node *ort_fault_with(ort_compiler *c, ort_node *failed, ort_node *detail, ort_site site) {
    if (ort_is_int(failed, false)) return NULL;
    site.at = c->graph.at;
    return MAP(c, ORTHANT_FAULT, failed, INT(c, (int64_t)site_number(c, site)), detail);
}

ort_node *ort_fault(ort_compiler *c, ort_node *failed, const char *text, const char *hint) {
    return ort_fault_with(c, failed, INT(c, 0), (ort_site){ORTHANT_SITE_PLAIN, .text = text, .hint = hint});
}

/* Not in the domain `here`: a record's fields are looked up long after, and far from, where it was made. */
ort_node *ort_first_fault(ort_compiler *c, ort_node *a, ort_node *b) {
    return a && b ? ORTHANT_APPLY(&c->graph, ort_deeper(a->domain, b->domain), ORTHANT_FIRST_FAULT, a, b) : a ? a : b;
}

ort_node *ort_fault_where(ort_compiler *c, ort_node *mask, ort_node *fault) {
    return fault && !ort_is_int(mask, false) ? MAP(c, ORTHANT_SELECT, mask, fault, INT(c, 0)) : NULL;
}

ort_node *ort_fault_in_list(ort_compiler *c, ort_node *fault, ort_node *pool) {
    return fault ? ort_reduce(&c->graph, ORTHANT_REDUCE_FAULT, fault, pool, c->here.domain) : NULL;
}

ort_val ort_taint(ort_compiler *c, ort_val v, ort_node *fault) {
    if (!fault || fault == v->fault) return v;
    ort_value tainted = *v;
    tainted.fault = ort_first_fault(c, fault, v->fault);
    return ort_value_make(c, &tainted);
}

static bool is_clean_at_every_step(ort_compiler *c, ort_node *fault) {
    const int64_t *faults = fault->axis ? ort_table_along(&c->graph, fault) : NULL;
    size_t clean = 0;
    while (faults && clean < fault->steps && !faults[clean]) clean++;
    return faults && clean == fault->steps;
}

void ort_require(ort_compiler *c, ort_node *fault, ort_node *domain) {
    if (!fault || is_clean_at_every_step(c, fault)) return;
    ort_program *program = c->program;
    ort_check check = {domain, ort_lift(&c->graph, fault, domain)};
    uint64_t hash = ort_hash_mix((uintptr_t)domain, (uintptr_t)check.fault), number;
    for (size_t probe = 0; (number = ort_hashset_next(&c->checks, hash, &probe));)
        if (program->checks[number - 1].domain == domain && program->checks[number - 1].fault == check.fault) return;
    program->checks = ort_grow(c, program->checks, program->check_count, sizeof check);
    program->checks[program->check_count++] = check;
    ort_trap_memory(c->graph.trap, ort_hashset_add(&c->checks, hash, program->check_count) ? c : NULL);
}

/* It stops at a guard that an earlier result has required, since that result required all the outer ones too. */
void ort_require_guards(ort_compiler *c) {
    for (const ort_guard *guard = c->here.guards; guard; guard = guard->outer) {
        if (ort_memo_at(&c->graph, (ort_memo_key){ORTHANT_MEMO_GUARD_REQUIRED, guard})->number++) return;
        ort_require(c, guard->fault, guard->domain);
    }
}

ort_val ort_item(ort_compiler *c, ort_val whole, size_t i) { return ort_taint(c, whole->items[i], whole->fault); }
