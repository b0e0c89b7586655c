// Depth buffers of triangles, and the points of a lattice that they show: the twin of
// src/backend/raster/triangles, which has the meaning of each step and constant.

#pragma OPENCL FP_CONTRACT OFF

#define SLACK 0.25f

// `range` is (the first task, the end, the triangles, the pass). `front` has a depth and an owner for
// each pixel, and `sides` the depths of each view.
#define MESH_ARGS                                                                                          \
    global const float4 *points, global const uint4 *corners, global const uint2 *shares, uint4 range,     \
    uint16 lattice, float8 scales, global const float2 *views, global uint *front, global uint *sides
#define FRONT_SIZE lattice.s01
#define SIDE_SIZE lattice.s23
#define SAMPLED_FIRST lattice.s468
#define SAMPLED_END lattice.s579
#define VIEWS lattice.sa
#define VIEW_COLUMNS lattice.sb
#define HAS_COLORS lattice.sc
#define IS_SMOOTH lattice.sd
#define IS_SQUARED lattice.se
#define STRETCH_OF_NORMALS scales.s012
#define SIDE_SLACK scales.s5
#define SAMPLE_AREA scales.s6

// A triangle, and the lane of it: (first column, first row, their steps).
typedef struct {
    float3 a, b, c;
    uint4 lane, corners;
    uint triangle;
} Task;

Task find_task(global const float4 *points, global const uint4 *corners, global const uint2 *shares, uint triangles,
               uint number) {
    uint low = 0, high = triangles - 1;
    while (low < high) {
        uint middle = (low + high) / 2;
        if (shares[middle].x <= number) low = middle + 1;
        else high = middle;
    }
    uint start = low ? shares[low - 1].x : 0, across = shares[low].y, own = number - start;
    uint4 at = corners[low], lane = (uint4)(own % across, own / across, across, (shares[low].x - start) / across);
    Task task = {points[at.x].xyz, points[at.y].xyz, points[at.z].xyz, lane, at, low};
    return task;
}

// A triangle in a plane, with its corners also in rising order of rows.
typedef struct {
    float2 origin, low, middle;
    float4 rates;
    float3 slopes;  // of the long edge, the lower and the upper
    float area, inverse;
    uint2 rows;
} Flat;

uint2 within(float low, float high, uint first, uint end) {
    return convert_uint2(fmin(fmax(ceil((float2)(low, high)), (float2)(first)), (float2)(end)));
}

float twice_area(float2 a, float2 b, float2 c) {
    return (b.x - a.x) * (c.y - a.y) - (b.y - a.y) * (c.x - a.x);
}

Flat flatten(float2 a, float2 b, float2 c, uint first_row, uint end_row) {
    float2 low = a.y > b.y ? b : a, other = a.y > b.y ? a : b, high = other.y > c.y ? other : c;
    other = other.y > c.y ? c : other;
    float2 middle = low.y > other.y ? low : other;
    low = low.y > other.y ? other : low;
    float area = twice_area(a, b, c);
    float3 slopes = (float3)(quotient(high.x - low.x, high.y - low.y), quotient(middle.x - low.x, middle.y - low.y),
                             quotient(high.x - middle.x, high.y - middle.y));
    Flat flat = {a, low, middle, (float4)(c.y - a.y, a.x - c.x, a.y - b.y, b.x - a.x), slopes, area,
                 quotient(1.0f, area), isnormal(area) ? within(low.y, high.y, first_row, end_row) : (uint2)(0)};
    return flat;
}

uint2 columns_in_row(const Flat *flat, float y, uint first, uint end) {
    float one = flat->low.x + (y - flat->low.y) * flat->slopes.x;
    float other = y < flat->middle.y ? flat->low.x + (y - flat->low.y) * flat->slopes.y
                                     : flat->middle.x + (y - flat->middle.y) * flat->slopes.z;
    return within(fmin(one, other), fmax(one, other), first, end);
}

// Those of the second and the third corner in a point.
float2 shares_at(const Flat *flat, uint col, uint row) {
    float2 way = (float2)(col, row) - flat->origin;
    return fmin(fmax((flat->rates.xz * way.x + flat->rates.yw * way.y) * flat->inverse, (float2)(0.0f)), (float2)(1.0f));
}

#define BLEND(a, b, c, at) ((a) + (at).x * ((b) - (a)) + (at).y * ((c) - (a)))

// Where a view has a point, in cells.
float2 project(float3 point, float2 slopes, float8 scales) {
    return (point.xy - slopes * (point.z - scales.s3)) * scales.s4;
}

