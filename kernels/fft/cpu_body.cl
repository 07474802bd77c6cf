// The stages go back and forth between two arrays. Each holds the real parts, then `imag` further
// on the imaginary ones; element k of a row is at k * width + row.
enum { width = {{width}}, imag = {{plane}} };
real ping[2 * imag] __attribute__((aligned(64))), pong[2 * imag] __attribute__((aligned(64)));
#define ROW_OF(at, e) (width == 1 ? 0 : (int)((uint)(at) % width) + (e))
#define ELEMENT_OF(at, e) (width == 1 ? (at) + (e) : (int)((uint)(at) / width))
{{steps}}
#undef ROW_OF
#undef ELEMENT_OF
