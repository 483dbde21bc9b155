/* Matrix products on GPUs, straight from their operands. */
#include "gemm.h"

static const char source[] = {
#include "kernels/gemm_direct.cl.inc"
};

/* The last is the one that any GPU can run. */
const struct tile tiles[] = {
    {128, 128, 16, 8, 8, 1, 0.72}, {128, 64, 8, 8, 8, 3, 0.61},  {64, 64, 16, 8, 4, 8, 0.63},
    {64, 64, 8, 8, 4, 4, 0.58},    {128, 32, 16, 8, 4, 4, 0.56}, {128, 32, 32, 4, 4, 2, 0.52},
    {256, 16, 16, 8, 4, 1, 0.48},  {64, 16, 32, 4, 4, 6, 0.40},  {256, 8, 16, 4, 4, 3, 0.30},
    {128, 8, 32, 2, 4, 3, 0.30},   {64, 8, 64, 1, 4, 1, 0.29},   {64, 4, 32, 1, 4, 6, 0.17},
    {16, 16, 32, 2, 2, 16, 0.22},  {32, 32, 16, 4, 4, 8, 0.45},
};
const size_t tile_count = sizeof tiles / sizeof *tiles;

struct tile fitted(const struct library *library, const struct job *job, size_t index)
{
    struct tile tile = tiles[index];
    bool doubles = job->scalar->bytes > sizeof(float);
    tile.k /= doubles ? 2 : 1;
    if (2 * (tile.m + tile.n + 8) * (tile.k + 4) * job->scalar->bytes > library->local_bytes ||
        tile.m / tile.item_m * (tile.n / tile.item_n) > library->most_items ||
        (doubles && tile.item_m * tile.item_n > 32))
        tile.k = 0;
    return tile;
}

static cl_ulong4 place_of(struct operand o)
{
    return (cl_ulong4){{o.offset, along_k(o) ? o.x_stride : o.p_stride, o.member_stride}};
}

static int launch(struct library *library, const oclap_variant *variant, const struct job *job)
{
    struct operand a = first_of(job), b = second_of(job);
    size_t m = oclap_variant_value(variant, "TILE_M"), n = oclap_variant_value(variant, "TILE_N");
    size_t items =
        m / oclap_variant_value(variant, "ITEM_M") * (n / oclap_variant_value(variant, "ITEM_N"));
    size_t count = divide_up(a.width, m) * divide_up(b.width, n) * shares_of(job) * job->members;
    cl_uint4 sizes = {{a.width, b.width, job->k, job->share ? job->share : job->k}};
    return LAUNCH(library, variant, "gemm", groups(count, 1, items), sizes, (cl_uint)shares_of(job),
                  NUMBER(job, job->alpha), a.buffer, place_of(a), b.buffer, place_of(b),
                  NUMBER(job, job->beta), job->c, place_of_c(job));
}

static int run(struct library *library, const oclap_variant *variant, const void *job)
{
    return in_parts(library, variant, job, launch);
}

/* A tile's sizes are the parameters of a routine, of which each has one value. */
static const struct routine *routine_of(size_t index, const struct tile *tile)
{
    static struct routine routines[sizeof tiles / sizeof *tiles];
    static char parameters[sizeof tiles / sizeof *tiles][64];
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&lock);
    if (!routines[index].name) {
        snprintf(parameters[index], sizeof *parameters, "TILE_M=%u TILE_N=%u ITEM_M=%u ITEM_N=%u",
                 tile->m, tile->n, tile->item_m, tile->item_n);
        routines[index] =
            (struct routine){"gemm_direct", GROUPED, source, parameters[index], run, NULL};
    }
    pthread_mutex_unlock(&lock);
    return &routines[index];
}

bool multiply_direct(struct library *library, const struct job *given, size_t index)
{
    struct job job = *given;
    struct tile tile = fitted(library, &job, index);
    job.turned = is_turned(&job, &tile);
    char flags[128];
    snprintf(flags, sizeof flags, "-DT=%s -DTILE_K=%u -DA_ALONG_K=%d -DB_ALONG_K=%d",
             job.scalar->name, tile.k, along_k(first_of(&job)), along_k(second_of(&job)));
    return tile.k && attempt(library, routine_of(index, &tile), flags, &job);
}
