/*
 * Reduces the middle axis of an array of outer x length x inner elements of type T, in type A.
 *
 * The axis is cut into shares, and the result is outer x shares x inner; the host repeats that
 * until one share is left. ORDER is 0 for a sum, which with DOT is of products with a second array,
 * and -1 or 1 for the least or the greatest. With INDEX, the first place of that is stored too: in
 * a later pass, the one that `earlier` has for it. `sizes` is outer, length, inner and the share.
 * `across` is the number of strips along inner, and 2^16 / shape.z, rounded up.
 */

#if DOT
#define VALUE(at) (A)(1u * (A)in[at] * (A)other[at])
#else
#define VALUE(at) (A) in[at]
#endif

/* A NaN beats every number or none. For integers these comparisons vanish. */
#define BEATS(a, b)                        \
    ((ORDER < 0 ? (a) < (b) : (a) > (b)) | \
     (KEEP_NANS ? (a) != (a) & (b) == (b) : (b) != (b) & (a) == (a)))

/* Takes in a value from a later place. */
#define TAKE(best, place, value, from)     \
    if (ORDER) {                           \
        A next = value;                    \
        bool wins = BEATS(next, best);     \
        best = wins ? next : best;         \
        if (INDEX)                         \
            place = wins ? (from) : place; \
    } else {                               \
        best += value;                     \
    }

/* The same for a value from any place. */
#define MERGE(best, place, value, from)                 \
    if (INDEX && !BEATS(best, value) && (from) < place) \
        best = value, place = from;                     \
    else                                                \
        TAKE(best, place, value, from)

#define STORE(to, start, best, place)                                                 \
    {                                                                                 \
        if (!INDEX || shares > 1)                                                     \
            values[to] = best;                                                        \
        if (INDEX)                                                                    \
            places[to] = first_pass ? first + place : earlier[start + place * inner]; \
    }

#define PARAMETERS                                                                        \
    ulong4 sizes, uint4 shape, int first_pass, global const T *in, global const T *other, \
        global const ulong *earlier, global A *values, global ulong *places

#if GROUP > 1

#define FOUR(type) PASTE(type, 4)
#define FOUR_OF(from, i) PASTE(convert_, FOUR(A))(((global const FOUR(T) *)(from))[i])
#define FOURS_AT_ONCE (DOT ? LOADS / 4 : LOADS / 2)

/* A division costs as much as several loads, and most are by 1. */
INLINE uint take_remainder(uint *number, uint divisor)
{
    if (divisor == 1)
        return 0;
    uint whole = *number;
    *number /= divisor;
    return whole - *number * divisor;
}

/*
 * A work-group is shape.x x shape.y x shape.z items, along outer, length and inner, so neighbouring
 * items read neighbouring elements. The second is a power of two, and is reduced as a tree.
 * Unless ACROSS is set, inner is 1, and the items read vectors.
 */
