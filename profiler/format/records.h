/*
 * Every record on disk: X(name, tag, its fields in order). A record is a tag, a length and a list
 * of numbers, with zeros at the end left out. Tags never change, and fields are added only at the
 * ends. docs/format.md gives their meanings, and a test keeps that page in step with this table.
 */
#ifndef FORMAT_RECORDS_H
#define FORMAT_RECORDS_H

/* clang-format off */

/* Each starts with its id, which is not listed. Ids count from 1, and 0 stands for none. */
#define DICTIONARY_RECORDS(X)                                                                      \
    X(STRING, 1, STRING_BYTES /* raw, to the end */)                                               \
    X(PROCESS, 2, PROCESS_PID, PROCESS_PROGRAM, PROCESS_HOST, PROCESS_RANK_PLUS_1, PROCESS_RUN,    \
      PROCESS_STACKS, PROCESS_AUDIT, PROCESS_BUDGET_PPM, PROCESS_SOURCES, PROCESS_FIELDS)          \
    X(ATTACHED, 3, ATTACHED_FIELDS)                                                                \
    X(DEVICE, 4, DEVICE_HANDLE, DEVICE_NAME, DEVICE_PLATFORM, DEVICE_DRIVER, DEVICE_ORDINAL,       \
      DEVICE_IS_PART, DEVICE_TYPE, DEVICE_UNITS, DEVICE_MAX_GROUP, DEVICE_FIELDS)                  \
    X(REGION, 5, REGION_PARENT, REGION_NAME, REGION_LEVEL, REGION_FIELDS)                          \
    X(MODULE, 6, MODULE_PATH, MODULE_BUILD_ID, MODULE_FIELDS)                                      \
    X(LOCATION, 7, LOCATION_MODULE, LOCATION_ADDRESS, LOCATION_SCRIPT_FUNCTION, LOCATION_OWN,      \
      LOCATION_FILE, LOCATION_LINE, LOCATION_FIELDS)                                               \
    X(STACK, 8, STACK_LOCATIONS /* to the end */)                                                  \
    X(TEXT, 9, TEXT_HASH, TEXT_LENGTH, TEXT_OFFSET, TEXT_PIECE, TEXT_FIELDS)                       \
    X(PROGRAM, 10, PROGRAM_CODE, PROGRAM_OPTIONS, PROGRAM_FORM, PROGRAM_SOURCE, PROGRAM_HEADERS,   \
      PROGRAM_FIELDS)                                                                              \
    X(KERNEL, 11, KERNEL_NAME, KERNEL_PROGRAM, KERNEL_PARAMETERS /* to the end */)                 \
    X(GAP, 12, GAP_KIND, GAP_TEXT, GAP_FIELDS)                                                     \
    X(HEADERS, 13, HEADERS_KEY, HEADERS_VERSION, HEADERS_EARLIER, HEADERS_PART, HEADERS_FIELDS)

/* From tag 35 on, known or not, each starts with a time, which follows the chunk's previous one. */
#define THREAD_RECORDS(X)                                                                          \
    X(THREAD, 32, THREAD_TID, THREAD_NAME, THREAD_NEXT_COMMAND, THREAD_REGION, THREAD_DEPTH,       \
      THREAD_FIELDS)                                                                               \
    X(OPERANDS, 31, OPERANDS_SITE, OPERANDS_LIST /* to the end */)                                 \
    X(SITE, 33, SITE_SLOT, SITE_GROUP_MULTIPLE, SITE_OP, SITE_NAME, SITE_QUEUE, SITE_DEVICE,       \
      SITE_FLAGS, SITE_REGION, SITE_STACK, SITE_DIMENSIONS, SITE_GLOBAL,                           \
      SITE_LOCAL = SITE_GLOBAL + 3, SITE_BYTES = SITE_LOCAL + 3, SITE_KERNEL, SITE_CONTEXT,        \
      SITE_FIELDS)                                                                                 \
    X(WAITS, 34, WAITS_EVENTS /* to the end */)                                                    \
    X(COMMAND, 35, FIELD_TIME, COMMAND_SLOT, COMMAND_CALL_NS, COMMAND_SAMPLING,                    \
      COMMAND_EVENT_PLUS_1, COMMAND_HASH, COMMAND_FIELDS)                                          \
    X(CALL, 36, HOST_NS = 1, HOST_TYPE, HOST_NAME, HOST_SUBJECT, HOST_REGION, HOST_STACK,          \
      HOST_BYTES, HOST_FLAGS, HOST_IS_VIEW, HOST_HASH, HOST_STATUS, HOST_CONTEXT, HOST_FETCHES,    \
      HOST_FIELDS)                                                                                 \
    X(ENTER, 37, SPAN_REGION = 1, SPAN_FIELDS)                                                     \
    X(LEAVE, 38, LEAVE_FIELDS = 1)                                                                 \
    X(MARK, 39, MOMENT_TYPE = 1, MOMENT_NAME, MOMENT_VALUE, MOMENT_FIELDS)                         \
    X(RENAME, 40, NOTE_HANDLE = 1, NOTE_NAME, NOTE_FIELDS)                                         \
    X(USER_EVENT, 41, USER_EVENT_FIELDS = NOTE_NAME)                                               \
    X(NAME_MEMORY, 42, NAME_MEMORY_FIELDS = NOTE_FIELDS)                                           \
    X(RETAIN_MEMORY, 43, RETAIN_MEMORY_FIELDS = NOTE_NAME)                                         \
    X(FREE_MEMORY, 44, FREE_MEMORY_FIELDS = NOTE_NAME)                                             \
    X(COMMAND_BEGUN, 45, COMMAND_BEGUN_FIELDS = COMMAND_FIELDS)                                    \
    X(CALL_BEGUN, 46, CALL_BEGUN_FIELDS = HOST_FIELDS)                                             \
    X(REFUSED, 47, REFUSED_NAME = 1, REFUSED_STATUS, REFUSED_FIELDS)                               \
    X(SIGNAL, 48, SIGNALLED_TYPE = 1, SIGNALLED_EVENT, SIGNALLED_FAILED, SIGNALLED_MISSES,         \
      SIGNALLED_SINCE_FIRST, SIGNALLED_SINCE_LAST, SIGNALLED_REGION, SIGNALLED_STACK,              \
      SIGNALLED_FIELDS)                                                                            \
    X(SAMPLE, 49, SAMPLE_NS = 1, SAMPLE_STATE, SAMPLE_AGE, SAMPLE_STACK, SAMPLE_AWAY_NS,           \
      SAMPLE_FIELDS)

