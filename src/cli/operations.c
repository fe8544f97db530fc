/* subset, composite and define, which take nearly the same arguments. */
#include <stdlib.h>

#include "cli/cli.h"
#include "cli/opening.h"
#include "cli/others.h"
#include "cluster/runner.h"
#include "derive/composite.h"
#include "derive/define.h"
#include "derive/subset.h"
#include "ingest/open.h"

enum { WHERE = ORTHANT_FIRST_OPTION, COLUMNS, NAME, OUT, WITH, SET, CLUSTER, REPLACE, LEVEL };

typedef struct given {
    const char **operands, **columns;
    size_t operand_count, column_count;
    const char *script, *name, *out;
    uint64_t level;
    ort_others others;
    ort_dataset *dataset;
    ort_operation_options options;
} given;

static ort_status take_once(const char **place, const char *option, const char *text, ort_error *err) {
    if (*place) return ort_fail(err, ORTHANT_INVALID, "give %s once", option);
    *place = text;
    return ORTHANT_OK;
}

static ort_status take(given *self, ort_argument argument, const char **settings, ort_error *err) {
    switch (argument.option) {
    case 'e': return take_once(&self->script, "-e", argument.text, err);
    case WHERE: return take_once(&self->script, "--where", argument.text, err);
    case NAME: return take_once(&self->name, "--name", argument.text, err);
    case OUT: return take_once(&self->out, "--out", argument.text, err);
    case WITH: return ort_others_add(&self->others, "--with", argument.text, err);
    case LEVEL: return ort_parse_level(argument.text, &self->level, err);
    case COLUMNS: self->columns[self->column_count++] = argument.text; break;
    case SET: settings[self->options.query.setting_count++] = argument.text; break;
    case CLUSTER: ort_use_cluster(&self->options.query, argument.text); break;
    case REPLACE: self->options.replace = true; break;
    default: self->operands[self->operand_count++] = argument.text;
    }
    return ORTHANT_OK;
}

static ort_operation_options options_of(given *self) {
    self->options.query.others = self->others.items;
    self->options.query.other_count = self->others.count;
    return self->options;
}

static ort_status run(const ort_arguments *arguments, ort_status (*operation)(given *, ort_error *), ort_error *err) {
    size_t room = arguments->count;
    const char **words = calloc(3 * room + 1, sizeof *words);
    if (!words) return ort_no_memory(err);
    given self = {
        words, words + room,
        .options = {{.settings = words + 2 * room, .threads = arguments->threads, .on_warning = ort_say_warning}}};
    ort_status status = ORTHANT_OK;
    for (size_t i = 0; i < room && status == ORTHANT_OK; i++)
        status = take(&self, arguments->items[i], words + 2 * room, err);
    ort_catch_interrupts();
    if (status == ORTHANT_OK) status = operation(&self, err);
    ort_dataset_close(self.dataset);
    ort_others_close(&self.others);
    free(words);
    return status;
}

static ort_status subset(given *self, ort_error *err) {
    if (self->operand_count != 2)
        return ort_fail(err, ORTHANT_INVALID, "give a dataset and an output: orthant subset DATASET OUT");
    ORTHANT_TRY(ort_open_operands(self->operands, 1, NULL, options_of(self).query.threads, &self->dataset, err));
    return ort_subset(
        self->dataset, self->operands[1],
        &(ort_subset_options){self->script, self->columns, self->column_count, options_of(self), .level = self->level},
        err);
}

static ort_status composite(given *self, ort_error *err) {
    if (self->operand_count < 2 || !self->name || !self->script)
        return ort_fail(
            err, ORTHANT_INVALID,
            "give an output, grids, a name and a script: orthant composite OUT NAME=DATASET... --name VARIABLE -e SCRIPT");
    for (size_t i = 1; i < self->operand_count; i++)
        ORTHANT_TRY(ort_others_add(&self->others, "composite", self->operands[i], err));
    return ort_composite(self->operands[0], &(ort_composite_options){self->name, self->script, options_of(self)}, err);
}

