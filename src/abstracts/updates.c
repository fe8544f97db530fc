/* The new contents are first stored under a manifest that is never published. The abstracts are made from that, and
 * the real manifest lists them. */
#include "abstracts/updates.h"

#include <string.h>

#include "abstracts/definitions/follow.h"
#include "abstracts/definitions/regions.h"
#include "abstracts/definitions/view.h"
#include "base/limits.h"
#include "dataset/deferred.h"
#include "dataset/versions.h"
#include "tree/patch.h"

typedef struct committing {
    ort_dataset *base;
    ort_dataset *pending; /* its list of abstracts grows as they are made, so one can be made from another */
    ort_object_writer *objects;
    const ort_contents *contents;
    ort_abstract_updates updates;
    ort_buffer notes; /* of what was dropped or left out of date, each with a NUL */
    ort_scope *scope;
    bool *published;
    ort_dataset *view;           /* that the contents were appended to, if not `base` */
    ort_definitions *before;     /* of `base` */
    ort_definition_list regions; /* of the next version */
    const json_t *rewritten;     /* see ort_following */
} committing;

typedef struct making {
    committing *commit;
    const ort_abstract_kind *kind;
    const ort_abstract_request *request; /* NULL in an update */
    const ort_named *before;             /* of an update */
    bool extends;
    const char *obstacle; /* why the update has failed, if it is now only to leave the abstract out of date */
    ort_object_writer *objects;
} making;

static void *keep(const ort_abstract_job *job, const void *bytes, size_t size) {
    void *kept = ort_trap_memory(&job->scope->trap, ort_arena_zeroed(&job->dataset->arena, size + 1));
    return size ? memcpy(kept, bytes, size) : kept;
}

static const char *keep_text(const ort_abstract_job *job, const char *text) { return keep(job, text, strlen(text)); }

static ort_named record_of(const ort_abstract_job *job, const ort_abstract_kind *kind) {
    ort_named record = {job->name,
                        kind->name,
                        keep_text(job, ort_scope_dump(job->scope, job->options)),
                        keep_text(job, ort_scope_dump(job->scope, job->facts)),
                        .sources = keep(job, job->sources->bytes, job->sources->size),
                        .pieces = keep(job, job->pieces->bytes, job->pieces->size),
                        .source_count = job->sources->size / sizeof(ort_named_source),
                        .piece_count = job->pieces->size / sizeof(ort_ref)};
    size_t stages = job->stages->size / sizeof(ort_stage *);
    ort_ref *children = ort_scope_zeroed(job->scope, stages, sizeof *children);
    for (size_t i = 0; i < stages; i++) {
        const ort_stage *stage = ((ort_stage **)job->stages->bytes)[i];
        if (stage->manifest.size) children[record.child_count++] = stage->manifest;
    }
    record.children = keep(job, children, record.child_count * sizeof *children);
    return record;
}

static void take_settings(ort_abstract_job *job) {
    const json_t *given = json_object_get(job->options, "set");
    const char **settings = ort_scope_zeroed(job->scope, json_array_size(given), sizeof *settings);
    for (size_t i = 0; i < json_array_size(given); i++)
        if (json_is_string(json_array_get(given, i)))
            settings[job->query.setting_count++] = json_string_value(json_array_get(given, i));
    job->query.settings = settings;
}

static void renew_digests(const ort_abstract_job *job, ort_named *record) {
    record->sources = keep(job, record->sources, record->source_count * sizeof *record->sources);
    for (ort_named_source *source = record->sources; source < record->sources + record->source_count; source++) {
        const ort_column *column;
        ORTHANT_DO(job->scope, ort_dataset_find(job->dataset, source->column, &column, ort_scope_error(job->scope)));
        if (column) source->digest = ort_named_digest(job->dataset, column);
    }
}

static ort_kept_script *script_of(const committing *self, const char *abstract) {
    const ort_definition *regions = ort_definition_from(&self->before->regions, 0, abstract);
    return regions ? regions->script : NULL;
}

typedef struct keeping {
    committing *commit;
    const char *abstract;
    const ort_kept_script *script;
} keeping;

