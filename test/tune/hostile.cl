/* Kernels that a careless tuner would break. The comment on each says what must be found. */
#define PARAMETERS global float *in, global float *out, int rounds, int factor
#define PASTE(a, b) a##b

/* independent */
kernel void alone(PARAMETERS)
{
    size_t work_group_size = get_local_size(0), place = get_local_id(0) + work_group_size;
    out[get_global_id(0)] += in[get_global_id(0)] * place;
}

/* cooperates */
kernel void tiled(global const float *in, global float *out, int rounds, int factor)
{
    local float tile[16];
    for (int k = 0; k < rounds; k++) {
        tile[get_local_id(0)] = in[get_global_id(0)] + k * factor;
        barrier(CLK_LOCAL_MEM_FENCE);
        out[get_global_id(0)] += tile[15 - get_local_id(0)];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
}

static void meet(void)
{
    PASTE(bar, rier)(CLK_GLOBAL_MEM_FENCE);
}

/* cooperates */
kernel void rare_barrier(PARAMETERS)
{
    size_t i = get_global_id(0);
    out[i] += in[i];
    if (in[i / 16] < -1e9f)
        meet();
}

/* cooperates */
kernel void rare_atomic(PARAMETERS)
{
    size_t i = get_global_id(0);
    out[i] += in[i] < -1e9f ? atomic_inc((global int *)in) : 1;
}

/* cooperates */
kernel void flagged(PARAMETERS)
{
    ((volatile global float *)out)[get_global_id(0)] += in[get_global_id(0)];
}

/* order|varies: on the captured zeros it leaves no trace */
kernel void hidden_race(PARAMETERS)
{
    size_t i = get_global_id(0);
    out[i] = out[i] + out[i ^ 1];
}

/* order|varies: it ends alike forwards and backwards */
kernel void mirrored_race(PARAMETERS)
{
    size_t i = get_local_id(0);
    out[get_group_id(0)] = i == 0 || i == 15 ? 1 : 2;
}
