#include "abstracts/regions/classify.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "abstracts/partials.h"
#include "abstracts/regions/frontier.h"
#include "abstracts/regions/lossy_scores.h"
#include "abstracts/updates.h"
#include "base/threads.h"
#include "compile/grids/space.h"
#include "exec/approx/originals.h"
#include "exec/prepared.h"
#include "exec/recorded_values.h"
#include "formats/arrow/import.h"
#include "prune/fingerprint.h"

typedef struct given_scores {
    struct ArrowArrayStream *stream;
    const char *const *sources;
    size_t source_count;
} given_scores;

static void free_program(void *program) { ort_program_free(program); }

static ort_program *space_over(ort_scope *scope, ort_dataset *grid, const json_t *names) {
    uint16_t numbers[ORTHANT_MAX_DIMENSIONS];
    unsigned rank = (unsigned)json_array_size(names);
    if (!rank || rank > ORTHANT_MAX_DIMENSIONS)
        ort_raise(scope, ORTHANT_INVALID, "regions span from 1 to %d dimensions, not %u", ORTHANT_MAX_DIMENSIONS, rank);
    for (unsigned d = 0; d < rank; d++) {
        const char *name = json_string_value(json_array_get(names, d)) ?: "";
        size_t number = 0;
        while (number < grid->dimension_count && strcmp(grid->dimensions[number].name, name) != 0) number++;
        if (number == grid->dimension_count) ort_raise(scope, ORTHANT_INVALID, "the grid has no dimension '%s'", name);
        numbers[d] = (uint16_t)number;
        for (unsigned earlier = 0; earlier < d; earlier++)
            if (numbers[earlier] == number) ort_raise(scope, ORTHANT_INVALID, "dimension '%s' is named twice", name);
    }
    ort_program *program;
    ORTHANT_DO(scope, ort_compile_space(grid, numbers, rank, &program, ort_scope_error(scope)));
    return program;
}

ort_program *ort_regions_space(ort_scope *scope, ort_dataset *grid, const ort_named *named, bool *is_lossy) {
    const json_t *facts = ort_scope_parse(scope, named->facts);
    *is_lossy = json_is_true(json_object_get(facts, "lossy"));
    return space_over(scope, grid, json_object_get(facts, "dimensions"));
}

/* An append along any of the dimensions must be noticed, even if the classifier reads only its index. */
static void add_sources_along(ort_abstract_job *job, const ort_loop_dimension *dimension) {
    const ort_column *along = ort_scope_coordinate(job->scope, job->dataset, dimension), *variable;
    for (size_t i = 0; !along && i < job->dataset->column_count; i++) {
        ORTHANT_DO(job->scope, ort_dataset_column(job->dataset, i, &variable, ort_scope_error(job->scope)));
        for (unsigned d = 0; d < variable->facts.rank; d++)
            if (variable->facts.dimensions[d] == dimension->number) along = variable;
    }
    if (along) ort_job_source(job, along->name);
}

static ort_region_list start_list(ort_abstract_job *job, const ort_loop_space *space, bool is_lossy) {
    json_t *names = ort_scope_json(job->scope, json_array());
    for (unsigned d = 0; d < space->rank; d++)
        ort_scope_append(job->scope, names, json_string(space->dimensions[d].name));
    /* A lossy copy may number its dimensions otherwise. */
    ort_program *own = space_over(job->scope, job->dataset, names);
    ort_scope_defer(job->scope, free_program, own);
    for (unsigned d = 0; d < space->rank; d++) {
        if (own->space.layout.extent[d] != space->layout.extent[d])
            ort_raise(job->scope, ORTHANT_INVALID, "--from takes a copy of the whole grid, and this has another '%s'",
                      space->dimensions[d].name);
        add_sources_along(job, &own->space.dimensions[d]);
    }
    ort_scope_set(job->scope, job->facts, "dimensions", json_incref(names));
    ort_scope_set(job->scope, job->facts, "lossy", json_boolean(is_lossy));
    return (ort_region_list){&own->space, is_lossy, ort_scope_buffer(job->scope)};
}

