// Sums of spherical or parabolic waves on a grid. src/backend/wave_sum/expansion.rs has the maths.
//
// A work-group takes one task: a tile of the grid and every n-th wave of a batch. It keeps the
// tile in registers and writes it to a slot of its own; fold_tiles then adds the slots to the field
// in a fixed order, so the result never depends on scheduling.
//
// Defined by the engine from the device's limits:
//   GROUP       work-items in a group, a multiple of 16
//   WAVE_ROUND  waves that a group examines at once, a multiple of 16 and at most GROUP
//   WAVE_TERMS  terms whose factors are in local memory at once

#define LANES 16  // work-items across a tile
#define OWN_COLS 8
#define OWN_ROWS 4
#define TILE_WIDTH (LANES * OWN_COLS)
#define TILE_HEIGHT (GROUP / LANES * OWN_ROWS)
#define MAX_RANK 3
#define MAKERS (GROUP / WAVE_TERMS)  // work-items that make one term's factors

// A wave is three uint4. Lengths are in wavelengths, measured from pixel (0, 0).
typedef struct {
    Pair x, y, depth;
    float amplitude;
    uint phase;
} Wave;

Wave load_wave(global const uint4 *waves, uint index) {
    uint4 a = waves[3 * index + 1], b = waves[3 * index + 2];
    Wave wave = {as_float2(a.xy), as_float2(a.zw), as_float2(b.xy), as_float(b.z), b.w};
    return wave;
}

// The pixels of a tile that a wave reaches: (first column, first row, end column, end row).
int4 overlap(global const uint4 *waves, uint index, int2 tile) {
    int4 reach = as_int4(waves[3 * index]);
    return (int4)(max(reach.xy, tile), min(reach.zw, tile + (int2)(TILE_WIDTH, TILE_HEIGHT)));
}

bool is_empty(int4 box) {
    return box.x >= box.z || box.y >= box.w;
}

// The signed distance from a wave's source to a column or row.
Pair offset_to(int pixel, Pair pitch, Pair source) {
    return pair_add(pair_multiply(pair((float)pixel), pitch), -source);
}

// Where this work-item's `count` entries start in a list of the whole group's, and that list's
// length. Only the first WAVE_ROUND work-items have entries.
uint2 place_in_list(uint count, local uint *counts, local uint *row_counts) {
    uint id = get_local_id(0), start = 0, length = 0;
    if (id < WAVE_ROUND) counts[id] = count;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (id < WAVE_ROUND / 16) {
        uint sum = 0;
        for (uint i = 16 * id; i < 16 * id + 16; i++) {
            uint next = sum + counts[i];
            counts[i] = sum;
            sum = next;
        }
        row_counts[id] = sum;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint row = 0; row < WAVE_ROUND / 16; row++) {
        if (row == id / 16) start = length + counts[id];
        length += row_counts[row];
    }
    return (uint2)(start, length);
}

// A work-item owns pairs of neighbouring columns, so that it loads two factors at once.
int own_col(int i) {
    return 2 * ((int)get_local_id(0) % LANES + LANES * (i / 2)) + i % 2;
}

int own_row(int j) {
    return (int)get_local_id(0) / LANES * OWN_ROWS + j;
}

void store_tile(global float2 *slots, float2 sums[OWN_ROWS][OWN_COLS]) {
    global float4 *slot = (global float4 *)(slots + get_group_id(0) * (TILE_WIDTH * TILE_HEIGHT));
    #pragma unroll
    for (int j = 0; j < OWN_ROWS; j++) {
        #pragma unroll
        for (int i = 0; i < OWN_COLS; i += 2) {
            slot[(own_row(j) * TILE_WIDTH + own_col(i)) / 2] = (float4)(sums[j][i], sums[j][i + 1]);
        }
    }
}

// A wave along one axis of a tile, in powers of e, the distance in pixels from `centre`.
typedef struct {
    uint4 phase;    // the fixed-point coefficients of 1, e and e^2; what each order adds to the first
    float4 series;  // the phase's coefficients of e^3 and e^4 in half turns; those of e and e^2 in s
    float amplitude, kappa;
    int centre;
    ushort first, count;  // the pixels reached, counted like `centre` from the tile's edge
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
    axis->first = first - tile;
    axis->count = end - first;
    float e = 0.5f * (end - first + 1);
    return e * (fabs(axis->series.z) + e * axis->series.w);
}

