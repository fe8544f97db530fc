/* From JSON to the tree of a correction. */
#include "compile/calibration/content.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { SCHEMA_VERSION = 2 };

typedef struct reader {
    ort_compiler *c;
    const ort_correction *correction;
    unsigned depth;
} reader;

void ort_refuse_correction(ort_compiler *c, const ort_correction *correction, const char *problem) {
    ort_refuse(c, "`correction validate FILE`, which comes with correctionlib, checks a whole file",
               "the correction '%s' in '%s': %s", correction->name, correction->file->name, problem);
}

static _Noreturn void refuse(reader r, const char *problem) { ort_refuse_correction(r.c, r.correction, problem); }

static bool is_word(const json_t *json, const char *word) {
    return json_is_string(json) && strcmp(json_string_value(json), word) == 0;
}

static const json_t *member(reader r, const json_t *object, const char *key, json_type type) {
    const json_t *value = json_object_get(object, key);
    if (!value || json_typeof(value) != type)
        refuse(r, ort_print(r.c, "'%s' is missing, or is not %s", key,
                            type == JSON_STRING  ? "a string"
                            : type == JSON_ARRAY ? "a list"
                                                 : "an int"));
    return value;
}

static const char *text_of(reader r, const json_t *object, const char *key) {
    return json_string_value(member(r, object, key, JSON_STRING));
}

double ort_correction_number(ort_compiler *c, const ort_correction *correction, const json_t *json) {
    if (json_is_number(json)) return json_number_value(json);
    if (is_word(json, "inf") || is_word(json, "+inf") || is_word(json, "Infinity")) return INFINITY;
    if (is_word(json, "-inf") || is_word(json, "-Infinity")) return -INFINITY;
    if (is_word(json, "NaN")) return NAN;
    ort_refuse_correction(c, correction,
                          json_is_string(json) ? ort_print(c, "'%s' stands for a number", json_string_value(json))
                                               : "a number or a node is missing");
}

size_t ort_correction_input_named(ort_compiler *c, const ort_correction *correction, const char *name) {
    for (size_t i = 0; name && i < correction->input_count; i++)
        if (strcmp(correction->inputs[i].name, name) == 0) return i;
    ort_refuse_correction(c, correction,
                          name ? ort_print(c, "'%s' is not one of its inputs", name) : "an input's name is missing");
}

static size_t numeric_input(reader r, const json_t *name) {
    size_t input = ort_correction_input_named(r.c, r.correction, json_string_value(name));
    if (r.correction->inputs[input].type == ORTHANT_STR)
        refuse(r, ort_print(r.c, "only a category can use the string '%s'", json_string_value(name)));
    return input;
}

static ort_content *make(reader r, ort_content model, size_t children) {
    ort_content *content = ort_graph_allocate(&r.c->graph, sizeof *content);
    *content = model;
    if (children) content->children = ort_graph_allocate(&r.c->graph, children * sizeof(void *));
    return content;
}

static reader deeper(reader r) {
    if (++r.depth > ORTHANT_MAX_NESTING)
        refuse(r, ort_print(r.c, "it is nested past the limit of %d", ORTHANT_MAX_NESTING));
    return r;
}

static const ort_content *read_content(reader r, const json_t *json);

typedef struct lattice {
    ort_content *axes; /* binnings that lack their children */
    size_t rank, next;
    const json_t *contents;
    const ort_content *flow;
    bool clamps;
} lattice;

static const ort_content *read_bins(reader r, lattice *bins, size_t axis) {
    if (axis == bins->rank) return read_content(r, json_array_get(bins->contents, bins->next++));
    size_t edges = bins->axes[axis].keys->count;
    ort_content *binning = make(r, bins->axes[axis], edges + 1);
    for (size_t i = 1; i < edges; i++) binning->children[i] = read_bins(axis ? deeper(r) : r, bins, axis + 1);
    binning->children[0] = bins->clamps ? binning->children[1] : bins->flow;
    binning->children[edges] = bins->clamps ? binning->children[edges - 1] : bins->flow;
    return binning;
}

