// Spherical waves that curve too much within a tile to separate, pixel by pixel.

#define LANES 16  // work-items across a tile
#define DIRECT_COLS (TILE_WIDTH / LANES)
#define DIRECT_ROWS (TILE_PIXELS / GROUP / DIRECT_COLS)

int direct_col(int i) {
    return (int)get_local_id(0) % LANES + LANES * i;
}

int direct_row(int j) {
    return (int)get_local_id(0) / LANES * DIRECT_ROWS + j;
}

// Adds a spherical wave to this work-item's pixels, one square root for each.
void add_spherical_wave(Wave wave, int4 box, int2 tile, float4 pitch, float2 sums[DIRECT_ROWS][DIRECT_COLS]) {
    float sign = copysign(1.0f, wave.depth.x);
    Pair depth2 = pair_multiply(wave.depth, wave.depth), dx2[DIRECT_COLS];
    float start = half_turns(wave.phase - to_phase(wave.depth)), amplitude = wave.amplitude * depth2.x;
    #pragma unroll
    for (int i = 0; i < DIRECT_COLS; i++) {
        Pair dx = offset_to(tile.x + direct_col(i), pitch.xy, wave.x);
        dx2[i] = pair_multiply(dx, dx);
    }
    #pragma unroll
    for (int j = 0; j < DIRECT_ROWS; j++) {
        int row = tile.y + direct_row(j);
        if (row < box.y || row >= box.w) continue;
        Pair dy = offset_to(row, pitch.zw, wave.y), rest = pair_add(pair_multiply(dy, dy), depth2);
        #pragma unroll
        for (int i = 0; i < DIRECT_COLS; i++) {
            int col = tile.x + direct_col(i);
            Pair r2 = exact_sum(dx2[i].x, rest.x);
            float inverse = rsqrt(r2.x), r = fma(r2.x, inverse, 0.0f);
            float error = fma(-r, r, r2.x) + (r2.y + (dx2[i].y + rest.y));
            float angle = fma(sign, fma(error, inverse, 2.0f * (r - rint(r))), start);
            sums[j][i] += polar(col >= box.x && col < box.z ? amplitude * inverse * inverse : 0.0f, angle);
        }
    }
}

kernel __attribute__((reqd_work_group_size(GROUP, 1, 1)))
void sum_direct_waves(global const uint4 *waves, uint count, global const uint4 *tasks, float4 pitch,
                      global float *slots) {
    local uint counts[WAVE_ROUND], row_counts[WAVE_ROUND / 8], hits[WAVE_ROUND];
    uint id = get_local_id(0);
    uint4 task = tasks[get_group_id(0)];
    int2 tile = as_int2(task.xy);
    float2 sums[DIRECT_ROWS][DIRECT_COLS];
    #pragma unroll
    for (int i = 0; i < DIRECT_ROWS * DIRECT_COLS; i++) sums[i / DIRECT_COLS][i % DIRECT_COLS] = 0.0f;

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
    slots += 3 * TILE_PIXELS * get_group_id(0);
    #pragma unroll
    for (int n = 0; n < DIRECT_ROWS * DIRECT_COLS; n++) {
        float2 sum = sums[n / DIRECT_COLS][n % DIRECT_COLS];
        global float *planes = slots + direct_row(n / DIRECT_COLS) * TILE_WIDTH + direct_col(n % DIRECT_COLS);
        planes[0] = sum.x;
        planes[TILE_PIXELS] = 0.0f;
        planes[2 * TILE_PIXELS] = sum.x + sum.y;
    }
}
