/*
 * waiting_app HOW has another thread launch three times, learns in some way that all three have
 * ended, and leaves at once without exit handlers.
 */
#include "test/apps/awkward/rig.h"

static struct rig rig;
static cl_command_queue queue;
static cl_event events[3];

static void *enqueue(void *unused)
{
    for (size_t i = 0; i < LENGTH(events); i++)
        launch_after(queue, rig.bump, 0, NULL, &events[i]);
    return unused;
}

static void CL_CALLBACK leave(cl_event event, cl_int status, void *unused)
{
    (void)event, (void)unused;
    _exit(status);
}

static void wait_for_marker(cl_command_queue on, cl_uint count, const cl_event *waits)
{
    cl_event marker;
    OK(clEnqueueMarkerWithWaitList(on, count, waits, &marker));
    OK(clWaitForEvents(1, &marker));
}

int main(int argc, char **argv)
{
    const char *how = argc > 1 ? argv[1] : "";
    const cl_event *last = &events[2];
    pthread_t thread;
    rig = open_rig();
    queue = make_queue(&rig, strstr(how, "unordered") ? CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE : 0);
    EQUAL(pthread_create(&thread, NULL, enqueue, NULL), 0);
    EQUAL(pthread_join(thread, NULL), 0);
    OK(clFlush(queue));
    if (strstr(how, "finish")) {
        OK(clFinish(queue));
    } else if (strstr(how, "event")) {
        OK(clWaitForEvents(1, last));
    } else if (strstr(how, "barrier")) {
        OK(clEnqueueBarrierWithWaitList(queue, 0, NULL, NULL));
        read_counter(queue, rig.counter);
    } else if (strstr(how, "read")) {
        read_counter(queue, rig.counter);
    } else if (strstr(how, "marker")) {
        wait_for_marker(queue, 0, NULL);
    } else if (strstr(how, "other-queue")) {
        wait_for_marker(rig.queue, 1, last);
    } else if (strstr(how, "long-list")) {
        wait_for_marker(rig.queue, 6,
                        (cl_event[]){*events, *events, *events, *events, *events, *last});
    } else if (strstr(how, "reused-list")) {
        cl_event list[] = {*events, *last};
        OK(clEnqueueMarkerWithWaitList(rig.queue, 2, list, &list[1]));
        OK(clWaitForEvents(1, &list[1]));
    } else if (strstr(how, "poll")) {
        while (status_of(*last) != CL_COMPLETE)
            continue;
    } else {
        OK(clSetEventCallback(*last, CL_COMPLETE, leave, NULL));
        sleep_ms(PATIENCE_MS);
        return 1;
    }
    _exit(0);
}