// Raises the cells, `stride` apart, that a task covers. With an `owner`, it claims those that have its depth.
void cover(const Task *task, Flat flat, uint width, uint stride, uint owner, global uint *cells) {
    for (uint row = flat.rows.x + task->lane.y; row < flat.rows.y; row += task->lane.w) {
        uint2 cols = columns_in_row(&flat, row, 0, width);
        for (uint col = cols.x + task->lane.x; col < cols.y; col += task->lane.z) {
            float2 at = shares_at(&flat, col, row);
            float depth = BLEND(task->a.z, task->b.z, task->c.z, at);
            global uint *cell = cells + (row * width + col) * stride;
            if (depth > 0.0f && !owner) atomic_max(cell, as_uint(depth));
            if (depth > 0.0f && owner && *cell == as_uint(depth)) atomic_max(cell + 1, owner);
        }
    }
}

// The first pass draws the depths, and the second finds the owners.
KERNEL_OF(GROUP) draw_triangles(MESH_ARGS) {
    if (range.x + get_global_id(0) >= range.y) return;
    Task task = find_task(points, corners, shares, range.z, range.x + get_global_id(0));
    cover(&task, flatten(task.a.xy, task.b.xy, task.c.xy, 0, FRONT_SIZE.y), FRONT_SIZE.x, 2, range.w ? ~task.triangle : 0, front);
    for (uint n = 0; n < VIEWS && !range.w; n++) {
        Flat flat = flatten(project(task.a, views[n], scales), project(task.b, views[n], scales),
                            project(task.c, views[n], scales), 0, SIDE_SIZE.y);
        cover(&task, flat, SIDE_SIZE.x, 1, 0, sides + n * SIDE_SIZE.x * SIDE_SIZE.y);
    }
}

// The views that see a point. `lean` becomes how far they lie to the side of its normal.
ulong views_of(float3 point, float3 normal, bool is_owner, uint16 lattice, float8 scales, global const float2 *views,
               global const uint *sides, float *lean) {
    ulong mask = 0;
    *lean = 0.0f;
    for (uint n = 0, bit = 0; n < VIEWS; n++, bit++) {
        if (bit % 8 == VIEW_COLUMNS) bit += 8 - VIEW_COLUMNS;
        float2 place = project(point, views[n], scales);
        uint2 wanted = convert_uint2_sat(place), cell = min(wanted, SIDE_SIZE - 2);
        global const uint *depths = sides + (n * SIDE_SIZE.y + cell.y) * SIDE_SIZE.x + cell.x;
        float4 gaps = as_float4((uint4)(vload2(0, depths), vload2(0, depths + SIDE_SIZE.x))) - (point.z + SIDE_SLACK);
        float4 ways = convert_float4((uint4)(cell, cell + 1)) - place.xyxy, falls = normal.x * ways.xzxz + normal.y * ways.yyww;
        float facing = inner(normal, (float3)(views[n], 1.0f));
        int4 covers = (gaps > 0.0f) & (-falls * copysign(1.0f, facing) < gaps * scales.s4 * fabs(facing));
        bool is_seen = any(cell != wanted) || !(is_owner ? all(gaps > 0.0f) : any(covers));
        mask |= (ulong)is_seen << bit;
        *lean += is_seen ? facing : 0.0f;
    }
    return mask;
}

// A triangle's normals, and its colours or, if it has a level of a texture, its places there.
typedef struct {
    float3 normals[3], colors[3];
    uint4 level;
} Paint;

#define PAINT_ARGS                                                                                         \
    global const float8 *vertices, global const float *normals, global const float4 *materials,            \
    global const uint4 *levels, global const float *texels, float16 turn

Paint paint_of(PAINT_ARGS, const Task *task, uint16 lattice, float3 facing, float samples) {
    Paint paint;
    float4 material = materials[task->corners.w];
    uint corners[3] = {task->corners.x, task->corners.y, task->corners.z};
    #pragma unroll
    for (int i = 0; i < 3; i++) {
        float3 own = IS_SMOOTH ? unit_vector(turn_vector(turn, vload3(3 * task->triangle + i, normals))) : (float3)(0.0f);
        float cosine = inner(own, facing);
        paint.normals[i] = cosine == 0.0f ? facing : own * copysign(1.0f, cosine);
        paint.colors[i] = material.w >= 0.0f ? vertices[corners[i]].s456 : HAS_COLORS ? vertices[corners[i]].s012 : material.xyz;
    }
    paint.level = 0;
    if (material.w >= 0.0f) {
        float area = 0.5f * fabs(twice_area(paint.colors[0].xy, paint.colors[1].xy, paint.colors[2].xy));
        levels += (uint)material.w;
        do paint.level = *levels++;
        while (max(paint.level.y, paint.level.z) > 1 && !(area * ((float)paint.level.y * (float)paint.level.z) < 2.0f * samples));
    }
    return paint;
}

