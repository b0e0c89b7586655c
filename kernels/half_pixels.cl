// A phase plane that is blurred onto half pixels, and the four planes of those merged in the spectrum.
// One work-item a pixel. Plane 2·b + a has the half pixels on side a along x and on side b along y.

// An index along a line that is mirrored at both its ends.
int mirrored(int index, int count) {
    return clamp(index < 0 ? -1 - index : index >= count ? 2 * count - 1 - index : index, 0, count - 1);
}

// What a pixel gives the half pixel that is `step` halves after its own first one, from -4 to 5.
// `shares` are those of the nearest half pixels outside it.
float share_of_half(float4 shares, int step) {
    int out = step > 0 ? step - 1 : -step;
    float own = 1.0f - shares.x - shares.y - shares.z - shares.w;
    return out == 0 ? own : out == 1 ? shares.x : out == 2 ? shares.y : out == 3 ? shares.z : shares.w;
}

// The blur of the real part of `plane` at one half of the pixel (col, row).
float blurred_half(global const float2 *plane, int2 size, int col, int row, int side, float4 across, float4 down) {
    float sum = 0.0f;
    for (int y = -2; y <= 2; y++) {
        global const float2 *line = plane + mirrored(row + y, size.y) * size.x;
        float part = 0.0f;
        for (int x = -2; x <= 2; x++) part += share_of_half(across, side % 2 - 2 * x) * line[mirrored(col + x, size.x)].x;
        sum += share_of_half(down, side / 2 - 2 * y) * part;
    }
    return sum;
}

// halves = exp(i·gain·blur), or on the way `back` the derivative by that blur, as a real part.
kernel __attribute__((reqd_work_group_size(GROUP, 1, 1)))
void blur_to_halves(global const float2 *source, int2 size, float4 across, float4 down, float gain, uint back,
                    global float2 *halves) {
    const int i = get_global_id(0), col = i % size.x, row = i / size.x;
    if (row >= size.y) return;
    for (int side = 0; side < 4; side++) {
        float2 wave = polar(1.0f, gain * M_1_PI_F * blurred_half(source, size, col, row, side, across, down));
        size_t at = (size_t)side * size.x * size.y + i;
        if (back) wave = (float2)(gain * (halves[at].y * wave.x - halves[at].x * wave.y), 0.0f);
        halves[at] = wave;
    }
}

// Which of the four shares a half pixel is, as in share_of_half. It is none of them within its own pixel.
float4 one_share(int step) {
    int out = step > 0 ? step - 1 : -step;
    return (float4)(out == 1, out == 2, out == 3, out == 4);
}

// From the derivatives by the blur in `halves`, those by the shares: along x, and then along y.
MAP_KERNEL sum_by_shares(global const float2 *source, int2 size, float4 across, float4 down,
                         global const float2 *halves, global float16 *shares) {
    local float16 found[GROUP];
    float16 mine = 0.0f;
    EACH_PIXEL(size.x * size.y) {
        const int col = i % size.x, row = i / size.x;
        for (int y = -2; y <= 2; y++) {
            global const float2 *line = source + mirrored(row + y, size.y) * size.x;
            for (int x = -2; x <= 2; x++) {
                int at = mirrored(col + x, size.x);
                // A share is taken from the pixel's own.
                float2 gain = line[at].x - (float2)(line[col].x, source[row * size.x + at].x);
                for (int side = 0; side < 4; side++) {
                    int2 step = (int2)(side % 2 - 2 * x, side / 2 - 2 * y);
                    float2 part = gain * halves[(size_t)side * size.x * size.y + i].x;
                    mine.s0123 += part.x * share_of_half(down, step.y) * one_share(step.x);
                    mine.s4567 += part.y * share_of_half(across, step.x) * one_share(step.y);
                }
            }
        }
    }
    leave_share(mine, found, shares);
}

// The blur's transpose, of the real parts.
kernel __attribute__((reqd_work_group_size(GROUP, 1, 1)))
void gather_halves(global const float2 *halves, int2 size, float4 across, float4 down, global float2 *out, ulong start) {
    const int i = get_global_id(0), col = i % size.x, row = i / size.x;
    if (row >= size.y) return;
    const size_t pixels = (size_t)size.x * size.y;
    float sum = 0.0f;
    for (int y = -4; y <= 5; y++) {
        int v = mirrored(2 * row + y, 2 * size.y);
        global const float2 *line = halves + v % 2 * 2 * pixels + v / 2 * size.x;
        float part = 0.0f;
        for (int x = -4; x <= 5; x++) {
            int u = mirrored(2 * col + x, 2 * size.x);
            part += share_of_half(across, x) * line[u % 2 * pixels + u / 2].x;
        }
        sum += share_of_half(down, y) * part;
    }
    out[start + i] = (float2)(sum, 0.0f);
}

// One spectrum from those of the four planes or, on the way `back`, the transpose. `slopes` has
// tan(πf/2) for each column, and then for each row.
kernel __attribute__((reqd_work_group_size(GROUP, 1, 1)))
void merge_halves(global float2 *halves, int2 size, global const float *slopes, uint back, global float2 *whole, ulong start) {
    const int i = get_global_id(0), col = i % size.x, row = i / size.x;
    if (row >= size.y) return;
    float2 sum = back ? whole[start + i] : 0.0f;
    for (int side = 0; side < 4; side++) {
        float2 weight = 0.25f * multiply((float2)(1.0f, side % 2 ? -slopes[col] : slopes[col]),
                                         (float2)(1.0f, side / 2 ? -slopes[size.x + row] : slopes[size.x + row]));
        size_t at = (size_t)side * size.x * size.y + i;
        if (back) halves[at] = multiply((float2)(weight.x, -weight.y), sum);
        else sum = multiply_add(weight, halves[at], sum);
    }
    if (!back) whole[start + i] = sum;
}
