// From a field to grey levels. A frame holds each channel's (sum of |u|^2, largest |u|^2), and then
// the levels.

// The forms of `backend::quantize::Form`.
#define FORM_PHASE 0
#define FORM_TWO_TURNS 1
#define FORM_DOUBLE_PHASE 2
#define FORM_AMPLITUDE 3
#define FORM_BIPOLAR 4
#define FORM_INTENSITY 5
#define FORM_BURCKHARDT 6
#define FORM_LEE 7

// The constants of `backend::quantize::rule`, `double_phase`, `scale` and `fit`.
#define LATER_TURN 0.999f
#define LATER_TURN_SLACK 2.5e-4f
#define LEAST_BIAS 0x1p-8f
#define MOST_BIAS 0.25f
#define BIAS_TURN (float2)(0.87758255f, 0.47942555f)
#define SURVEYED_ROWS 4
#define MASK_EVENNESS 0.998f
#define FIT_STRIPES 0.7f
#define FIT_OVERSHOOT 1.7f

float2 join_intensities(float2 a, float2 b) {
    return (float2)(a.x + b.x, fmax(a.y, b.y));
}

// Leaves the group's (sum, largest) in found[0], for its first work-item.
void gather_intensities(local float2 *found, float2 mine) {
    uint id = get_local_id(0);
    found[id] = mine;
    for (uint rest = GROUP / 2; rest > 0; rest /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (id < rest) found[id] = join_intensities(found[id], found[id + rest]);
    }
}

// Each group's share of one channel.
kernel __attribute__((reqd_work_group_size(GROUP, 1, 1)))
void measure_intensity(global const float2 *field, uint pixels, global float2 *shares) {
    local float2 found[GROUP];
    field += get_global_id(1) * pixels;
    float2 mine = 0.0f;
    for (uint i = get_global_id(0); i < pixels; i += get_global_size(0)) mine = join_intensities(mine, (float2)(dot(field[i], field[i])));
    gather_intensities(found, mine);
    if (get_local_id(0) == 0) shares[get_global_id(1) * get_num_groups(0) + get_group_id(0)] = found[0];
}

// One group for each channel.
kernel __attribute__((reqd_work_group_size(GROUP, 1, 1)))
void join_intensity(global const float2 *shares, uint count, global float2 *frame) {
    local float2 found[GROUP];
    float2 mine = 0.0f;
    for (uint i = get_local_id(0); i < count; i += GROUP) mine = join_intensities(mine, shares[get_group_id(0) * count + i]);
    gather_intensities(found, mine);
    if (get_local_id(0) == 0) frame[get_group_id(0)] = found[0];
}

// What brings a channel's largest amplitude to 1.
float unit_gain(float2 intensities) {
    return intensities.y >= FLT_MIN ? rsqrt(intensities.y) : 0.0f;
}

// Each channel times `weights`, unless it has one amplitude.
kernel __attribute__((reqd_work_group_size(GROUP, 1, 1)))
void scale_unless_uniform(global const float2 *field, uint pixels, global const float2 *intensities,
                          global const float *weights, global float2 *scaled) {
    uint pixel = get_global_id(0);
    if (pixel >= pixels) return;
    float2 intensity = intensities[get_global_id(1)];
    ulong i = (ulong)get_global_id(1) * pixels + pixel;
    scaled[i] = intensity.x >= MASK_EVENNESS * pixels * intensity.y ? field[i] : weights[pixel] * field[i];
}

// Adds a `Sphere` to one channel's phases. `layout` is the width, the pixels in a plane and the channel.
KERNEL_OF(GROUP) add_sphere(uint4 layout, float8 axes, float2 depth, global uint *phases) {
    const uint pixel = get_global_id(0);
    if (pixel >= layout.y) return;
    const Pair x = pair_add(axes.s01, pair_multiply(axes.s23, pair(pixel % layout.x)));
    const Pair y = pair_add(axes.s45, pair_multiply(axes.s67, pair(pixel / layout.x)));
    const Pair way = pair_sqrt(pair_add(pair_add(pair_multiply(x, x), pair_multiply(y, y)), pair_multiply(depth, depth)));
    phases[(ulong)layout.z * layout.y + pixel] += to_phase(sign(depth.x) * way);
}