static void copy_script(ort_scope *scope, const void *context) {
    const keeping *self = context;
    ort_kept_script *copy = ort_scope_copy(scope, self->script, sizeof *copy);
    copy->bytes[0] = copy->bytes[1] = NULL;
    ort_scope_json(scope, json_incref(copy->reads));
    ort_scope_json(scope, json_incref(copy->with));
    ort_definitions_push(scope, &self->commit->regions, (ort_definition){self->abstract, copy});
}

/* Lists a stored script for the next version. It may come from a scope that ends before the commit's. */
static ort_status keep_script(committing *self, const char *abstract, const ort_kept_script *script, ort_error *err) {
    if (!script) return ORTHANT_OK;
    ort_trap outer = self->scope->trap;
    ort_status status = ort_scope_step(self->scope, copy_script, &(keeping){self, abstract, script}, err);
    self->scope->trap = outer;
    return status;
}

static void run_kind(ort_scope *scope, const void *context) {
    const making *self = context;
    const ort_abstract_request *request = self->request;
    ort_dataset *pending = self->commit->pending;
    ort_abstract_job job = {.scope = scope,
                            .dataset = pending,
                            .name = request ? request->name : self->before->name,
                            .options = request ? request->options : ort_scope_parse(scope, self->before->options),
                            .facts = ort_scope_json(scope, json_object()),
                            .query = {.memory = self->commit->updates.memory,
                                      .threads = scope->threads,
                                      .on_warning = scope->on_message,
                                      .context = scope->context},
                            .given = request ? request->given : NULL,
                            .earlier = self->extends ? self->before : NULL,
                            .kept_steps = self->extends ? self->commit->contents->kept_steps : 0,
                            .objects = self->objects,
                            .sources = ort_scope_buffer(scope),
                            .stages = ort_scope_buffer(scope),
                            .pieces = ort_scope_buffer(scope)};
    if (!self->obstacle && !ort_job_option(&job, self->kind->name))
        ORTHANT_DO(scope, ort_ref_damaged(pending->store, &self->commit->base->named_list, "not a list of abstracts",
                                          ort_scope_error(scope)));
    take_settings(&job);
    if (request && (job.runner = self->commit->updates.runner)) {
        job.query.cluster = self->commit->updates.cluster;
        job.published = self->commit->base;
    }
    job.query.others = self->commit->updates.others;
    job.query.other_count = request ? self->commit->updates.other_count : 0;
    ort_kept_script *script = request ? NULL : script_of(self->commit, job.name);
    if (self->obstacle) {
        job.is_left_stale = true;
    } else {
        ort_regions_lend_inputs(&job, script);
        self->kind->make(&job);
        if ((script = ort_regions_keep_inputs(&job, script))) ort_kept_store(scope, script, self->objects);
    }
    ORTHANT_DO(scope, ort_flush_index(self->objects, ort_scope_error(scope)));
    bool is_true = false;
    if (job.is_left_stale && self->before && self->commit->updates.keeps_cells)
        ORTHANT_DO(scope, ort_named_is_current(self->commit->base, self->before, &is_true, ort_scope_error(scope)));
    if (job.is_left_stale && self->before && !is_true)
        ort_buffer_print(&self->commit->notes,
                         "abstract '%s' is out of date, and will not be used until it is made again%s%s%c", job.name,
                         self->obstacle ? ": " : "", self->obstacle ?: "", 0);
    ort_named record = job.is_left_stale && self->before ? *self->before : record_of(&job, self->kind);
    if (is_true) renew_digests(&job, &record);
    ORTHANT_DO(scope, keep_script(self->commit, job.name, script, ort_scope_error(scope)));
    pending->named[pending->named_count++] = record;
}

static ort_status make(making self, ort_error *err) {
    const ort_abstract_updates *updates = &self.commit->updates;
    ort_object_writer objects = {.store = self.commit->base->store};
    self.objects = &objects;
    ort_status status =
        ort_scope_run(&(ort_scope){updates->threads, updates->on_message, updates->context}, run_kind, &self, err);
    if (status == ORTHANT_OK) status = ort_object_writer_adopt(self.commit->objects, &objects, err);
    ort_object_writer_close(&objects, status == ORTHANT_OK);
    return status;
}