// Expands a wave about the middle of `box`, and returns the number of terms that it needs.
uint expand(Wave wave, int4 box, int2 tile, float4 pitch, bool spherical, float2 rank_limits,
            local Axis *across, local Axis *down) {
    int2 centre = (box.xy + box.zw) / 2;
    Pair dx = offset_to(centre.x, pitch.xy, wave.x), dy = offset_to(centre.y, pitch.zw, wave.y);
    float sign = copysign(1.0f, wave.depth.x);
    Pair depth = sign * wave.depth, side2 = pair_add(pair_multiply(dx, dx), pair_multiply(dy, dy));
    Pair radius = spherical ? pair_sqrt(pair_add(side2, pair_multiply(depth, depth))) : depth;
    float cosine = depth.x / radius.x;

    Axis x = expand_axis(dx, pitch.xy, radius, sign, spherical);
    Axis y = expand_axis(dy, pitch.zw, radius, sign, spherical);
    y.amplitude = wave.amplitude * cosine * cosine;
    y.phase.x = wave.phase + to_phase(sign * pair_divide(side2, pair_add(radius, depth)));
    y.phase.w = sign > 0.0f ? -QUARTER_TURN : QUARTER_TURN;
    float cross = x.kappa * y.kappa * place_axis(&x, box.x, box.z, tile.x) * place_axis(&y, box.y, box.w, tile.y);
    *across = x;
    *down = y;
    return 1 + (cross > rank_limits.x) + (cross > rank_limits.y);
}

// Fills this work-item's share of one term's `length` factors.
void make_factors(local const Axis *source, uint order, local float2 *factors, int length) {
    Axis axis = *source;
    float4 weight = order == 0 ? (float4)(1.0f, -1.0f, 1.0f, -1.0f)
                  : order == 1 ? (float4)(0.0f, 1.0f, -1.75f, 2.375f) * axis.kappa
                               : (float4)(0.0f, 0.0f, 1.0f, -2.5f) * (axis.kappa * axis.kappa * M_SQRT1_2_F);
    weight *= axis.amplitude;
    uint start = axis.phase.x + order * axis.phase.w;
    int maker = get_local_id(0) % MAKERS;
    float from = maker - axis.centre;
    #pragma unroll
    for (int i = 0; i < length; i += MAKERS) {
        uint step = maker + i - axis.centre;
        float e = from + i;
        float angle = fma(e * e * e, fma(e, axis.series.y, axis.series.x),
                          half_turns(start + step * (axis.phase.y + step * axis.phase.z)));
        float s = e * fma(e, axis.series.w, axis.series.z);
        float size = fma(fma(fma(weight.w, s, weight.z), s, weight.y), s, weight.x);
        factors[maker + i] = polar((uint)(maker + i - axis.first) < axis.count ? size : 0.0f, angle);
    }
}

// Adds one term, a column of factors times a row of factors, to this work-item's pixels.
void add_term(local const float4 *across, local const float4 *down, float2 sums[OWN_ROWS][OWN_COLS]) {
    float4 x[OWN_COLS / 2], y[OWN_ROWS / 2];
    #pragma unroll
    for (int i = 0; i < OWN_COLS; i += 2) x[i / 2] = across[own_col(i) / 2];
    #pragma unroll
    for (int j = 0; j < OWN_ROWS; j += 2) y[j / 2] = down[own_row(j) / 2];
    #pragma unroll
    for (int j = 0; j < OWN_ROWS; j++) {
        #pragma unroll
        for (int i = 0; i < OWN_COLS; i++) {
            sums[j][i] = multiply_add(i % 2 ? x[i / 2].zw : x[i / 2].xy, j % 2 ? y[j / 2].zw : y[j / 2].xy, sums[j][i]);
        }
    }
}

