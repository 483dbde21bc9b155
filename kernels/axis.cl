/*
 * Reduces the middle axis of an array of outer x length x inner elements of type T, in type A.
 *
 * The axis is cut into shares, and the result is outer x shares x inner; the host repeats that
 * until one share is left. ORDER is 0 for a sum, which with DOT is of products with a second array,
 * and -1 or 1 for the least or the greatest. With INDEX, the first place of that is stored too: in
 * a later pass, the one that `earlier` has for it. `sizes` is outer, length, inner and the share.
 * No element is worse than IDENTITY. `across` is the number of strips along inner, and 2^16 over
 * shape.z and shape.y, rounded up.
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

#define NEUTRAL (A)(IDENTITY)
#define FOUR(type) PASTE(type, 4)
#define FOUR_OF(from, i) PASTE(convert_, FOUR(A))(((global const FOUR(T) *)(from))[i])
#define FOURS_AT_ONCE (DOT ? LOADS / 4 : LOADS / 2)

/*
 * Takes in values whose places are `place_of_i`. To compare each with care for NaNs would take
 * longer than to load it, so BETTER, which passes over NaNs, finds their best first.
 */
#define TAKE_ALL(best, place, all, count, place_of_i)                 \
    {                                                                 \
        A found = ORDER ? all[0] : 0;                                 \
        uint i = 0;                                                   \
        bool has_nan = false;                                         \
        EACH (j, count) {                                             \
            if (ORDER)                                                \
                found = j ? BETTER(found, all[j]) : found;            \
            else                                                      \
                best += all[j];                                       \
            has_nan = KEEP_NANS && all[j] != all[j] ? true : has_nan; \
        }                                                             \
        EACH (j, INDEX ? count : 0)                                   \
            i = all[count - 1 - j] == found ? count - 1 - j : i;      \
        if (has_nan)                                                  \
            EACH (j, count)                                           \
                if (all[count - 1 - j] != all[count - 1 - j])         \
                    found = all[count - 1 - j], i = count - 1 - j;    \
        if (ORDER)                                                    \
            TAKE(best, place, found, place_of_i)                      \
    }

/* An item reads WIDTH neighbours along inner at once, and has a result for each. */
#if WIDTH > 1
#define LOAD_NEIGHBOURS(loaded, i, there, at)                                                    \
    {                                                                                            \
        union {                                                                                  \
            PASTE(A, WIDTH) all;                                                                 \
            A each[WIDTH];                                                                       \
        } some = {                                                                               \
            there ? PASTE(convert_, PASTE(A, WIDTH))(*(global const PASTE(T, WIDTH) *)(in + at)) \
                  : (PASTE(A, WIDTH))NEUTRAL};                                                   \
        EACH (e, WIDTH)                                                                          \
            loaded[e][i] = some.each[e];                                                         \
    }
#else
#define LOAD_NEIGHBOURS(loaded, i, there, at) loaded[0][i] = there ? VALUE(at) : NEUTRAL;
#endif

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
 * items read neighbouring elements. The second is reduced as a tree.
 * Unless ACROSS is set, inner is 1, and the items read vectors.
 */
kernel GROUP_OF(GROUP) void reduce_axis(PARAMETERS, uint4 across)
{
    local A bests[WIDTH][GROUP];
    local uint froms[WIDTH][INDEX ? GROUP : 1];
    ulong inner = sizes.z;
    uint id = get_local_id(0), group = get_group_id(0), deep = shape.y, wide = shape.z;
    uint shares = shape.w, strip = take_remainder(&group, across.x);
    uint share = take_remainder(&group, shares);
    uint line = id * across.y >> 16, layer = line * across.z >> 16, step = line - layer * deep;
    ulong column = ((ulong)strip * wide + (id - line * wide)) * WIDTH, first = share * sizes.w;
    ulong row = (ulong)group * shape.x + layer, start = (row * sizes.y + first) * inner + column;
    bool inside = layer < shape.x && row < sizes.x && column < inner;
    uint length = inside ? min(sizes.w, sizes.y - first) : 0, p = step;

    /* Several loads are under way at once. Past the end stands a value that changes nothing. */
    A best[WIDTH];
    uint place[WIDTH];
    EACH (e, WIDTH)
        best[e] = NEUTRAL, place[e] = 0;
#if !ACROSS
    if (!DOT || ((size_t)in ^ (size_t)other) % sizeof(FOUR(T)) == 0) {
        uint head = min(length, (uint)(-(size_t)(in + start) / sizeof(T) % 4));
        uint fours = (length - head) / 4;
#pragma unroll 1
        for (; p < head; p += deep) {
            TAKE(best[0], place[0], VALUE(start + p), p)
        }
#pragma unroll 1
        for (p = step; p < fours; p += FOURS_AT_ONCE * deep) {
            A loaded[4 * FOURS_AT_ONCE];
            EACH (i, FOURS_AT_ONCE) {
                bool there = p + i * deep < fours;
                FOUR(A) four = there ? FOUR_OF(in + start + head, p + i * deep) : (FOUR(A))NEUTRAL;
                if (DOT)
                    four *= there ? FOUR_OF(other + start + head, p + i * deep) : (FOUR(A))0;
                loaded[4 * i] = four.x, loaded[4 * i + 1] = four.y;
                loaded[4 * i + 2] = four.z, loaded[4 * i + 3] = four.w;
            }
            TAKE_ALL(best[0], place[0], loaded, 4 * FOURS_AT_ONCE,
                     head + 4 * (p + i / 4 * deep) + i % 4)
        }
        p = head + 4 * fours + step;
    }
#endif
    enum { AT_ONCE = !ACROSS ? 1 : WIDTH == 4 ? LOADS / 2 : LOADS };
#pragma unroll 1
    for (ulong at = start + p * inner, stride = deep * inner; p < length; p += AT_ONCE * deep) {
        A loaded[WIDTH][AT_ONCE];
        EACH (i, AT_ONCE) {
            LOAD_NEIGHBOURS(loaded, i, p + i * deep < length, at)
            at += stride;
        }
        EACH (e, WIDTH)
            TAKE_ALL(best[e], place[e], loaded[e], AT_ONCE, p + i * deep)
    }

    for (uint steps = deep; steps > 1; steps -= steps / 2) {
        uint apart = steps - steps / 2, partner = id + apart * wide;
        if (step >= apart && step < steps) {
            EACH (e, WIDTH) {
                bests[e][id] = best[e];
                if (INDEX)
                    froms[e][id] = place[e];
            }
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        if (inside && step < steps / 2) {
            EACH (e, WIDTH) {
                MERGE(best[e], place[e], bests[e][partner], froms[e][INDEX ? partner : 0])
            }
        }
    }
    if (inside && step == 0)
        EACH (e, WIDTH)
            STORE((row * shares + share) * inner + column + e, start + e, best[e], place[e])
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
kernel GROUP_OF(1) void reduce_axis(PARAMETERS, uint4 across)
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
