#include "cluster/readers.h"

#include <malloc.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "base/caller.h"
#include "write/grid_writer/hosted.h"

struct ort_cluster_readers {
    int threads;
    pthread_mutex_t lock;
    ort_buffer idle; /* of ort_python */
    char python[];
};

ort_status ort_private_readers_open(const char *python, size_t threads, ort_cluster_readers **out, ort_error *err) {
    size_t size = strlen(python) + 1;
    if (!(*out = malloc(sizeof **out + size))) return ort_no_memory(err);
    **out = (ort_cluster_readers){(int)threads, PTHREAD_MUTEX_INITIALIZER};
    memcpy((*out)->python, python, size);
    return ORTHANT_OK;
}

static ort_python take_child(ort_cluster_readers *self) {
    ort_python child = {0};
    pthread_mutex_lock(&self->lock);
    if (self->idle.size) memcpy(&child, self->idle.bytes + (self->idle.size -= sizeof child), sizeof child);
    pthread_mutex_unlock(&self->lock);
    return child;
}

static bool keep_child(ort_cluster_readers *self, ort_python child) {
    pthread_mutex_lock(&self->lock);
    ort_python *place = ort_buffer_extend(&self->idle, sizeof child);
    if (place) *place = child;
    pthread_mutex_unlock(&self->lock);
    return place;
}

void ort_private_readers_close(ort_cluster_readers *self) {
    if (!self) return;
    for (ort_python child; (child = take_child(self)).pid;) ort_python_stop(&child);
    ort_buffer_free(&self->idle);
    free(self);
}

ort_status ort_cluster_readers_encode(ort_cluster_readers *self, const ort_request *request, size_t task,
                                      ort_buffer *out, ort_error *err) {
    /* Left to itself, glibc keeps freed slabs in the arena of each thread that ever ran a task. */
    mallopt(M_MMAP_THRESHOLD, 4 << 20);
    mallopt(M_TOP_PAD, 4 << 20);
    ort_python child = take_child(self);
    ort_caller caller = {.python = self->python}, *before = ort_caller_swap(&caller);
    ort_status status =
        ort_hosted_encode(request->orders, task, (ort_recipe_means){request->dataset, &child, self->threads}, out, err);
    ort_caller_swap(before);
    /* After a failure it may be halfway through an answer. */
    if (status != ORTHANT_OK || !child.pid || !keep_child(self, child)) ort_python_stop(&child);
    return status;
}
