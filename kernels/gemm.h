/* A matrix product on its way from the checks to the kernels. */
#ifndef KERNELS_GEMM_H
#define KERNELS_GEMM_H

#include "routine.h"

/*
 * a or b. Its element (x, p) is at offset + x * x_stride + p * p_stride, where p runs along k, and
 * x along the `width` rows of a or columns of b.
 */
struct operand {
    cl_mem buffer;
    cl_ulong offset, x_stride, p_stride;
    cl_uint width;
    cl_ulong member_stride; /* in a batch */
};

struct job {
    const struct scalar *scalar;
    struct operand a, b;
    cl_uint k, members;
    double alpha, beta;
    cl_mem c;
    cl_ulong c_offset, ldc, c_stride;
    cl_uint share; /* of k, for each part of the product; 0: all of it */
    bool turned;   /* the kernel computes its transpose, which suits it better */
};

static inline bool along_k(struct operand operand)
{
    return operand.p_stride == 1;
}

/* The operands and c as the kernel takes them. */
static inline struct operand first_of(const struct job *job)
{
    return job->turned ? job->b : job->a;
}

static inline struct operand second_of(const struct job *job)
{
    return job->turned ? job->a : job->b;
}

static inline cl_ulong4 place_of_c(const struct job *job)
{
    return (cl_ulong4){
        {job->c_offset, job->turned ? 1 : job->ldc, job->turned ? job->ldc : 1, job->c_stride}};
}

/* An argument of the job's type. */
static inline oclap_arg number(const struct job *job, const double *wide, const float *narrow)
{
    return job->scalar->bytes == sizeof *wide ? oclap_arg_of(OCLAP_DOUBLE, sizeof *wide, wide)
                                              : oclap_arg_of(OCLAP_FLOAT, sizeof *narrow, narrow);
}
#define NUMBER(job, value) number(job, &(double){value}, &(float){(float)(value)})

static inline size_t shares_of(const struct job *job)
{
    return job->share ? divide_up(job->k, job->share) : 1;
}

typedef int block_runner(struct library *library, const oclap_variant *variant,
                         const struct job *job);

/* ---- gemm.c ---- */

/* Runs the product in blocks whose packed operands take at most 256 MiB each. */
int in_blocks(struct library *library, const oclap_variant *variant, const struct job *job,
              block_runner *run);

/* Runs a job whose k may be divided: `run` then writes each part to scratch memory, to be added. */
int in_parts(struct library *library, const oclap_variant *variant, const struct job *job,
             block_runner *run);

/* ---- gemm_cpu.c, gemm_packed.c and gemm_direct.c ---- */

int multiply_on_cpu(struct library *library, const struct job *job);

bool needs_packing(struct operand from, size_t k, size_t tile, size_t tile_k);

/* These return false, having enqueued nothing, where the device cannot run their kernels. */
bool multiply_packed(struct library *library, const struct job *job, bool large, bool tensor_cores);
bool multiply_direct(struct library *library, const struct job *job, size_t tile);

/* A shape of the direct kernel, for floats. The product's longer side runs along its m. */
struct tile {
    unsigned m, n, k, item_m, item_n;
    unsigned at_once;  /* groups on a compute unit */
    double efficiency; /* the share of a compute unit's arithmetic that it reaches */
};

static inline bool is_turned(const struct job *job, const struct tile *tile)
{
    return tile->m != tile->n && job->a.width < job->b.width;
}

extern const struct tile tiles[];
extern const size_t tile_count;

/* The tile for the job's type on this device. `k` is 0 if it does not fit. */
struct tile fitted(const struct library *library, const struct job *job, size_t tile);

/* ---- gemm_plan.c ---- */

struct plan {
    enum { DIRECT, PACKED_SMALL, PACKED_LARGE } method;
    size_t tile;
    cl_uint share;
};

/* The way that a model of the GPU takes to be the fastest. */
struct plan gemm_plan(const struct library *library, const struct job *job);

/* The most elements that the parts of a divided product may have. */
enum { MOST_PART_ELEMENTS = 1 << 24 };

#endif
