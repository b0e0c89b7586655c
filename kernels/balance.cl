// One step towards goals for some complex numbers: the twin of src/backend/balance.rs, which says what
// it does.
//
// Each of its three passes needs sums over the last, of which every work-group leaves a share. One group
// takes them all in one launch, and several take a launch for each.

#define GOAL_IGNORED 0.0f
#define GOAL_MODULUS 1.0f
#define GOAL_LOOSE 3.0f
#define TURNS_PHASES 1u
#define FIRST_OF_STAGE 2u
#define LAST_TURN 4u
// A Balance takes up this many values before the results.
#define STATE_VALUES 12
#define REMEMBERED 4
#define LEAST_HAZE -0.5f
#define BALANCE_GROUPS 32
#define NO_BALANCE (float8)((float4)(0.0f), 0.0f, 0.0f, -FLT_MAX, -FLT_MAX)
#define EACH_AGE(age) for (uint age = 0; age < REMEMBERED; age++)
// A goal's drive and shortfall, so many steps before the last.
#define PAST(age) past[(taken + REMEMBERED - 1 - (age)) % REMEMBERED * count + i]

typedef struct {
    float haze, rate, square, score, best_score, best_haze, steps, is_done, products[REMEMBERED][REMEMBERED];
} Balance;

// Six sums, and two maxima.
float8 joined(float8 a, float8 b) {
    return (float8)(a.lo + b.lo, a.s45 + b.s45, fmax(a.s67, b.s67));
}

