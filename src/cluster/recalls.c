#include "cluster/recalls.h"

#include <stdlib.h>
#include <string.h>

#include "dataset/named.h"
#include "prune/needs.h"
#include "prune/tags/consult.h"
#include "prune/tags/segments.h"

typedef enum phase { UNSEEN, PROBING, HELD_BACK, AWAITED, STAGED, OVER } phase;

typedef struct task {
    phase phase;
    size_t first_pack, pack_count;
} task;

struct ort_job_recalls {
    ort_job *job;
    ort_request request;
    ort_program *program;
    ort_buffer packs; /* pointers: those of each task in turn */
    bool has_begun;
    task tasks[];
};

static ort_taped *pack_of(const ort_job_recalls *self, const task *of, size_t i) {
    return ((ort_taped **)self->packs.bytes)[of->first_pack + i];
}

/* Whether an index is worth using depends on the box, so this must choose as the task's node will. */
static ort_status add_with_indexes(const ort_request *request, const ort_box *box, ort_needs *needs, ort_error *err) {
    ort_findings findings = {0};
    needs->findings = &findings;
    ort_status status = ort_consult_tags(request->dataset, needs->program, &findings, box, err);
    if (status == ORTHANT_OK) status = ort_needs_add_survivors(needs, box, true, err);
    needs->findings = NULL;
    ort_findings_free(&findings);
    return status;
}

static ort_status has_an_index(ort_dataset *dataset, bool *out, ort_error *err) {
    const ort_named *all;
    size_t count;
    ORTHANT_TRY(ort_named_list(dataset, &all, &count, err));
    for (size_t i = 0; i < count; i++) *out |= strcmp(all[i].kind, ORTHANT_TAG_INDEX_KIND) == 0;
    return ORTHANT_OK;
}

static ort_status find_needs(ort_job_recalls *self, ort_needs *needs, ort_error *err) {
    const ort_request *request = &self->request;
    bool prune = !request->options.no_prune, is_indexed = false;
    if (prune) ORTHANT_TRY(has_an_index(request->dataset, &is_indexed, err));
    for (size_t i = 0; i < self->job->scan.tasks; i++) {
        ort_box box = ort_task_box(&self->job->tasks, i);
        ort_needs_clear(needs);
        if (!ort_job_has_committed(self->job, i))
            ORTHANT_TRY(is_indexed ? add_with_indexes(request, &box, needs, err)
                                   : ort_needs_add_survivors(needs, &box, prune, err));
        self->tasks[i] =
            (task){ort_needs_count(needs) ? UNSEEN : OVER, self->packs.size / sizeof(void *), ort_needs_count(needs)};
        ort_buffer_add(&self->packs, needs->packs.bytes, needs->packs.size);
    }
    return ort_buffer_status(&self->packs, err);
}

static ort_status set_up(ort_job_recalls *self, ort_error *err) {
    ort_request *request = &self->request;
    ORTHANT_TRY(ort_request_open(ort_cursor_over(&self->job->request), request, err));
    ORTHANT_TRY(ort_request_compile(request, &self->program, err));
    ort_needs needs = {self->program};
    ort_status status = find_needs(self, &needs, err);
    ort_needs_free(&needs);
    return status;
}

/* Only a program tells beforehand what it will read. */
ort_status ort_job_recalls_open(ort_job *job, ort_job_recalls **out, ort_error *err) {
    *out = NULL;
    if (!ort_job_is_compiled(job->kind) || !ort_request_meets_tape(ort_cursor_over(&job->request))) return ORTHANT_OK;
    if (!(*out = calloc(1, sizeof **out + job->scan.tasks * sizeof(task)))) return ort_no_memory(err);
    (*out)->job = job;
    return set_up(*out, err);
}

void ort_job_recalls_close(ort_job_recalls *self) {
    if (!self) return;
    if (self->program) self->job->scan.packs_recalled += ort_program_packs_recalled(self->program);
    ort_program_free(self->program);
    ort_request_close(&self->request);
    ort_buffer_free(&self->packs);
    free(self);
}

static void finish(const ort_job_recalls *self, task *own) {
    for (size_t i = 0; (own->phase == AWAITED || own->phase == STAGED) && i < own->pack_count; i++)
        ort_tape_done(pack_of(self, own, i));
    own->phase = OVER;
}

static bool has_arrived(const ort_job_recalls *self, const task *own) {
    for (size_t i = 0; i < own->pack_count; i++)
        if (!ort_tape_is_ready(pack_of(self, own, i))) return false;
    return true;
}

static ort_status recall_held_back(ort_job_recalls *self, ort_error *err) {
    for (task *own = self->tasks; own < self->tasks + self->job->scan.tasks; own++) {
        if (own->phase != HELD_BACK) continue;
        own->phase = AWAITED;
        for (size_t i = 0; i < own->pack_count; i++) ort_tape_want(pack_of(self, own, i));
    }
    return ort_program_start_recalls(self->program, err);
}

ort_status ort_job_recalls_advance(ort_job_recalls *self, const ort_holdings *table,
                                   const ort_placement_demand *demands, size_t horizon, ort_placer *placer,
                                   bool *is_arranged, ort_error *err) {
    if (!self) return ORTHANT_OK;
    size_t probes = 0, held_back = 0;
    for (uint32_t i = 0; i < self->job->scan.tasks; i++) {
        task *own = &self->tasks[i];
        if (i >= horizon || ort_job_has_committed(self->job, i)) finish(self, own);
        if (own->phase == UNSEEN) {
            own->phase = ort_holdings_next(table, demands[i].shard, &(size_t){0}) ? PROBING : HELD_BACK;
            if (own->phase == HELD_BACK) ort_placer_drop(placer, i);
            *is_arranged = false;
        } else if (own->phase == AWAITED && has_arrived(self, own)) {
            own->phase = STAGED;
            ort_placer_return(placer, i);
            *is_arranged = false;
        }
        probes += own->phase == PROBING;
        held_back += own->phase == HELD_BACK;
    }
    if (held_back && (!probes || !self->has_begun)) ORTHANT_TRY(recall_held_back(self, err));
    self->has_begun = true;
    return ort_program_poll_recalls(self->program, err);
}

bool ort_job_recalls_is_probe(const ort_job_recalls *self, size_t number) {
    return self && self->tasks[number].phase == PROBING;
}

bool ort_job_recalls_take_back(ort_job_recalls *self, size_t number) {
    if (!ort_job_recalls_is_probe(self, number)) return false;
    self->tasks[number].phase = HELD_BACK;
    return true;
}

ort_status ort_check_probe(const ort_pass *pass, const ort_box *box, bool prune, ort_error *err) {
    ort_needs needs = {pass->program, &pass->findings};
    ort_status status = ort_needs_add_survivors(&needs, box, prune, err);
    if (status == ORTHANT_OK && ort_needs_count(&needs)) status = ort_fail(err, ORTHANT_UNAVAILABLE, "it needs tape");
    ort_needs_free(&needs);
    return status;
}
