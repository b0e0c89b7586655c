// The adjoint of a sum of quadratic waves: the inner product of each with a field.
//
// A wave is a column factor times a row factor. A group takes a patch of the field and a few waves.
// It multiplies the patch by their row factors, which is a matrix product that leaves a sum for each
// column and wave, and then those sums by their column factors. add_patches adds the patches up in
// a fixed order, so the result never depends on scheduling.

#define PATCH_ITEMS (GROUP / 2)
#define PATCH_LANES 16                   // work-items across a patch, each with 8 columns of 4 waves
#define PATCH_WIDTH (8 * PATCH_LANES)
#define PATCH_WAVES (4 * PATCH_ITEMS / PATCH_LANES)
#define PATCH_STEP 8                     // rows in local memory at once
#define PATCH_LOADS (PATCH_STEP * PATCH_WIDTH / PATCH_ITEMS)

// The conjugate of a factor, e pixels from where `phase` was taken.
float2 conjugate_factor(uint4 phase, uint e) {
    return polar(1.0f, -half_turns(phase.x + e * (phase.y + e * phase.z)));
}

// This work-item's share of the rows from `corner` on. Pixels from `end` on are dark.
void fetch_rows(global const float2 *field, uint2 corner, uint2 end, float2 values[PATCH_LOADS]) {
    #pragma unroll
    for (int n = 0; n < PATCH_LOADS; n++) {
        uint place = get_local_id(0) + n * PATCH_ITEMS;
        uint col = corner.x + place % PATCH_WIDTH, row = corner.y + place / PATCH_WIDTH;
        values[n] = col < end.x && row < end.y ? field[row * end.x + col] : (float2)(0.0f);
    }
}

// Adds a row of the field, times that row's factors, to the sums. A work-item's columns come in
// twos, spread across the patch so that neighbouring work-items read neighbouring memory.
void add_row(local const float4 *row, local const float4 *factors, float2 sums[4][8]) {
    float4 first = factors[0], second = factors[1];
    float2 y[4] = {first.xy, first.zw, second.xy, second.zw};
    #pragma unroll
    for (int i = 0; i < 4; i++) {
        float4 two = row[i * PATCH_LANES];
        #pragma unroll
        for (int j = 0; j < 4; j++) {
            sums[j][2 * i] = multiply_add(two.xy, y[j], sums[j][2 * i]);
            sums[j][2 * i + 1] = multiply_add(two.zw, y[j], sums[j][2 * i + 1]);
        }
    }
}

// The groups are (waves, patches across, patches down). A patch has `rows` rows.
KERNEL_OF(PATCH_ITEMS)
project_patches(global const uint4 *waves, uint count, global const float2 *field, ulong plane, uint2 size,
                uint rows, float4 pitch, global float2 *shares) {
    local float4 values[PATCH_STEP * PATCH_WIDTH / 2], factors[PATCH_STEP * PATCH_WAVES / 2];
    local uint4 column_phases[PATCH_WAVES];
    uint id = get_local_id(0), lane = id % PATCH_LANES, quartet = id / PATCH_LANES;
    uint index = get_group_id(0) * PATCH_WAVES + id % PATCH_WAVES;
    uint2 corner = (uint2)((uint)get_group_id(1) * PATCH_WIDTH, (uint)get_group_id(2) * rows);
    uint2 end = (uint2)(size.x, min(corner.y + rows, size.y));
    uint2 centre = corner + (uint2)(PATCH_WIDTH, rows) / 2;
    field += plane;

    Wave wave = load_wave(waves, min(index, count - 1));
    uint4 row_phase = quadratic_phase(centre.y, pitch.zw, wave.y, wave.depth);
    row_phase.x += wave.phase;
    if (id < PATCH_WAVES) column_phases[id] = quadratic_phase(centre.x, pitch.xy, wave.x, wave.depth);

    float2 sums[4][8], next[PATCH_LOADS];
    #pragma unroll
    for (int n = 0; n < 32; n++) sums[n / 8][n % 8] = 0.0f;
    fetch_rows(field, corner, end, next);
    for (uint row = corner.y; row < end.y; row += PATCH_STEP) {
        #pragma unroll
        for (int n = 0; n < PATCH_LOADS; n++) ((local float2 *)values)[id + n * PATCH_ITEMS] = next[n];
        #pragma unroll
        for (int n = 0; n < PATCH_STEP * PATCH_WAVES / PATCH_ITEMS; n++) {
            uint place = id + n * PATCH_ITEMS;
            ((local float2 *)factors)[place] = conjugate_factor(row_phase, row + place / PATCH_WAVES - centre.y);
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        // The next rows are on their way while these are multiplied.
        fetch_rows(field, (uint2)(corner.x, row + PATCH_STEP), end, next);
        #pragma unroll
        for (int k = 0; k < PATCH_STEP; k++) {
            add_row(values + k * PATCH_WIDTH / 2 + lane, factors + k * PATCH_WAVES / 2 + 2 * quartet, sums);
        }
        barrier(CLK_LOCAL_MEM_FENCE);
    }

    local float2 *parts = (local float2 *)values;
    #pragma unroll
    for (int j = 0; j < 4; j++) {
        uint4 phase = column_phases[4 * quartet + j];
        float2 part = 0.0f;
        #pragma unroll
        for (int i = 0; i < 8; i++) {
            uint e = 2 * (lane + i / 2 * PATCH_LANES) + i % 2 - PATCH_WIDTH / 2;
            part = multiply_add(sums[j][i], conjugate_factor(phase, e), part);
        }
        parts[lane * (PATCH_WAVES + 1) + 4 * quartet + j] = part;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    if (id >= PATCH_WAVES || index >= count) return;
    float2 share = 0.0f;
    for (int i = 0; i < PATCH_LANES; i++) share += parts[i * (PATCH_WAVES + 1) + id];
    shares[(get_group_id(2) * get_num_groups(1) + get_group_id(1)) * count + index] = wave.amplitude * share;
}

// Adds up each wave's shares. PATCH_LANES work-items take a wave, so that few reads wait in turn.
kernel __attribute__((reqd_work_group_size(GROUP, 1, 1)))
void add_patches(global const float2 *shares, uint count, uint patches, global float2 *products) {
    local float2 parts[GROUP];
    uint id = get_local_id(0), index = get_global_id(0) / PATCH_LANES;
    float2 sum = 0.0f;
    for (uint patch = id % PATCH_LANES; index < count && patch < patches; patch += PATCH_LANES) {
        sum += shares[patch * count + index];
    }
    parts[id] = sum;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (id % PATCH_LANES != 0 || index >= count) return;
    for (int i = 1; i < PATCH_LANES; i++) sum += parts[id + i];
    products[index] = sum;
}
