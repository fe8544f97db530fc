/* node.h: the HTTP server on a cluster node, which serves the ranges cached on its disk to other nodes. */
#pragma once

#include "store/disk/disk.h"

typedef struct ort_node_server ort_node_server;

/* Starts serving on background threads, at any free port, to clients that send `token`. It borrows the disk. */
ORTHANT_MUST_USE ort_status ort_node_server_start(ort_disk *disk, const char *address, const char *token,
                                                  ort_node_server **out, ort_error *err);
/* Returns the URL at which other nodes can reach this server. */
const char *ort_node_server_url(const ort_node_server *server);
void ort_node_server_stop(ort_node_server *server); /* NULL is allowed */