static void finish_list(ort_abstract_job *job, const ort_region_list *list, const ort_region_tail *tail) {
    ort_regions_write(job->scope, list, tail, job->dataset, ort_job_child(job, tail ? job->earlier->children : NULL));
    uint64_t count = (tail ? tail->first_row : 0) + ort_region_count(list);
    ort_scope_set(job->scope, job->facts, "regions", json_integer((json_int_t)count));
}

/* ---- Scores from a script */

typedef struct scoring {
    ort_dataset *grid;
    const char *text;
    const ort_program *program;
    uint64_t first_steps; /* of the growing dimension */
    uint64_t plan;
} scoring;

static int growing_dimension(const scoring *self) {
    const ort_loop_space *space = &self->program->space;
    for (unsigned d = 0; d < space->rank; d++)
        if (space->dimensions[d].number == self->grid->growing && !space->dimensions[d].wraps) return (int)d;
    return -1;
}

static ort_box steps_between(const scoring *self, uint64_t first, uint64_t end) {
    ort_box box = ort_layout_whole(&self->program->space.layout);
    int d = growing_dimension(self);
    box.cells = box.size[d] ? box.cells / box.size[d] * (end - first) : 0;
    box.start[d] = first;
    box.size[d] = end - first;
    return box;
}

static ort_status find_plan(void *context, int thread, ort_error *err) {
    (void)thread;
    scoring *self = context;
    const ort_program *program = self->program;
    ort_fingerprinter *prints = ort_fingerprinter_open(program);
    if (!prints) return ort_no_memory(err);
    ort_box box = steps_between(self, 0, self->first_steps);
    self->plan = ort_hash_mix(ort_fingerprint_plan(prints, program->sinks->domain, &box),
                              ort_fingerprint_plan(prints, ort_score_node(program), &box));
    ort_fingerprinter_close(prints);
    /* New steps can change the median step, and with it the gaps among the old ones. */
    const uint32_t *run_ends = program->space.dimensions[growing_dimension(self)].run_ends;
    for (uint64_t step = 0; run_ends && (step = run_ends[step]) < self->first_steps;)
        self->plan = ort_hash_mix(self->plan, step);
    return ORTHANT_OK;
}

/* Of all that decides the scores of the first steps, but the cells themselves. An append changes it if the script looks
 * along the growing dimension. */
static uint64_t plan_of(ort_scope *scope, scoring *self, uint64_t steps) {
    self->first_steps = steps;
    ORTHANT_DO(scope, ort_run_threads(1, find_plan, self, ort_scope_error(scope)));
    return self->plan;
}

/* What an append goes on from. */
typedef struct resumed {
    ort_scores *scores;
    ort_dataset *table;  /* NULL if it is written anew */
    uint64_t first_step; /* that is scored */
    ort_region_tail tail;
    ort_region_frontier *frontier; /* NULL if all steps are scored */
} resumed;

/* The abstract's piece has the plan, the count of the table's rows that stay, and the frontier. In format 1 it has only
 * the plan. */
static resumed resume(ort_abstract_job *job, scoring *self, int d, ort_region_list *list, ort_scores *scores) {
    ort_scope *scope = job->scope;
    resumed out = {scores};
    if (growing_dimension(self) < 0 || !job->earlier || !job->earlier->child_count) return out;
    ort_dataset *table = ort_scope_child(scope, job->dataset, job->earlier->children);
    if (!ort_regions_fit(scope, list, job->dataset, table)) return out;
    out.table = table;
    if (d < 0 || job->earlier->piece_count != 1) return out;
    ort_buffer *piece = ort_scope_buffer(scope);
    ORTHANT_DO(scope, ort_ref_load(job->dataset->store, job->earlier->pieces, piece, ort_scope_error(scope)));
    ort_cursor cursor = ort_cursor_over(piece);
    uint64_t plan = ort_cursor_u64(&cursor), kept_rows = ort_cursor_u64(&cursor);
    if (cursor.failed || plan != plan_of(scope, self, job->kept_steps)) return out;
    if (kept_rows <= ort_dataset_rows(table)) {
        out.first_step = job->kept_steps;
        out.tail = ort_regions_read_tail(scope, table, d, kept_rows, &job->query, list);
        out.frontier = ort_frontier_resume(scope, cursor, d, job->kept_steps, list, scores);
    }
    if (!out.frontier)
        ORTHANT_DO(scope, ort_ref_damaged(table->store, job->earlier->pieces, "it does not fit its regions",
                                          ort_scope_error(scope)));
    return out;
}