/* What stands in its way may pass, such as a file or an extension that this process lacks. */
static ort_status give_up(making update, const char *obstacle, ort_error *err) {
    committing *self = update.commit;
    const ort_named *before = update.before;
    for (size_t i = 0; i < before->source_count; i++) {
        const ort_column *column;
        ORTHANT_TRY(ort_dataset_find(self->pending, before->sources[i].column, &column, err));
        if (column) continue;
        ort_buffer_print(&self->notes, "abstract '%s' is dropped: %s%c", before->name, obstacle, 0);
        return ort_buffer_status(&self->notes, err);
    }
    update.obstacle = obstacle;
    return make(update, err);
}

/* Whether the change leaves the rows or steps that the abstract covers as they were. */
static bool only_appends(const committing *self, const ort_named *before) {
    for (size_t i = 0; i < before->source_count; i++)
        if (json_object_get(self->rewritten, before->sources[i].column)) return false;
    return self->contents->kept_steps;
}

static ort_status carry_over(committing *self, const ort_named *before, ort_error *err) {
    const ort_kept_script *script = script_of(self, before->name);
    bool is_current, has_same_others = true;
    ORTHANT_TRY(ort_named_is_current(self->pending, before, &is_current, err));
    if (script) ORTHANT_TRY(ort_regions_have_same_others(script, self->pending, &has_same_others, err));
    if (is_current && has_same_others) {
        self->pending->named[self->pending->named_count++] = *before;
        return keep_script(self, before->name, script, err);
    }
    making update = {self, ort_abstract_kind_named(before->kind), NULL, before};
    if (has_same_others && only_appends(self, before))
        ORTHANT_TRY(ort_named_is_current(self->base, before, &update.extends, err));
    ort_status status =
        update.kind ? make(update, err) : ort_fail(err, ORTHANT_INVALID, "this Orthant cannot make '%s'", before->kind);
    if (status == ORTHANT_OK || status == ORTHANT_INTERRUPTED) return status;
    if (status != ORTHANT_INVALID)
        return ort_wrap(err, status, "cannot update abstract '%s' ('orthant abstract --drop' removes it)",
                        before->name);
    ort_error obstacle = *err;
    return give_up(update, obstacle.message, err);
}

static ort_status grant(committing *self, const ort_abstract_request *request, ort_error *err) {
    const ort_abstract_kind *kind;
    ORTHANT_TRY(ort_abstract_request_kind(request, &kind, err));
    ort_status status = kind ? make((making){self, kind, request}, err) : ORTHANT_OK;
    return status == ORTHANT_OK || status == ORTHANT_INTERRUPTED
               ? status
               : ort_wrap(err, status, "abstract '%s'", request->name);
}

static const ort_abstract_request *request_for(const committing *self, const char *name) {
    for (size_t i = 0; i < self->updates.requests.count; i++)
        if (strcmp(self->updates.requests.items[i].name, name) == 0) return &self->updates.requests.items[i];
    return NULL;
}

static bool repeats(const ort_abstract_request *request, const ort_named *existing) {
    json_t *options = request->may_repeat ? json_loads(existing->options, 0, NULL) : NULL;
    bool is_same = json_equal(options, request->options);
    json_decref(options);
    return is_same;
}

static bool comes_last(const ort_abstract_request *request, const ort_named *before) {
    const ort_abstract_kind *kind = NULL;
    if (!request) kind = ort_abstract_kind_named(before->kind);
    else if (ort_abstract_request_kind(request, &kind, &(ort_error){0}) != ORTHANT_OK) return false;
    return kind && kind->comes_last;
}

static ort_status make_some(committing *self, const ort_named *before, size_t count, bool last, ort_error *err) {
    const ort_abstract_requests *requests = &self->updates.requests;
    for (size_t i = 0; i < count; i++) {
        const ort_abstract_request *request = request_for(self, before[i].name);
        if (comes_last(request, &before[i]) != last) continue;
        ORTHANT_TRY(request && !repeats(request, &before[i]) ? grant(self, request, err)
                                                             : carry_over(self, &before[i], err));
    }
    for (size_t i = 0; i < requests->count; i++) {
        const ort_abstract_request *request = &requests->items[i];
        const ort_named *replaced;
        ORTHANT_TRY(ort_named_find(self->base, request->name, &replaced, err));
        if (!replaced && comes_last(request, NULL) == last) ORTHANT_TRY(grant(self, request, err));
    }
    return ORTHANT_OK;
}

