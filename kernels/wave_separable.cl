// Waves as short sums of a row factor times a column factor: a complex matrix product whose
// matrices are made as they are needed. src/backend/wave_sum/expansion.rs has the maths.
//
// A complex product takes three real ones here, not four: of the real parts, of the imaginary parts,
// and of their sums. A third of the group works on each, with a block of sums in every work-item.
//
// Defined by the engine:
//   BLOCK_WIDTH  a block's columns, a multiple of 4
//   WAVE_TERMS   terms whose factors are in local memory at once

#define BLOCK_HEIGHT 8
#define BLOCKS_ACROSS (TILE_WIDTH / BLOCK_WIDTH)
#define BLOCKS (BLOCKS_ACROSS * TILE_HEIGHT / BLOCK_HEIGHT)
#define MAKERS (3 * BLOCKS / WAVE_TERMS)  // work-items that make one term's factors
#define MAX_RANK 3

// A wave along one axis of a tile, in powers of e, the distance in pixels from `centre`.
typedef struct {
    uint4 phase;    // the fixed-point coefficients of 1, e and e^2; what each order adds to the first
    float4 series;  // the phase's coefficients of e^3 and e^4 in half turns; those of e and e^2 in s
    float amplitude, kappa;
    int centre;        // counted from the tile's edge
    float half_count;  // half the number of pixels reached. An even number has one more before `centre`
} Axis;

Axis expand_axis(Pair offset, Pair pitch, Pair radius, float sign, bool spherical) {
    Pair sine = pair_divide(offset, radius), step = pair_divide(pitch, radius);
    Pair cosine2 = spherical ? pair_add(pair(1.0f), -pair_multiply(sine, sine)) : pair(1.0f);
    Pair curvature = 0.5f * sign * pair_multiply(pair_multiply(pitch, step), cosine2);
    float a = sine.x, t = spherical ? step.x : 0.0f, bend = 2.0f * curvature.x * t;
    Axis axis;
    axis.phase = (uint4)(0, to_phase(sign * pair_multiply(pitch, sine)), to_phase(curvature), 0);
    axis.series = (float4)(-bend * a, 0.25f * bend * t * (5.0f * a * a - 1.0f), 2.0f * a * t, t * t);
    axis.amplitude = 1.0f;
    axis.kappa = sqrt(0.5f * PI * radius.x);
    return axis;
}

// Notes where an axis lies, and returns the largest |s| on it.
float place_axis(Axis *axis, int first, int end, int tile) {
    axis->centre = (first + end) / 2 - tile;
    axis->half_count = 0.5f * (end - first);
    float e = axis->half_count + 0.5f;
    return e * (fabs(axis->series.z) + e * axis->series.w);
}

Axis quadratic_axis(int first, int end, int tile, Pair pitch, Pair slope, Pair curvature) {
    Axis axis = {quadratic_phase((first + end) / 2, pitch, slope, curvature), (float4)(0.0f), 1.0f, 0.0f, 0, 0.0f};
    place_axis(&axis, first, end, tile);
    return axis;
}

// Expands a wave about the middle of `box`, and returns the number of terms that it needs.
uint expand(Wave wave, int4 box, int2 tile, float4 pitch, uint shape, float2 rank_limits,
            local Axis *across, local Axis *down) {
    if (shape == QUADRATIC) {
        *across = quadratic_axis(box.x, box.z, tile.x, pitch.xy, wave.x, wave.depth);
        Axis y = quadratic_axis(box.y, box.w, tile.y, pitch.zw, wave.y, wave.depth);
        y.amplitude = wave.amplitude;
        y.phase.x += wave.phase;
        *down = y;
        return 1;
    }
    bool spherical = shape == SPHERICAL;
    int2 centre = (box.xy + box.zw) / 2;
    Pair dx = offset_to(centre.x, pitch.xy, wave.x), dy = offset_to(centre.y, pitch.zw, wave.y);
    Ray ray = trace(wave, dx, dy, spherical);

    Axis x = expand_axis(dx, pitch.xy, ray.radius, ray.sign, spherical);
    Axis y = expand_axis(dy, pitch.zw, ray.radius, ray.sign, spherical);
    y.amplitude = wave.amplitude * ray.cosine * ray.cosine;
    y.phase.x = ray.phase;
    y.phase.w = ray.sign > 0.0f ? -QUARTER_TURN : QUARTER_TURN;
    float cross = x.kappa * y.kappa * place_axis(&x, box.x, box.z, tile.x) * place_axis(&y, box.y, box.w, tile.y);
    *across = x;
    *down = y;
    return 1 + (cross > rank_limits.x) + (cross > rank_limits.y);
}