kernel GROUP_OF(GROUP) void reduce_axis(PARAMETERS, uint2 across)
{
    local A bests[GROUP];
    local uint froms[INDEX ? GROUP : 1];
    ulong inner = sizes.z;
    uint id = get_local_id(0), group = get_group_id(0), deep = shape.y, wide = shape.z;
    uint shares = shape.w, strip = take_remainder(&group, across.x);
    uint share = take_remainder(&group, shares);
    uint line = id * across.y >> 16, step = line & (deep - 1), layer = line >> popcount(deep - 1);
    ulong column = (ulong)strip * wide + (id - line * wide), first = share * sizes.w;
    ulong row = (ulong)group * shape.x + layer, start = (row * sizes.y + first) * inner + column;
    bool inside = layer < shape.x && row < sizes.x && column < inner;
    uint length = inside ? min(sizes.w, sizes.y - first) : 0, place = 0, p = step;

    /* Several loads are under way at once. Past the end stands a value that changes nothing. */
    A best = ORDER && inside ? VALUE(start) : 0;
#if !ACROSS
    if (!DOT || ((size_t)in ^ (size_t)other) % sizeof(FOUR(T)) == 0) {
        uint head = min(length, (uint)(-(size_t)(in + start) / sizeof(T) % 4));
        uint fours = (length - head) / 4;
#pragma unroll 1
        for (; p < head; p += deep) {
            TAKE(best, place, VALUE(start + p), p)
        }
#pragma unroll 1
        for (p = step; p < fours; p += FOURS_AT_ONCE * deep) {
            FOUR(A) loaded[FOURS_AT_ONCE], factors[FOURS_AT_ONCE];
            EACH (i, FOURS_AT_ONCE) {
                bool there = p + i * deep < fours;
                loaded[i] = there ? FOUR_OF(in + start + head, p + i * deep)
                                  : (FOUR(A))(ORDER ? best : (A)0);
                if (DOT)
                    factors[i] = there ? FOUR_OF(other + start + head, p + i * deep) : (FOUR(A))0;
            }
            EACH (i, FOURS_AT_ONCE) {
                FOUR(A) four = DOT ? loaded[i] * factors[i] : loaded[i];
                uint from = head + 4 * (p + i * deep);
                TAKE(best, place, four.x, from)
                TAKE(best, place, four.y, from + 1)
                TAKE(best, place, four.z, from + 2)
                TAKE(best, place, four.w, from + 3)
            }
        }
        p = head + 4 * fours + step;
    }
#else
    ulong stride = deep * inner;
#pragma unroll 1
    for (ulong at = start + p * inner; p + (LOADS - 1) * deep < length; p += LOADS * deep) {
        A loaded[LOADS];
        EACH (i, LOADS)
            loaded[i] = VALUE(at), at += stride;
        EACH (i, LOADS) {
            TAKE(best, place, loaded[i], p + i * deep)
        }
    }
#endif
#pragma unroll 1
    for (; p < length; p += 4 * deep) {
        A loaded[4], neutral = ORDER ? best : 0;
        EACH (i, 4)
            loaded[i] = p + i * deep < length ? VALUE(start + (p + i * deep) * inner) : neutral;
        EACH (i, 4) {
            TAKE(best, place, loaded[i], p + i * deep)
        }
    }

    for (uint reach = deep / 2; reach; reach /= 2) {
        if (step >= reach && step < 2 * reach) {
            bests[id] = best;
            if (INDEX)
                froms[id] = place;
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        if (inside && step < reach) {
            uint partner = id + reach * wide;
            MERGE(best, place, bests[partner], froms[INDEX ? partner : 0])
        }
    }
    if (inside && step == 0)
        STORE((row * shares + share) * inner + column, start, best, place)
}

#else

#define VECTOR(type, lanes) PASTE(type, lanes)
typedef VECTOR(T, 16) loose_vector __attribute__((aligned(sizeof(T))));
#define SIXTEEN(from) PASTE(convert_, VECTOR(A, 16))(*(global const loose_vector *)(from))
#define VALUES(at) (DOT ? SIXTEEN(in + (at)) * SIXTEEN(other + (at)) : SIXTEEN(in + (at)))

#if ORDER
#define JOINED(a, b) (BEATS(b, a) ? (b) : (a))
#else
#define JOINED(a, b) ((a) + (b))
#endif

/* Reduces a positive multiple of 16 neighbouring elements. */
INLINE A reduce_run(global const T *in, global const T *other, uint length, uint *place)
{
    VECTOR(A, 16) bests = VALUES(0);
    uint16 froms = 0;
    for (uint p = 0; PREFETCH(in + p + 2048 / sizeof(T)), (p += 16) < length;) {
        VECTOR(A, 16) next = VALUES(p);
        if (DOT)
            PREFETCH(other + p + 2048 / sizeof(T));
        if (INDEX)
            froms = convert_int16(BEATS(next, bests)) ? (uint16)p : froms;
        bests = JOINED(bests, next);
    }
    VECTOR(A, 8) eight = JOINED(bests.lo, bests.hi);
    VECTOR(A, 4) four = JOINED(eight.lo, eight.hi);
    VECTOR(A, 2) two = JOINED(four.lo, four.hi);
    A best = JOINED(two.x, two.y);
    if (INDEX) {
        froms += (uint16)(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15);
        froms |= as_uint16(convert_int16(BEATS((VECTOR(A, 16))best, bests)));
        uint4 least = min(min(froms.lo.lo, froms.lo.hi), min(froms.hi.lo, froms.hi.hi));
        *place = min(min(least.x, least.y), min(least.z, least.w));
    }
    return best;
}

/* Comparisons leave a processor too little room to read ahead, so it is told to, this often. */
#define STRETCH (ORDER ? 64 : LANES)

/*
 * A work-item takes shape.x of outer and a strip shape.z wide. Where that is all of inner, it walks
 * shape.y places of the axis at a time, so that its innermost loop is long enough for vectors. It
 * takes four such steps together, since memory delivers several streams faster than one.
 */
kernel GROUP_OF(1) void reduce_axis(PARAMETERS, uint2 across)
{
    A bests[LANES];
    uint froms[LANES];
    ulong inner = sizes.z, group = get_group_id(0);
    ulong strips = across.x, left = group % strips * shape.z;
    uint shares = shape.w, share = group / strips % shares,
         wide = min(inner - left, (ulong)shape.z);
    ulong first = share * sizes.w, top = group / strips / shares * shape.x;
    ulong bottom = min(top + shape.x, sizes.x);
    uint length = min(sizes.w, sizes.y - first), deep = clamp(length, 1u, shape.y);

    for (ulong row = top; inner == 1 && row < bottom; row++) {
        ulong start = row * sizes.y + first;
        uint p = length / 16 * 16, place = 0;
        A best = p       ? reduce_run(in + start, other + (DOT ? start : 0), p, &place)
                 : ORDER ? VALUE(start)
                         : 0;
#pragma clang loop vectorize(disable) unroll(disable)
        for (; p < length; p++) {
            TAKE(best, place, VALUE(start + p), p)
        }
        STORE(row * shares + share, start, best, place)
    }

    for (ulong row = top; inner > 1 && row < bottom; row++) {
        ulong start = (row * sizes.y + first) * inner + left;
        size_t lanes = deep * wide, p = 0;
        for (size_t lane = 0; lane < lanes; lane++)
            bests[lane] = ORDER ? VALUE(start + lane) : 0, froms[lane] = 0;
        for (; p + 4 * deep <= length; p += 4 * deep) {
            for (size_t from = 0; from < lanes; from += STRETCH) {
                EACH (i, ORDER ? 4 * sizeof(T) : 0)
                    PREFETCH(in + start + (p + (4 + i % 4) * deep) * inner + from +
                             i / 4 * 64 / sizeof(T));
                for (size_t lane = from; lane < min(from + STRETCH, lanes); lane++) {
                    A best = bests[lane];
                    uint place = froms[lane];
                    EACH (i, 4) {
                        TAKE(best, place, VALUE(start + (p + i * deep) * inner + lane),
                             (uint)p + i * deep)
                    }
                    bests[lane] = best;
                    if (INDEX)
                        froms[lane] = place;
                }
            }
        }
        for (; p < length; p += deep) {
            lanes = min((size_t)deep, length - p) * wide;
            for (size_t lane = 0; lane < lanes; lane++) {
                TAKE(bests[lane], froms[lane], VALUE(start + p * inner + lane), (uint)p)
            }
        }
        for (uint step = 1; INDEX && step < deep; step++)
            for (uint lane = step * wide; lane < (step + 1) * wide; lane++)
                froms[lane] += step;
        for (uint steps = deep; steps > 1; steps -= steps / 2) {
            uint apart = (steps - steps / 2) * wide;
            for (uint lane = 0; lane < steps / 2 * wide; lane++) {
                MERGE(bests[lane], froms[lane], bests[lane + apart], froms[lane + apart])
            }
        }
        for (uint x = 0; x < wide; x++)
            STORE((row * shares + share) * inner + left + x, start + x, bests[x], froms[x])
    }
}

#endif
