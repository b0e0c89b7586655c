// Sums of plane waves at any frequencies, and their adjoints: the twins of src/backend/tones, which
// says what each does.
//
// A tone is (its fixed-point phase per column, per row, and at pixel (0, 0); its layer, as a float).

#define TAPS 8
#define TAP_SHARPNESS 14.6f

// A tap's weight, so many cells from its tone.
float tap_weight(float distance) {
    float rest = fma(distance * distance, -4.0f / (TAPS * TAPS), 1.0f);
    return rest > 0.0f ? exp(TAP_SHARPNESS * (sqrt(rest) - 1.0f)) : 0.0f;
}

// Along one axis, the cell of a tone's `tap` in the band, and how far past the tone that is. `axis` is the
// lattice's cells, what takes a tone's own to its first tap's, and the band's cells.
uint tap_cell(uint frequency, uint4 axis, uint tap, float *distance) {
    *distance = (float)tap - (TAPS / 2 - 1) - (float)(frequency * axis.x) * 0x1p-32f;
    uint cell = mul_hi(frequency, axis.x) + axis.y + tap;
    cell -= cell >= axis.x ? axis.x : 0;
    return min(cell >= axis.x ? cell - axis.x : cell, axis.z - 1);
}

// A work-item for each tap of each tone. The cells count steps of 1/`scale`, since whole numbers have
// the same sum in any order. `middle` is the middle pixel over the cells, in half turns.
MAP_KERNEL spread_tones(uint count, global const uint4 *tones, global const float2 *amplitudes, uint8 axes,
                        float2 middle, float layer, float scale, global float2 *cells) {
    OWN_PIXEL(count * TAPS * TAPS)
    uint4 tone = tones[i / (TAPS * TAPS)];
    float weight = scale * tap_weight(layer - as_float(tone.w)), across, down;
    if (weight == 0.0f) return;
    uint col = tap_cell(tone.x, axes.lo, i % TAPS, &across), row = tap_cell(tone.y, axes.hi, i / TAPS % TAPS, &down);
    float2 tap = polar(weight * tap_weight(across) * tap_weight(down), half_turns(tone.z) - middle.x * across - middle.y * down);
    int2 steps = convert_int2_sat_rte(multiply(amplitudes[i / (TAPS * TAPS)], tap));
    global int *cell = (global int *)(cells + row * axes.s2 + col);
    atomic_add(cell, steps.x);
    atomic_add(cell + 1, steps.y);
}

// A work-item for each column of each tone's taps. `place` is where the products start, and whether
// to add to them.
MAP_KERNEL gather_tones(uint count, global const uint4 *tones, global const float2 *cells, uint8 axes, float2 middle,
                        float layer, global float2 *products, uint2 place) {
    local float2 columns[GROUP];
    uint i = get_global_id(0), id = get_local_id(0);
    uint4 tone = tones[min(i / TAPS, count - 1)];
    float weight = tap_weight(layer - as_float(tone.w)), across, down;
    float2 sum = 0.0f;
    if (weight != 0.0f) {
        uint col = tap_cell(tone.x, axes.lo, i % TAPS, &across);
        UNROLL for (uint tap = 0; tap < TAPS; tap++) {
            uint row = tap_cell(tone.y, axes.hi, tap, &down);
            sum = multiply_add(cells[row * axes.s2 + col], polar(tap_weight(down), middle.y * down), sum);
        }
        sum = multiply(sum, polar(weight * tap_weight(across), middle.x * across - half_turns(tone.z)));
    }
    columns[id] = sum;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (i % TAPS != 0 || i / TAPS >= count) return;
    for (uint tap = 1; tap < TAPS; tap++) sum += columns[id + tap];
    global float2 *product = products + place.x + i / TAPS;
    *product = place.y ? *product + sum : sum;
}

// In half turns. `shape` is a plane's width and pixels, and the number of screens.
float mixed_phase(global const float *screens, global const float *mix, uint4 shape, uint pixel) {
    float turns = 0.0f;
    for (uint term = 0; term < shape.z; term++) turns = fma(mix[term], screens[(ulong)term * shape.y + pixel], turns);
    return 2.0f * (turns - rint(turns));
}

float2 mixed_tone(uint4 tone, global const float *screens, global const float *mix, uint4 shape, uint pixel, uint2 place) {
    return polar(1.0f, half_turns(tone.z + place.x * tone.x + place.y * tone.y) + mixed_phase(screens, mix, shape, pixel));
}

// The tones from batch.x to batch.y. All but the first batch are added.
MAP_KERNEL sum_mixed_tones(uint4 shape, global const float *screens, uint2 batch, global const uint4 *tones,
                           global const float *mixes, global const float2 *amplitudes, global float2 *field, ulong start) {
    OWN_PIXEL(shape.y)
    uint2 place = (uint2)(i % shape.x, i / shape.x);
    float2 sum = batch.x > 0 ? field[start + i] : 0.0f;
    for (uint n = batch.x; n < batch.y; n++) {
        sum = multiply_add(amplitudes[n], mixed_tone(tones[n], screens, mixes + n * shape.z, shape, i, place), sum);
    }
    field[start + i] = sum;
}

// The launch's second dimension counts tones from `first` on, and a group leaves one share of one.
MAP_KERNEL project_mixed_tones(uint4 shape, global const float *screens, uint first, global const uint4 *tones,
                               global const float *mixes, global const float2 *field, ulong start, global float2 *shares) {
    local float2 found[GROUP];
    uint n = first + get_group_id(1), id = get_local_id(0);
    uint4 tone = tones[n];
    float2 sum = 0.0f;
    EACH_PIXEL(shape.y) {
        float2 wave = mixed_tone(tone, screens, mixes + n * shape.z, shape, i, (uint2)(i % shape.x, i / shape.x));
        sum = multiply_add(field[start + i], conjugate(wave), sum);
    }
    found[id] = sum;
    for (uint rest = GROUP / 2; rest > 0; rest /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (id < rest) found[id] += found[id + rest];
    }
    if (id == 0) shares[get_group_id(1) * get_num_groups(0) + get_group_id(0)] = found[0];
}

MAP_KERNEL add_tone_shares(uint count, global const float2 *shares, uint each, global float2 *products, uint first) {
    OWN_PIXEL(count)
    float2 sum = 0.0f;
    for (uint share = 0; share < each; share++) sum += shares[i * each + share];
    products[first + i] = sum;
}

// `rule` is the mix's index, and whether to conjugate, to add, and to use the amplitudes.
MAP_KERNEL apply_mix(uint4 shape, global const float *screens, global const float *mixes, uint4 rule,
                     global const float *amplitudes, global const float2 *in, global float2 *out, ulong2 starts) {
    OWN_PIXEL(shape.y)
    float phase = mixed_phase(screens, mixes + rule.x * shape.z, shape, i);
    float2 factor = polar(rule.w ? amplitudes[i] : 1.0f, rule.y ? -phase : phase);
    out[starts.y + i] = multiply_add(in[starts.x + i], factor, rule.z ? out[starts.y + i] : 0.0f);
}
