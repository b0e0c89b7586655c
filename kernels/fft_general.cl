// Passes over lines of any length whose prime factors are at most 13. A batch of lines is gathered
// into scratch memory, goes through one launch for each stage, and is scattered back.
//
// batch: the transform's length, whether lines are columns, the first line, and the number of lines.
// The launch's first dimension runs over the batch, in the order of memory; its second over halves.

#define GENERAL_KERNEL kernel __attribute__((reqd_work_group_size(GROUP, 1, 1))) void

// This work-item's (line in the batch, place among the `count` items of that line).
INLINE uint2 locate(uint4 batch, uint count) {
    uint id = get_global_id(0);
    return batch.y ? (uint2)(id % batch.w, id / batch.w) : (uint2)(id / count, id % count);
}

INLINE uint scratch_address(uint4 batch, uint part, uint line, uint n) {
    return part * batch.x * batch.w + (batch.y ? n * batch.w + line : line * batch.x + n);
}

#define BEGIN_STEP                                                                                 \
    if (get_global_id(0) >= batch.x * batch.w) return;                                             \
    uint2 place = locate(batch, batch.x);                                                          \
    const Pass own = PASS(batch.x, batch.y, batch.z + place.x, place.y), *pass = &own;             \
    uint part = get_global_id(1), at = scratch_address(batch, part, place.x, place.y);             \
    float2 v;

// `from_spectrum` says which side the pass starts on.
GENERAL_KERNEL fft_gather(global float2 *scratch, uint4 batch, uint plane, uint from_spectrum, PASS_PARAMETERS) {
    BEGIN_STEP
    if (from_spectrum) {
        load_spectrum(pass, plane, part, &v, 1);
        swap_parts(pass, &v, 1);
    } else {
        load_samples(pass, plane, part, &v, 1);
    }
    scratch[at] = v;
}

// Between the two transforms of a filter.
GENERAL_KERNEL fft_transfer(global float2 *scratch, uint4 batch, uint plane, uint unused, PASS_PARAMETERS) {
    BEGIN_STEP
    v = scratch[at];
    apply_transfer(pass, plane, part, &v, 1);
    scratch[at] = v.yx;
}

// `to_spectrum` says which side the pass ends on. Samples take both halves in one work-item.
GENERAL_KERNEL fft_scatter(global float2 *scratch, uint4 batch, uint plane, uint to_spectrum, PASS_PARAMETERS) {
    BEGIN_STEP
    if (to_spectrum) {
        v = scratch[at];
        apply_transfer(pass, plane, part, &v, 1);
        store_spectrum(pass, plane, part, pass->flags & ADD_TO_OUTPUT || (plane > 0 && layers.y > 0), &v, 1);
    } else {
        for (part = 0; part < halves(pass); part++) {
            float2 value = scratch[scratch_address(batch, part, place.x, place.y)];
            add_half(pass, part, &value, &v, 1);
        }
        store_samples(pass, plane, &v, 1);
    }
}

INLINE void general_stage(global const float2 *in, global float2 *out, uint4 batch, int radix, uint span,
                          global const float2 *roots) {
    uint butterflies = batch.x / radix, part = get_global_id(1);
    if (get_global_id(0) >= butterflies * batch.w) return;
    uint2 place = locate(batch, butterflies);
    float2 v[MAX_RADIX];
    UNROLL for (int r = 0; r < radix; r++) v[r] = in[scratch_address(batch, part, place.x, place.y + r * butterflies)];
    butterfly(v, radix, place.y, span, batch.x, roots);
    uint target = butterfly_target(radix, place.y, span);
    UNROLL for (int r = 0; r < radix; r++) out[scratch_address(batch, part, place.x, target + r * span)] = v[r];
}

#define STAGE_OF(n) case n: general_stage(in, out, batch, n, span, roots); break;

GENERAL_KERNEL fft_stage(global const float2 *in, global float2 *out, uint4 batch, uint radix, uint span,
                         global const float2 *roots) {
    switch (radix) {
        STAGE_OF(2) STAGE_OF(3) STAGE_OF(4) STAGE_OF(5) STAGE_OF(7) STAGE_OF(8) STAGE_OF(9)
        STAGE_OF(10) STAGE_OF(11) STAGE_OF(12) STAGE_OF(13) STAGE_OF(15) STAGE_OF(16)
    }
}
