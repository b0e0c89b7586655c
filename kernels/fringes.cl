// From a field to grey levels.

// Each group's share of one channel's (sum of |u|^2, largest |u|^2).
kernel __attribute__((reqd_work_group_size(GROUP, 1, 1)))
void measure_intensity(global const float2 *field, uint pixels, global float2 *shares) {
    local float2 found[GROUP];
    uint id = get_local_id(0);
    field += get_global_id(1) * pixels;
    float2 mine = 0.0f;
    for (uint i = get_global_id(0); i < pixels; i += get_global_size(0)) {
        float intensity = dot(field[i], field[i]);
        mine = (float2)(mine.x + intensity, fmax(mine.y, intensity));
    }
    found[id] = mine;
    for (uint rest = GROUP / 2; rest > 0; rest /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (id < rest) found[id] = (float2)(found[id].x + found[id + rest].x, fmax(found[id].y, found[id + rest].y));
    }
    if (id == 0) shares[get_global_id(1) * get_num_groups(0) + get_group_id(0)] = found[0];
}

// One channel's levels. `carrier` is the reference wave's fixed-point phase at pixel (0, 0), per
// column and per row. The level is the phase against it if `gain` is 0, else gain times the part of
// the field that is in phase with it, about mid-grey.
kernel __attribute__((reqd_work_group_size(GROUP, 1, 1)))
void quantize(global const float2 *field, ulong plane, uint2 size, uint4 carrier, float gain, global uchar *levels) {
    uint pixel = get_global_id(0);
    if (pixel >= size.x * size.y) return;
    uint reference = carrier.x + pixel % size.x * carrier.y + pixel / size.x * carrier.z;
    float2 u = multiply(field[plane + pixel], polar(1.0f, -half_turns(reference)));
    float turns = u.x == 0.0f && u.y == 0.0f ? 0.0f : 0.5f * atan2pi(u.y, u.x);
    levels[plane + pixel] = gain == 0.0f ? (uchar)convert_int_rte(256.0f * turns) : convert_uchar_sat_rte(fma(gain, u.x, 127.5f));
}
