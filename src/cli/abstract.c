#include <inttypes.h>

#include "abstracts/updates.h"
#include "cli/cli.h"
#include "cli/others.h"
#include "cluster/runner.h"
#include "ingest/open.h"

enum { BY_NAME = ORTHANT_FIRST_OPTION, MEMORY, CLUSTER, WITH };

static ort_status change(const ort_arguments *arguments, ort_abstract_updates *updates, ort_others *others,
                         ort_error *err) {
    const char *words[2];
    ORTHANT_TRY(
        ort_take_operands(arguments, words, 2, "give a dataset and a name: orthant abstract DATASET NAME", err));
    ORTHANT_TRY(ort_abstract_choose(&updates->requests, "abstract", words[1], err));
    for (const ort_argument *argument = arguments->items; argument < arguments->items + arguments->count; argument++)
        if (argument->option == MEMORY) ORTHANT_TRY(ort_parse_size("--memory", argument->text, &updates->memory, err));
        else if (argument->option == CLUSTER) updates->cluster = argument->text, updates->runner = &ort_cluster_runner;
        else if (argument->option == WITH) ORTHANT_TRY(ort_others_add(others, "--with", argument->text, err));
        else if (argument->name)
            ORTHANT_TRY(ort_abstract_choose(&updates->requests, argument->name, argument->text, err));
    if (others->count && !json_object_get(updates->requests.items->options, "classify"))
        return ort_fail(err, ORTHANT_INVALID, "--with is for the script of --classify");
    updates->others = others->items, updates->other_count = others->count;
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
    ort_abstract_updates updates = {arguments->threads, ort_say_warning};
    ort_others others = {0};
    ort_status status = change(arguments, &updates, &others, err);
    ort_others_close(&others);
    ort_abstract_requests_free(&updates.requests);
    return status;
}

const ort_command ort_abstract_command = {
    "abstract",
    "make or drop a named abstract: a summary or an index, which stays true as the dataset changes",
    "Usage: orthant abstract DATASET NAME [OPTIONS]\n\n"
    "  --columns GLOBS     only these variables\n"
    "  --set NAME=LITERAL  assign a name before a script's first line\n"
    "  --with NAME=DATASET another grid, for the script\n"
    "  --memory SIZE       memory to stay within (default: 1G)\n"
    "  --cluster STATE     read the dataset, and encode a lossy copy, on the nodes of that cluster\n"
    "  --replace           overwrite an abstract of that name\n"
    "  --drop              remove it\n",
    (const struct option[]){{"columns", required_argument, NULL, BY_NAME},
                            {"set", required_argument, NULL, BY_NAME},
                            {"with", required_argument, NULL, WITH},
                            {"replace", no_argument, NULL, BY_NAME},
                            {"drop", no_argument, NULL, BY_NAME},
                            {"memory", required_argument, NULL, MEMORY},
                            {"cluster", required_argument, NULL, CLUSTER},
                            {0}},
    "",
    run,
    .makes_abstracts = true,
};
