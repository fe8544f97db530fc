#include "result/cut_flow.h"

#include <math.h>
#include <string.h>

#include "base/table.h"

static bool may_be_step(const ort_result_spec *spec) {
    return spec->kind == ORTHANT_RESULT_COUNT && spec->domain && !spec->key_count && !spec->repeats;
}

size_t ort_next_cut(const ort_results *results, size_t index) {
    const ort_result_spec *specs = results->program->results;
    size_t next = index + 1, count = results->program->result_count;
    if (index >= count || results->is_approximate || !may_be_step(&specs[index])) return 0;
    while (next < count && !may_be_step(&specs[next])) next++;
    if (next == count) return 0;
    const ort_node *outer = specs[index].domain, *inner = specs[next].domain;
    return outer->base == inner->base && ort_encloses(outer, inner) ? next : 0;
}

typedef struct step {
    double count, sumw, sumw2;
} step;

static step step_of(const ort_result *result) {
    double count = (double)*(const int64_t *)ort_result_field(result, "count")->data;
    if (!result->spec->weighted) return (step){count, count, count};
    return (step){count, *(const double *)ort_result_field(result, "sumw")->data,
                  *(const double *)ort_result_field(result, "sumw2")->data};
}

static void add_efficiency(ort_table *table, double part, double whole) {
    double percent = 100 * part / whole;
    if (!isfinite(percent)) ort_table_print(table, "-");
    else ort_table_print(table, part != 0 && fabs(percent) < 0.1 ? "%.2g%%" : "%.2f%%", percent);
}

void ort_write_cut_flow(const ort_results *results, size_t first, FILE *file) {
    static const char *const heads[] = {"cut",  "count", "relative", "cumulative",
                                        "sumw", "error", "relative", "cumulative"};
    bool weighted = false;
    size_t i = first;
    do weighted |= results->items[i].spec->weighted;
    while ((i = ort_next_cut(results, i)));
    ort_table table = {.columns = ORTHANT_COUNT(heads) / (weighted ? 1 : 2), .left_aligned = 1};
    for (i = 0; i < table.columns; i++) ort_table_print(&table, "%s", heads[i]);
    step start = step_of(&results->items[i = first]), before = start;
    do {
        const ort_result *result = &results->items[i];
        step now = step_of(result);
        ort_table_add(&table, result->spec->name, strlen(result->spec->name));
        ort_table_print(&table, "%.0f", now.count);
        add_efficiency(&table, now.count, before.count);
        add_efficiency(&table, now.count, start.count);
        if (weighted) {
            ort_table_print(&table, "%.8g", now.sumw);
            ort_table_print(&table, "%.4g", sqrt(now.sumw2));
            add_efficiency(&table, now.sumw, before.sumw);
            add_efficiency(&table, now.sumw, start.sumw);
        }
        before = now;
    } while ((i = ort_next_cut(results, i)));
    fputs("Cut-flow\n", file);
    ort_table_finish(&table, file);
}