// The join of what the group's first `count` work-items have, which is a power of two.
float8 group_balance(float8 mine, uint count, local float8 *found) {
    uint id = get_local_id(0);
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    found[id] = mine;
    for (uint rest = count / 2; rest > 0; rest /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (id < rest) found[id] = joined(found[id], found[id + rest]);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    return found[0];
}

// That of the groups' shares.
float8 all_balances(global const float8 *shares, local float8 *found) {
    return group_balance(get_local_id(0) < get_num_groups(0) ? shares[get_local_id(0)] : NO_BALANCE, BALANCE_GROUPS, found);
}

float modulus_of(float2 u) {
    return sqrt(fma(u.x, u.x, fma(u.y, u.y, 1e-30f)));
}

// What a result lacks: along itself, if only its modulus is held.
float2 shortfall(float4 goal, float2 result, float2 drive, float haze) {
    if (goal.z == GOAL_IGNORED) return 0.0f;
    if (goal.z == GOAL_MODULUS) return (float2)(goal.x - modulus_of(result), 0.0f);
    float give = goal.z == GOAL_LOOSE ? 4.0f * fmax(-haze, 0.0f) : 0.0f;
    return goal.xy - (result + give * drive) / (1.0f + give);
}

// The share of each of the `known` earlier steps, by Gaussian elimination. Remembers this one's products.
void mix_steps(Balance *state, uint known, float square, const float *products, float *shares) {
    float normal[REMEMBERED][REMEMBERED], total = 0.0f;
    EACH_AGE(a) {
        EACH_AGE(b) normal[a][b] = a < known && b < known ? square - products[a] - products[b] + state->products[a][b] : 0.0f;
        normal[a][a] = 1.001f * normal[a][a] + 1e-4f * square + 1e-30f;
        shares[a] = a < known ? square - products[a] : 0.0f;
    }
    EACH_AGE(a) EACH_AGE(b) if (b != a) {
        float factor = normal[b][a] / normal[a][a];
        EACH_AGE(c) normal[b][c] -= factor * normal[a][c];
        shares[b] -= factor * shares[a];
    }
    EACH_AGE(a) total += fabs(shares[a] /= normal[a][a]);
    EACH_AGE(a) shares[a] *= 8.0f / fmax(total, 8.0f);
    EACH_AGE(a) EACH_AGE(b) normal[a][b] = a && b ? state->products[a - 1][b - 1] : a || b ? products[a + b - 1] : square;
    EACH_AGE(a) EACH_AGE(b) state->products[a][b] = normal[a][b];
}

// `passes` has a bit for each. `wanted` is the score at which to stop, and the results' scale or 0.
// `shares` holds the state from before the step, and then each of the first two passes' shares.
MAP_KERNEL balance_step(uint passes, uint count, uint stage, float2 wanted, global const float4 *goals,
                        global float2 *results, global float2 *drives, global float2 *best, global float4 *past,
                        global float8 *shares) {
    local float8 found[GROUP];
    global Balance *kept = (global Balance *)results, *before = (global Balance *)shares;
    global float8 *first_shares = shares + STATE_VALUES / 4, *second_shares = first_shares + get_num_groups(0);
    float8 first, second;
    results += STATE_VALUES;

    if (passes & 1) {
        if (get_global_id(0) == 0) *before = *kept;
        float8 mine = NO_BALANCE;
        EACH_PIXEL(count) {
            float4 goal = goals[i];
            float got = modulus_of(results[i]), modulus = modulus_of(goal.xy);
            mine.s3 += dot(drives[i], drives[i]);
            if (goal.z == GOAL_IGNORED || goal.z == GOAL_LOOSE) continue;
            mine = joined(mine, (float8)(modulus * got, modulus * modulus, 1.0f, 0.0f, 0.0f, 0.0f, got / modulus, -got / modulus));
        }
        first = group_balance(mine, GROUP, found);
        if (get_local_id(0) == 0) first_shares[get_group_id(0)] = first;
    } else {
        first = all_balances(first_shares, found);
    }
    if (passes == 1) return;
    float scale = first.s0 / first.s1, mean = first.s1 / first.s2, norm = rsqrt(fmax(first.s3, 1e-30f));
    Balance state = *before;
    float haze = state.haze, dimmest = first.s7 / first.s6 * (first.s7 / first.s6);
    bool turns = stage & TURNS_PHASES, is_first = stage & FIRST_OF_STAGE;
    uint taken = is_first ? 0 : (uint)state.steps, known = min(taken, turns ? 1u : (uint)REMEMBERED);
    bool learns = !turns && state.steps == 1.0f && state.is_done == 0.0f;

    if (passes & 2) {
        float8 mine = 0.0f;
        EACH_PIXEL(count) {
            float4 goal = goals[i];
            float2 result = results[i] / scale, lack = shortfall(goal, result, drives[i], haze);
            float products[REMEMBERED];
            EACH_AGE(age) products[age] = age < known ? dot(lack, PAST(age).zw) : 0.0f;
            if (learns && is_first) products[0] = dot(lack, past[i].zw);
            mine.lo += (float4)(products[0], products[1], products[2], products[3]);
            mine.s4 += dot(lack, lack);
            if (goal.z == GOAL_LOOSE) {
                mine.s6 = fmax(mine.s6, 4.0f * dot(lack, lack) / mean);
            } else if (goal.z > GOAL_MODULUS) {
                mine.s6 = fmax(mine.s6, 0.25f * modulus_of(direction(goal.xy) - direction(result)));
            }
        }
        second = group_balance(mine, GROUP, found);
        if (get_local_id(0) == 0) second_shares[get_group_id(0)] = second;
    } else {
        second = all_balances(second_shares, found);
    }
    if (passes == 2) return;

    if (is_first) state.best_score = -1.0f, state.steps = state.is_done = 0.0f;
    if (state.is_done != 0.0f) return;
    float excess = wanted.y > 0.0f ? scale / wanted.y : 1.0f;
    if (haze == LEAST_HAZE) excess = fmax(excess, 1.0f);
    float flaw = fmax(second.s6, fabs(excess * excess - 1.0f));
    state.score = fmax(fmin(2.0f * dimmest / (1.0f + dimmest), 1.0f - flaw), 0.0f);
    bool is_best = !turns && state.score > state.best_score;
    if (is_best) state.best_score = state.score, state.best_haze = state.haze;
    state.steps += 1.0f;
    state.is_done = !turns && state.score >= wanted.x;
    float products[REMEMBERED] = {second.s0, second.s1, second.s2, second.s3}, mixture[REMEMBERED];
    mix_steps(&state, turns ? 0 : known, second.s4, products, mixture);
    if (state.is_done == 0.0f) {
        float fall = state.square - second.s0;
        if (learns) {
            state.rate *= fall > 0.0f ? fmin(state.square / fall, 4.0f) : 1.0f;
        } else if (turns && !is_first) {
            state.rate *= second.s0 < -0.5f * state.square ? 0.5f : 1.2f;
        }
        state.rate = clamp(state.rate, 1.0f / 16, 1.0f);
        state.square = second.s4;
        if (excess != 1.0f) state.haze = clamp((1.0f + state.haze) * pow(excess, 1.1f) - 1.0f, LEAST_HAZE, 1e6f);
    }
    if (get_global_id(0) == 0) *kept = state;
    float rate = fmin(turns || is_first ? state.rate : 1.0f, 0.5f * rsqrt(fmax(second.s4, 1e-30f)));

    EACH_PIXEL(count) {
        float4 goal = goals[i];
        float2 drive = drives[i], result = results[i] / scale, lack = shortfall(goal, result, drive, haze);
        if (is_best) best[i] = drive;
        if (state.is_done != 0.0f) continue;
        drive *= norm;
        float4 now = (float4)(drive, lack), mixed = now;
        if (goal.z == GOAL_MODULUS && turns) {
            float2 against = multiply(result, conjugate(drive));
            float lag = atan2pi(against.y, against.x);
            now.w = stage & LAST_TURN ? lag : 1.5f * lag + (is_first ? 0.0f : 0.5f * PAST(0).w);
            float wanting = clamp(goal.x / modulus_of(result) - 1.0f, -1.0f, 1.0f);
            drives[i] = multiply(drive, polar(1.0f + 0.5f * rate * wanting, now.w));
        } else {
            EACH_AGE(age) if (age < known) mixed += mixture[age] * (PAST(age) - now);
            drives[i] = mixed.xy + rate * (goal.z == GOAL_MODULUS ? mixed.z * direction(result) : mixed.zw);
        }
        PAST(REMEMBERED - 1) = now;
    }
}
