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
#define STATE_VALUES 4
#define LEAST_HAZE -0.5f
#define BALANCE_GROUPS 32
#define NO_BALANCE (float8)((float4)(0.0f), (float4)(-FLT_MAX))

typedef struct {
    float haze, rate, square, score, best_score, best_haze, steps, is_done;
} Balance;

// Four sums, and four maxima.
float8 joined(float8 a, float8 b) {
    return (float8)(a.lo + b.lo, fmax(a.hi, b.hi));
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

// `passes` has a bit for each. `wanted` is the score at which to stop, and the results' scale or 0.
// `shares` holds the state from before the step, and then each of the first two passes' shares.
MAP_KERNEL balance_step(uint passes, uint count, uint stage, float2 wanted, global const float4 *goals,
                        global float2 *results, global float2 *drives, global float2 *best, global float2 *last,
                        global float8 *shares) {
    local float8 found[GROUP];
    global Balance *kept = (global Balance *)results, *before = (global Balance *)shares;
    global float8 *first_shares = shares + 1, *second_shares = first_shares + get_num_groups(0);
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
            mine = joined(mine, (float8)(modulus * got, modulus * modulus, 1.0f, 0.0f, got / modulus, -got / modulus, 0.0f, 0.0f));
        }
        first = group_balance(mine, GROUP, found);
        if (get_local_id(0) == 0) first_shares[get_group_id(0)] = first;
    } else {
        first = all_balances(first_shares, found);
    }
    if (passes == 1) return;
    float scale = first.s0 / first.s1, mean = first.s1 / first.s2, norm = rsqrt(fmax(first.s3, 1e-30f));
    Balance state = *before;
    float haze = state.haze, dimmest = first.s5 / first.s4 * (first.s5 / first.s4);

    if (passes & 2) {
        float8 mine = 0.0f;
        EACH_PIXEL(count) {
            float4 goal = goals[i];
            float2 result = results[i] / scale, lack = shortfall(goal, result, drives[i], haze);
            mine.s01 += (float2)(dot(lack, lack), dot(lack, last[i]));
            if (goal.z == GOAL_LOOSE) {
                mine.s4 = fmax(mine.s4, 4.0f * dot(lack, lack) / mean);
            } else if (goal.z > GOAL_MODULUS) {
                mine.s4 = fmax(mine.s4, 0.25f * modulus_of(direction(goal.xy) - direction(result)));
            }
        }
        second = group_balance(mine, GROUP, found);
        if (get_local_id(0) == 0) second_shares[get_group_id(0)] = second;
    } else {
        second = all_balances(second_shares, found);
    }
    if (passes == 2) return;

    bool turns = stage & TURNS_PHASES, is_first = stage & FIRST_OF_STAGE;
    if (is_first) state.best_score = -1.0f, state.steps = state.is_done = 0.0f;
    if (state.is_done != 0.0f) return;
    float excess = wanted.y > 0.0f ? scale / wanted.y : 1.0f;
    if (haze == LEAST_HAZE) excess = fmax(excess, 1.0f);
    float flaw = fmax(second.s4, fabs(excess * excess - 1.0f));
    state.score = fmax(fmin(2.0f * dimmest / (1.0f + dimmest), 1.0f - flaw), 0.0f);
    bool is_best = !turns && state.score > state.best_score;
    if (is_best) state.best_score = state.score, state.best_haze = state.haze;
    state.steps += 1.0f;
    state.is_done = !turns && state.score >= wanted.x;
    if (state.is_done == 0.0f) {
        float fall = state.square - second.s1;
        if (is_first) {
            state.rate = clamp(state.rate, 1.0f / 16, 1.0f);
        } else if (turns) {
            state.rate = second.s1 < -0.5f * state.square ? 0.5f * state.rate : fmin(1.2f * state.rate, 1.0f);
        } else {
            state.rate *= fall > 0.0f ? clamp(state.square / fall, 0.2f, 4.0f) : 0.5f;
        }
        state.rate = fmin(clamp(state.rate, 1.0f / 64, 8.0f), 0.5f * rsqrt(fmax(second.s0, 1e-30f)));
        state.square = second.s0;
        if (excess != 1.0f) state.haze = clamp((1.0f + state.haze) * pow(excess, 1.1f) - 1.0f, LEAST_HAZE, 1e6f);
    }
    if (get_global_id(0) == 0) *kept = state;

    EACH_PIXEL(count) {
        float4 goal = goals[i];
        float2 drive = drives[i], result = results[i] / scale, lack = shortfall(goal, result, drive, haze), step = lack;
        if (is_best) best[i] = drive;
        if (state.is_done != 0.0f) continue;
        drive *= norm;
        if (goal.z == GOAL_MODULUS && turns) {
            float2 against = multiply(result, conjugate(drive));
            float lag = atan2pi(against.y, against.x);
            lack.y = stage & LAST_TURN ? lag : 1.5f * lag + (is_first ? 0.0f : 0.5f * last[i].y);
            float wanting = clamp(goal.x / modulus_of(result) - 1.0f, -1.0f, 1.0f);
            drive = multiply(drive, polar(1.0f + 0.5f * state.rate * wanting, lack.y));
            step = 0.0f;
        } else if (goal.z == GOAL_MODULUS) {
            step = lack.x * direction(result);
        }
        drives[i] = drive + state.rate * step;
        last[i] = lack;
    }
}
