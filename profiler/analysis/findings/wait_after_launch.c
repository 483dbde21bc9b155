/* The host waits after launches, though their queue or their events could keep the order. */
#include "base/hash.h"
#include "profiler/analysis/findings/checks.h"

/* A place's flags. */
enum { SEEN = 1, FIRST_EXPOSES = 2, EXPOSES = 4, ORDERS = 8 };

/* The launch that a clFinish or a clWaitForEvents is for, if another command follows. */
static uint32_t launch_before(const struct review *review, const struct host_wait *wait)
{
    const struct trace *trace = review->trace;
    if (wait->call == TRACE_NONE || trace->calls.at[wait->call].type == CALL_BLOCKING ||
        wait->awaited == TRACE_NONE || wait->awaited + 1 >= review->end_command)
        return TRACE_NONE;
    return kind_of(site_of(trace, wait->awaited)) == KIND_KERNEL &&
                   trace->commands.at[wait->awaited + 1].enqueued >= wait->end
               ? wait->awaited
               : TRACE_NONE;
}

/* A remedy is applied to a place in the program, and so to every wait that is made there. */
static struct entry *place_of(const struct review *review, struct ledger *ledger,
                              const struct host_wait *wait)
{
    const struct trace_call *call = &review->trace->calls.at[wait->call];
    uint32_t key[] = {call->type, call->region, call->stack, cell_of(review, wait->awaited)};
    return ledger_entry(ledger, hash_bytes(key, sizeof key, 0));
}

void find_wait_after_launch(struct review *review)
{
    const struct host_wait *waits = review->graph->waits.at;
    if (review->analysis->no_timeline)
        return;
    struct ledger ledger = ledger_new(review, review->end_wait - review->first_wait);
    for (size_t i = review->first_wait; i < review->end_wait; i++) {
        if (launch_before(review, &waits[i]) == TRACE_NONE)
            continue;
        struct entry *place = place_of(review, &ledger, &waits[i]);
        if (wait_role(review, i) == WAIT_EXPOSES)
            place->flags |= place->flags & SEEN ? EXPOSES : FIRST_EXPOSES;
        place->flags |= SEEN;
    }
    struct change change = {.dropped_waits = PER_WAIT(review, bool)};
    for (size_t i = review->first_wait; ledger.count && i < review->end_wait; i++) {
        if (launch_before(review, &waits[i]) == TRACE_NONE || wait_role(review, i) < WAIT_SPARE)
            continue;
        struct entry *place = place_of(review, &ledger, &waits[i]);
        if (place->flags & EXPOSES)
            continue;
        change.dropped_waits[i - review->first_wait] = true;
        place->flags |= wait_role(review, i) == WAIT_ORDERS ? ORDERS : 0;
        place->stack = review->trace->calls.at[waits[i].call].stack;
        ledger_add(place, i, 0, 0);
    }
    struct entry sum;
    const struct entry *worst = ledger_worst(&ledger, &sum);
    int64_t saving = sum.count >= 20 ? predict(review, &change, 0) : 0;
    if (!worst || !matters(review, (double)saving, 0.02))
        return;
    const struct host_wait *example = &waits[worst->example];
    offer(
        review,
        (struct finding){
            .id = "wait-after-launch",
            .message = say(review->scratch,
                           "The host waits with %s after a launch %s times, such as %s. Each "
                           "wait empties the queue, and costs %s.",
                           review->trace->calls.at[example->call].name, show_count(sum.count).text,
                           say_command(review, example->awaited),
                           show_time((double)saving / (double)sum.count).text),
            .remedy = say(
                review->scratch,
                "Enqueue the commands back to back%s, and wait only before the host needs a "
                "result%s.%s If the waits are there to time them, read their events after that.",
                sum.flags & FIRST_EXPOSES ? " once the transfers before them have been waited for"
                                          : "",
                sum.flags & ORDERS
                    ? ". Where their queues do not order them, put each one's event in "
                      "the next one's wait list, and call clFlush where the wait was"
                    : "; their in-order queue keeps them in order",
                say_other_lines(review, &ledger, worst)),
            .saving_ns = saving,
            .evidence = {.figures = {{"waits", (int64_t)sum.count}},
                         .commands = {example->awaited, example->awaited + 1},
                         .command_count = 2},
            .preconditions =
                {sum.flags & ORDERS
                     ? "One thread enqueues the commands, on one device and context, and where it "
                       "changes queues nothing else comes between them."
                     : "One thread enqueues the commands, on one in-order queue, and no "
                       "other queue gets a command before the next wait.",
                 "No command that the waits cover uses the host's memory, or SVM that is freed "
                 "next."}},
        example->call);
}