static ort_status make_all(committing *self, const ort_named *before, size_t count, ort_error *err) {
    ort_dataset *pending = self->pending;
    size_t most = count + self->updates.requests.count + 1; /* and the definitions */
    if (!(pending->named = ort_arena_zeroed(&pending->arena, most * sizeof *pending->named))) return ort_no_memory(err);
    ORTHANT_TRY(make_some(self, before, count, false, err));
    return make_some(self, before, count, true, err);
}

ort_status ort_abstract_updates_check(ort_dataset *base, const ort_abstract_requests *requests, ort_error *err) {
    size_t added = 0;
    for (size_t i = 0; i < requests->count; i++) {
        const ort_abstract_request *request = &requests->items[i];
        const ort_abstract_kind *kind;
        const ort_named *existing;
        ORTHANT_TRY(ort_abstract_request_kind(request, &kind, err));
        ORTHANT_TRY(ort_named_find(base, request->name, &existing, err));
        if (request->drop && !existing) return ort_named_require(base, request->name, &existing, err);
        if (existing && !request->drop && !request->replace && !repeats(request, existing))
            return ort_fail(err, ORTHANT_CONFLICT,
                            "the dataset has an abstract '%s' already; 'orthant abstract --replace' makes it anew",
                            request->name);
        added += !existing;
    }
    const ort_named *all;
    size_t count = 0;
    if (added) ORTHANT_TRY(ort_named_list(base, &all, &count, err));
    if (count + added <= ORTHANT_MAX_ABSTRACTS) return ORTHANT_OK;
    return ort_fail(err, ORTHANT_INVALID, "a dataset can have at most %d abstracts", ORTHANT_MAX_ABSTRACTS);
}

static ort_dataset *store_pending(committing *self, ort_ref *manifest) {
    ort_scope *scope = self->scope;
    ORTHANT_DO(scope,
               ort_manifest_write(self->base, self->objects, self->contents, NULL, manifest, ort_scope_error(scope)));
    return ort_scope_child(scope, self->base, manifest);
}

/* Adds the defined columns to the contents. */
static void run_definitions(committing *self, ort_definition_list *columns) {
    ort_following following = {self->scope,
                               self->base,
                               columns,
                               self->objects,
                               self->contents->kept_steps,
                               self->updates.memory / 2, /* the writer of the files still holds its buffers */
                               &self->notes};
    ort_contents contents =
        ort_view_contents(ort_follow_definitions(&following, self->view, self->pending), self->contents->provenance);
    contents.kept_steps = self->contents->kept_steps;
    self->contents = ort_scope_copy(self->scope, &contents, sizeof contents);
    self->rewritten = following.rewritten;
}

static bool has_been_overtaken(const ort_dataset *base) {
    ort_dataset *newest;
    if (ort_dataset_open_in(base->store, 0, &newest, &(ort_error){0}) != ORTHANT_OK) return false;
    bool is_newer = newest->version > base->version;
    ort_dataset_close(newest);
    return is_newer;
}

