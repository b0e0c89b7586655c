// Sums of angular spectra through subgrids: see `backend::subgrids`.
//
// A sub-band's plane is covered by overlapping subgrids. Each takes the points whose ray, in the
// sub-band's middle direction, lands in its block. A strip is the planes of a run of sub-bands, side
// by side.

// As in `backend::subgrids`.
#define SUBGRID 32
#define SUBGRID_VIEWS 16

// A work-item has one column of a subgrid, and of that every (GROUP / SUBGRID)th row.
#define SUBGRID_OWN (SUBGRID * SUBGRID / GROUP)
// A row in local memory is one longer, which puts a column in different banks.
#define SUBGRID_ROW (SUBGRID + 1)
// The runs of candidates that are looked up at once.
#define SUBGRID_RUNS (GROUP < 64 ? GROUP : 64)

// The twin of `Subband::packed`.
typedef struct {
    Pair frequency[2], path, slope[2];
    float2 sines;
    float cosine, bend;
    uint2 views;
} Subband;

Subband load_subband(global const float16 *bands, uint index) {
    const float16 v = bands[index];
    Subband band = {{v.s01, v.s23}, v.s45, {v.s67, v.s89}, v.sab, v.sc, v.sd, convert_uint2(v.sef)};
    return band;
}

// In half turns for each wavelength of depth, what the angular spectrum has beyond its tangent plane,
// `step` in the sines from a sub-band's middle. Nothing in this form cancels.
float excess_path(Subband band, float2 step) {
    const float along = dot(band.sines, step), square = dot(step, step);
    const float change = band.bend * (2.0f * along + square);
    const float sum = band.cosine + sqrt(band.cosine * band.cosine - change);
    return -2.0f * (square + along * change / (band.cosine * sum)) / sum;
}

// The frequency that an index of a subgrid's transform stands for.
float subgrid_lag(uint index) {
    return (float)((int)((index + SUBGRID / 2) % SUBGRID) - SUBGRID / 2);
}

float subgrid_taper(uint index, float beta) {
    const float z = subgrid_lag(index) / (SUBGRID / 2);
    return exp(beta * (sqrt(1.0f - z * z) - 1.0f));
}

// Where the transform below leaves a subgrid's sample: its five bits are reversed. Four come from a table,
// since compilers turn the plain form into an instruction that Oclgrind lacks.
uint subgrid_place(uint sample) {
    const uint n = sample ^ SUBGRID / 2;
    return (uint)(0xf7b3d591e6a2c480UL >> 4 * (n & 15) & 15) << 1 | n >> 4;
}

// The inverse DFT of every line, by decimation in frequency.
void transform_subgrid(local float2 *values, local const float2 *roots, uint line_step, uint step) {
    for (uint span = SUBGRID / 2; span > 0; span /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        for (uint n = get_local_id(0); n < SUBGRID * SUBGRID / 2; n += GROUP) {
            const uint pair = n / SUBGRID, within = pair & (span - 1);
            local float2 *low = values + n % SUBGRID * line_step + (2 * pair - within) * step;
            const float2 a = *low, b = low[span * step];
            *low = a + b;
            low[span * step] = multiply(a - b, roots[within * (SUBGRID / 2 / span)]);
        }
    }
}

