// Sums of spherical, parabolic or quadratic waves on a grid: what the ways of summing share.
//
// A work-group takes one task: a tile of the grid and every n-th wave of a batch. It keeps the
// tile in registers and writes it to a slot of its own; fold_tiles then adds the slots to the field
// in a fixed order, so the result never depends on scheduling. A task is (the tile's first column,
// its first row, the first wave, the step between waves).
//
// A slot is three real planes A, B and C, which stand for (A - B) + i (C - A - B), or else two: the
// real and the imaginary parts.
//
// Defined by the engine from the device's limits:
//   GROUP                    work-items in a group, a multiple of 16
//   TILE_WIDTH, TILE_HEIGHT  pixels in a tile
//   WAVE_ROUND               waves that a group examines at once, a multiple of 8

#define TILE_PIXELS (TILE_WIDTH * TILE_HEIGHT)

// Two of the values of `Shape` in src/backend/wave_sum.
#define SPHERICAL 0
#define QUADRATIC 2

// A wave is three uint4. Lengths are in wavelengths, measured from pixel (0, 0). A quadratic wave
// has its slopes in `x` and `y`, and its curvature in `depth`.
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
int4 overlap_sized(global const uint4 *waves, uint index, int2 tile, int2 size) {
    int4 reach = as_int4(waves[3 * index]);
    return (int4)(max(reach.xy, tile), min(reach.zw, tile + size));
}

int4 overlap(global const uint4 *waves, uint index, int2 tile) {
    return overlap_sized(waves, index, tile, (int2)(TILE_WIDTH, TILE_HEIGHT));
}

int is_empty(int4 box) {
    return any(box.xy >= box.zw);
}

// The signed distance from a wave's source to a column or row.
Pair offset_to(int pixel, Pair pitch, Pair source) {
    return pair_add(pair_multiply(pair((float)pixel), pitch), -source);
}

// The way from a source to a place that is dx and dy from its axis.
typedef struct {
    Pair radius;  // its length; for a parabolic wave, the depth
    float sign;   // -1 if the wave converges
    float cosine;
    uint phase;   // the wave's at that place
} Ray;

Ray trace(Wave wave, Pair dx, Pair dy, bool spherical) {
    float sign = copysign(1.0f, wave.depth.x);
    Pair depth = sign * wave.depth, side2 = pair_add(pair_multiply(dx, dx), pair_multiply(dy, dy));
    Pair radius = spherical ? pair_sqrt(pair_add(side2, pair_multiply(depth, depth))) : depth;
    Ray ray = {radius, sign, depth.x / radius.x,
               wave.phase + to_phase(sign * pair_divide(side2, pair_add(radius, depth)))};
    return ray;
}

// A quadratic wave's phase along one axis: the fixed-point coefficients of 1, e and e^2, at e pixels
// from `pixel`.
uint4 quadratic_phase(int pixel, Pair pitch, Pair slope, Pair curvature) {
    Pair place = pair_multiply(pair((float)pixel), pitch), bend = pair_multiply(curvature, place);
    Pair mean_slope = pair_add(slope, bend);
    return (uint4)(to_phase(pair_multiply(place, mean_slope)),
                   to_phase(pair_multiply(pitch, pair_add(mean_slope, bend))),
                   to_phase(pair_multiply(pitch, pair_multiply(pitch, curvature))), 0);
}

// Where this work-item's `count` entries start in a list of the whole group's, and that list's
// length. Only the first WAVE_ROUND work-items have entries.
uint2 place_in_list(uint count, local uint *counts, local uint *row_counts) {
    uint id = get_local_id(0), start = 0, length = 0;
    if (id < WAVE_ROUND) counts[id] = count;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (id < WAVE_ROUND / 8) {
        uint sum = 0;
        for (uint i = 8 * id; i < 8 * id + 8; i++) {
            uint next = sum + counts[i];
            counts[i] = sum;
            sum = next;
        }
        row_counts[id] = sum;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint row = 0; row < WAVE_ROUND / 8; row++) {
        if (row == id / 8) start = length + counts[id];
        length += row_counts[row];
    }
    return (uint2)(start, length);
}

// Adds a tile's slots to the field. A run is (the tile's first column, its first row, its first
// slot, the number of slots). `carry` keeps what the field's floats round away, for the rows of one
// band (first, end), so that the error does not grow with the number of batches.
void fold(global const float *slots, uint planes, uint tile_width, uint pixels, uint4 run, global float2 *field,
          uint width, uint2 band, global float2 *carry) {
    uint pixel = get_global_id(0), col = run.x + pixel % tile_width, row = run.y + pixel / tile_width;
    if (col >= width || row >= band.y) return;
    field += row * width + col;
    carry += (row - band.x) * width + col;
    float2 sum = *carry;
    for (uint slot = run.z; slot < run.z + run.w; slot++) {
        global const float *parts = slots + planes * pixels * slot + pixel;
        float a = parts[0], b = parts[pixels];
        sum += planes == 2 ? (float2)(a, b) : (float2)(a - b, parts[2 * pixels] - a - b);
    }
    Pair real = exact_sum(field->x, sum.x), imag = exact_sum(field->y, sum.y);
    *field = (float2)(real.x, imag.x);
    *carry = (float2)(real.y, imag.y);
}

kernel __attribute__((reqd_work_group_size(GROUP, 1, 1)))
void fold_tiles(global const float *slots, global const uint4 *runs, uint first_run, global float2 *field,
                ulong plane, uint width, uint2 band, global float2 *carry) {
    fold(slots, 3, TILE_WIDTH, TILE_PIXELS, runs[first_run + get_global_id(1)], field + plane, width, band, carry);
}
