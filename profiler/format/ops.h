/* The kinds of command and of host call. Their numbers are stored, so add only at the ends. */
#ifndef FORMAT_OPS_H
#define FORMAT_OPS_H

/* X(id, default name, kind, direction) */
#define TRACE_OPS(X)                                                \
    X(UNKNOWN, "command", OTHER, NONE)                              \
    X(KERNEL, "kernel", KERNEL, NONE)                               \
    X(NATIVE_KERNEL, "native kernel", KERNEL, NONE)                 \
    X(READ_BUFFER, "read buffer", TRANSFER, TO_HOST)                \
    X(WRITE_BUFFER, "write buffer", TRANSFER, TO_DEVICE)            \
    X(COPY_BUFFER, "copy buffer", TRANSFER, ON_DEVICE)              \
    X(FILL_BUFFER, "fill buffer", TRANSFER, ON_DEVICE)              \
    X(READ_RECT, "read rectangle", TRANSFER, TO_HOST)               \
    X(WRITE_RECT, "write rectangle", TRANSFER, TO_DEVICE)           \
    X(COPY_RECT, "copy rectangle", TRANSFER, ON_DEVICE)             \
    X(READ_IMAGE, "read image", TRANSFER, TO_HOST)                  \
    X(WRITE_IMAGE, "write image", TRANSFER, TO_DEVICE)              \
    X(COPY_IMAGE, "copy image", TRANSFER, ON_DEVICE)                \
    X(FILL_IMAGE, "fill image", TRANSFER, ON_DEVICE)                \
    X(IMAGE_TO_BUFFER, "copy image to buffer", TRANSFER, ON_DEVICE) \
    X(BUFFER_TO_IMAGE, "copy buffer to image", TRANSFER, ON_DEVICE) \
    X(MAP_BUFFER, "map buffer", TRANSFER, MAPPING)                  \
    X(MAP_IMAGE, "map image", TRANSFER, MAPPING)                    \
    X(UNMAP, "unmap", TRANSFER, MAPPING)                            \
    X(SVM_COPY, "copy SVM", TRANSFER, NONE)                         \
    X(SVM_FILL, "fill SVM", TRANSFER, ON_DEVICE)                    \
    X(SVM_MAP, "map SVM", TRANSFER, MAPPING)                        \
    X(SVM_UNMAP, "unmap SVM", TRANSFER, MAPPING)                    \
    X(SVM_FREE, "free SVM", OTHER, NONE)                            \
    X(SVM_MIGRATE, "migrate SVM", OTHER, NONE)                      \
    X(MIGRATE, "migrate", OTHER, NONE)                              \
    X(MARKER, "marker", OTHER, NONE)                                \
    X(BARRIER, "barrier", OTHER, NONE)                              \
    X(ACQUIRE, "acquire shared objects", OTHER, NONE)               \
    X(RELEASE, "release shared objects", OTHER, NONE)               \
    X(COMMAND_BUFFER, "command buffer", OTHER, NONE)                \
    X(SVM_WRITE, "write SVM", TRANSFER, TO_DEVICE)                  \
    X(SVM_READ, "read SVM", TRANSFER, TO_HOST)                      \
    X(SVM_MOVE, "copy within SVM", TRANSFER, ON_DEVICE)             \
    X(WRITE_PIPE, "write host pipe", TRANSFER, TO_DEVICE)           \
    X(READ_PIPE, "read host pipe", TRANSFER, TO_HOST)               \
    X(MIPMAP, "generate mipmap", OTHER, NONE)

enum trace_op {
#define X(id, name, kind, direction) OP_##id,
    TRACE_OPS(X)
#undef X
        OP_COUNT
};

enum trace_kind { KIND_KERNEL, KIND_TRANSFER, KIND_OTHER };