/* A table that is written in one go is all in the order of its curve, so no rows of it are known to stay. */
static void write_piece(ort_abstract_job *job, scoring *self, const resumed *from, const ort_region_list *list,
                        const ort_buffer *frontier) {
    int d = growing_dimension(self);
    uint64_t steps = list->space->layout.extent[d], kept_rows = from->tail.first_row;
    for (size_t i = 0; from->table && i < ort_region_count(list); i++)
        kept_rows += !ort_region_reaches(&ort_regions_of(list)[i], d, steps);
    ORTHANT_DO(job->scope, ort_buffer_status(frontier, ort_scope_error(job->scope)));
    ort_buffer *piece = ort_scope_buffer(job->scope);
    ort_buffer_add_u64(piece, plan_of(job->scope, self, steps));
    ort_buffer_add_u64(piece, kept_rows);
    if (frontier->size) ort_buffer_add(piece, frontier->bytes, frontier->size);
    ort_job_write_piece(job, piece);
}

static ort_status take_scores(void *scores, size_t count, const int64_t *places, const ort_vector *parts,
                              ort_error *err) {
    return ort_scores_add(scores, count, places, parts->data, parts->data, err);
}

static ort_status score_on_cluster(const ort_abstract_job *job, const char *text, void *scores, ort_error *err) {
    ort_recorded_values *values = NULL;
    ort_job_spec spec = {ORTHANT_JOB_SCORES, job->published, text, &job->query};
    ort_status status = ort_values_record(job->runner, &spec, &values, err);
    if (status == ORTHANT_OK) status = ort_values_replay(values, NULL, take_scores, scores, err);
    ort_values_close(values);
    return status;
}

/* A leaf is scored whole, and the one that an append has filled further starts with earlier steps. */
static ort_status take_new_scores(void *context, size_t count, const int64_t *places, const ort_vector *parts,
                                  ort_error *err) {
    const resumed *from = context;
    const ort_layout *layout = &from->scores->space->layout;
    const double *scores = parts->data;
    uint64_t stride = ort_cells_after(layout, from->tail.d), steps = layout->extent[from->tail.d];
    for (size_t first = 0, end; first < count; first = end + 1) {
        for (end = first; end < count && (uint64_t)places[end] / stride % steps >= from->first_step;) end++;
        if (end > first)
            ORTHANT_TRY(ort_scores_add(from->scores, end - first, places + first, scores + first, scores + first, err));
    }
    return ORTHANT_OK;
}

static ort_dataset *grid_to_score(ort_abstract_job *job) {
    const char *from = ort_job_option(job, "from");
    if (!from) return job->dataset;
    const ort_named *copy;
    ort_status status = ort_named_require(job->dataset, from, &copy, ort_scope_error(job->scope));
    /* A copy that has gone, or is out of date, must not stop an append. */
    ORTHANT_DO(job->scope, status == ORTHANT_NOT_FOUND || status == ORTHANT_BAD_DATA ? ORTHANT_INVALID : status);
    ort_dataset *grid = copy->child_count ? ort_scope_child(job->scope, job->dataset, copy->children) : NULL;
    if (!grid || strcmp(copy->kind, "error-bound") != 0)
        ort_raise(job->scope, ORTHANT_INVALID, "--from takes a lossy copy, and '%s' was made with --%s", from,
                  copy->kind);
    return grid;
}

/* Only their names are kept, so no later commit can open them. */
static void note_others(ort_abstract_job *job) {
    const char *names = ort_job_option(job, "with");
    if (names && !job->query.other_count)
        ort_raise(job->scope, ORTHANT_INVALID, "it needs another dataset, by --with %s", names);
    for (size_t i = 0; i < job->query.other_count; i++)
        names = ort_scope_print(job->scope, "%s%s%s", i ? names : "", i ? "," : "", job->query.others[i].name);
    if (names) ort_scope_set(job->scope, job->options, "with", json_string(names));
}

