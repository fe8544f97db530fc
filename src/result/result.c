#include "result/result.h"

#include <stdlib.h>
#include <string.h>

const ort_array *ort_result_field(const ort_result *result, const char *name) {
    for (const ort_array *field = result->fields; field < result->fields + result->field_count; field++)
        if (!field->is_column && strcmp(field->name, name) == 0) return field;
    return NULL;
}

void *ort_results_allocate(ort_results *results, size_t size) {
    enum { LARGE = 1 << 20 };
    if (size < LARGE) return ort_arena_zeroed(&results->arena, size);
    ort_buffer *array = ort_buffer_extend(&results->large, sizeof *array);
    if (!array) return NULL;
    *array = (ort_buffer){.budget = &results->budget};
    ort_buffer_fill(array, 0, size);
    return array->bytes;
}

void ort_results_clear(ort_results *results) {
    for (size_t i = 0; i < results->large.size / sizeof(ort_buffer); i++)
        ort_buffer_free((ort_buffer *)results->large.bytes + i);
    ort_buffer_free(&results->large);
    ort_arena_free(&results->arena);
    results->items = NULL;
}

ort_results *ort_results_split_off(ort_results *results) {
    ort_results *part = malloc(sizeof *part);
    if (!part) return NULL;
    *part = (ort_results){.program = results->program,
                          .arena = results->arena,
                          .large = results->large,
                          .items = results->items,
                          .scan = results->scan,
                          .is_approximate = results->is_approximate,
                          .lender = results};
    results->arena = (ort_arena){0};
    results->large = (ort_buffer){0};
    results->items = NULL;
    results->sharers++;
    return part;
}

void ort_results_free(ort_results *results) {
    if (!results || atomic_fetch_sub(&results->sharers, 1)) return;
    ort_results_clear(results);
    if (results->lender) ort_results_free(results->lender);
    else ort_program_free(results->program);
    ort_strings_free(&results->strings);
    ort_buffer_free(&results->plan);
    free(results);
}