static const ort_content *read_binning(reader r, const json_t *json, bool multiple) {
    const json_t *flow = json_object_get(json, "flow"), *edges = json_object_get(json, "edges"),
                 *inputs = multiple ? member(r, json, "inputs", JSON_ARRAY) : json_object_get(json, "input");
    lattice bins = {.rank = multiple ? json_array_size(inputs) : 1,
                    .contents = member(r, json, "content", JSON_ARRAY),
                    .clamps = is_word(flow, "clamp")};
    if (multiple && (!bins.rank || json_array_size(edges) != bins.rank))
        refuse(r, "a multibinning needs edges for each of its inputs");
    bool wraps = is_word(flow, "wrap");
    if (!flow) refuse(r, "a binning has no 'flow'");
    if (!bins.clamps && !wraps && !is_word(flow, "error")) bins.flow = read_content(r, flow);
    bins.axes = ort_graph_allocate(&r.c->graph, bins.rank * sizeof *bins.axes);
    size_t contents = json_array_size(bins.contents), cells = 1;
    for (size_t i = 0; i < bins.rank && cells <= contents; i++) {
        ort_period *period = wraps ? ort_graph_allocate(&r.c->graph, sizeof *period) : NULL;
        bins.axes[i] = (ort_content){
            ORTHANT_CONTENT_BINNING, numeric_input(r, multiple ? json_array_get(inputs, i) : inputs),
            .keys = ort_read_edges(r.c, r.correction, multiple ? json_array_get(edges, i) : edges, contents, period),
            .period = period};
        cells *= bins.axes[i].keys->count - 1;
    }
    if (cells != contents)
        refuse(r, ort_print(r.c, "a binning has %s bins than contents", cells > contents ? "more" : "fewer"));
    return read_bins(r, &bins, 0);
}

typedef struct entry {
    ort_scalar key;
    size_t position;
    const ort_content *content;
} entry;

static int by_key_then_position(const void *left, const void *right) {
    const entry *a = left, *b = right;
    return a->key.i != b->key.i ? ort_by_bits(a, b) : (a->position > b->position) - (a->position < b->position);
}

static const ort_content *read_category(reader r, const json_t *json) {
    size_t input = ort_correction_input_named(r.c, r.correction, text_of(r, json, "input"));
    const json_t *items = member(r, json, "content", JSON_ARRAY), *fallback = json_object_get(json, "default");
    ort_type type = r.correction->inputs[input].type;
    if (type == ORTHANT_FLOAT)
        refuse(r, ort_print(r.c, "a category cannot use the real '%s'", r.correction->inputs[input].name));
    size_t count = json_array_size(items);
    entry *entries = ort_graph_allocate(&r.c->graph, count * sizeof *entries);
    for (size_t i = 0; i < count; i++) {
        const json_t *item = json_array_get(items, i),
                     *key = member(r, item, "key", type == ORTHANT_STR ? JSON_STRING : JSON_INTEGER);
        entries[i] = (entry){{.i = json_integer_value(key)}, i, read_content(r, json_object_get(item, "value"))};
        if (type == ORTHANT_STR)
            entries[i].key = ort_text_value(r.c, json_string_value(key), json_string_length(key))->node->value;
    }
    qsort(entries, count, sizeof *entries, by_key_then_position);
    ort_lookup_table *keys = ort_new_table(r.c, count);
    ort_content *category = make(r, (ort_content){ORTHANT_CONTENT_CATEGORY, input, .keys = keys}, count);
    keys->count = 0;
    for (size_t i = 0; i < count; i++) {
        if (i && entries[i].key.i == entries[i - 1].key.i) continue; /* the first of equal keys holds */
        category->children[keys->count] = entries[i].content;
        keys->items[keys->count++] = entries[i].key;
    }
    if (fallback && !json_is_null(fallback)) category->fallback = read_content(r, fallback);
    return category;
}

static const ort_content *read_formula(reader r, const json_t *json, bool is_reference) {
    const json_t *formula = json;
    if (is_reference)
        formula = json_array_get(json_object_get(r.correction->json, "generic_formulas"),
                                 (size_t)json_integer_value(member(r, json, "index", JSON_INTEGER)));
    if (!formula) refuse(r, "the index of a formularef is not among its generic_formulas");
    ort_correction_formula steps = ort_read_formula(r.c, r.correction, formula, json_object_get(json, "parameters"));
    return make(r, (ort_content){ORTHANT_CONTENT_FORMULA, .formula = steps}, 0);
}