/* A mapping may move its bytes or only hand over a pointer, so it has no bandwidth. */
enum trace_direction { DIR_NONE, DIR_TO_DEVICE, DIR_TO_HOST, DIR_ON_DEVICE, DIR_MAPPING };

struct trace_op_info {
    const char *name;
    enum trace_kind kind;
    enum trace_direction direction;
};

static inline const struct trace_op_info *trace_op_info(enum trace_op op)
{
    static const struct trace_op_info table[] = {
#define X(id, name, kind, direction) {name, KIND_##kind, DIR_##direction},
        TRACE_OPS(X)
#undef X
    };
    return &table[op < OP_COUNT ? op : OP_UNKNOWN];
}

enum trace_call_type {
    CALL_BLOCKING, /* a blocking enqueue */
    CALL_FINISH,   /* clFinish */
    CALL_WAIT,     /* clWaitForEvents */
    CALL_BUILD,    /* building, compiling or linking a program, or getting its binary */
    CALL_ALLOCATE, /* creating a buffer, an image, a pipe or shared virtual memory */
    CALL_RELEASE,  /* releasing one */
    CALL_SETUP,    /* finding platforms and devices; creating a context, a queue or a program */
    CALL_AUDIT,    /* our own hashing of an upload */
    CALL_POLL,     /* never stored: the analysis makes it of a signal, which is its subject */
    CALL_COUNT
};

enum trace_program_form {
    FORM_UNKNOWN,
    FORM_SOURCE,
    FORM_BINARY,
    FORM_IL,
    FORM_BUILT_IN,
    FORM_LINKED,
    FORM_COUNT
};

enum trace_memory_kind {
    MEMORY_UNKNOWN,
    MEMORY_BUFFER,
    MEMORY_IMAGE,
    MEMORY_PIPE,
    MEMORY_SVM,
    MEMORY_USM_DEVICE,
    MEMORY_USM_SHARED,
    MEMORY_USM_HOST, /* takes no room on a device */
    MEMORY_KIND_COUNT
};

enum trace_access_mode {
    ACCESS_MAY_WRITE, /* and may read: a parameter that nothing forbids it, or a writable mapping */
    ACCESS_READ,      /* it does not write */
    ACCESS_WRITE,     /* it writes and does not read: the target of a transfer */
};

enum trace_signal_type {
    SIGNAL_POLLED,       /* the thread asked about an event, and learnt that it had ended */
    SIGNAL_CALLBACK,     /* the thread entered the program's callback for an event's end */
    SIGNAL_CALLBACK_END, /* and left it. What the thread did in between, the callback did. */
    SIGNAL_SET,          /* the thread set a user event */
    SIGNAL_TYPE_COUNT
};

/* The recorder does not look into a thread's shorter absences from OpenCL. */
enum { LONG_ABSENCE_NS = 100000 };

enum trace_thread_state {
    THREAD_RUNNING,
    THREAD_SLEEPING, /* in a sleep, or waiting for a lock or another thread */
    THREAD_IN_IO,    /* waiting for a disk, a pipe, a socket or a terminal */
    THREAD_STOPPED,
    THREAD_PREEMPTED,  /* ready to run, with no processor free */
    THREAD_COLLECTING, /* the recorder reads the times of what the thread has waited for */
    THREAD_UNSEEN,     /* running or not: too short for the writer to have seen which */
    THREAD_STATE_COUNT
};

enum trace_mark_type {
    MARK_FRAME,
    MARK_PAUSE,
    MARK_RESUME,
    MARK_NOTE,
    /* Under a budget, every command between these two is timed. */
    MARK_BURST_BEGIN,
    MARK_BURST_END,
    MARK_TYPE_COUNT
};

/* Objects whose references are counted but not listed. */
enum trace_object {
    OBJECT_CONTEXT,
    OBJECT_QUEUE,
    OBJECT_PROGRAM,
    OBJECT_KERNEL,
    OBJECT_EVENT,
    OBJECT_COUNT
};

#endif
