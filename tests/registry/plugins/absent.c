/* A library that the plugin `orphan` needs and cannot find. It is no plugin itself. */
int absent(void) { return 0; }