// Fills this work-item's share of one term's factors: three planes of `quads` float4 each.
void make_factors(local const Axis *source, uint order, local float4 *factors, int quads) {
    Axis axis = *source;
    float4 weight = order == 0 ? (float4)(1.0f, -1.0f, 1.0f, -1.0f)
                  : order == 1 ? (float4)(0.0f, 1.0f, -1.75f, 2.375f) * axis.kappa
                               : (float4)(0.0f, 0.0f, 1.0f, -2.5f) * (axis.kappa * axis.kappa * M_SQRT1_2_F);
    weight *= axis.amplitude;
    uint start = axis.phase.x + order * axis.phase.w;
    int maker = get_local_id(0) % MAKERS;
    #pragma unroll
    for (int done = 0; done < quads; done += MAKERS) {
        int quartet = done + maker;
        if (quads % MAKERS != 0 && quartet >= quads) break;
        float2 u[4];
        #pragma unroll
        for (int i = 0; i < 4; i++) {
            uint step = 4 * quartet + i - axis.centre;
            float e = (float)(4 * maker - axis.centre) + (4 * done + i);
            float angle = fma(e * e * e, fma(e, axis.series.y, axis.series.x),
                              half_turns(start + step * (axis.phase.y + step * axis.phase.z)));
            float s = e * fma(e, axis.series.w, axis.series.z);
            float size = fma(fma(fma(weight.w, s, weight.z), s, weight.y), s, weight.x);
            u[i] = polar(fabs(e + 0.25f) < axis.half_count ? size : 0.0f, angle);
        }
        float4 real = (float4)(u[0].x, u[1].x, u[2].x, u[3].x), imag = (float4)(u[0].y, u[1].y, u[2].y, u[3].y);
        factors[quartet] = real;
        factors[quads + quartet] = imag;
        factors[2 * quads + quartet] = real + imag;
    }
}

// Adds a column of factors times a row of factors to a block. Its columns come in fours, spread
// across the tile so that neighbouring work-items read neighbouring memory.
void add_term(local const float4 *across, local const float4 *down, float sums[BLOCK_HEIGHT][BLOCK_WIDTH]) {
    float x[BLOCK_WIDTH], y[BLOCK_HEIGHT];
    #pragma unroll
    for (int i = 0; i < BLOCK_WIDTH / 4; i++) vstore4(across[i * BLOCKS_ACROSS], i, x);
    #pragma unroll
    for (int j = 0; j < BLOCK_HEIGHT / 4; j++) vstore4(down[j], j, y);
    // To and fro, so that each product shares a factor with the one before.
    #pragma unroll
    for (int n = 0; n < BLOCK_HEIGHT * BLOCK_WIDTH; n++) {
        int j = n / BLOCK_WIDTH, i = j % 2 ? BLOCK_WIDTH - 1 - n % BLOCK_WIDTH : n % BLOCK_WIDTH;
        sums[j][i] = fma(x[i], y[j], sums[j][i]);
    }
}

KERNEL_OF(3 * BLOCKS)
sum_separable_waves(global const uint4 *waves, uint count, global const uint4 *tasks, float4 pitch,
                    uint shape, float2 rank_limits, global float *slots) {
    local Axis across[WAVE_ROUND], down[WAVE_ROUND];
    local uint counts[WAVE_ROUND], row_counts[WAVE_ROUND / 8];
    local ushort terms[WAVE_ROUND * MAX_RANK];  // 4 * wave + order
    local float4 x_factors[WAVE_TERMS][3 * TILE_WIDTH / 4], y_factors[WAVE_TERMS][3 * TILE_HEIGHT / 4];
    uint id = get_local_id(0), product = id / BLOCKS;
    // Neighbours share either their columns or their rows, which local memory serves in one read.
    uint first_quad = id / 2 % BLOCKS_ACROSS, first_row = (id % BLOCKS / 2 / BLOCKS_ACROSS * 2 + id % 2) * BLOCK_HEIGHT;
    uint4 task = tasks[get_group_id(0)];
    int2 tile = as_int2(task.xy);
    float sums[BLOCK_HEIGHT][BLOCK_WIDTH];
    #pragma unroll
    for (int n = 0; n < BLOCK_HEIGHT * BLOCK_WIDTH; n++) sums[n % BLOCK_HEIGHT][n / BLOCK_HEIGHT] = 0.0f;

    for (uint first = task.z; first < count; first += WAVE_ROUND * task.w) {
        uint index = first + id * task.w, rank = 0;
        if (id < WAVE_ROUND && index < count) {
            int4 box = overlap(waves, index, tile);
            if (!is_empty(box)) {
                rank = expand(load_wave(waves, index), box, tile, pitch, shape, rank_limits, across + id, down + id);
            }
        }
        uint2 list = place_in_list(rank, counts, row_counts);
        for (uint order = 0; order < rank; order++) terms[list.x + order] = 4 * id + order;

        for (uint done = 0; done < list.y; done += WAVE_TERMS) {
            uint ready = min((uint)WAVE_TERMS, list.y - done), mine = id / MAKERS;
            barrier(CLK_LOCAL_MEM_FENCE);
            if (mine < ready) {
                uint term = terms[done + mine];
                make_factors(across + term / 4, term % 4, x_factors[mine], TILE_WIDTH / 4);
                make_factors(down + term / 4, term % 4, y_factors[mine], TILE_HEIGHT / 4);
            }
            barrier(CLK_LOCAL_MEM_FENCE);
            #pragma unroll 2
            for (uint k = 0; k < ready; k++) {
                add_term(x_factors[k] + product * (TILE_WIDTH / 4) + first_quad,
                         y_factors[k] + (product * TILE_HEIGHT + first_row) / 4, sums);
            }
        }
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    // One float at a time: a vector store would dictate the sums' registers, and so their banks.
    global float *plane = slots + TILE_PIXELS * (3 * get_group_id(0) + product);
    #pragma unroll
    for (int n = 0; n < BLOCK_HEIGHT * BLOCK_WIDTH; n++) {
        int j = n % BLOCK_HEIGHT, i = n / BLOCK_HEIGHT;
        plane[(first_row + j) * TILE_WIDTH + 4 * (first_quad + i / 4 * BLOCKS_ACROSS) + i % 4] = sums[j][i];
    }
}
