/* meter.h: the progress bar of a command that writes a dataset, and the messages between its redrawings. */
#pragma once

#include "ingest/build.h"

typedef struct ort_meter {
    bool on_terminal, showing;
    double shown_at;
} ort_meter;

/* Sets the options' callbacks. The meter must outlive the build. */
void ort_meter_start(ort_meter *meter, ort_build_options *options);
void ort_meter_clear(ort_meter *meter);
