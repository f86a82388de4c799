// Synthetic: this kernel was never compiled or run.
__global__ void column_norms(const float* a, float* norms, int rows, int stride) {
    int column = blockIdx.x * 256 + threadIdx.x;
    float sum = 0, x[8];
    for (int row = 0; row < rows; row += 8) {
        for (int i = 0; i < 8; i++) x[i] = a[(row + i) * stride + column];
        for (int i = 0; i < 8; i++) sum += x[i] * x[i];
    }
    norms[column] = sum;
}
