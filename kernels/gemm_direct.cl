/*
 * Matrix products on GPUs, straight from the operands as they are stored: for any shape, for
 * batches, and for elements of type T.
 *
 * A work-group computes a TILE_M x TILE_N tile over one share of k, and each work-item ITEM_M x
 * ITEM_N elements of that in registers. Slices of TILE_K go to local memory in the layout that they
 * have in global memory, so nothing is packed or transposed. The next one waits in registers
 * meanwhile. A_ALONG_K and B_ALONG_K say that an operand's lines run along k. Beyond an edge there
 * are zeros.
 */

typedef PASTE(T, 4) T4;

#define ACROSS (TILE_N / ITEM_N)
#define DOWN (TILE_M / ITEM_M)
#define GROUP (ACROSS * DOWN)
#define LANES (ACROSS < 8 ? ACROSS : 8)
#define CHUNK (int)(16 / sizeof(T))

/* Four elements after each line keep the lines in different banks. */
#define SLICE(along_k, tile) (along_k ? tile * (TILE_K + 4) : TILE_K * (tile + 4))
#define SLICE_A SLICE(A_ALONG_K, TILE_M)
#define SLICE_B SLICE(B_ALONG_K, TILE_N)

/*
 * A slice is `lines` of `length`, and moves in pieces of 16 bytes. So many of each are inside the
 * edges. Where an edge cuts a piece, or the operand is not aligned, they are read by elements.
 */
#define PIECES(tile) (((tile)*TILE_K / CHUNK + GROUP - 1) / GROUP)
#define FOR_PIECES(along_k, tile, statement)                                        \
    EACH (i, PIECES(tile)) {                                                        \
        enum { LINES = along_k ? tile : TILE_K, LENGTH = along_k ? TILE_K : tile }; \
        int line = id / (LENGTH / CHUNK) + i * (GROUP / (LENGTH / CHUNK));          \
        int at = id % (LENGTH / CHUNK) * CHUNK;                                     \
        if (LINES * LENGTH / CHUNK % GROUP == 0 || line < LINES)                    \
            statement;                                                              \
    }

typedef union {
    uint4 all;
    T each[CHUNK];
} piece;

INLINE uint4 read_piece(global const T *from, int inside)
{
    piece some;
    EACH (e, CHUNK)
        some.each[e] = e < inside ? from[e] : 0;
    return some.all;
}

/* Moves `from` on to the next slice. */
#define LOAD(held, from, along_k, tile, stride, width, depth, aligned)                            \
    {                                                                                             \
        int lines = along_k ? width : depth, length = along_k ? depth : width;                    \
        if (aligned && (length >= (along_k ? TILE_K : tile) || length % CHUNK == 0)) {            \
            FOR_PIECES(along_k, tile,                                                             \
                       held[i] = line < lines && at < length                                      \
                                     ? *(global const uint4 *)(from + line * stride + at)         \
                                     : (uint4)0)                                                  \
        } else {                                                                                  \
            FOR_PIECES(along_k, tile,                                                             \
                       held[i] =                                                                  \
                           read_piece(from + line * stride + at, line < lines ? length - at : 0)) \
        }                                                                                         \
        from += along_k ? TILE_K : TILE_K * stride;                                               \
    }

#define KEEP(held, to, along_k, tile) \
    FOR_PIECES(along_k, tile, *(local uint4 *)(to + line * (LENGTH + 4) + at) = held[i])

/* Row or column i of the item at `place`, among `places`. Lines across k are read four at a time.
 */
#define IN_FOURS(along_k, count) (!along_k && count % 4 == 0)
#define INDEX(along_k, count, places, place, i) \
    (IN_FOURS(along_k, count) ? ((i) / 4 * places + place) * 4 + (i) % 4 : (i)*places + place)

/* An item's values for the four k from p on. */
#define READ(values, slice, along_k, tile, count, places, place)                                 \
    EACH (i, count) {                                                                            \
        if (along_k) {                                                                           \
            T4 v = *(local const T4 *)(slice + (i * places + place) * (TILE_K + 4) + p);         \
            values[0][i] = v.x, values[1][i] = v.y, values[2][i] = v.z, values[3][i] = v.w;      \
        } else {                                                                                 \
            EACH (e, 4) {                                                                        \
                local const T *line = slice + (p + e) * (tile + 4);                              \
                if (IN_FOURS(along_k, count)) {                                                  \
                    T4 v = ((local const T4 *)line)[i / 4 * places + place];                     \
                    values[e][i] = i % 4 == 0 ? v.x : i % 4 == 1 ? v.y : i % 4 == 2 ? v.z : v.w; \
                } else {                                                                         \
                    values[e][i] = line[i * places + place];                                     \
                }                                                                                \
            }                                                                                    \
        }                                                                                        \
    }

