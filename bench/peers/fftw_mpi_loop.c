/* fftw_mpi_loop N STEPS: prints the milliseconds of one step, which takes a cube of complex64 to
 * its spectrum, turns the phase of that, and comes back. The spectrum stays transposed. */
#include <complex.h>
#include <stdio.h>
#include <stdlib.h>

#include <fftw3-mpi.h>

int main(int argc, char** argv) {
    MPI_Init(&argc, &argv);
    fftwf_mpi_init();
    const ptrdiff_t n = strtol(argv[1], NULL, 10);
    const long steps = strtol(argv[2], NULL, 10);
    ptrdiff_t planes = 0;
    ptrdiff_t first = 0;
    ptrdiff_t transposed_planes = 0;
    ptrdiff_t transposed_first = 0;
    const ptrdiff_t room = fftwf_mpi_local_size_3d_transposed(
        n, n, n, MPI_COMM_WORLD, &planes, &first, &transposed_planes, &transposed_first);
    fftwf_complex* x = fftwf_alloc_complex(room);
    fftwf_complex* spectrum = fftwf_alloc_complex(room);
    const unsigned flags = FFTW_MEASURE | FFTW_DESTROY_INPUT;
    fftwf_plan forward = fftwf_mpi_plan_dft_3d(n, n, n, x, spectrum, MPI_COMM_WORLD, FFTW_FORWARD,
                                               flags | FFTW_MPI_TRANSPOSED_OUT);
    fftwf_plan inverse = fftwf_mpi_plan_dft_3d(n, n, n, spectrum, x, MPI_COMM_WORLD, FFTW_BACKWARD,
                                               flags | FFTW_MPI_TRANSPOSED_IN);
    for (ptrdiff_t k = 0; k < planes * n * n; ++k) {
        x[k] = (float)(k % 7);
    }
    const float scale = 1 / (float)(n * n * n);
    double start = 0;
    for (long step = -1; step < steps; ++step) {
        if (step == 0) {
            MPI_Barrier(MPI_COMM_WORLD);
            start = MPI_Wtime();
        }
        fftwf_execute(forward);
        for (ptrdiff_t k = 0; k < transposed_planes * n * n; ++k) {
            /* CMPLXF, which glibc defines only for GCC. */
            spectrum[k] =
                __builtin_complex(-scale * cimagf(spectrum[k]), scale * crealf(spectrum[k]));
        }
        fftwf_execute(inverse);
    }
    MPI_Barrier(MPI_COMM_WORLD);
    const double ms = 1e3 * (MPI_Wtime() - start) / (double)steps;
    const int is_right = cabsf(x[3] - 3 * cpowf(I, (float)(steps + 1))) < 1e-3F;
    if (first == 0) {
        printf("%f %s\n", ms, fftwf_version);
    }
    MPI_Finalize();
    return is_right ? 0 : 1;
}