// One group for each subgrid: x counts the blocks of a plane, and y the planes.
//
// `layout` is the blocks, their stride, the first subgrid's first sample, the window's corner, the
// counts of the bins, where the shares of the first column of sub-bands and of their row start, and
// whether there are masks. `lengths` is a plane's samples to a pixel (two pairs), the bins' start and
// step, the depth that the planes stand for (a pair), the sines from one frequency to the next, and the
// taper's beta.
KERNEL_OF(GROUP) sum_subgrids(global const float8 *points, global const uint *masks, global const uint *firsts,
                              global const float16 *bands, global const float *shares, int16 layout,
                              float16 lengths, global float2 *subgrids, global uint *filled) {
    local uint2 runs[SUBGRID_RUNS];
    local uint chosen[GROUP / 32];
    // A point's place from the subgrid's middle, its depth and its phase; its amplitude; and its index,
    // if only some views see it.
    local float4 rays[GROUP];
    local float amplitudes[GROUP];
    local uint partly[GROUP];
    local float2 values[SUBGRID * SUBGRID_ROW], roots[SUBGRID / 2];

    const uint id = get_local_id(0), plane = get_group_id(1), col = id % SUBGRID;
    const Subband band = load_subband(bands, plane);
    const int2 block = (int2)((int)get_group_id(0) % layout.s0, (int)get_group_id(0) / layout.s0);
    const float2 stride = convert_float2(layout.s23), corner = convert_float2(layout.s67);
    const float2 scale = lengths.s02, slope = (float2)(band.slope[0].x, band.slope[1].x);
    // In a plane's samples: where the first block starts, and this subgrid's middle.
    const float2 start = convert_float2(layout.s45) + 0.5f * (SUBGRID - 1 - stride);
    const float2 middle = convert_float2(layout.s45 + block * layout.s23) + SUBGRID / 2;
    // In bins: where this block starts, and how far a slab's points may be from there.
    const float2 moved = slope * lengths.s9, offset = slope * lengths.s6 + lengths.s45;
    const float2 slack = 1.0f + 1e-6f * (fabs(corner) + fabs(slope * lengths.s6) + fabs(lengths.s45) + fabs(moved) * layout.sa);
    const float2 low = ((start + convert_float2(block) * stride) / scale + corner - offset - fmax(moved, 0.0f) - slack) / lengths.s78;
    const float2 reach = (stride / scale + fabs(moved) + 2.0f * slack) / lengths.s78;
    const uint rows = min(convert_uint_sat(reach.y) + 2, (uint)layout.s9), all = rows * layout.sa;
    global const float *across = shares + layout.sb + plane * SUBGRID_VIEWS * SUBGRID + col;
    global const float *down = shares + layout.sc + id / SUBGRID;

    float2 sums[SUBGRID_OWN];
    float excess[SUBGRID_OWN];
    uint found = 0;
    for (uint done = 0; done < all; done += SUBGRID_RUNS) {
        const uint count = min(all - done, (uint)SUBGRID_RUNS);
        barrier(CLK_LOCAL_MEM_FENCE);
        if (id < count) {
            const uint slab = (done + id) / rows;
            const float2 from = low - (float)slab * moved / lengths.s78;
            const int2 first = max(convert_int2_sat_rtn(from), (int2)0);
            const int2 last = min(convert_int2_sat_rtn(from + reach), layout.s89 - 1);
            const int row = (done + id) % rows;
            uint2 run = 0;
            if (first.x <= last.x && first.y <= last.y && row <= last.y - first.y) {
                global const uint *line = firsts + (slab * layout.s9 + first.y + row) * layout.s8;
                run = (uint2)(line[first.x], line[last.x + 1] - line[first.x]);
            }
            runs[id] = run;
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        uint total = 0;
        for (uint run = 0; run < count; run++) total += runs[run].y;

        for (uint taken = 0; taken < total; taken += GROUP) {
            // Past its own run, `rest` wraps round and stays large.
            uint rest = taken + id, index = UINT_MAX;
            for (uint run = 0; run < count; run++) {
                if (rest < runs[run].y) index = runs[run].x + rest;
                rest -= runs[run].y;
            }
            if (id < GROUP / 32) chosen[id] = 0;
            barrier(CLK_LOCAL_MEM_FENCE);

            float8 point = 0.0f;
            Pair x = 0.0f, y = 0.0f, lands[2] = {(Pair)0.0f, (Pair)0.0f};
            bool is_chosen = false, is_open = true;
            if (index != UINT_MAX) {
                point = points[index];
                x = pair_add(point.s01, pair(-corner.x));
                y = pair_add(point.s23, pair(-corner.y));
                lands[0] = pair_multiply(pair_add(x, pair_multiply(point.s45, band.slope[0])), lengths.s01);
                lands[1] = pair_multiply(pair_add(y, pair_multiply(point.s45, band.slope[1])), lengths.s23);
                // Every subgrid finds the same block for a point, so just one takes it.
                const int2 own = convert_int2_sat_rtn(((float2)(lands[0].x, lands[1].x) - start) / stride);
                is_chosen = own.x == block.x && own.y == block.y;
            }
            if (is_chosen && layout.sd) {
                uint any_view = 0;
                for (uint view = 0; view < SUBGRID_VIEWS; view++) {
                    if (!(band.views.y >> view & 1)) continue;
                    const uint seen = masks[(ulong)index * (SUBGRID_VIEWS / 2) + view / 2] >> (view % 2 * 16) & band.views.x;
                    any_view |= seen;
                    is_open = is_open && seen == band.views.x;
                }
                is_chosen = any_view != 0;
            }
            if (is_chosen) atomic_or(chosen + id / 32, 1u << id % 32);
            barrier(CLK_LOCAL_MEM_FENCE);

            uint listed = 0, place = popcount(chosen[id / 32] & ((1u << id % 32) - 1));
            for (uint word = 0; word < GROUP / 32; word++) {
                listed += popcount(chosen[word]);
                if (word < id / 32) place += popcount(chosen[word]);
            }
            if (is_chosen) {
                const uint phase = as_uint(point.s7) + to_phase(pair_multiply(point.s45, band.path))
                    - to_phase(pair_multiply(x, band.frequency[0])) - to_phase(pair_multiply(y, band.frequency[1]));
                const float2 aside = (float2)(lands[0].x, lands[1].x) - middle + (float2)(lands[0].y, lands[1].y);
                rays[place] = (float4)(aside * (-2.0f / SUBGRID), pair_add(point.s45, -lengths.sab).x, half_turns(phase));
                amplitudes[place] = point.s6;
                partly[place] = is_open ? UINT_MAX : index;
            }
            barrier(CLK_LOCAL_MEM_FENCE);

            if (listed > 0 && found == 0) {
                _Pragma("unroll") for (uint k = 0; k < SUBGRID_OWN; k++) {
                    sums[k] = 0.0f;
                    excess[k] = excess_path(band, lengths.scd * (float2)(subgrid_lag(col), subgrid_lag((id + k * GROUP) / SUBGRID)));
                }
            }
            found += listed;
            for (uint n = 0; n < listed; n++) {
                const float4 ray = rays[n];
                float weights[SUBGRID_OWN];
                _Pragma("unroll") for (uint k = 0; k < SUBGRID_OWN; k++) weights[k] = partly[n] == UINT_MAX ? amplitudes[n] : 0.0f;
                for (uint views = partly[n] == UINT_MAX ? 0 : band.views.y; views != 0; views &= views - 1) {
                    const uint view = 31 - clz(views & -views);
                    uint seen = masks[(ulong)partly[n] * (SUBGRID_VIEWS / 2) + view / 2] >> (view % 2 * 16) & band.views.x;
                    float share = 0.0f;
                    for (; seen != 0; seen &= seen - 1) share += across[(31 - clz(seen & -seen)) * SUBGRID];
                    share *= amplitudes[n];
                    _Pragma("unroll") for (uint k = 0; k < SUBGRID_OWN; k++) {
                        weights[k] = fma(share, down[view * SUBGRID + k * (GROUP / SUBGRID)], weights[k]);
                    }
                }
                const float angle = fma(ray.x, subgrid_lag(col), ray.w);
                _Pragma("unroll") for (uint k = 0; k < SUBGRID_OWN; k++) {
                    sums[k] += polar(weights[k], fma(ray.z, excess[k], fma(ray.y, subgrid_lag((id + k * GROUP) / SUBGRID), angle)));
                }
            }
        }
    }

    const uint subgrid = plane * get_num_groups(0) + get_group_id(0);
    if (id == 0) filled[subgrid] = found;
    if (found == 0) return;
    if (id < SUBGRID / 2) roots[id] = polar(1.0f, (float)id / (SUBGRID / 2));
    const float taper = subgrid_taper(col, lengths.se);
    _Pragma("unroll") for (uint k = 0; k < SUBGRID_OWN; k++) {
        const uint row = (id + k * GROUP) / SUBGRID;
        values[row * SUBGRID_ROW + col] = sums[k] * (taper * subgrid_taper(row, lengths.se));
    }
    transform_subgrid(values, roots, SUBGRID_ROW, 1);
    transform_subgrid(values, roots, 1, SUBGRID_ROW);
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint n = id; n < SUBGRID * SUBGRID; n += GROUP) {
        subgrids[(ulong)subgrid * SUBGRID * SUBGRID + n] = values[subgrid_place(n / SUBGRID) * SUBGRID_ROW + subgrid_place(col)];
    }
}