static void add_own_sources(ort_abstract_job *job, ort_dataset *grid, const ort_program *program) {
    for (size_t i = 0; i < program->variable_count; i++) {
        const ort_column *own;
        ORTHANT_DO(job->scope, ort_dataset_find(grid, program->variables[i]->name, &own, ort_scope_error(job->scope)));
        if (own == program->variables[i]) ort_job_source(job, own->name);
    }
}

static void classify_by_script(ort_abstract_job *job) {
    ort_scope *scope = job->scope;
    note_others(job);
    scoring *self = ort_scope_zeroed(scope, 1, sizeof *self);
    *self = (scoring){grid_to_score(job), ort_job_option(job, "classify")};
    ort_prepared *prepared = ort_scope_prepare(scope, self->grid, self->text, ORTHANT_GOAL_SCORE, &job->query);
    const ort_program *program = self->program = ort_last_pass(prepared)->program;
    add_own_sources(job, self->grid, program);

    ort_region_list list = start_list(job, &program->space, ort_reads_lossy(program));
    list.lossy = program->lossy;
    if (program->lossy) ort_scope_set(scope, job->facts, "bounds", json_string(program->lossy));
    ort_scores *scores = ort_scores_open(scope, list.space, &job->query);
    list.regions->budget = &scores->budget;
    /* An append may store the last lossy cells anew, as other values. */
    int d = list.is_lossy || self->grid != job->dataset ? -1 : growing_dimension(self);
    resumed from = resume(job, self, d, &list, scores);
    ort_box window =
        from.frontier ? steps_between(self, from.first_step, program->space.layout.extent[d]) : (ort_box){0};
    ort_task task = from.frontier ? (ort_task){&job->query, &window, take_new_scores, &from}
                                  : (ort_task){&job->query, NULL, take_scores, scores};
    if (job->runner && (list.is_lossy || self->grid != job->dataset))
        ort_raise(scope, ORTHANT_INVALID, "lossy values are not classified on a cluster; leave out --cluster");
    if (job->runner) ORTHANT_DO(scope, score_on_cluster(job, self->text, scores, ort_scope_error(scope)));
    else if (list.is_lossy)
        ORTHANT_DO(scope, ort_score_lossy(program, job->query.threads, scores, ort_scope_error(scope)));
    else ORTHANT_DO(scope, ort_prepared_run(prepared, &task, NULL, ort_scope_error(scope)));

    ort_buffer *frontier = ort_scope_buffer(scope);
    if (d < 0) ort_scores_connect(scope, scores, &list);
    else ort_frontier_connect(scope, from.frontier, d, scores, &list, frontier);
    if (from.table && !from.frontier)
        from.tail = ort_regions_keep_same(scope, from.table, growing_dimension(self), &job->query, &list);
    finish_list(job, &list, from.table ? &from.tail : NULL);
    if (d >= 0) write_piece(job, self, &from, &list, frontier);
}

/* ---- Scores from elsewhere */

static const json_t *dimensions_of(ort_scope *scope, const ort_batch *schema) {
    json_t *names = ort_scope_json(scope, json_array());
    for (size_t i = 0; i < schema->field_count; i++) {
        const ort_field *field = &schema->fields[i];
        bool is_score = i + 1 == schema->field_count;
        if (field->depth || field->dtype != (is_score ? ORTHANT_DTYPE_FLOAT64 : ORTHANT_DTYPE_INT64))
            ort_raise(scope, ORTHANT_INVALID,
                      "give an int64 index along each dimension and then a float64 score; '%s' is %s", field->name,
                      ort_column_type_text(field->dtype, field->depth).text);
        if (!is_score) ort_scope_append(scope, names, json_string(field->name));
    }
    return names;
}

