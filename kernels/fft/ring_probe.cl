// Uses each function of ring.cl.
kernel void probe(global uint* result) {
    global {{real}}2* const at = (global {{real}}2*)(result + 4);
    result[1] = 6;
    put_between(at, ({{real}}2)(2, 3));
    release(result + 1);
    discard_line((global {{real}}2*)(result + 32));
    result[0] = acquire(result + 1) == 7 && get_between(at).y == 3;
}
