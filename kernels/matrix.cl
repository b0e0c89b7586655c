// The product of two complex matrices, all three stored row by row.
//
// A group of GROUP items fills a tile of GROUP / 4 rows and 64 columns. Each item holds 4 x 4 sums,
// so that a value read from local memory serves four products.

#define MATRIX_ROWS (GROUP / 4)
#define MATRIX_STEP 8

// `shape` is the product's rows and columns, and the length of the sum.
kernel __attribute__((reqd_work_group_size(GROUP, 1, 1)))
void multiply_matrices(global const float2 *left, ulong left_start,
                       global const float2 *right, ulong right_start,
                       global float2 *product, ulong product_start, uint4 shape) {
    local float2 lefts[MATRIX_ROWS][MATRIX_STEP + 1], rights[MATRIX_STEP][64];
    const uint item = get_local_id(0), across = item % 16, down = item / 16 * 4;
    const uint col0 = get_group_id(0) * 64, row0 = get_group_id(1) * MATRIX_ROWS;
    float2 sums[4][4];
    for (int i = 0; i < 4; i++)
        for (int j = 0; j < 4; j++) sums[i][j] = 0.0f;

    for (uint start = 0; start < shape.z; start += MATRIX_STEP) {
        for (uint n = item; n < MATRIX_ROWS * MATRIX_STEP; n += GROUP) {
            const uint row = row0 + n / MATRIX_STEP, k = start + n % MATRIX_STEP;
            lefts[n / MATRIX_STEP][n % MATRIX_STEP] =
                row < shape.x && k < shape.z ? left[left_start + (ulong)row * shape.z + k] : 0.0f;
        }
        for (uint n = item; n < MATRIX_STEP * 64; n += GROUP) {
            const uint k = start + n / 64, col = col0 + n % 64;
            rights[n / 64][n % 64] =
                k < shape.z && col < shape.y ? right[right_start + (ulong)k * shape.y + col] : 0.0f;
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int k = 0; k < MATRIX_STEP; k++) {
            #pragma unroll
            for (int i = 0; i < 4; i++) {
                #pragma unroll
                for (int j = 0; j < 4; j++)
                    sums[i][j] = multiply_add(lefts[down + i][k], rights[k][across + 16 * j], sums[i][j]);
            }
        }
        barrier(CLK_LOCAL_MEM_FENCE);
    }

    #pragma unroll
    for (int i = 0; i < 4; i++) {
        #pragma unroll
        for (int j = 0; j < 4; j++) {
            const uint row = row0 + down + i, col = col0 + across + 16 * j;
            if (row < shape.x && col < shape.y)
                product[product_start + (ulong)row * shape.y + col] = sums[i][j];
        }
    }
}