// A step of `backend::quantize::fit`. `layout` is the pixels in a plane, the channel, the width, and
// whether this is the start. `scales` are 1 over the wave's largest amplitude, and that amplitude.
kernel __attribute__((reqd_work_group_size(GROUP, 1, 1)))
void fit_phase(global const float2 *wave, uint4 layout, float2 scales, global float2 *phasors,
               global float2 *missing) {
    uint pixel = get_global_id(0), col = pixel % layout.z, row = pixel / layout.z;
    if (pixel >= layout.x) return;
    ulong i = (ulong)layout.y * layout.x + pixel;
    float2 u = wave[i], unit;
    if (layout.w) {
        float2 sum = scales.x * u;
        sum.x += (col & 1 ? -FIT_STRIPES : FIT_STRIPES) * (1.0f - sqrt(dot(sum, sum)));
        float across = sqrt(fmax(1.0f - dot(sum, sum), 0.0f));
        unit = sum + multiply(direction(sum), (float2)(0.0f, (row + col) & 1 ? -across : across));
    } else {
        unit = direction(scales.x * (phasors[i] + FIT_OVERSHOOT * missing[pixel]));
    }
    phasors[i] = scales.y * unit;
    missing[pixel] = u - scales.y * unit;
}

// A pixel, and the four beside it. Beyond an edge, the pixel stands for its neighbour.
void read_around(global const float2 *plane, uint2 size, uint col, uint row, float gain, float2 *around) {
    plane += row * size.x + col;
    around[0] = gain * plane[0];
    around[1] = gain * *(plane - (col > 0 ? 1 : 0));
    around[2] = gain * *(plane + (col + 1 < size.x ? 1 : 0));
    around[3] = gain * *(plane - (row > 0 ? size.x : 0));
    around[4] = gain * *(plane + (row + 1 < size.y ? size.x : 0));
}

// What smoothing adds to such a pixel.
float2 smoothing(const float2 *around) {
    return 0.125f * (around[1] + around[2] + around[3] + around[4]) - 0.5f * around[0];
}

// Each group's share of one of a channel's three sums: the roughness of its phase, Re v and Im v.
kernel __attribute__((reqd_work_group_size(GROUP, 1, 1)))
void survey_phase(global const float2 *field, uint2 size, global const float2 *frame, global float2 *shares) {
    local float2 found[GROUP];
    uint channel = get_global_id(1) / 3, sum = get_global_id(1) % 3;
    uint count = size.x * ((size.y + SURVEYED_ROWS - 1) / SURVEYED_ROWS);
    float gain = unit_gain(frame[channel]), mine = 0.0f;
    for (uint i = get_global_id(0); i < count; i += get_global_size(0)) {
        float2 around[5];
        read_around(field + (ulong)channel * size.x * size.y, size, i % size.x, i / size.x * SURVEYED_ROWS, gain, around);
        float2 v = around[0];
        for (uint k = 0; k < 5; k++) around[k] = direction(around[k] + (float2)(LEAST_BIAS, 0.0f));
        float2 change = smoothing(around);
        mine += sum == 0 ? dot(change, change) * dot(change, change) : sum == 1 ? v.x : v.y;
    }
    gather_intensities(found, (float2)(SURVEYED_ROWS * mine, 0.0f));
    if (get_local_id(0) == 0) shares[get_global_id(1) * get_num_groups(0) + get_group_id(0)] = found[0];
}