// A task is (the tile's first column, its first row, the first wave, the step between waves).
kernel __attribute__((reqd_work_group_size(GROUP, 1, 1)))
void sum_separable_waves(global const uint4 *waves, uint count, global const uint4 *tasks, float4 pitch,
                         uint spherical, float2 rank_limits, global float2 *slots) {
    local Axis across[WAVE_ROUND], down[WAVE_ROUND];
    local uint counts[WAVE_ROUND], row_counts[WAVE_ROUND / 16];
    local ushort terms[WAVE_ROUND * MAX_RANK];  // 4 * wave + order
    local float4 x_factors[WAVE_TERMS][TILE_WIDTH / 2], y_factors[WAVE_TERMS][TILE_HEIGHT / 2];
    uint id = get_local_id(0);
    uint4 task = tasks[get_group_id(0)];
    int2 tile = as_int2(task.xy);
    float2 sums[OWN_ROWS][OWN_COLS];
    #pragma unroll
    for (int i = 0; i < OWN_ROWS * OWN_COLS; i++) sums[i / OWN_COLS][i % OWN_COLS] = 0.0f;

    for (uint first = task.z; first < count; first += WAVE_ROUND * task.w) {
        uint index = first + id * task.w, rank = 0;
        if (id < WAVE_ROUND && index < count) {
            int4 box = overlap(waves, index, tile);
            if (!is_empty(box)) {
                rank = expand(load_wave(waves, index), box, tile, pitch, spherical, rank_limits, across + id, down + id);
            }
        }
        uint2 list = place_in_list(rank, counts, row_counts);
        for (uint order = 0; order < rank; order++) terms[list.x + order] = 4 * id + order;

        for (uint done = 0; done < list.y; done += WAVE_TERMS) {
            uint ready = min((uint)WAVE_TERMS, list.y - done), mine = id / MAKERS;
            barrier(CLK_LOCAL_MEM_FENCE);
            if (mine < ready) {
                uint term = terms[done + mine];
                make_factors(across + term / 4, term % 4, (local float2 *)x_factors[mine], TILE_WIDTH);
                make_factors(down + term / 4, term % 4, (local float2 *)y_factors[mine], TILE_HEIGHT);
            }
            barrier(CLK_LOCAL_MEM_FENCE);
            #pragma unroll 4
            for (uint k = 0; k < ready; k++) add_term(x_factors[k], y_factors[k], sums);
        }
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    store_tile(slots, sums);
}

// Adds a spherical wave to this work-item's pixels, one square root for each.
void add_spherical_wave(Wave wave, int4 box, int2 tile, float4 pitch, float2 sums[OWN_ROWS][OWN_COLS]) {
    float sign = copysign(1.0f, wave.depth.x);
    Pair depth2 = pair_multiply(wave.depth, wave.depth), dx2[OWN_COLS];
    float start = half_turns(wave.phase - to_phase(wave.depth)), amplitude = wave.amplitude * depth2.x;
    #pragma unroll
    for (int i = 0; i < OWN_COLS; i++) {
        Pair dx = offset_to(tile.x + own_col(i), pitch.xy, wave.x);
        dx2[i] = pair_multiply(dx, dx);
    }
    #pragma unroll
    for (int j = 0; j < OWN_ROWS; j++) {
        int row = tile.y + own_row(j);
        if (row < box.y || row >= box.w) continue;
        Pair dy = offset_to(row, pitch.zw, wave.y), rest = pair_add(pair_multiply(dy, dy), depth2);
        #pragma unroll
        for (int i = 0; i < OWN_COLS; i++) {
            int col = tile.x + own_col(i);
            Pair r2 = exact_sum(dx2[i].x, rest.x);
            float inverse = rsqrt(r2.x), r = fma(r2.x, inverse, 0.0f);
            float error = fma(-r, r, r2.x) + (r2.y + (dx2[i].y + rest.y));
            float angle = fma(sign, fma(error, inverse, 2.0f * (r - rint(r))), start);
            sums[j][i] += polar(col >= box.x && col < box.z ? amplitude * inverse * inverse : 0.0f, angle);
        }
    }
}

// For spherical waves that curve too much within a tile to separate.
kernel __attribute__((reqd_work_group_size(GROUP, 1, 1)))
void sum_direct_waves(global const uint4 *waves, uint count, global const uint4 *tasks, float4 pitch,
                      global float2 *slots) {
    local uint counts[WAVE_ROUND], row_counts[WAVE_ROUND / 16], hits[WAVE_ROUND];
    uint id = get_local_id(0);
    uint4 task = tasks[get_group_id(0)];
    int2 tile = as_int2(task.xy);
    float2 sums[OWN_ROWS][OWN_COLS];
    #pragma unroll
    for (int i = 0; i < OWN_ROWS * OWN_COLS; i++) sums[i / OWN_COLS][i % OWN_COLS] = 0.0f;

    for (uint first = task.z; first < count; first += WAVE_ROUND * task.w) {
        uint index = first + id * task.w;
        bool hit = id < WAVE_ROUND && index < count && !is_empty(overlap(waves, index, tile));
        uint2 list = place_in_list(hit, counts, row_counts);
        if (hit) hits[list.x] = index;
        barrier(CLK_LOCAL_MEM_FENCE);
        for (uint k = 0; k < list.y; k++) {
            add_spherical_wave(load_wave(waves, hits[k]), overlap(waves, hits[k], tile), tile, pitch, sums);
        }
    }
    store_tile(slots, sums);
}

// Adds each tile's slots to the field. A run is (the tile's first column, its first row, its first
// slot, the number of slots). `carry` keeps what the field's floats round away, for the rows of one
// band (first, end), so that the error does not grow with the number of batches.
kernel __attribute__((reqd_work_group_size(GROUP, 1, 1)))
void fold_tiles(global const float2 *slots, global const uint4 *runs, uint first_run, global float2 *field,
                ulong plane, uint width, uint2 band, global float2 *carry) {
    uint4 run = runs[first_run + get_global_id(1)];
    uint pixel = get_global_id(0), col = run.x + pixel % TILE_WIDTH, row = run.y + pixel / TILE_WIDTH;
    if (col >= width || row >= band.y) return;
    field += plane + row * width + col;
    carry += (row - band.x) * width + col;
    float2 sum = *carry;
    for (uint slot = run.z; slot < run.z + run.w; slot++) sum += slots[slot * (TILE_WIDTH * TILE_HEIGHT) + pixel];
    Pair real = exact_sum(field->x, sum.x), imaginary = exact_sum(field->y, sum.y);
    *field = (float2)(real.x, imaginary.x);
    *carry = (float2)(real.y, imaginary.y);
}
