// Element-wise maps. One work-item an element; the launch is padded to whole work-groups.

// Keeps the phase of each of one channel's values, and gives it a new modulus: its own of `moduli`
// or, if `shaped` is 0, the first of them. A value of 0 has phase 0.
kernel __attribute__((reqd_work_group_size(GROUP, 1, 1)))
void set_modulus(global float2 *field, ulong plane, uint count, global const float *moduli, uint shaped) {
    const uint i = get_global_id(0);
    if (i >= count) return;
    float2 u = field[plane + i];
    float modulus = moduli[shaped * i], intensity = dot(u, u);
    field[plane + i] = intensity >= FLT_MIN ? u * (modulus * rsqrt(intensity)) : (float2)(modulus, 0.0f);
}

// As set_modulus, but first adds noise of the mean intensity `dither` + haze[0].x, from a disc by a hash of
// the pixel, and then rounds the phase to a panel's levels, if it has any. Those apply to the phase plus an offset: `carrier` is that at pixel
// (0, 0), per column and per row, and then whether to add `curvature`. The channel's table starts at
// part.x, and has the level's phase for each of part.y equal parts of a turn.
kernel __attribute__((reqd_work_group_size(GROUP, 1, 1)))
void round_phase(global float2 *field, ulong plane, uint2 size, global const float *moduli, uint shaped, float dither,
                 global const float2 *haze, uint4 carrier, global const uint *curvature, global const uint *tables, uint2 part) {
    const uint i = get_global_id(0), col = i % size.x, row = i / size.x;
    if (row >= size.y) return;
    uint hash = i * 0x9e3779b9u;
    hash = (hash ^ hash >> 16) * 0x85ebca6bu;
    hash = (hash ^ hash >> 13) * 0xc2b2ae35u;
    float2 u = field[plane + i] + polar(sqrt((dither + fmax(haze[0].x, 0.0f)) * ((float)(hash & 255) + 0.5f) / 128), half_turns(hash));
    uint offset = carrier.x + col * carrier.y + row * carrier.z + (carrier.w ? curvature[plane + i] : 0u);
    uint phase = offset + to_phase(pair(0.5f * atan2pi(u.y, u.x)));
    if (part.y > 0) phase = tables[part.x + mul_hi(phase, part.y)];
    field[plane + i] = polar(moduli[shaped * i], half_turns(phase - offset));
}