#define LOAD_BOTH(p)                                                          \
    LOAD(held_a, a, A_ALONG_K, TILE_M, a_at.y, m - top, end - (p), a_aligned) \
    LOAD(held_b, b, B_ALONG_K, TILE_N, b_at.y, n - left, end - (p), b_aligned)

/*
 * `sizes` is m, n, k and the share of k. An operand is at x, with strides of y between lines and z
 * between the batch's members. c is at x, with strides of y down, z across and w between parts,
 * of which there is one for each share of each member.
 */
kernel GROUP_OF(GROUP) void gemm(uint4 sizes, uint shares, T alpha, global const T *a, ulong4 a_at,
                                 global const T *b, ulong4 b_at, T beta, global T *c, ulong4 c_at)
{
    local T4 slices[2][(SLICE_A + SLICE_B) / 4];
    uint m = sizes.x, n = sizes.y, id = (uint)get_local_id(0) % GROUP, group = get_group_id(0);
    uint across = (n + TILE_N - 1) / TILE_N, down = (m + TILE_M - 1) / TILE_M;
    uint left = group % across * TILE_N, top = group / across % down * TILE_M;
    uint part = group / across / down, member = part / shares;
    uint first = part % shares * sizes.w, end = min(sizes.z, first + sizes.w);

    /* Neighbouring items form a patch LANES wide, which reads few distinct values. */
    uint x = id % LANES + id / (LANES * DOWN) * LANES, y = id / LANES % DOWN;

    bool a_aligned = (a_at.x | a_at.y | a_at.z) % CHUNK == 0;
    bool b_aligned = (b_at.x | b_at.y | b_at.z) % CHUNK == 0;
    a += a_at.x + member * a_at.z + (A_ALONG_K ? top * a_at.y + first : first * a_at.y + top);
    b += b_at.x + member * b_at.z + (B_ALONG_K ? left * b_at.y + first : first * b_at.y + left);

    T sum[ITEM_M][ITEM_N];
    EACH (i, ITEM_M)
        EACH (j, ITEM_N)
            sum[i][j] = 0;
    uint4 held_a[PIECES(TILE_M)], held_b[PIECES(TILE_N)];
    LOAD_BOTH(first)
#pragma unroll 1
    for (uint done = first, stage = 0; done < end; done += TILE_K, stage ^= 1) {
        local T *slice_a = (local T *)slices[stage], *slice_b = slice_a + SLICE_A;
        KEEP(held_a, slice_a, A_ALONG_K, TILE_M)
        KEEP(held_b, slice_b, B_ALONG_K, TILE_N)
        barrier(CLK_LOCAL_MEM_FENCE);
        if (done + TILE_K < end) {
            LOAD_BOTH(done + TILE_K)
        }
#pragma unroll
        for (int p = 0; p < TILE_K; p += 4) {
            T column[4][ITEM_M], row[4][ITEM_N];
            READ(column, slice_a, A_ALONG_K, TILE_M, ITEM_M, DOWN, y)
            READ(row, slice_b, B_ALONG_K, TILE_N, ITEM_N, ACROSS, x)
            EACH (e, 4)
                EACH (i, ITEM_M)
                    EACH (step, ITEM_N) {
                        int j = i % 2 ? ITEM_N - 1 - step : step;
                        sum[i][j] += column[e][i] * row[e][j];
                    }
        }
    }

    c += c_at.x + part * c_at.w;
    bool whole_fours = IN_FOURS(B_ALONG_K, ITEM_N) && c_at.z == 1 &&
                       (left + TILE_N <= n || n % 4 == 0) && (c_at.x | c_at.y | c_at.w) % 4 == 0;
    EACH (i, ITEM_M) {
        uint r = top + INDEX(A_ALONG_K, ITEM_M, DOWN, y, i);
        global T *line = c + r * c_at.y;
        if (r < m && whole_fours) {
            EACH (j, ITEM_N / 4) {
                global T4 *to = (global T4 *)(line + left) + j * ACROSS + x;
                const T *v = &sum[i][4 * j];
                if (left + 4 * (j * ACROSS + x) < n)
                    *to = BLEND((T4)(v[0], v[1], v[2], v[3]), *to);
            }
        } else if (r < m) {
            EACH (j, ITEM_N) {
                uint s = left + INDEX(B_ALONG_K, ITEM_N, ACROSS, x, j);
                if (s < n)
                    line[s * c_at.z] = BLEND(sum[i][j], line[s * c_at.z]);
            }
        }
    }
}
