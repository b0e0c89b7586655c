// Element-wise maps. One work-item an element; the launch is padded to whole work-groups.

kernel void scale(global float2 *field, uint count, float factor) {
    const size_t i = get_global_id(0);
    if (i < count) field[i] *= factor;
}