// Each sample of a strip becomes the sum of the subgrids that cover it. A plane wraps round. `layout` is
// the blocks, their stride, where sample 0 is from the first subgrid's first, and a plane's size.
KERNEL_OF(GROUP) lay_subgrids(global const float2 *subgrids, global const uint *filled, uint8 layout, uint planes,
                              global float2 *strip) {
    const uint n = get_global_id(0), row = n / (planes * layout.s6), plane = n / layout.s6 % planes;
    if (row >= layout.s7) return;
    const uint2 end = (layout.s01 - 1) * layout.s23 + SUBGRID;
    float2 sum = 0.0f;
    for (uint y = (row + layout.s5) % layout.s7; y < end.y; y += layout.s7) {
        for (uint x = (n % layout.s6 + layout.s4) % layout.s6; x < end.x; x += layout.s6) {
            const uint2 place = (uint2)(x, y), last = min(place / layout.s23, layout.s01 - 1);
            const uint2 first = (max(place + layout.s23, (uint2)SUBGRID) - SUBGRID) / layout.s23;
            for (uint j = first.y; j <= last.y; j++) {
                for (uint i = first.x; i <= last.x; i++) {
                    const uint subgrid = (plane * layout.s1 + j) * layout.s0 + i;
                    if (!filled[subgrid]) continue;
                    sum += subgrids[((ulong)subgrid * SUBGRID + y - j * layout.s3) * SUBGRID + x - i * layout.s2];
                }
            }
        }
    }
    strip[n] = sum;
}

