/*
 * Memory that is known by its address: SVM, Arm's older form of it, and Intel's USM. Each function
 * here records a call of `real`, which has the parameters that follow it.
 */
#ifndef RECORD_CALLS_SVM_H
#define RECORD_CALLS_SVM_H

#include "profiler/record/calls/enqueue.h"

void *svm_allocate(void *real, cl_context context, cl_svm_mem_flags flags, size_t size,
                   cl_uint alignment);
void *svm_allocate_with(void *real, cl_context context, const void *properties, cl_uint type,
                        size_t size, cl_int *error);
void svm_free(void *real, cl_context context, void *block);
cl_int svm_free_with(void *real, cl_context context, const void *properties, cl_bitfield flags,
                     void *block);

typedef void CL_CALLBACK free_callback(cl_command_queue, cl_uint, void **, void *);
cl_int svm_enqueue_free(void *real, cl_command_queue queue, cl_uint count, void **blocks,
                        free_callback *callback, void *data, WAITS_AND_EVENT);

#define USM_PARAMETERS const void *properties, size_t size, cl_uint alignment, cl_int *error
#define USM_ARGUMENTS properties, size, alignment, error
void *usm_allocate_on_host(void *real, cl_context context, USM_PARAMETERS);
void *usm_allocate_on_device(void *real, cl_context context, cl_device_id device, USM_PARAMETERS);
void *usm_allocate_shared(void *real, cl_context context, cl_device_id device, USM_PARAMETERS);
cl_int usm_free(void *real, cl_context context, void *block);
cl_int usm_free_blocking(void *real, cl_context context, void *block);

#endif
