/* A set of names is a digital search tree: each node holds one binding, and the next digit of a name's hash chooses the
 * child. A binding copies the nodes on its way. */
#include "compile/frame.h"

#include <string.h>

enum { BRANCHES = 4 };

struct ort_names {
    ort_binding binding;
    uint64_t hash;
    const ort_names *children[BRANCHES];
};

static uint64_t hash_of(const char *name) { return ort_hash_bytes(name, strlen(name)); }

static bool holds(const ort_names *node, const char *name, uint64_t hash) {
    return node->hash == hash && strcmp(node->binding.name, name) == 0;
}

const ort_binding *ort_names_find(const ort_names *names, const char *name) {
    uint64_t hash = names ? hash_of(name) : 0;
    for (uint64_t digits = hash; names && !holds(names, name, hash); digits /= BRANCHES)
        names = names->children[digits % BRANCHES];
    return names ? &names->binding : NULL;
}

const ort_names *ort_names_with(ort_graph *g, const ort_names *names, ort_binding binding) {
    uint64_t hash = hash_of(binding.name);
    const ort_names **link = &names;
    for (uint64_t digits = hash;; digits /= BRANCHES) {
        ort_names *copy = ort_graph_allocate(g, sizeof *copy);
        bool is_its_place = !*link || holds(*link, binding.name, hash);
        if (*link) *copy = **link;
        *link = copy;
        if (is_its_place) {
            copy->binding = binding;
            copy->hash = hash;
            return names;
        }
        link = &copy->children[digits % BRANCHES];
    }
}

typedef struct comparison {
    const ort_names *a, *b;
    ort_name_visitor visit;
    void *context;
} comparison;

/* `a` and `b` have the same place in their trees. One name may have different places. */
static void compare_from(const comparison *job, const ort_names *a, const ort_names *b) {
    if (a == b) return;
    const ort_binding *other = a ? ort_names_find(job->b, a->binding.name) : NULL;
    if (a && (!other || other->value != a->binding.value)) job->visit(job->context, a->binding.name, a->binding.value);
    if (b && !ort_names_find(job->a, b->binding.name)) job->visit(job->context, b->binding.name, NULL);
    for (int i = 0; i < BRANCHES; i++) compare_from(job, a ? a->children[i] : NULL, b ? b->children[i] : NULL);
}

void ort_names_compare(const ort_names *a, const ort_names *b, ort_name_visitor visit, void *context) {
    compare_from(&(comparison){a, b, visit, context}, a, b);
}