// From a channel's three sums and its sum of |v|^2.
float2 dark_bias(global const float2 *sums, float power) {
    float strength = clamp(0.5f * sqrt(sums[0].x / fmax(power, 1.0f)), LEAST_BIAS, MOST_BIAS);
    return strength * multiply(direction((float2)(sums[1].x + 0.01f * power, sums[2].x)), BIAS_TURN);
}

uint phase_of_half_turns(float angle) {
    return as_uint(convert_int_sat_rte(angle * 0x1p31f));
}

// An amplitude panel's transmission for a wave v, with |v| <= 1.
float fringe_transmission(uint form, float2 v, float threshold) {
    float intensity = dot(v, v);
    switch (form) {
    case FORM_AMPLITUDE: return sqrt(intensity);
    case FORM_BIPOLAR: return 0.5f + 0.5f * v.x;
    case FORM_INTENSITY: return 0.25f * (1.0f + intensity) + 0.5f * v.x;
    case FORM_BURCKHARDT: return 0.8660254f * v.x + 0.5f * fabs(v.y);
    case FORM_LEE: return v.x > sqrt(intensity * fmax(1.0f - intensity, 0.0f)) ? 1.0f : 0.0f;
    default: return v.x > threshold ? 1.0f : 0.0f;
    }
}

// One channel's levels. `carrier` is the fixed-point phase to add at pixel (0, 0), per column and
// per row, and then whether to add `curvature` too. `part` is where the channel's table starts and
// its length. `layout` is the flips along x and y, the number of channels, and the bytes of a level.
// Only double phase reads `survey`.
kernel __attribute__((reqd_work_group_size(GROUP, 1, 1)))
void quantize(global const float2 *field, uint channel, uint2 size, uint4 carrier, global const uint *curvature,
              uint form, float threshold, global const ushort *tables, uint2 part, uint4 layout,
              global const float2 *survey, global float2 *frame) {
    uint pixel = get_global_id(0), col = pixel % size.x, row = pixel / size.x;
    if (row >= size.y) return;
    ulong plane = (ulong)channel * size.x * size.y;
    float2 u = field[plane + pixel];
    uint phase = carrier.x + col * carrier.y + row * carrier.z + (carrier.w ? curvature[plane + pixel] : 0u);
    float gain = unit_gain(frame[channel]);

    uint entry;
    if (form <= FORM_DOUBLE_PHASE) {
        if (form == FORM_DOUBLE_PHASE) {
            float2 around[5], bias = dark_bias(survey + 3 * channel, gain * frame[channel].x * gain);
            read_around(field + plane, size, col, row, gain, around);
            float2 v = around[0];
            float darkness = fmax(1.0f - 2.0f * sqrt(dot(v, v)), 0.0f);
            u = v + (1.0f - dot(v, v)) * smoothing(around) + darkness * darkness * bias;
            uint spread = phase_of_half_turns(acospi(clamp(dot(v, direction(u)), -1.0f, 1.0f)));
            phase += (row + col) & 1 ? -spread : spread;
        }
        if (u.x != 0.0f || u.y != 0.0f) phase += phase_of_half_turns(atan2pi(u.y, u.x));
        if (form == FORM_TWO_TURNS) {
            bool is_later = fabs(dot(gain * u, gain * u) - LATER_TURN) < LATER_TURN_SLACK;
            phase = phase >> 1 | (is_later ? 1u << 31 : 0u);
        }
        entry = mul_hi(phase, part.y);
    } else {
        float2 v = multiply(u, polar(gain, half_turns(phase)));
        entry = min(convert_uint_sat(fringe_transmission(form, v, threshold) * part.y), part.y - 1);
    }

    ulong shown = plane + (layout.y ? size.y - 1 - row : row) * size.x + (layout.x ? size.x - 1 - col : col);
    ushort level = tables[part.x + entry];
    if (layout.w == 1) ((global uchar *)(frame + layout.z))[shown] = (uchar)level;
    else ((global ushort *)(frame + layout.z))[shown] = level;
}