static ort_status define(given *self, ort_error *err) {
    if (self->operand_count != 2 || !self->script)
        return ort_fail(err, ORTHANT_INVALID,
                        "give a dataset, a name and a script: orthant define DATASET COLUMN -e SCRIPT");
    ORTHANT_TRY(self->out || ort_names_files(self->operands[0])
                    ? ort_open_operands(self->operands, 1, NULL, options_of(self).query.threads, &self->dataset, err)
                    : ort_dataset_open_to_change(self->operands[0], 0, &self->dataset, err));
    return ort_define(self->dataset,
                      &(ort_define_options){self->operands[1], self->script, self->out, options_of(self)}, err);
}

static ort_status run_subset(const ort_arguments *arguments, ort_error *err) { return run(arguments, subset, err); }
static ort_status run_composite(const ort_arguments *arguments, ort_error *err) {
    return run(arguments, composite, err);
}
static ort_status run_define(const ort_arguments *arguments, ort_error *err) { return run(arguments, define, err); }

#define ABOUT_OUT "OUT is a dataset, or a .nc, .zarr, .parquet, .root or .csv file.\n\n"
#define ABOUT_WITH "  --with NAME=DATASET another grid, for the script\n"
#define ABOUT_SET "  --set NAME=LITERAL  assign a name before the script's first line\n"
#define ABOUT_CLUSTER "  --cluster STATE     run the script on the nodes of that cluster\n"

const ort_command ort_subset_command = {
    "subset",
    "write some of a dataset, or all of it, to a dataset or a file",
    "Usage: orthant subset DATASET OUT [OPTIONS]\n\n" ABOUT_OUT
    "  --where SCRIPT      only the events in which it holds, or the box around such cells\n"
    "  --columns GLOBS     only these columns or variables, as in 'Muon_*,MET_pt'\n"
    "  --level N           from this level of the dataset's pyramid, which has 1/2^N of the steps\n"
    "  --replace           overwrite OUT\n" ABOUT_WITH ABOUT_SET ABOUT_CLUSTER,
    (const struct option[]){{"where", required_argument, NULL, WHERE},
                            {"columns", required_argument, NULL, COLUMNS},
                            {"level", required_argument, NULL, LEVEL},
                            {"replace", no_argument, NULL, REPLACE},
                            {"with", required_argument, NULL, WITH},
                            {"set", required_argument, NULL, SET},
                            {"cluster", required_argument, NULL, CLUSTER},
                            {0}},
    "",
    run_subset,
};

const ort_command ort_composite_command = {
    "composite",
    "compute a variable from several grids, over the union of their domains",
    "Usage: orthant composite OUT NAME=DATASET... --name VARIABLE -e SCRIPT [OPTIONS]\n\n" ABOUT_OUT
    "  --replace           overwrite OUT\n" ABOUT_SET ABOUT_CLUSTER,
    (const struct option[]){{"name", required_argument, NULL, NAME},
                            {"replace", no_argument, NULL, REPLACE},
                            {"set", required_argument, NULL, SET},
                            {"cluster", required_argument, NULL, CLUSTER},
                            {0}},
    "e:",
    run_composite,
};

const ort_command ort_define_command = {
    "define",
    "add a computed column or variable to a dataset",
    "Usage: orthant define DATASET COLUMN -e SCRIPT [OPTIONS]\n\n"
    "  --out OUT           write everything to another dataset or a file, and leave DATASET as it is\n"
    "  --replace           overwrite a column of that name, and OUT\n" ABOUT_WITH ABOUT_SET ABOUT_CLUSTER,
    (const struct option[]){{"out", required_argument, NULL, OUT},
                            {"replace", no_argument, NULL, REPLACE},
                            {"with", required_argument, NULL, WITH},
                            {"set", required_argument, NULL, SET},
                            {"cluster", required_argument, NULL, CLUSTER},
                            {0}},
    "e:",
    run_define,
};