static void commit(ort_scope *scope, const void *context) {
    committing *self = (committing *)context;
    ort_dataset *base = self->base;
    ort_error *err = ort_scope_error(scope);
    ort_commit next = {.version = base->version + 1, .oldest_version = 1, .objects = &self->objects->written};
    const ort_named *before;
    size_t count;
    self->scope = scope;
    ORTHANT_DO(scope, ort_named_list(base, &before, &count, err));
    ORTHANT_DO(scope, ort_abstract_updates_check(base, &self->updates.requests, err));
    self->before = (self->updates.columns ? ort_definitions_stored : ort_definitions_load)(scope, base);
    ort_definition_list *columns = self->updates.columns ? self->updates.columns : &self->before->columns;
    bool has_abstracts = count || self->updates.requests.count;
    ORTHANT_DO(scope, ort_manifest_write(base, self->objects, self->contents, NULL, &next.manifest, err));
    ort_ref as_given = next.manifest;
    if (has_abstracts || columns->count) {
        self->pending = ort_scope_child(scope, base, &as_given);
        if (self->view) run_definitions(self, columns);
        else ort_definitions_settle(scope, columns, self->pending);
        if (self->view && has_abstracts) self->pending = store_pending(self, &next.manifest);
        ORTHANT_DO(scope, make_all(self, before, count, err));
        if (columns->count || self->regions.count)
            self->pending->named[self->pending->named_count++] =
                ort_definitions_store(scope, &(ort_definitions){*columns, self->regions}, self->objects);
        ORTHANT_DO(scope, ort_manifest_write(base, self->objects, self->contents, self->pending, &next.manifest, err));
    }
    ort_status status = ort_dataset_publish(base, &next, self->published, err);
    if (self->updates.race && status == ORTHANT_CONFLICT && !*self->published)
        *self->updates.race = (ort_race){has_been_overtaken(base), as_given};
    ORTHANT_DO(scope, status);
    for (size_t at = 0; self->updates.on_message && at < self->notes.size;) {
        const char *note = (const char *)self->notes.bytes + at;
        self->updates.on_message(self->updates.context, note);
        at += strlen(note) + 1;
    }
}

static ort_status make_version(ort_dataset *base, ort_object_writer *writer, const ort_contents *contents,
                               bool *published, ort_error *err) {
    committing self = {base, NULL, writer, contents, *base->updates};
    self.published = published;
    if (self.updates.viewed) self.view = base, self.base = self.updates.viewed;
    ort_status status = ort_scope_run(&(ort_scope){self.updates.threads, self.updates.on_message, self.updates.context},
                                      commit, &self, err);
    ort_buffer_free(&self.notes);
    return status;
}

void ort_dataset_use_updates(ort_dataset *dataset, const ort_abstract_updates *updates) {
    dataset->updates = updates;
    dataset->make_version = updates ? make_version : NULL;
}

static void end_updates(void *dataset) { ort_dataset_use_updates(dataset, NULL); }

void ort_scope_update_abstracts(ort_scope *scope, ort_dataset *dataset) {
    if (dataset->updates) return;
    ort_scope_defer(scope, end_updates, dataset);
    ort_dataset_use_updates(
        dataset, ort_scope_copy(scope, &(ort_abstract_updates){scope->threads, scope->on_message, scope->context},
                                sizeof(ort_abstract_updates)));
}

void ort_scope_define(ort_scope *scope, ort_dataset *dataset, ort_definition_list *columns) {
    ort_scope_update_abstracts(scope, dataset);
    ort_abstract_updates *updates = ort_scope_copy(scope, dataset->updates, sizeof *updates);
    updates->columns = columns ? columns : ort_scope_zeroed(scope, 1, sizeof *columns);
    dataset->updates = updates;
}

ort_status ort_commit_abstracts(ort_dataset *base, const ort_abstract_updates *updates, ort_error *err) {
    ORTHANT_TRY(ort_dataset_check_changeable(base, err));
    ort_column *columns = ort_arena_zeroed(&base->arena, base->column_count * sizeof *columns);
    if (!columns) return ort_no_memory(err);
    for (size_t i = 0; i < base->column_count; i++) {
        const ort_column *column;
        ORTHANT_TRY(ort_dataset_column(base, i, &column, err));
        columns[i] = *column;
    }
    ort_buffer provenance = {0};
    ort_contents contents = {base->layout,  columns,          base->column_count,    &provenance,
                             base->is_grid, base->dimensions, base->dimension_count, base->growing};
    ort_object_writer objects = {.store = base->store};
    bool published = false;
    ort_dataset_use_updates(base, updates);
    ort_status status = ort_load_patched(base->store, &base->provenance, &provenance, err);
    if (status == ORTHANT_OK) status = ort_dataset_commit(base, &objects, &contents, &published, err);
    ort_dataset_use_updates(base, NULL);
    ort_object_writer_close(&objects, published);
    ort_buffer_free(&provenance);
    return status;
}
