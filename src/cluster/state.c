#include "cluster/state.h"

#include "base/threads.h"
#include "cluster/link.h"
#include "dataset/head.h"

ort_status ort_cluster_open(const char *state, ort_cluster *out, ort_error *err) {
    ORTHANT_TRY(ort_store_open(state, ORTHANT_STORE_WRITE | ORTHANT_STORE_UNCACHED, &out->store, err));
    return ort_record_load(out->store, ORTHANT_CLUSTER_KEY, &out->record, err);
}

ort_status ort_cluster_require(const ort_cluster *cluster, ort_error *err) {
    if (cluster->record.fields) return ORTHANT_OK;
    return ort_fail(err, ORTHANT_NOT_FOUND, "no cluster runs at '%s'; 'orthant cluster start' starts one",
                    cluster->store->location);
}

void ort_cluster_close(ort_cluster *cluster) {
    ort_record_free(&cluster->record);
    ort_store_close(cluster->store);
    cluster->store = NULL;
}

/* `out` may be NULL. */
static ort_status ask(const char *command, json_t *record, json_t **out, ort_error *err) {
    ort_link link = {0};
    ort_status status = ort_link_open(&link, command, record, err);
    if (status == ORTHANT_OK) status = ort_link_receive(&link, err);
    if (status == ORTHANT_OK && out) *out = json_incref(link.message);
    ort_link_close(&link);
    return status;
}

ort_status ort_cluster_status(const ort_cluster *cluster, json_t **out, ort_error *err) {
    ORTHANT_TRY(ort_cluster_require(cluster, err));
    return ask("status", cluster->record.fields, out, err);
}

/* Fails if the location holds a dataset or a running cluster. A cluster whose scheduler has died may be replaced. */
static ort_status check_vacant(const ort_cluster *cluster, ort_error *err) {
    ort_store *store = cluster->store;
    uint64_t size;
    ort_status status = store->calls->get_size(store, ORTHANT_HEAD_KEY, &size, err);
    if (status == ORTHANT_OK)
        return ort_fail(err, ORTHANT_INVALID, "'%s' is a dataset; a cluster's state needs a location of its own",
                        store->location);
    if (status != ORTHANT_NOT_FOUND) return status;
    if (!cluster->record.fields) return ORTHANT_OK;
    status = ask("status", cluster->record.fields, NULL, err);
    if (status == ORTHANT_OK) return ort_fail(err, ORTHANT_CONFLICT, "a cluster runs at '%s' already", store->location);
    return status == ORTHANT_UNAVAILABLE ? ORTHANT_OK : status;
}

/* The child takes back what it has started unless it hears that the record is stored. */
static ort_status start(ort_cluster *cluster, ort_link *link, json_t *settings, ort_error *err) {
    ORTHANT_TRY(ort_link_open(link, "start", settings, err));
    ORTHANT_TRY(ort_link_receive(link, err));
    json_decref(cluster->record.fields);
    cluster->record.fields = json_incref(link->message);
    ort_status status = ort_record_swap(cluster->store, ORTHANT_CLUSTER_KEY, &cluster->record, err);
    if (status == ORTHANT_CONFLICT)
        return ort_fail(err, status, "another cluster has been started at '%s' meanwhile", cluster->store->location);
    ORTHANT_TRY(status);
    ORTHANT_TRY(ort_link_send(link, json_object(), NULL, err));
    return ort_link_receive(link, err);
}

ort_status ort_cluster_start(ort_cluster *cluster, json_t *settings, json_t **out, ort_error *err) {
    ORTHANT_TRY(check_vacant(cluster, err));
    ort_link link = {0};
    ort_status status = start(cluster, &link, settings, err);
    if (status == ORTHANT_OK) *out = json_incref(link.message);
    ort_link_close(&link);
    return status;
}

ort_status ort_cluster_join(const ort_cluster *cluster, int threads, const char *interface, ort_error *err) {
    ORTHANT_TRY(ort_cluster_require(cluster, err));
    json_t *own = json_pack("{siss*}", "threads", threads, "interface", interface);
    ort_status status =
        json_object_update_missing(own, cluster->record.fields) ? ort_no_memory(err) : ask("join", own, NULL, err);
    json_decref(own);
    return status == ORTHANT_INTERRUPTED ? ORTHANT_OK : status;
}

ort_status ort_cluster_stop(ort_cluster *cluster, ort_error *err) {
    ORTHANT_TRY(ort_cluster_require(cluster, err));
    ORTHANT_TRY(ask("stop", cluster->record.fields, NULL, err));
    return cluster->store->calls->remove(cluster->store, ORTHANT_CLUSTER_KEY, err);
}