#define OUTCOME_RECORDS(X)                                                                         \
    X(TIMES, 64, TIMES_QUEUED, TIMES_SUBMIT, TIMES_START, TIMES_END, TIMES_COMMAND, TIMES_STREAM,  \
      TIMES_FIELDS)                                                                                \
    X(UNTIMED, 65, UNTIMED_FIELDS = TIMES_FIELDS)                                                  \
    X(FAILED, 66, FAILED_FIELDS = TIMES_FIELDS)                                                    \
    X(COST, 67, COST_TIME, COST_NS, COST_FIELDS)                                                   \
    X(END, 68, END_NS, END_LEAKS_KNOWN, END_LEAKED /* one for each enum trace_object */)

/* These start with a time too. */
#define MEMORY_RECORDS(X)                                                                          \
    X(CREATED, 80, CREATED_ID = 1, CREATED_KIND, CREATED_BYTES, CREATED_FLAGS, CREATED_CONTEXT,    \
      CREATED_TID, CREATED_STACK, CREATED_REGION, CREATED_PARENT, CREATED_OFFSET, CREATED_NAME,    \
      CREATED_STATE, CREATED_FIELDS)                                                               \
    X(NAMED, 81, CHANGE_ID = 1, CHANGE_NAME, CHANGE_FIELDS)                                        \
    X(RELEASED, 82, RELEASED_FIELDS = CHANGE_NAME)                                                 \
    X(FREED, 83, FREED_FIELDS = CHANGE_NAME)                                                       \
    X(CENSUS, 84, CENSUS_COUNT = 1, CENSUS_FIELDS)

/* The writer's own. */
#define HEADER_RECORDS(X)                                                                          \
    X(CONTENTS, 96, CONTENTS_KEY, CONTENTS_HASH, CONTENTS_FIELDS)

#define RECORDS(X)                                                                                 \
    DICTIONARY_RECORDS(X) THREAD_RECORDS(X) OUTCOME_RECORDS(X) MEMORY_RECORDS(X) HEADER_RECORDS(X)
/* clang-format on */

enum record_tag {
#define X(name, tag, ...) RECORD_##name = (tag),
    RECORDS(X)
#undef X
};

#define X(name, tag, ...) enum { __VA_ARGS__ };
RECORDS(X)
#undef X

/* Where format 2 has a site's kernel and context, format 1 has handles and an offset. */
enum { SITE_1_MEMORY = SITE_KERNEL, SITE_1_SOURCE, SITE_1_OFFSET, SITE_1_FIELDS };

/* The bits of SITE_FLAGS. */
enum {
    SITE_OUT_OF_ORDER = 1,
    SITE_BLOCKING = 2,
    SITE_TRACKED = 4,
    SITE_NO_EVENT = 8,
    SITE_ENDED = 16,
    SITE_INCOMPLETE = 32, /* it may touch memory that is not among its operands */
    SITE_FLAG_ADDED = 64, /* the program did not ask for profiling on its queue */
};

/* The bits of CREATED_STATE. */
enum { CREATED_VIEW = 1, CREATED_RELEASED = 2 };

enum parameter { PARAMETER_UNDESCRIBED, PARAMETER_VALUE, PARAMETER_READ_ONLY, PARAMETER_WRITABLE };

/*
 * A launch has one operand for each argument, which is a memory. Any other command has these, and
 * a range that ends where the site's bytes do has an extent of 0.
 */
enum {
    OPERAND_TARGET,
    OPERAND_SOURCE,
    OPERAND_TARGET_OFFSET,
    OPERAND_SOURCE_OFFSET,
    OPERAND_TARGET_EXTENT,
    OPERAND_SOURCE_EXTENT,
    OPERAND_MAP_WRITES,
    TRANSFER_OPERANDS
};

enum { MAX_OPERANDS = 500 };

/* A memory operand is one of these, or the last plus its id's difference from the one before. */
enum { OPERAND_NO_MEMORY, OPERAND_UNKNOWN_MEMORY, OPERAND_MEMORY };

/* What the recorder knows that it missed. The text is a function's name, a version or a reason. */
enum { GAP_UNKNOWN_ENQUEUE, GAP_UNKNOWN_PYTHON, GAP_NO_SAMPLES };

#endif
