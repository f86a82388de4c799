// Synthetic: this kernel was never compiled or run.
__global__ void column_norms(const float* a, float* norms, int rows, int stride) {
    int column = blockIdx.x * 256 + threadIdx.x;
    float sum = 0;
    for (int row = 0; row < rows; row++) {
        float x = a[row * stride + column];
        sum += x * x;
    }
    norms[column] = sum;
}