// The colour between the four nearest texels. A level is (its start, width, height, channels).
float3 between_texels(global const float *texels, uint4 level, float2 place) {
    place.y = -place.y;
    place = (fmax(place - floor(place), (float2)(0.0f)) + 1.0f) * convert_float2(level.yz) - 0.5f;
    uint2 first = convert_uint2_sat(place);
    float2 share = place - floor(place);
    float3 color = 0.0f;
    uint plane = level.w > 1 ? level.y * level.z : 0;
    for (uint n = 0; n < 4; n++) {
        uint at = level.x + (first.y + n / 2) % level.z * level.y + (first.x + n % 2) % level.y;
        float weight = (n % 2 ? share.x : 1.0f - share.x) * (n / 2 ? share.y : 1.0f - share.y);
        color += weight * (float3)(texels[at], texels[at + plane], texels[at + 2 * plane]);
    }
    return color;
}

// Swaps an axis with z.
#define ALONG(axis, v) ((axis) == 0 ? (v).zyx : (axis) == 1 ? (v).xzy : (v))

// The first pass counts the samples of each task and group, and the second, once `offsets` has their
// sums, makes them. The lamp follows the matrix in `turn`.
KERNEL_OF(GROUP) sample_triangles(MESH_ARGS, global uint *counts, global uint *offsets, PAINT_ARGS,
                                  global float8 *samples, global ulong *masks) {
    local uint sums[GROUP];
    uint number = range.x + get_global_id(0), counted = number < range.y && range.w ? counts[number] : 0, made = 0;
    uint start = sum_before(counted, sums, GROUP).x + (range.w ? offsets[number / GROUP] : 0);
    if (range.w ? counted > 0 : number < range.y) {
        Task task = find_task(points, corners, shares, range.z, number);
        float3 normal = outer(task.b - task.a, task.c - task.a), size = fabs(normal);
        uint axis = !VIEWS || size.z >= fmax(size.x, size.y) ? 2 : size.y >= size.x;
        float3 a = ALONG(axis, task.a), b = ALONG(axis, task.b), c = ALONG(axis, task.c);
        uint3 first = ALONG(axis, SAMPLED_FIRST), end = ALONG(axis, SAMPLED_END);
        Flat flat = flatten(a.xy, b.xy, c.xy, first.y, end.y);
        Paint paint;
        if (range.w) {
            float3 facing = unit_vector(unit_vector(normal) * STRETCH_OF_NORMALS);
            paint = paint_of(vertices, normals, materials, levels, texels, turn, &task, lattice, facing, 0.5f * fabs(flat.area));
        }
        for (uint row = flat.rows.x + task.lane.y; row < flat.rows.y; row += task.lane.w) {
            uint2 cols = columns_in_row(&flat, row, first.x, end.x);
            for (uint col = cols.x + task.lane.x; col < cols.y; col += task.lane.z) {
                float2 at = shares_at(&flat, col, row);
                float3 point = (float3)(col, row, BLEND(a.z, b.z, c.z, at));
                uint height = convert_uint_sat(point.z);
                bool is_owner = false, may_show = first.z <= height && height < end.z;
                if (axis == 2) {
                    uint2 pixel = vload2(row * FRONT_SIZE.x + col, front);
                    is_owner = pixel.y == ~task.triangle;
                    may_show = is_owner || (VIEWS && point.z + 2.0f * SLACK < as_float(pixel.x));
                }
                if (!may_show) continue;
                point = ALONG(axis, point);
                float lean = 0.0f;
                ulong mask = VIEWS ? views_of(point, normal, is_owner, lattice, scales, views, sides, &lean) : 1;
                if (mask && made < counted) {
                    float side = copysign(1.0f, is_owner ? normal.z : lean), ahead = side * normal.z;
                    float area = VIEWS ? fmax(ahead, 0.5f * (ahead + fmax(size.x, size.y))) : ahead;
                    float3 own = unit_vector(BLEND(paint.normals[0], paint.normals[1], paint.normals[2], at) * side);
                    float factor = lambert(turn.scdef, all(own == 0.0f) ? (float3)(0.0f, 0.0f, 1.0f) : own);
                    float3 color = BLEND(paint.colors[0], paint.colors[1], paint.colors[2], at);
                    if (paint.level.y) color = between_texels(texels, paint.level, color.xy);
                    color *= (IS_SQUARED ? factor * factor : factor) * (area / ALONG(axis, size).z);
                    uint3 whole = convert_uint3_sat(point);
                    uint key = whole.x + whole.y * 65537 + (whole.z * 3 + axis) * 0x9e3779b9u;
                    samples[start + made] = (float8)(point, as_float(key), fmin(fmax(color, (float3)(0.0f)), (float3)(1.0f)) * SAMPLE_AREA, 0.0f);
                    masks[start + made] = mask;
                }
                made += mask != 0;
            }
        }
    }
    uint in_group = sum_before(made, sums, GROUP).y;
    if (!range.w && number < range.y) counts[number] = made;
    if (!range.w && get_local_id(0) == 0) offsets[number / GROUP] = in_group;
}

#pragma OPENCL FP_CONTRACT ON