static const ort_content *read_transform(reader r, const json_t *json) {
    size_t input = numeric_input(r, json_object_get(json, "input"));
    ort_content *transform = make(r, (ort_content){ORTHANT_CONTENT_TRANSFORM, input}, 2);
    transform->children[0] = read_content(r, json_object_get(json, "rule"));
    transform->children[1] = read_content(r, json_object_get(json, "content"));
    return transform;
}

static const ort_content *read_content(reader r, const json_t *json) {
    if (!json_is_object(json))
        return make(r, (ort_content){ORTHANT_CONTENT_NUMBER, .number = ort_correction_number(r.c, r.correction, json)},
                    0);
    r = deeper(r);
    const char *type = text_of(r, json, "nodetype");
    if (strcmp(type, "binning") == 0 || strcmp(type, "multibinning") == 0) return read_binning(r, json, *type == 'm');
    if (strcmp(type, "formula") == 0 || strcmp(type, "formularef") == 0)
        return read_formula(r, json, strcmp(type, "formula") != 0);
    if (strcmp(type, "category") == 0) return read_category(r, json);
    if (strcmp(type, "transform") == 0) return read_transform(r, json);
    ort_refuse(r.c, "binning, multibinning, category, formula, formularef and transform are",
               "the correction '%s' in '%s' has a node of type '%s', which is not supported", r.correction->name,
               r.correction->file->name, type);
}

static void read_inputs(reader r, ort_correction *correction) {
    const json_t *inputs = member(r, correction->json, "inputs", JSON_ARRAY);
    correction->input_count = json_array_size(inputs);
    correction->inputs = ort_graph_allocate(&r.c->graph, correction->input_count * sizeof *correction->inputs);
    for (size_t i = 0; i < correction->input_count; i++) {
        const json_t *input = json_array_get(inputs, i), *type = member(r, input, "type", JSON_STRING);
        correction->inputs[i] =
            (ort_correction_input){text_of(r, input, "name"), is_word(type, "string") ? ORTHANT_STR
                                                              : is_word(type, "int")  ? ORTHANT_INT
                                                                                      : ORTHANT_FLOAT};
        if (correction->inputs[i].type == ORTHANT_FLOAT && !is_word(type, "real"))
            refuse(r, ort_print(r.c, "'%s' is not a type of input", json_string_value(type)));
    }
}

static const json_t *find_named(ort_compiler *c, const ort_calibration_file *file, const char *list, const char *name,
                                ort_nearest *nearest) {
    const json_t *items = json_object_get(file->outline, list), *found = NULL;
    for (size_t i = 0; i < json_array_size(items); i++) {
        const char *other = json_string_value(json_object_get(json_array_get(items, i), "name"));
        if (other && nearest) ort_consider(nearest, other);
        if (!other || strcmp(other, name) != 0) continue;
        if (found) ort_refuse(c, "rename one", "'%s' has two corrections called '%s'", file->name, name);
        found = json_array_get(items, i);
    }
    return found;
}

const ort_correction *ort_find_correction(ort_compiler *c, ort_calibration_file *file, const char *name,
                                          bool may_be_compound) {
    for (const ort_correction *known = file->corrections; known; known = known->next)
        if (strcmp(known->name, name) == 0 && (known->content || may_be_compound)) return known;
    if (json_integer_value(json_object_get(file->outline, "schema_version")) != SCHEMA_VERSION)
        ort_refuse(c, "such a file has \"schema_version\": 2 and a list of \"corrections\"",
                   "'%s' is not a correctionlib file of schema version %d", file->name, SCHEMA_VERSION);
    const json_t *plain = find_named(c, file, "corrections", name, NULL),
                 *json = plain || !may_be_compound ? plain : find_named(c, file, "compound_corrections", name, NULL);
    if (!json) {
        ort_nearest nearest = {.wanted = name};
        find_named(c, file, "corrections", name, &nearest);
        if (may_be_compound) find_named(c, file, "compound_corrections", name, &nearest);
        ort_refuse(c, ort_suggest(c, &nearest, "`correction summary FILE`, which comes with correctionlib, lists them"),
                   "'%s' has no correction '%s'", file->name, name);
    }
    ort_correction *correction = ort_graph_allocate(&c->graph, sizeof *correction);
    *correction = (ort_correction){name, file, json, .next = file->corrections};
    reader r = {c, correction};
    read_inputs(r, correction);
    if (plain) correction->content = read_content(r, ort_parse_deferred(c, file, json_object_get(json, "data")));
    return file->corrections = correction;
}
