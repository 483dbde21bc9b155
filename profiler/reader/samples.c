/* Reads what the host's threads did while they stayed away from OpenCL. */
#include "profiler/reader/reader.h"

#include <stdlib.h>

void read_sample(struct reader *reader, const struct track *track)
{
    uint64_t f[SAMPLE_FIELDS];
    cursor_fields(&track->cursor, f, SAMPLE_FIELDS);
    int64_t time = reader->now - at_most(f[SAMPLE_AGE], LONGEST_NS);
    if (time > reader->from && f[SAMPLE_STATE] < THREAD_STATE_COUNT)
        PUSH(reader->trace->samples,
             {time, at_most(f[SAMPLE_NS], time - reader->from), track->thread,
              defined_index(reader, RECORD_STACK, f[SAMPLE_STACK]), f[SAMPLE_STATE],
              at_most(f[SAMPLE_AWAY_NS], LONGEST_NS)});
}

static int by_time(const void *left, const void *right)
{
    const struct trace_sample *a = left, *b = right;
    return a->time != b->time       ? (a->time > b->time) - (a->time < b->time)
           : a->thread != b->thread ? (a->thread > b->thread) - (a->thread < b->thread)
                                    : (int)a->state - (int)b->state;
}

/* A thread writes its samples when it comes back. */
void sort_samples(const struct reader *reader)
{
    const struct trace_process *process = reader->process;
    if (process->sample_count)
        qsort(reader->trace->samples.at + process->first_sample, process->sample_count,
              sizeof *reader->trace->samples.at, by_time);
}