static void add_batch(ort_scope *scope, const ort_batch *batch, ort_buffer *room, ort_scores *scores) {
    const ort_loop_space *space = scores->space;
    room->size = 0;
    ort_buffer_fill(room, 0, batch->rows * sizeof(uint64_t));
    ORTHANT_DO(scope, ort_buffer_status(room, ort_scope_error(scope)));
    uint64_t *places = (uint64_t *)room->bytes;
    for (size_t column = 0; column <= space->rank; column++) {
        const ort_field_data *data = &batch->data[column];
        for (size_t i = 0; data->validity && i < batch->rows; i++)
            if (!(data->validity[i / 8] >> i % 8 & 1))
                ort_raise(scope, ORTHANT_BAD_DATA, "'%s' holds a null", batch->fields[column].name);
        for (size_t i = 0; column < space->rank && i < batch->rows; i++) {
            uint64_t index = ((const uint64_t *)data->values)[i], steps = space->layout.extent[column];
            if (index >= steps)
                ort_raise(scope, ORTHANT_BAD_DATA, "'%s' has %" PRIu64 " steps, and no index %" PRId64,
                          batch->fields[column].name, steps, (int64_t)index);
            places[i] = places[i] * steps + index;
        }
    }
    const double *values = batch->data[space->rank].values;
    ORTHANT_DO(scope, ort_scores_add(scores, batch->rows, (int64_t *)places, values, values, ort_scope_error(scope)));
}

static void classify_as_given(ort_abstract_job *job, const given_scores *given) {
    ort_scope *scope = job->scope;
    if (!given->source_count) ort_raise(scope, ORTHANT_INVALID, "name the variables that the scores come from");
    for (size_t i = 0; i < given->source_count; i++)
        if (ort_job_source(job, given->sources[i])->facts.loss.error > 0)
            ort_scope_say(scope, "'%s' is lossy, and only a script's certainties can account for that",
                          given->sources[i]);
    ort_arrow_import *import = ort_arrow_import_open(scope, given->stream);
    ort_program *program = space_over(scope, job->dataset, dimensions_of(scope, &import->batch));
    ort_scope_defer(scope, free_program, program);
    ort_region_list list = start_list(job, &program->space, false);
    ort_scores *scores = ort_scores_open(scope, list.space, &job->query);
    list.regions->budget = &scores->budget;
    ort_buffer *room = ort_scope_buffer(scope);
    for (const ort_batch *batch; (batch = ort_arrow_import_next(import));)
        if (batch->rows) add_batch(scope, batch, room, scores);
    ort_scores_connect(scope, scores, &list);
    finish_list(job, &list, NULL);
}

/* In place of a script, scores from elsewhere have `true`. */
static void make(ort_abstract_job *job) {
    if (!job->dataset->is_grid)
        ort_raise(job->scope, ORTHANT_INVALID, "--classify is for grids, and events have no neighbours; see --index");
    if (ort_job_option(job, "columns"))
        ort_raise(job->scope, ORTHANT_INVALID, "--columns does not go with a script, which names its own variables");
    if (!json_is_true(json_object_get(job->options, "classify"))) classify_by_script(job);
    else if (job->given) classify_as_given(job, job->given);
    else job->is_left_stale = true;
}

const ort_abstract_kind ort_classify_kind = {
    "classify",
    make,
    .comes_last = true,
};

ort_status ort_store_regions(ort_dataset *grid, const char *name, struct ArrowArrayStream *scores,
                             const char *const *sources, size_t source_count, const ort_operation_options *options,
                             ort_error *err) {
    ort_abstract_updates updates = {options->query.threads, options->query.on_warning, options->query.context,
                                    .memory = options->query.memory};
    given_scores given = {scores, sources, source_count};
    ort_status status = ort_abstract_requests_add(&updates.requests, name, err);
    ort_abstract_request *request = updates.requests.items;
    if (status == ORTHANT_OK && json_object_set_new(request->options, "classify", json_true()) != 0)
        status = ort_no_memory(err);
    if (status == ORTHANT_OK) {
        request->replace = options->replace;
        request->given = &given;
        status = ort_commit_abstracts(grid, &updates, err);
    }
    ort_abstract_requests_free(&updates.requests);
    return status;
}
