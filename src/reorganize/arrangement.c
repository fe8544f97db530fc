#include "reorganize/arrangement.h"

#include "dataset/packing.h"
#include "formats/in/cf/coordinates.h"
#include "write/grid_writer/layouts.h"
#include "write/output.h"

const ort_column *ort_scope_column(ort_scope *scope, ort_dataset *dataset, size_t position) {
    const ort_column *column;
    ORTHANT_DO(scope, ort_dataset_column(dataset, position, &column, ort_scope_error(scope)));
    return column;
}

bool ort_is_field(ort_scope *scope, ort_dataset *dataset, const ort_column *variable) {
    for (size_t i = 0; variable->facts.rank == 1 && i < dataset->column_count; i++) {
        const ort_variable_facts *other = &ort_scope_column(scope, dataset, i)->facts;
        if (other->rank > 1 && ort_cf_axis_of(other, variable->facts.dimensions[0]) >= 0) return false;
    }
    return variable->facts.rank;
}

ort_arrangement ort_arrangement_of(ort_scope *scope, ort_dataset *dataset) {
    ort_arrangement out = {ort_scope_zeroed(scope, dataset->column_count + 1, sizeof(ort_layout)),
                           ort_scope_provenance(scope, dataset)};
    out.layouts[0] = dataset->layout; /* even without a column */
    for (size_t i = 0; i < dataset->column_count; i++)
        out.layouts[i] = dataset->is_grid ? ort_scope_column(scope, dataset, i)->layout : dataset->layout;
    return out;
}

static ort_layout_rules rules_of(ort_scope *scope, const ort_dataset *dataset, const ort_grid_options *options) {
    ort_layout_rules rules;
    ORTHANT_DO(scope, ort_layout_rules_parse(options, dataset->dimensions, dataset->dimension_count, dataset->growing,
                                             &scope->arena, &rules, ort_scope_error(scope)));
    return rules;
}

static ort_layout choose(ort_scope *scope, ort_layout_rules rules, const ort_dataset *dataset,
                         const ort_column *variable, const ort_layout *leaves) {
    if (leaves) rules.leaf_lengths = ort_scope_zeroed(scope, dataset->dimension_count, sizeof *rules.leaf_lengths);
    for (unsigned d = 0; leaves && d < variable->facts.rank; d++)
        rules.leaf_lengths[variable->facts.dimensions[d]] = leaves->leaf_shape[d];
    ort_layout layout;
    ort_status status = ort_layout_choose(&rules, &variable->facts, false, &layout, ort_scope_error(scope));
    if (status != ORTHANT_OK)
        ORTHANT_DO(scope, ort_wrap(ort_scope_error(scope), status, "variable '%s'", variable->name));
    return layout;
}

ort_layout ort_layout_completed(ort_scope *scope, const ort_dataset *dataset, const ort_column *variable,
                                const ort_layout *model) {
    ort_layout_rules rules = rules_of(scope, dataset, &(ort_grid_options){0});
    if (model->split_count) rules.scheme = ORTHANT_LISTED_SCHEME;
    for (; rules.split_count < model->split_count; rules.split_count++)
        rules.splits[rules.split_count] = variable->facts.dimensions[model->splits[rules.split_count]];
    return choose(scope, rules, dataset, variable, model);
}

ort_layout ort_layout_asked(ort_scope *scope, const ort_dataset *dataset, const ort_column *variable,
                            const ort_layout *leaves, const char *scheme) {
    return choose(scope, rules_of(scope, dataset, &(ort_grid_options){.scheme = scheme}), dataset, variable, leaves);
}

static void lay_out_variables(ort_scope *scope, ort_dataset *dataset, const ort_build_options *options,
                              ort_layout *layouts) {
    const ort_grid_choices *grid = &options->grid;
    bool reshapes = grid->leaf_shape || options->leaf_rows;
    if (!reshapes && !grid->scheme) return;
    ort_layout_rules rules = rules_of(
        scope, dataset,
        &(ort_grid_options){.leaf_shape = grid->leaf_shape, .scheme = grid->scheme, .leaf_cells = options->leaf_rows});
    for (size_t i = 0; i < dataset->column_count; i++) {
        const ort_column *variable = ort_scope_column(scope, dataset, i);
        if (ort_is_field(scope, dataset, variable))
            layouts[i] = choose(scope, rules, dataset, variable, reshapes ? NULL : &variable->layout);
    }
}

static void check_globs(ort_scope *scope, ort_dataset *dataset, const json_t *group) {
    for (size_t g = 0; g < json_array_size(group); g++) {
        const json_t *alone = ort_scope_json(scope, json_pack("[[O]]", json_array_get(group, g)));
        size_t i = 0;
        while (i < dataset->column_count && ort_packing_group_of(alone, ort_scope_column(scope, dataset, i)->name)) i++;
        if (i == dataset->column_count)
            ort_raise(scope, ORTHANT_INVALID, "--pack-columns '%s' matches no column",
                      json_string_value(json_array_get(group, g)));
    }
}

ort_arrangement ort_arrangement_asked(ort_scope *scope, ort_dataset *dataset, const ort_build_options *options) {
    ort_arrangement out = ort_arrangement_of(scope, dataset);
    ORTHANT_DO(scope, ort_build_choose_packing(options, out.provenance, ort_scope_error(scope)));
    for (size_t g = 0; g < options->pack_columns.count; g++)
        check_globs(scope, dataset, json_array_get(ort_packing_get(out.provenance, "groups"), g));
    if (dataset->is_grid) lay_out_variables(scope, dataset, options, out.layouts);
    for (size_t i = 0; !dataset->is_grid && options->leaf_rows && i <= dataset->column_count; i++)
        out.layouts[i] = ort_layout_make(1, dataset->layout.extent, &options->leaf_rows);
    return out;
}
