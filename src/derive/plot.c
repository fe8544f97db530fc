#include "derive/plot.h"

#include <string.h>

#include "dataset/inputs.h"
#include "formats/out/files.h"
#include "views/arrow_result.h"
#include "write/output.h"

typedef struct request {
    const ort_results *results;
    const char *file;
    bool replace;
} request;

static const char *extension_of(ort_scope *scope, const char *file) {
    static const char *const known[] = {".png", ".svg", ".pdf"};
    const char *extension = strrchr(file, '.');
    for (size_t i = 0; extension && i < ORTHANT_COUNT(known); i++)
        if (strcasecmp(extension, known[i]) == 0) return known[i];
    ort_raise(scope, ORTHANT_INVALID, "cannot draw '%s': a plot is a .png, .svg or .pdf file", file);
}

static void plot(ort_scope *scope, const void *context) {
    const request *asked = context;
    const char *extension = extension_of(scope, asked->file);
    ort_output output = {scope, NULL, asked->file, asked->replace};
    if (asked->results) ort_scope_reads(scope, asked->results->program->inputs);
    ort_output_prepare_file(&output);
    if (!asked->results) return;
    size_t count = asked->results->program->result_count;
    ort_arrow_node *nodes = ort_scope_zeroed(scope, count, sizeof *nodes);
    for (size_t i = 0; i < count; i++) nodes[i] = ort_arrow_result(scope, asked->results, i);
    const char *draft = ort_scope_print(scope, "%s/draft%s", output.folder, extension);
    scope->writing = asked->file;
    ort_write_plot(scope, draft, nodes, count);
    ort_output_publish(&output, draft);
    scope->writing = NULL;
}

ort_status ort_plot(const ort_results *results, const char *file, const ort_operation_options *options,
                    ort_error *err) {
    return ort_operate(options, plot, &(request){results, file, options->replace}, err);
}
