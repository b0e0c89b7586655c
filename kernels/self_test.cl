// The arithmetic and the teamwork that the other kernels rest on, for the host to check. A compiler
// that reorders sums, or a driver whose fma rounds twice, spoils float pairs and with them the phase
// of every long path.

// One work-group. Each work-item takes two pairs, and gives six results and four counts.
KERNEL_OF(GROUP) self_test(global const float4 *operands, global float2 *results, global uint4 *counts,
                           global uint *total) {
    local uint sums[GROUP];
    const uint id = get_local_id(0);
    const Pair a = operands[id].xy, b = operands[id].zw;
    results += 6 * id;
    results[0] = pair_add(a, b);
    results[1] = pair_multiply(a, b);
    results[2] = pair_divide(a, b);
    results[3] = pair_sqrt(a);
    results[4] = polar(1.0f, half_turns(to_phase(a)));
    results[5] = direction((float2)(a.x, b.x));
    const ulong key = (ulong)as_uint(a.x) * as_uint(b.x);
    counts[id] = (uint4)(sum_before(id, sums, GROUP), (uint)(key >> 20), mul_hi(as_uint(a.x), as_uint(b.x)));
    atomic_add(total, id);
}
