/* python_events.h: reads ROOT, Parquet and Arrow files, in any mixture, through one child Python for all of them. */
#pragma once

#include "formats/event_source.h"

ort_event_opener ort_python_events_open;
