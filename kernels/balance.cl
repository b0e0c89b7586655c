// One step towards goals for some complex numbers: the twin of src/backend/balance, which says what
// it does. One work-group takes them all, since each of its three passes needs sums over the last.

#define GOAL_IGNORED 0.0f
#define GOAL_MODULUS 1.0f
#define GOAL_LOOSE 3.0f
#define TURNS_PHASES 1u
#define FIRST_OF_STAGE 2u
#define LAST_TURN 4u
// A State takes up this many values before the results.
#define STATE_VALUES 4
#define EACH_GOAL for (uint i = get_local_id(0); i < count; i += GROUP)

typedef struct {
    float haze, rate, square, score, best_score, best_haze, steps, is_done;
} Balance;

// The group's sums, and its largest values.
void join_balance(float4 *sums, float2 *most, local float4 *all_sums, local float2 *all_most) {
    uint id = get_local_id(0);
    barrier(CLK_LOCAL_MEM_FENCE);
    all_sums[id] = *sums;
    all_most[id] = *most;
    for (uint rest = GROUP / 2; rest > 0; rest /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (id < rest) {
            all_sums[id] += all_sums[id + rest];
            all_most[id] = fmax(all_most[id], all_most[id + rest]);
        }
    }
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    *sums = all_sums[0];
    *most = all_most[0];
}

float modulus_of(float2 u) {
    return sqrt(fma(u.x, u.x, fma(u.y, u.y, 1e-30f)));
}

// What a result lacks: along itself, if only its modulus is held.
float2 shortfall(float4 goal, float2 result) {
    if (goal.z == GOAL_IGNORED) return 0.0f;
    return goal.z == GOAL_MODULUS ? (float2)(goal.x - modulus_of(result), 0.0f) : goal.xy - result;
}

// `wanted` is the score at which to stop, and the results' scale or 0.
MAP_KERNEL balance_step(uint count, uint stage, float2 wanted, global const float4 *restrict goals,
                        global float2 *restrict results, global float2 *restrict drives, global float2 *restrict best,
                        global float2 *restrict last) {
    local float4 all_sums[GROUP];
    local float2 all_most[GROUP];
    global Balance *kept = (global Balance *)results;
    Balance state = *kept;
    results += STATE_VALUES;
    bool turns = stage & TURNS_PHASES, is_first = stage & FIRST_OF_STAGE;
    if (is_first) state.best_score = -1.0f, state.steps = state.is_done = 0.0f;
    if (state.is_done != 0.0f) count = 0;

    float4 sums = 0.0f;
    float2 most = (float2)(0.0f, -FLT_MAX);
    EACH_GOAL {
        float4 goal = goals[i];
        float got = modulus_of(results[i]), modulus = modulus_of(goal.xy);
        float is_firm = goal.z != GOAL_IGNORED && goal.z != GOAL_LOOSE;
        sums += (float4)(is_firm * modulus * got, is_firm * modulus * modulus, is_firm, dot(drives[i], drives[i]));
        if (is_firm != 0.0f) most = fmax(most, (float2)(got, -got) / modulus);
    }
    join_balance(&sums, &most, all_sums, all_most);
    float scale = sums.x / sums.y, mean = sums.y / sums.z, norm = rsqrt(fmax(sums.w, 1e-30f));
    float dimmest = most.y / most.x * (most.y / most.x);

    sums = 0.0f, most = 0.0f;
    EACH_GOAL {
        float4 goal = goals[i];
        float2 result = results[i] / scale, lack = shortfall(goal, result);
        sums.xy += (float2)(dot(lack, lack), dot(lack, last[i]));
        if (goal.z == GOAL_LOOSE) most.x = fmax(most.x, dot(lack, lack) / mean);
        else if (goal.z > GOAL_MODULUS) most.y = fmax(most.y, modulus_of(direction(goal.xy) - direction(result)));
    }
    join_balance(&sums, &most, all_sums, all_most);
    if (count == 0) return;

    float excess = wanted.y > 0.0f ? scale / wanted.y : 1.0f;
    if (state.haze == 0.0f) excess = fmax(excess, 1.0f);
    float flaw = fmax(fmax(4.0f * most.x, 0.25f * most.y), fabs(excess * excess - 1.0f));
    state.score = fmax(fmin(2.0f * dimmest / (1.0f + dimmest), 1.0f - flaw), 0.0f);
    bool is_best = !turns && state.score >= state.best_score;
    if (is_best) state.best_score = state.score, state.best_haze = state.haze;
    state.steps += 1.0f;
    state.is_done = !turns && state.score >= wanted.x;
    if (state.is_done == 0.0f) {
        float fall = state.square - sums.y;
        if (!is_first && turns) state.rate = fmin(state.rate * (sums.y < -0.5f * state.square ? 0.5f : 1.2f), 1.0f);
        if (!is_first && !turns) state.rate *= fall > 0.0f ? clamp(state.square / fall, 0.2f, 4.0f) : 0.5f;
        if (is_first) state.rate = clamp(state.rate, 1.0f / 16, 1.0f);
        state.rate = fmin(clamp(state.rate, 1.0f / 64, 8.0f), 0.5f * rsqrt(fmax(sums.x, 1e-30f)));
        state.square = sums.x;
        state.haze = clamp((1.0f + state.haze) * pow(excess, 1.1f) - 1.0f, 0.0f, 1e6f);
    }
    if (get_local_id(0) == 0) *kept = state;

    EACH_GOAL {
        float4 goal = goals[i];
        float2 drive = drives[i], result = results[i] / scale, lack = shortfall(goal, result), step = lack;
        if (is_best) best[i] = drive;
        if (state.is_done != 0.0f) continue;
        drive *= norm;
        if (goal.z == GOAL_MODULUS && turns) {
            float2 against = multiply(result, conjugate(drive));
            float lag = atan2pi(against.y, against.x);
            lack.y = stage & LAST_TURN ? lag : 1.5f * lag + (is_first ? 0.0f : 0.5f * last[i].y);
            float gain = 1.0f + 0.5f * state.rate * clamp(goal.x / modulus_of(result) - 1.0f, -1.0f, 1.0f);
            drive = multiply(drive, polar(gain, lack.y)), step = 0.0f;
        } else if (goal.z == GOAL_MODULUS) {
            step = lack.x * direction(result);
        }
        drives[i] = drive + state.rate * step;
        last[i] = lack;
    }
}
