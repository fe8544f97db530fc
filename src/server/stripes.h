/* stripes.h: serves a stripe (one column's values in a subtree of 64 leaves) decoded, as a NumPy .npy file. */
#pragma once

#include "server/routes.h"

ORTHANT_MUST_USE ort_status ort_stripe_reply(ort_dataset *dataset, const ort_server_request *request, ort_reply *reply,
                                             ort_error *err);
