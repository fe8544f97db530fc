#include <inttypes.h>

#include "cli/cli.h"
#include "ingest/open.h"

static ort_status change(const char *const *words, const ort_abstract_updates *updates, ort_error *err) {
    if (updates->other_count && !json_object_get(updates->requests.items->options, "classify"))
        return ort_fail(err, ORTHANT_INVALID, "--with is for the script of --classify");
    if (ort_names_files(words[0]))
        return ort_fail(err, ORTHANT_INVALID, "files cannot have abstracts; build a dataset first");
    ort_dataset *dataset;
    ORTHANT_TRY(ort_dataset_open_to_change(words[0], 0, &dataset, err));
    ort_catch_interrupts();
    ort_status status = ort_commit_abstracts(dataset, updates, err);
    if (status == ORTHANT_OK)
        printf("abstract '%s' %s in version %" PRIu64 "\n", words[1],
               updates->requests.items->drop ? "dropped" : "made", dataset->version + 1);
    ort_dataset_close(dataset);
    return status;
}

static ort_status run(const ort_arguments *arguments, ort_error *err) {
    ORTHANT_TRY(ort_expect_operands(arguments, 2, 2, "give a dataset and a name: orthant abstract DATASET NAME", err));
    ort_abstract_updates updates;
    ort_status status = ort_options_for_abstract(arguments->options, arguments->operands.items[1], &updates, err);
    if (status == ORTHANT_OK) status = change(arguments->operands.items, &updates, err);
    ort_abstract_requests_free(&updates.requests);
    return status;
}

const ort_command ort_abstract_command = {
    "abstract",
    "make or drop a named abstract: a summary or an index, which stays true as the dataset changes",
    "Usage: orthant abstract DATASET NAME [OPTIONS]\n\n",
    run,
    ORTHANT_FOR_ABSTRACT | ORTHANT_FOR_KINDS,
};
