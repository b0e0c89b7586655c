// Putting an opaque, luminous layer in the way of a wave.

// `light`, from `start` on, and `labels` hold shape.y planes of shape.x pixels. Where a pixel has a
// sample with this label, the first such replaces the wave. `change` is what that adds to it.
kernel void cover(global const float2 *light, ulong start, global const ushort *labels, uint2 shape,
                  uint label, global float2 *wave, global float2 *change) {
    const size_t pixel = get_global_id(0);
    if (pixel >= shape.x) return;
    for (uint sheet = 0; sheet < shape.y; sheet++) {
        const size_t i = (size_t)sheet * shape.x + pixel;
        if (labels[i] == label) {
            change[pixel] = light[start + i] - wave[pixel];
            wave[pixel] = light[start + i];
            return;
        }
    }
    change[pixel] = 0.0f;
}
