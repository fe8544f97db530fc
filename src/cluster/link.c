#include "cluster/link.h"

#include <poll.h>
#include <pthread.h>
#include <string.h>
#include <unistd.h>

#include "base/hashset.h"

ort_status ort_link_open(ort_link *link, const char *command, json_t *record, ort_error *err) {
    ORTHANT_TRY(ort_python_start("orthant.cluster", &link->child, err));
    return ort_link_send(link, json_pack("{sssO}", "command", command, "cluster", record), NULL, err);
}

/* If the child has gone, the next message to be received says why. */
ort_status ort_link_send(ort_link *link, json_t *message, const ort_buffer *bytes, ort_error *err) {
    ort_status status =
        ort_message_send(&link->child, message, bytes ? bytes->bytes : NULL, bytes ? bytes->size : 0, err);
    return status == ORTHANT_NOT_FOUND ? ORTHANT_OK : status;
}

bool ort_link_has_news(const ort_link *link, int milliseconds) {
    return poll(&(struct pollfd){.fd = link->child.socket, .events = POLLIN}, 1, milliseconds) > 0;
}

ort_status ort_link_receive(ort_link *link, ort_error *err) {
    uint64_t size;
    ort_status status = ort_message_receive(&link->child, &link->message, &size, err);
    if (status == ORTHANT_OK)
        status = ort_python_receive(link->child.socket, ort_buffer_reset(&link->bytes, size), size, err);
    if (status == ORTHANT_NOT_FOUND) {
        ORTHANT_TRY(ort_python_finish(&link->child, err));
        return ort_fail(err, ORTHANT_IO, "the Python that speaks to Dask ended early");
    }
    ORTHANT_TRY(status);
    return ort_message_failure(link->message, err);
}

void ort_link_close(ort_link *link) {
    ort_python_stop(&link->child);
    json_decref(link->message);
    ort_buffer_free(&link->bytes);
    *link = (ort_link){0};
}

/* The child ends with this process, since its input does. */
static struct {
    pthread_mutex_t lock;
    ort_python child;
    uint64_t owner;
    pid_t parent; /* a forked process must leave it alone */
} kept = {PTHREAD_MUTEX_INITIALIZER};

static uint64_t owner_of(const json_t *record) {
    const char *id = ort_text_in(record, "id");
    return ort_hash_bytes(id, strlen(id));
}

static uint64_t exchange(ort_python *child, uint64_t owner) {
    pthread_mutex_lock(&kept.lock);
    ort_python before = kept.parent == getpid() ? kept.child : (ort_python){0};
    uint64_t its_owner = kept.owner;
    kept.child = *child, kept.owner = owner, kept.parent = getpid();
    pthread_mutex_unlock(&kept.lock);
    *child = before;
    return its_owner;
}

ort_status ort_relay_take(ort_link *link, json_t *record, ort_error *err) {
    if (exchange(&link->child, 0) == owner_of(record) && link->child.pid && !ort_link_has_news(link, 0))
        return ORTHANT_OK;
    ort_link_close(link);
    return ort_link_open(link, "relay", record, err);
}

void ort_relay_keep(ort_link *link, const json_t *record) {
    exchange(&link->child, owner_of(record));
    ort_link_close(link);
}