// Adds a strip's spectra to the whole one. `layout` is that one's size, a plane's, the bins from one
// sub-band to the next, the planes, and 0. `first` is the first plane's lowest bin, counted from the
// lowest of all, as are the `weights` of the columns and then of the rows. `lengths` is the sines from
// one bin to the next, and the depth.
KERNEL_OF(GROUP) fold_subbands(global const float2 *strip, global const float16 *bands, global const float *weights,
                               int8 layout, int2 first, float4 lengths, global float2 *spectrum) {
    const int width = (layout.s6 - 1) * layout.s4 + layout.s2;
    const int2 place = (int2)((int)get_global_id(0) % width, (int)get_global_id(0) / width), bin = first + place;
    if (place.y >= layout.s3 || bin.x < 0 || bin.y < 0 || bin.x >= layout.s0 || bin.y >= layout.s1) return;
    float2 sum = 0.0f;
    for (int plane = min(place.x / layout.s4, layout.s6 - 1); plane >= 0 && place.x - plane * layout.s4 < layout.s2; plane--) {
        const int2 lag = (int2)(place.x - plane * layout.s4, place.y) - layout.s23 / 2, index = (lag + layout.s23) % layout.s23;
        const float angle = lengths.z * excess_path(load_subband(bands, plane), lengths.xy * convert_float2(lag));
        sum = multiply_add(strip[(index.y * layout.s6 + plane) * layout.s2 + index.x], polar(1.0f, angle), sum);
    }
    const int2 index = (bin + layout.s01 / 2) % layout.s01;
    spectrum[(ulong)index.y * layout.s0 + index.x] += sum * (weights[bin.x] * weights[layout.s0 + bin.y]);
}
